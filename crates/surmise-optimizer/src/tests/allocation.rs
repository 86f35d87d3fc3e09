use super::*;
use crate::passes::{barriers, fold_allocations};

const PASSES: &[Pass] = &[fold_allocations::PASS, barriers::PASS];

#[test]
fn a_group_reserves_for_its_longest_path_and_needs_no_barriers() {
    let report = check(
        PASSES,
        "
        b0:
          p = parameter[0]
          c = argument_count
        - a = allocate[A, 16] p
        + a = allocate[A, 64] p
          check_shape[P] p exit @0(0: a)
          branch c -> b1, b2
        b1:
        - doubles = allocate[_/at16, 32] 2, 1.5, 2.5
        + doubles = allocate[_/at16, 0] 2, 1.5, 2.5
          jump -> b2
        b2:
        - b = allocate[B, 16] a
        + b = allocate[B, 0] a
        - store_field[8, tagged, field0, barrier] a, b
        + store_field[8, tagged, field0, no_barrier] a, b
          store_field[8, tagged, field0, barrier] p, b
        - store_field[8, tagged, field0, barrier] p, $1
        + store_field[8, tagged, field0, no_barrier] p, $1
          return b",
    );
    assert_eq!(codes(&report), [RemarkCode::Folded; 2]);
}

#[test]
fn each_refusal_has_its_reason() {
    let mut options = listening();
    options.max_group_bytes = 24;
    let report = check_with(
        options,
        PASSES,
        "
        function new_array allocates tagged object
        b0:
          p = parameter[0]
          a = allocate[A, 16] p
          r = call[_, propagate] p, a, undefined exit @0()
          store_field[8, tagged, field0, barrier] a, r
          b = allocate[A, 16] p
          c = allocate[A, 16] p
          store_field[8, tagged, field0, barrier] b, c
          d = allocate_by_call[new_array, _, variable_size] p
          e = allocate_by_call[new_array, _, large] p
          f = allocate[A/old, 16] p
          store_shape[B, barrier] f
          return f",
    );
    use RemarkCode::*;
    assert_eq!(
        codes(&report),
        [CollectionPointBetween, GroupTooLarge, SizeNotConstant, NotInYoungSpace, NotInYoungSpace]
    );
    let lines: Vec<_> = report.decisions[0].related.iter().map(|(label, origin)| (label.as_str(), origin.0)).collect();
    assert_eq!(lines, [("call", 6), ("allocate", 5)]);
}

#[test]
fn nothing_folds_into_a_loop() {
    check(
        PASSES,
        "
        b0:
          a = allocate[A, 16] null
          jump -> loop
        loop:
          store_shape[B, barrier] a
          b = allocate[A, 16] a
          jump -> loop",
    );
}
