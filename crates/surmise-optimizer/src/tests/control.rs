use super::*;
use crate::passes::{control_flow, dead_code, phis, simplify, sink, value_numbering};

#[test]
fn a_constant_branch_goes_with_its_dead_arm() {
    check(
        &[simplify::EARLY, control_flow::PASS],
        "
        b0:
        - c = int32_compare[lt] 1, 2
        - branch c -> b1, b2
        - b1:
        - jump -> b3
        - b2:
        - jump -> b3
        - b3:
        - r = phi[tagged] b1: $1, b2: $2
        - return r
        + return $1",
    );
}

const PREDICATE: &str = "
    b0:
      n = argument_count
    - branch n -> b1, b2
    + branch n -> b1, b2
    b1:
      c = int32_compare[lt] n, 5
    - jump -> join
    + branch c -> yes, no
    b2:
    - jump -> join
    + jump -> no
    - join:
    - r = phi[int32] b1: c, b2: 0
    - branch r -> yes, no
    yes:
      return true
    no:
      deoptimize exit @0()";

#[test]
fn a_branch_on_a_phi_is_threaded() {
    check(&[control_flow::PASS], PREDICATE);
}

#[test]
fn a_chain_of_tests_of_one_choice_is_threaded() {
    check(
        &[control_flow::PASS],
        "
        b0:
          n = argument_count
        - branch n -> b1, b2
        + branch n -> b1, b2
        b1:
          c = int32_compare[lt] n, 5
        - branch c -> b3, b4
        + branch c -> one, two
        - b3:
        - jump -> join
        - b4:
        - jump -> join
        b2:
        - jump -> join
        + return null
        - join:
        - r = phi[int32] b3: 1, b4: 2, b2: 3
        - first = int32_compare[eq] r, 1
        - branch first -> one, other
        - other:
        - second = int32_compare[eq] r, 2
        - branch second -> two, three
        one:
          return true
        two:
          return false
        - three:
        - return null",
    );
}

#[test]
fn a_phi_that_is_needed_later_stops_threading() {
    let before: Vec<_> = PREDICATE.lines().filter(|line| !line.contains('+')).collect();
    check(&[control_flow::PASS], &before.join("\n").replace("  - ", "").replace("@0()", "@0(0: r)"));
}

#[test]
fn phis_of_one_value_go_even_in_nested_loops() {
    check(
        &[phis::PASS],
        "
        b0:
          p = parameter[0]
          n = argument_count
          jump -> outer
        outer:
        - a = phi[tagged] b0: p, latch: b
        - changing = phi[tagged] b0: $1, latch: null
        + changing: int32|null = phi[tagged] b0: $1, latch: null
          jump -> inner
        inner:
        - b = phi[tagged] outer: a, inner: b
          branch n -> inner, latch
        latch:
        - guard[true] n exit @0(0: b, 1: changing)
        + guard[true] n exit @0(0: p, 1: changing)
          jump -> outer",
    );
}

#[test]
fn only_a_dominating_twin_replaces_a_value() {
    check(
        &[value_numbering::PASS],
        "
        b0:
          p = parameter[0]
          n = argument_count
          a = checked_add n, 1 exit @0()
          branch n -> b1, b2
        b1:
        - b = checked_add 1, n exit @1()
        - c = int32_xor b, n
        + c = int32_xor a, n
          jump -> b2
        b2:
          d = int32_xor a, n
          x = load_field[8, tagged, field0] p
          y = load_field[8, tagged, field0] p
          first = allocate[A, 8]
          second = allocate[A, 8]
          return p",
    );
}

#[test]
fn dead_code_spares_guards_and_what_their_states_need() {
    check(
        &[dead_code::PASS],
        "
        b0:
          p = parameter[0]
          n = argument_count
        - unused = allocate[A, 16] p
          i = checked_to_int32 p exit @0(0: n)
          jump -> loop
        loop:
        - count = phi[int32] b0: 0, loop: next
        - next = int32_add count, 1
          jump -> loop",
    );
}

#[test]
fn boxes_sink_out_of_loops_and_tests_to_their_branches() {
    check(
        &[sink::PASS, dead_code::PASS],
        "
        b0:
          p = parameter[0]
          n = argument_count
          invariant = box_int32 n
          jump -> loop
        loop:
          i = phi[int32] b0: 0, loop: next
        - boxed = box_int32 i
        - more = int32_compare[lt] i, n
          next = int32_add i, 1
          store_field[8, tagged, field0, barrier] p, invariant
        + more = int32_compare[lt] i, n
          branch more -> loop, done
        done:
        + boxed = box_int32 i
          return boxed",
    );
}
