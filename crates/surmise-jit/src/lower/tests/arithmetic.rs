//! Every arithmetic op against a model in doubles, with each operand both in a register and as a constant.

use surmise_codegen::Features;

use super::machine::*;

const INTEGERS: [i32; 24] = [
    0,
    1,
    -1,
    2,
    -2,
    3,
    -3,
    5,
    7,
    -7,
    8,
    10,
    31,
    33,
    255,
    256,
    641,
    -1000,
    65536,
    1_000_000_007,
    1 << 30,
    i32::MAX,
    -i32::MAX,
    i32::MIN,
];

const FLOATS: [f64; 24] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    -0.5,
    0.499_999_999_999_999_94,
    1.5,
    2.5,
    -2.5,
    4.0,
    0.1,
    254.5,
    300.0,
    2_147_483_648.0,
    -2_147_483_648.0,
    4_294_967_301.0,
    9_223_372_036_854_775_808.0,
    -1.234_567e19,
    1e300,
    5e-324,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

fn to_int32(x: f64) -> i32 {
    (x.trunc() % 4_294_967_296.0) as i64 as i32
}

/// What a checked op gives for this exact result.
fn checked(x: f64) -> u64 {
    if number(x) >= INT_TAG { number(x) } else { EXITED }
}

fn wrapped(x: f64) -> u64 {
    int(to_int32(x))
}

fn unsigned(x: f64) -> f64 {
    (x as i32 as u32).into()
}

type Model = fn(f64, f64) -> u64;

const INTEGER_OPS: &[(&str, Model)] = &[
    ("checked_add A, B", |a, b| checked(a + b)),
    ("checked_add A, A", |a, _| checked(a + a)),
    ("checked_sub A, B", |a, b| checked(a - b)),
    ("checked_mul[check_minus_zero] A, B", |a, b| checked(a * b)),
    ("checked_mul[ignore_minus_zero] A, B", |a, b| checked(a * b + 0.0)),
    ("checked_div A, B", |a, b| checked(a / b)),
    ("checked_mod A, B", |a, b| checked(a % b)),
    ("checked_neg A", |a, _| checked(-a)),
    ("checked_abs A", |a, _| checked(a.abs())),
    ("checked_uint32_to_int32 A", |a, _| checked(unsigned(a))),
    ("check_bounds A, B", |a, b| if unsigned(a) < unsigned(b) { wrapped(a) } else { EXITED }),
    ("int32_add A, B", |a, b| wrapped(a + b)),
    ("int32_sub A, B", |a, b| wrapped(a - b)),
    ("int32_mul A, B", |a, b| int((a as i32).wrapping_mul(b as i32))),
    ("int32_div A, B", |a, b| wrapped(a / b)),
    ("int32_mod A, B", |a, b| wrapped(a % b)),
    ("uint32_div A, B", |a, b| wrapped(unsigned(a) / unsigned(b))),
    ("uint32_mod A, B", |a, b| wrapped(unsigned(a) % unsigned(b))),
    ("int32_and A, B", |a, b| int(a as i32 & b as i32)),
    ("int32_or A, B", |a, b| int(a as i32 | b as i32)),
    ("int32_xor A, B", |a, b| int(a as i32 ^ b as i32)),
    ("int32_shl A, B", |a, b| int((a as i32).wrapping_shl(b as i32 as u32))),
    ("int32_sar A, B", |a, b| int((a as i32).wrapping_shr(b as i32 as u32))),
    ("int32_shr A, B", |a, b| int((a as i32 as u32).wrapping_shr(b as i32 as u32) as i32)),
    ("int32_shl A, 5; s = int32_shr A, 27; r = int32_or q, s", |a, _| int((a as i32).rotate_left(5))),
    ("int32_shl A, 3; r = int32_add q, B", |a, b| int(((a as i32) << 3).wrapping_add(b as i32))),
    ("int32_shl B, 1; r = int32_add A, q", |a, b| int((a as i32).wrapping_add((b as i32) << 1))),
    ("int32_min A, B", |a, b| wrapped(a.min(b))),
    ("int32_max A, B", |a, b| wrapped(a.max(b))),
    ("int32_neg A", |a, _| wrapped(-a)),
    ("int32_abs A", |a, _| wrapped(a.abs())),
    ("machine[leading_zeros, int32] A", |a, _| int((a as i32).leading_zeros() as i32)),
    ("clamp_int32 A", |a, _| wrapped(a.clamp(0.0, 255.0))),
    ("int32_compare[lt] A, B", |a, b| int((a < b).into())),
    ("int32_compare[uge] A, B", |a, b| int((unsigned(a) >= unsigned(b)).into())),
    ("int32_compare[gt] A, B; r = select[int32] q, A, B", |a, b| wrapped(a.max(b))),
    ("int32_and A, B; r = int32_compare[eq] q, 0", |a, b| int((a as i32 & b as i32 == 0).into())),
    ("uint32_to_word A; w = word_add q, 0x100000001; r = word_to_int32 w", |a, _| wrapped(a + 1.0)),
    ("uint32_to_float64 A; f = float64_div q, 2.0; r = truncate_float64 f", |a, _| wrapped(unsigned(a) / 2.0)),
    ("int32_to_float64 A; f = float64_div q, 3.0; r = truncate_float64 f", |a, _| wrapped(a / 3.0)),
];

