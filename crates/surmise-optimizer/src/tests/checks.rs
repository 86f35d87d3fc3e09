use super::*;
use crate::passes::checks::{GLOBAL, LAST, PASS};

const MERGE: &str = "
    b0:
      p = parameter[0]
      c = argument_count
      branch c -> b1, b2
    b1:
      check_shape[A] p exit @1()
      jump -> b3
    b2:
      check_shape[B] p exit @2()
      jump -> b3
    b3:
    - check_shape[A|B|C] p exit @3()
      return p";

#[test]
fn a_merge_keeps_the_union_of_the_sets() {
    assert_eq!(codes(&check(&[PASS], MERGE)), [RemarkCode::Removed]);
}

#[test]
fn the_local_mode_forgets_at_the_end_of_a_block() {
    let mut options = listening();
    options.disable(GLOBAL);
    options.check_tables = true;
    let report = check_with(options, &[PASS], &MERGE.replace("- check", "check"));
    assert!(report.check_tables.contains("after b1:\n  v0: cell, shapes A by v3\n"), "{}", report.check_tables);
}

#[test]
fn a_check_on_one_path_only_proves_nothing() {
    check(&[PASS], &MERGE.replace("check_shape[B] p exit @2()", "").replace("- check", "check"));
}

#[test]
fn checks_are_removed_narrowed_or_left_to_fail() {
    let report = check(
        &[PASS],
        "
        b0:
          p = parameter[0]
          check_shape[A|B] p exit @0()
        - check_shape[A|B] p exit @1()
        - check_type[cell] p exit @1()
        - check_shape[B|C] p exit @2()
        + check_shape[B] p !known_cell exit @2()
        - s = load_shape p
        - r = box_int32 s
        + r = box_int32 1073741825
        - check_shape[C] p exit @3()
        + check_shape[C] p !known_cell exit @3()
          return r",
    );
    use RemarkCode::*;
    assert_eq!(codes(&report), [Redundant, Removed, Narrowed, ShapeLoadFolded, EmptyIntersection]);
}

#[test]
fn comparisons_teach_and_fold() {
    let report = check(
        &[PASS],
        "
        b0:
          p = parameter[0]
          check_shape[A|B] p exit @0()
          a = compare_shape[A] p !known_cell
          branch a -> is_a, is_b
        is_a:
        - never = compare_shape[B] p
        - guard[false] never exit @1()
          return p
        is_b:
        - b = compare_shape[B] p
        - branch b -> good, bad
        + jump -> good
        good:
          return null
        - bad:
        - deoptimize exit @2()",
    );
    assert_eq!(codes(&report), [RemarkCode::CompareFalse, RemarkCode::CompareTrue]);
}

#[test]
fn a_comparison_from_before_a_call_teaches_nothing() {
    check(
        &[PASS],
        "
        b0:
          p = parameter[0]
          a = compare_shape[A] p
          r = call[_, propagate] p, p, undefined exit @0()
          guard[true] a exit @1()
          check_shape[A] p exit @2()
          return p",
    );
}

#[test]
fn a_shape_store_kills_possible_aliases_only() {
    let report = check(
        &[PASS],
        "
        b0:
          a = parameter[0]
          b = parameter[1]
          c = parameter[2]
          check_shape[P] a exit @0()
          check_shape[P] b exit @0()
          check_shape[Other] c exit @0()
          new = allocate[P, 8]
          store_shape[Q, barrier] b
        - check_shape[Q] b exit @1()
        - check_shape[Other] c exit @1()
        - check_shape[P] new exit @1()
          check_shape[P] a !known_cell exit @1()
          return a",
    );
    let miss = report.decisions.last().unwrap();
    assert_eq!((miss.code, miss.origin.0, miss.related[0].1.0), (RemarkCode::MayAlias, 14, 10));
}

#[test]
fn only_stable_shapes_outlive_a_call_and_only_used_ones_are_relied_on() {
    let report = check(
        &[PASS],
        "
        shape Used#1 stable object
        shape Unused#2 stable object
        b0:
          a = parameter[0]
          b = parameter[1]
          c = parameter[2]
          check_shape[Used#1] a exit @0()
          check_shape[Unused#2] b exit @0()
          check_shape[Unstable] c exit @0()
          r = call[_, propagate] a, b, undefined exit @0()
        - check_shape[Used#1] a exit @1()
          check_shape[Unstable] c !known_cell exit @1()
          return r",
    );
    assert_eq!(codes(&report), [RemarkCode::Redundant, RemarkCode::UnknownEffects]);
    assert_eq!(report.stable_shapes, [crate::ShapeId(1)]);
}

#[test]
fn a_loop_applies_its_summary() {
    check(
        &[PASS],
        "
        b0:
          a = parameter[0]
          b = parameter[1]
          c = parameter[2]
          check_shape[Ints] a exit @0()
          check_shape[Point] b exit @0()
          jump -> loop
        loop:
        - check_shape[Point] b exit @1()
          check_shape[Ints|Doubles] a !known_cell exit @1()
          transition_elements[Doubles, Values, double, any, by_call] c
          transition_elements[Ints, Doubles, int, double, by_call] c
          new = allocate[Blank, 8]
          store_shape[Full, barrier] new
          jump -> loop",
    );
}

#[test]
fn transitions_change_what_is_known_and_go_if_they_cannot_apply() {
    let report = check(
        &[PASS],
        "
        b0:
          a = parameter[0]
          b = parameter[1]
          check_shape[Ints|Values] a exit @0()
          check_shape[Ints] b exit @0()
          transition_elements[Ints, Values, int, any, in_place] a !known_cell
        - transition_elements[Ints, Values, int, any, in_place] a
        - check_shape[Values] a exit @1()
          check_shape[Ints] b !known_cell exit @1()
          return a",
    );
    assert_eq!(codes(&report), [RemarkCode::TransitionRemoved, RemarkCode::Removed, RemarkCode::MayAlias]);
}

#[test]
fn value_and_type_checks_go_until_an_osr_entry() {
    check(
        &[PASS],
        "
        shape Known stable callable
        value &0x10 callable Known
        b0:
          f = parameter[0]
          n = parameter[1]
          check_value f, &0x10 exit @0()
          check_type[int32] n exit @0()
        - check_value f, &0x10 exit @1()
        - check_shape[Known] f exit @1()
        - i = checked_to_int32 n exit @1()
        + i = unbox_int32 n
          osr_entry
          check_value f, &0x10 exit @2(0: i)
          return f",
    );
}

#[test]
fn the_oldest_entry_leaves_a_full_table() {
    let checks: String = (0..33).map(|n| format!("p{n} = parameter[{n}]\n check_shape[A] p{n} exit @0()\n")).collect();
    check(&[PASS], &format!("b0:\n{checks} - check_shape[A] p1 exit @1()\n check_shape[A] p0 exit @1()\n unwind"));
}

const ASSUMED: &str = "
    shape A stable object
    b0:
      p = parameter[0]
    - assume_shape[A] p
    - check_shape[A] p exit @1()
      return p";

#[test]
fn only_the_last_round_believes_an_assumption() {
    assert_eq!(check(&[LAST], ASSUMED).stable_shapes.len(), 1);
    check(&[PASS], &ASSUMED.replace("- ", ""));
}
