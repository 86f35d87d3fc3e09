//! Tests and conversions of tagged values, for many combinations of what is known about them.

use surmise_optimizer::Type;

use super::machine::*;

fn samples(machine: &Machine) -> Vec<(u64, Type)> {
    let string = |length, flags, characters| (machine.string(length, flags, characters), Type::STRING);
    let cell = |kind, contents, ty| (machine.cell(kind as u32, kind, 0, &[0, 0, contents]), ty);
    let mut samples =
        vec![(TRUE, Type::BOOLEAN), (FALSE, Type::BOOLEAN), (UNDEFINED, Type::UNDEFINED), (NULL, Type::NULL)];
    samples.extend([0, 1, -1].map(|integer| (int(integer), Type::INT32)));
    samples.extend([0.0, -0.0, 1.0, 1.5, f64::NAN].map(|number| (double(number), Type::DOUBLE)));
    samples.extend([
        string(0, 0, 0),
        string(1, 0, 65),
        string(1, INTERNED, 65),
        string(1, INTERNED, 66),
        string(1, ROPE, 66),
    ]);
    samples.extend([0, 5, 5].map(|contents| cell(BIGINT_KIND, contents, Type::BIGINT)));
    samples.extend([cell(SYMBOL_KIND, 0, Type::SYMBOL), cell(OBJECT_KIND, 0, Type::OBJECT), (HOLE, Type::HOLE)]);
    samples.push(cell(FIRST_CALLABLE_KIND, 0, Type::CALLABLE));
    samples
}

/// Every `step`th union of the types that scripts can see, the widest first.
fn types(step: usize) -> impl Iterator<Item = Type> {
    (1..Type::INTERNAL.bits()).rev().step_by(step).map(Type::from_bits_retain)
}

fn name(ty: Type) -> String {
    ty.iter_names().map(|(name, _)| name).collect::<Vec<_>>().join("|")
}

/// Ways to turn the test `t` into a boolean: as a value, and by branches of either sense.
const USES: [&str; 3] = [
    "z = box_boolean t; return z",
    "branch t -> yes, no; yes:; return true; no cold:; return false",
    "branch t -> yes, no; yes cold:; return true; no:; return false",
];

#[test]
fn type_tests() {
    let machine = Machine::new();
    let samples = samples(&machine);
    let pairs = types(1).map(|wanted| (Type::ANY, wanted));
    let pairs = pairs.chain(types(37).flat_map(|known| types(41).map(move |wanted| (known, wanted))));
    for (index, (known, wanted)) in pairs.enumerate() {
        machine.load(&format!(
            "b0:; x: {} = parameter[0]; t = test_type[{}] x; {}",
            name(known),
            name(wanted),
            USES[index % 3]
        ));
        for &(value, ty) in samples.iter().filter(|(_, ty)| ty.is(known)) {
            assert_eq!(
                machine.run(&[value]),
                boolean(ty.is(wanted)),
                "{ty:?} known as {known:?}, tested for {wanted:?}"
            );
        }
    }
}

#[test]
fn truthiness() {
    let machine = Machine::new();
    let samples = samples(&machine);
    for (index, known) in types(1).chain([Type::ANY]).enumerate() {
        machine.load(&format!("b0:; x: {} = parameter[0]; t = to_boolean x; {}", name(known), USES[index % 3]));
        for &(value, _) in samples.iter().filter(|(_, ty)| ty.is(known)) {
            assert_eq!(machine.run(&[value]), boolean(to_boolean(&machine, value)), "{value:#x} known as {known:?}");
        }
    }
}

#[test]
fn strict_equality() {
    let machine = Machine::new();
    let samples = samples(&machine);
    let choices = || types(59).chain(Type::ANY.iter()).chain([Type::ANY, Type::NUMBER]);
    for (index, (left, right)) in choices().flat_map(|left| choices().map(move |right| (left, right))).enumerate() {
        let op = if left == Type::STRING && right == left { "string_equal" } else { "strict_equal" };
        let (x, y, usage) = (name(left), name(right), USES[index % 3]);
        machine.load(&format!("b0:; x: {x} = parameter[0]; y: {y} = parameter[1]; t = {op} x, y; {usage}"));
        for &(a, _) in samples.iter().filter(|(_, ty)| ty.is(left)) {
            for &(b, _) in samples.iter().filter(|(_, ty)| ty.is(right)) {
                assert_eq!(machine.run(&[a, b]), boolean(strict_equal(&machine, a, b)), "{a:#x}: {x}, {b:#x}: {y}");
            }
        }
    }
}

#[test]
fn checked_conversions_accept_only_what_they_should() {
    let machine = Machine::new();
    let inputs = [int(-3), double(2.5), TRUE, FALSE, NULL, UNDEFINED, HOLE, machine.string(0, 0, 0)];
    let floats = [-3.0, 2.5, 1.0, 0.0, 0.0, f64::NAN];
    for (accept, count) in [("numbers", 2), ("oddballs", 6)] {
        let expected =
            |convert: fn(f64) -> u64| std::array::from_fn(|i| if i < count { convert(floats[i]) } else { EXITED });
        machine.load(&format!(
            "b0:; x = parameter[0]; f = checked_to_float64[{accept}] x exit @0(); z = box_float64 f; return z"
        ));
        assert_eq!(inputs.map(|input| machine.run(&[input])), expected(double));
        machine.load(&format!(
            "b0:; x = parameter[0]; i = checked_truncate[{accept}] x exit @0(); z = box_int32 i; return z"
        ));
        assert_eq!(inputs.map(|input| machine.run(&[input])), expected(|float| int(float as i32)));
    }
}

#[test]
fn holes_exit_or_become_undefined() {
    let machine = Machine::new();
    let (tagged, floats) = ([int(1), HOLE], [1.5f64.to_bits(), DOUBLE_HOLE]);
    for (width, items, rest, expected) in [
        ("tagged", tagged, "z = check_hole[tagged] v exit @0()", [int(1), EXITED]),
        ("tagged", tagged, "z = check_hole[tagged_to_undefined] v", [int(1), UNDEFINED]),
        ("float64", floats, "f = check_hole[float64] v exit @0(); z = box_float64 f", [double(1.5), EXITED]),
        ("float64", floats, "z = check_hole[float64_to_undefined] v", [double(1.5), UNDEFINED]),
        ("float64", floats, "t = is_float64_hole v; z = box_boolean t", [FALSE, TRUE]),
        ("float64", floats, "z = parameter[1]; check_value v, 1.5 exit @0()", [UNDEFINED, EXITED]),
    ] {
        machine.load(&format!("b0:; x = parameter[0]; v = load_element[{width}, elements] x, 0; {rest}; return z"));
        assert_eq!(items.map(|item| machine.run(&[machine.words(&[item])])), expected, "{rest}");
    }
}

#[test]
fn characters_of_every_form_of_string() {
    let machine = Machine::new();
    machine.load("b0:; s = parameter[0]; n = string_length s; i = int32_sub n, 1; c = char_code_at s, i; z = box_int32 c; return z");
    let strings = [0, ROPE, WIDE, WIDE | ROPE].map(|flags| machine.string(2, flags, 0x8403_8201));
    assert_eq!(strings.map(|string| machine.run(&[string])), [0x82, 0x82, 0x8403, 0x8403].map(int));

    machine.single_characters[65].set(TRUE);
    machine.load("b0:; x = parameter[0]; c = unbox_int32 x; s = string_from_char_code c; return s");
    assert_eq!([65, 0x10041, 66, -1].map(|code| machine.run(&[int(code)])), [TRUE, TRUE, int(66), int(0xFFFF)]);
}
