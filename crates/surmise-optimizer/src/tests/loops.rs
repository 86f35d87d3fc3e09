use super::*;
use crate::passes::{checks, hoist, loads, peel, phis};

#[test]
fn guards_loads_and_transitions_move_to_the_preheader() {
    check(
        &[hoist::PASS],
        "
        b0:
          a = parameter[0]
        + transition_elements[Ints, Doubles, int, double, by_call] a
        + check_shape[Doubles] a !hoisted exit[4] @1(0: a, 1: 0)
        + items = load_field[16, word, elements_pointer] a
          jump -> loop
        loop:
          i = phi[int32] b0: 0, loop: next
          loop_anchor exit @1(0: a, 1: i)
        - transition_elements[Ints, Doubles, int, double, by_call] a
        - check_shape[Doubles] a exit[4] @2(0: a, 1: i)
        - items = load_field[16, word, elements_pointer] a
          store_element[float64, elements, no_barrier] items, i, 0.5, a
          next = checked_add i, 1 exit @3(1: i)
          jump -> loop",
    );
}

#[test]
fn without_an_anchor_a_guard_stays_and_pins_its_loads() {
    check(
        &[hoist::PASS],
        "
        b0:
          a = parameter[0]
          n = argument_count
        + twice = int32_add n, n
          jump -> loop
        loop:
          check_shape[A] a exit @2()
          x = load_field[24, tagged, field0] a
        - twice = int32_add n, n
          jump -> loop",
    );
}

#[test]
fn what_a_branch_protects_or_the_loop_writes_stays() {
    check(
        &[hoist::PASS],
        "
        b0:
          a = parameter[0]
          b = parameter[1]
        + is_object = test_type[object] a
          jump -> loop
        loop:
          loop_anchor exit @1()
          y = load_field[24, tagged, field1] b
          z = load_element[tagged, elements] b, 3
          store_field[24, tagged, field1, barrier] b, z
        - is_object = test_type[object] a
          branch is_object -> body, done
        body:
          x = load_field[24, tagged, field0] a
          jump -> loop
        done:
          return y",
    );
}

#[test]
fn the_peeled_iteration_does_the_invariant_work() {
    check(
        &[peel::PASS, phis::PASS, loads::PASS, checks::PASS],
        "
        b0:
          a = parameter[0]
          n = argument_count
        - jump -> loop
        + jump -> first
        + first:
        + check_shape[A] a exit @1(0: n)
        + x = load_field[24, int32, field0] a
        + next0 = int32_add n, x
        + branch next0 -> enter, done
        + enter:
        + jump -> loop
        loop:
        - i = phi[int32] b0: n, loop: next
        + i = phi[int32] enter: next0, loop: next
        - check_shape[A] a exit @1(0: i)
        - x = load_field[24, int32, field0] a
          next = int32_add i, x
          branch next -> loop, done
        done:
        + last = phi[int32] first: n, loop: i
        - deoptimize exit @2(0: i)
        + deoptimize exit @2(0: last)",
    );
}

#[test]
fn a_loop_with_a_call_is_not_peeled() {
    check(
        &[peel::PASS],
        "
        b0:
          a = parameter[0]
          jump -> loop
        loop:
          check_shape[A] a exit @1()
          r = call[_, propagate] a, a, undefined exit @2()
          jump -> loop",
    );
}