const FLOAT_OPS: &[(&str, Model)] = &[
    ("float64_add A, B", |a, b| number(a + b)),
    ("float64_sub A, B", |a, b| number(a - b)),
    ("float64_mul A, B", |a, b| number(a * b)),
    ("float64_div A, B", |a, b| number(a / b)),
    ("float64_mod A, B", |a, b| number(a % b)),
    ("float64_min A, B", |a, b| {
        number(if a.is_nan() || b.is_nan() { f64::NAN } else { std::cmp::min_by(a, b, f64::total_cmp) })
    }),
    ("float64_max A, B", |a, b| {
        number(if a.is_nan() || b.is_nan() { f64::NAN } else { std::cmp::max_by(a, b, f64::total_cmp) })
    }),
    ("float64_neg A", |a, _| number(-a)),
    ("float64_abs A", |a, _| number(a.abs())),
    ("float64_sqrt A", |a, _| number(a.sqrt())),
    ("float64_floor A", |a, _| number(a.floor())),
    ("float64_ceil A", |a, _| number(a.ceil())),
    ("float64_trunc A", |a, _| number(a.trunc())),
    // MinGW's `round` takes the number just under a half up.
    ("float64_round A", |a, _| number(if (-0.5..0.5).contains(&a.fract()) { a.trunc() } else { a.round() })),
    ("float64_fround A", |a, _| number((a as f32).into())),
    ("float64_compare[le] A, B; r = select[float64] q, A, B", |a, b| number(if a <= b { a } else { b })),
];

const FLOAT_TO_INTEGER_OPS: &[(&str, Model)] = &[
    ("truncate_float64 A", |a, _| wrapped(a)),
    ("clamp_float64 A", |a, _| int((a.round_ties_even() as u8).into())),
    ("checked_float64_to_int32[check_minus_zero] A", |a, _| checked(a)),
    ("checked_float64_to_int32[ignore_minus_zero] A", |a, _| checked(a + 0.0)),
    ("float64_to_boolean A", |a, _| int((a != 0.0 && !a.is_nan()).into())),
    ("float64_compare[eq] A, B", |a, b| int((a == b).into())),
    ("float64_compare[lt] A, B; r = int32_compare[eq] q, 0", |a, b| int(1 - i32::from(a < b))),
    ("box_float64 A; r = checked_to_int32 q", |a, _| checked(a)),
    ("box_number A; r = checked_truncate[numbers] q", |a, _| wrapped(a)),
];

/// The last line of an op defines `r`, and the first of several defines `q`.
fn check(ops: &[(&str, Model)], inputs: &[f64], [unbox, rebox]: [&str; 2]) {
    let machine = Machine::new();
    let show = |x: f64| if unbox == "unbox_int32" { x.to_string() } else { format!("{x:?}") };
    let constants = inputs.iter().flat_map(|&x| [(Some(x), None), (None, Some(x))]);
    for (features, &(op, model)) in ops.iter().flat_map(|op| [(Features::BASELINE, op), (Features::detect(), op)]) {
        machine.features.set(features);
        for (left, right) in constants.clone().chain([(None, None)]) {
            let first = if op.contains(';') { "q" } else { "r" };
            let exit = if op.contains("check") { " exit @0(0: a, 1: b)" } else { "" };
            let line = op.replace('A', "{a}").replace('B', "{b}");
            let line =
                line.replace("{a}", &left.map_or("a".into(), show)).replace("{b}", &right.map_or("b".into(), show));
            machine.load(&format!(
                "b0:; x = parameter[0]; y = parameter[1]; a = {unbox} x; b = {unbox} y
                 {first} = {line}{exit}; z = {rebox} r; return z"
            ));
            let choices = |constant: Option<f64>| constant.map_or_else(|| inputs.to_vec(), |x| vec![x]);
            for (a, b) in choices(left).into_iter().flat_map(|a| choices(right).into_iter().map(move |b| (a, b))) {
                let mut result = machine.run(&[number(a), number(b)]);
                if (DOUBLE_OFFSET..INT_TAG).contains(&result) {
                    result = double(f64::from_bits(result - DOUBLE_OFFSET));
                }
                assert_eq!(result, model(a, b), "{line} with {a} and {b}");
                if result == EXITED && unbox == "unbox_int32" {
                    assert_eq!(*machine.exit.borrow(), format!("reason 0 @0(0: {a}, 1: {b})"), "{line}");
                }
            }
        }
    }
}

#[test]
fn integer_ops() {
    check(INTEGER_OPS, &INTEGERS.map(f64::from), ["unbox_int32", "box_int32"]);
}

#[test]
fn float_ops() {
    check(FLOAT_OPS, &FLOATS, ["unbox_number", "box_number"]);
}

#[test]
fn conversions_from_floats() {
    check(FLOAT_TO_INTEGER_OPS, &FLOATS, ["unbox_number", "box_int32"]);
}
