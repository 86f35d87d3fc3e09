use super::*;
use crate::passes::{loads, stores};

#[test]
fn loads_are_answered_by_loads_stores_and_allocations() {
    check(
        &[loads::PASS],
        "
        b0:
          a = parameter[0]
          b = parameter[1]
          x = load_field[24, tagged, field0] a
          new = allocate[A, 32] 0x0, 0x0, b
          store_field[24, tagged, field1, barrier] b, x
        - again = load_field[24, tagged, field0] a
        - stored = load_field[24, tagged, field1] b
        - initial = load_field[24, tagged, field1] new
        - store_field[24, tagged, field0, barrier] a, again
        - deoptimize exit @0(0: again, 1: stored, 2: initial)
        + deoptimize exit @0(0: x, 1: x, 2: b)",
    );
}

#[test]
fn aliases_calls_and_narrow_stores_are_respected() {
    check(
        &[loads::PASS],
        "
        b0:
          a = parameter[0]
          b = parameter[1]
          n = argument_count
          x = load_field[24, tagged, field0] a
          store_field[24, tagged, field0, barrier] b, null
          y = load_field[24, tagged, field0] a
          new = allocate[A, 16] b
          r = call[_, propagate] a, new, undefined exit @0()
          z = load_field[8, tagged, field0] new
          store_element[uint8, buffer, no_barrier] 0x1000, 0, n
          byte = load_element[uint8, buffer] 0x1000, 0
          store_element[int32, buffer, no_barrier] 0xffc, 1, n
          changed = load_element[uint8, buffer] 0x1000, 0
          return z",
    );
}

#[test]
fn a_loop_forgets_only_what_it_writes() {
    check(
        &[loads::PASS],
        "
        b0:
          a = parameter[0]
          x = load_field[24, tagged, field0] a
          y = load_field[32, tagged, field1] a
          jump -> loop
        loop:
        - x2 = load_field[24, tagged, field0] a
          y2 = load_field[32, tagged, field1] a
        - store_field[32, tagged, field1, barrier] a, x2
        + store_field[32, tagged, field1, barrier] a, x
          jump -> loop",
    );
}

#[test]
fn unobserved_stores_go_into_the_allocation() {
    check(
        &[stores::PASS],
        "
        b0:
          n = argument_count
        - o = allocate[Blank, 24] undefined, undefined
          x = box_int32 n
        - store_field[8, tagged, field0, barrier] o, x
        - store_shape[X, barrier] o
        + o = allocate[X, 24] x, undefined
          guard[true] n exit @0(0: o)
          store_field[16, tagged, field1, barrier] o, x
          return o",
    );
}

#[test]
fn a_store_is_hidden_unless_something_can_see_it() {
    check(
        &[stores::PASS],
        "
        b0:
          o = parameter[0]
          n = argument_count
        - store_field[8, tagged, field0, barrier] o, $1
        - store_shape[A, barrier] o
          store_field[8, tagged, field0, barrier] o, $2
          store_shape[B, barrier] o
          guard[true] n exit @0()
          store_field[8, tagged, field0, barrier] o, $3
          x = load_field[8, tagged, field0] o
          store_field[8, tagged, field0, barrier] o, $4
          return x",
    );
}
