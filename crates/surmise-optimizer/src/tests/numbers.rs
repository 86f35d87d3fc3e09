use super::*;
use crate::passes::simplify::evaluate;
use crate::passes::{dead_code, frame_states, ranges, simplify, truncate, unbox_phis};
use crate::{Constant, MinusZero, Op};

const UNBOX: &[Pass] = &[unbox_phis::PASS, simplify::EARLY, frame_states::PASS, dead_code::PASS];

#[test]
fn folding_follows_javascript_at_the_edges() {
    let (int, float) = (Constant::Int32, Constant::float64);
    for (op, args, expected) in [
        (Op::CheckedAdd, &[int(i32::MAX), int(1)][..], None),
        (Op::CheckedMul { minus_zero: MinusZero::Check }, &[int(0), int(-1)], None),
        (Op::CheckedMod, &[int(-4), int(2)], None),
        (Op::CheckedDiv, &[int(1), int(2)], None),
        (Op::Int32Div, &[int(i32::MIN), int(-1)], Some(int(i32::MIN))),
        (Op::Int32Shr, &[int(-1), int(33)], Some(int(i32::MAX))),
        (Op::TruncateFloat64, &[float(-4294967297.5)], Some(int(-1))),
        (Op::TruncateFloat64, &[float(f64::INFINITY)], Some(int(0))),
        (Op::Float64Round, &[float(-0.5)], Some(float(-0.0))),
        (Op::Float64Round, &[float(0.49999999999999994)], Some(float(0.0))),
        (Op::Float64Min, &[float(0.0), float(-0.0)], Some(float(-0.0))),
        (Op::ClampFloat64, &[float(2.5)], Some(int(2))),
        (Op::BoxNumber, &[float(-0.0)], Some(Constant::tagged_double(-0.0))),
    ] {
        assert_eq!(evaluate(op, args), expected, "{op:?} of {args:?}");
    }
}

#[test]
fn boxes_cancel_and_unsound_identities_are_left() {
    check(
        &[simplify::EARLY, dead_code::PASS],
        "
        b0:
          p = parameter[0]
          i = checked_to_int32 p exit @0()
        - boxed = box_int32 i
        - f = checked_to_float64[numbers] boxed exit @0()
        + f = int32_to_float64 i
        - same = strict_equal boxed, $7
        + same = int32_compare[eq] i, 7
          product = checked_mul[check_minus_zero] i, 0 exit @0()
          x = checked_to_float64[numbers] p exit @0()
          sum = float64_add x, 0.0
          reflexive = strict_equal p, p
          deoptimize exit @1(0: f, 1: same, 2: sum, 3: reflexive)",
    );
}

#[test]
fn phis_of_numbers_and_booleans_are_unboxed() {
    check(
        UNBOX,
        "
        b0:
          n = argument_count
        - boxed = box_int32 n
        + f = int32_to_float64 n
          branch n -> b1, b2
        b1:
          jump -> b2
        b2:
        - int = phi[tagged] b0: boxed, b1: $1
        - float = phi[tagged] b0: boxed, b1: $0.5
        - truth = phi[tagged] b0: true, b1: false
        - mixed = phi[tagged] b0: true, b1: $1
        + mixed: int32|boolean = phi[tagged] b0: true, b1: $1
        + int = phi[int32] b0: n, b1: 1
        + float: double = phi[float64] b0: f, b1: 0.5
        + bit: boolean = phi[int32] b0: 1, b1: 0
        + truth = recover[boolean] bit
          deoptimize exit @0(0: int, 1: float, 2: truth, 3: mixed)",
    );
}

const ENTRY: &str = "
    b0:
      p = parameter[0]
    + first = checked_to_int32 p !hoisted exit[9] @1(0: p)
      jump -> loop
    loop:
    - v = phi[tagged] b0: p, loop: boxed
    + i = phi[int32] b0: first, loop: next
    - loop_anchor exit[9] @1(0: v)
    + loop_anchor exit[9] @1(0: i)
    - i = checked_to_int32 v exit @2()
      next = checked_add i, 1 exit @2()
    - boxed = box_int32 next
      jump -> loop";

#[test]
fn a_loop_bets_on_its_entry_value() {
    check(UNBOX, ENTRY);
}

#[test]
fn a_loop_without_an_anchor_does_not_bet() {
    let before: Vec<_> = ENTRY.lines().filter(|line| !line.contains('+') && !line.contains("anchor")).collect();
    check(UNBOX, &before.join("\n").replace("  - ", ""));
}

#[test]
fn truncated_sums_wrap_and_frame_states_stay_exact() {
    check(
        &[truncate::PASS, simplify::LATE, dead_code::PASS],
        "
        b0:
          n = argument_count
        - a = checked_add n, n exit @0()
        + a = int32_add n, n
        + exact = recover[sum] n, n
        - guard[true] n exit @1(0: a)
        + guard[true] n exit @1(0: exact)
        - f = int32_to_float64 a
        - g = float64_mul f, 31.0
        - low = truncate_float64 g
        + low = int32_mul a, 31
          r = box_int32 low
          return r",
    );
}

#[test]
fn a_sum_with_an_exact_use_and_an_inexact_product_do_not_wrap() {
    check(
        &[truncate::PASS],
        "
        b0:
          n = argument_count
          a = checked_add n, n exit @0()
          low = int32_or a, 0
          f = int32_to_float64 n
          square = float64_mul f, f
          rounded = truncate_float64 square
          r = box_int32 a
          return r",
    );
}

#[test]
fn a_counting_loop_needs_no_bounds_or_overflow_check() {
    check(
        &[ranges::PASS],
        "
        b0:
          length = argument_count
          jump -> loop
        loop:
          i = phi[int32] b0: 0, body: next
          more = int32_compare[lt] i, length
          branch more -> body, done
        body:
        - index = check_bounds i, length exit @0()
          before = int32_add i, -1
          may_be_negative = check_bounds before, length exit @0()
        - next = checked_add index, 1 exit @0()
        + next = int32_add i, 1
          may_be_past = check_bounds next, length exit @0()
          jump -> loop
        done:
          return null",
    );
}

#[test]
fn a_falling_index_is_in_bounds_but_one_that_may_wrap_is_not() {
    check(
        &[ranges::PASS],
        "
        b0:
          length = argument_count
          last = int32_add length, -1
          jump -> loop
        loop:
          i = phi[int32] b0: last, body: next
          j = phi[int32] b0: 0, body: far
          more = int32_compare[ge] i, 0
          branch more -> body, done
        body:
        - index = check_bounds i, length exit @0()
          next = int32_add i, -1
          far = int32_add j, 1000000
          negative = int32_compare[lt] j, 0
          byte = int32_and j, 255
        - product = checked_mul[check_minus_zero] byte, byte exit @0()
        + product = int32_mul byte, byte
          zero = checked_mul[check_minus_zero] byte, -1 exit @0()
          jump -> loop
        done:
          return null",
    );
}

#[test]
fn a_forwarded_sum_stays_apart_from_its_truncation() {
    check(
        &[simplify::EARLY, crate::passes::loads::PASS, truncate::PASS, simplify::LATE, dead_code::PASS],
        "
        b0:
          n = argument_count
        - sum = checked_add n, n exit @0()
        + sum = int32_add n, n
          store_element[int32, buffer, no_barrier] 0x1000, 0, sum
        - loaded = load_element[int32, buffer] 0x1000, 0
        - deoptimize exit @1(0: sum, 1: loaded)
        + exact = recover[sum] n, n
        + deoptimize exit @1(0: exact, 1: sum)",
    );
}
