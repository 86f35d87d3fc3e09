//! Memory access, shapes, barriers and allocation.

use surmise_heap::Header;

use super::machine::*;

const OLD: u8 = Header::OLD | Header::NEEDS_BARRIER;

#[test]
fn elements_of_every_integer_width() {
    let machine = Machine::new();
    for (width, read, words) in [
        ("int8", -2, [0xFE00, 0]),
        ("uint8", 0xFE, [0xFE00, 0]),
        ("int16", -2, [0xFFFE_0000, 0]),
        ("uint16", 0xFFFE, [0xFFFE_0000, 0]),
        ("int32", -2, [0xFFFF_FFFE_0000_0000, 0]),
        ("tagged_int32", -2, [0, int(-2)]),
    ] {
        for (index, value) in [("i", "v"), ("1", "v"), ("i", "-2")] {
            machine.load(&format!(
                "b0:; base = parameter[0]; x = parameter[1]; i = unbox_int32 x; v = int32_sub i, 3; owner = this
                 store_element[{width}, buffer, no_barrier] base, {index}, {value}, owner
                 r = load_element[{width}, buffer] base, {index}, owner; z = box_int32 r; return z"
            ));
            let base = machine.words(&[0, 0]);
            assert_eq!((machine.run(&[base, int(1)]), machine.read(base, 2)), (int(read), words.to_vec()), "{width}");
        }
    }
}

#[test]
fn a_nan_from_a_buffer_never_enters_the_heap() {
    let machine = Machine::new();
    for width in ["float32", "float64"] {
        machine.load(&format!(
            "b0:; base = parameter[0]; f = load_element[{width}, buffer] base, 0; g = float64_mul f, 2.0
             store_field[8, float64, elements, no_barrier] base, g
             c = canonicalize_nan f; store_element[float32, buffer, no_barrier] base, 4, c
             z = box_float64 g; return z"
        ));
        let base = machine.words(&[u64::MAX, 0, 0]);
        assert_eq!(machine.run(&[base]), double(f64::NAN));
        assert_eq!(machine.read(base + 8, 2), [f64::NAN.to_bits(), f32::NAN.to_bits().into()]);
    }
}

#[test]
fn shape_checks_reject_other_shapes_and_non_cells() {
    let machine = Machine::new();
    let [a, b, c] = [7, 8, 9].map(|shape| machine.cell(shape, OBJECT_KIND, 0, &[]));
    let inputs = [a, b, c, int(7), NULL, double(1.0)];
    machine.load("b0:; x = parameter[0]; check_shape[#7|#9] x exit @0(); s = load_shape x; z = box_int32 s; return z");
    assert_eq!(inputs.map(|input| machine.run(&[input])), [int(7), EXITED, int(9), EXITED, EXITED, EXITED]);
    machine.load("b0:; x = parameter[0]; t = compare_shape[#8] x; z = select[tagged] t, $1, null; return z");
    assert_eq!(inputs.map(|input| machine.run(&[input])), [NULL, int(1), NULL, NULL, NULL, NULL]);
}

#[test]
fn nothing_is_folded_past_a_store() {
    let machine = Machine::new();
    machine.load(
        "b0:; x = parameter[0]; t = compare_shape[#7] x; n = load_field[8, int32, length] x
         store_shape[#8, no_barrier] x; store_field[8, int32, length, no_barrier] x, 1
         guard[true] t exit[1] @0(); i = check_bounds 4, n exit[2] @0()
         m = load_field[8, int32, length] x; j = check_bounds 1, m exit[3] @0(); return x",
    );
    assert_eq!(machine.run(&[machine.cell(7, OBJECT_KIND, 0, &[5])]), EXITED);
    assert_eq!(*machine.exit.borrow(), "reason 3 @0()");
}

#[test]
fn the_barrier_runs_only_for_a_young_cell_in_an_old_owner() {
    let machine = Machine::new();
    machine.load(
        "b0:; owner = parameter[0]; v = parameter[1]; x = parameter[2]; i = unbox_int32 x
         items = load_field[8, word, elements_pointer] owner
         store_element[tagged, elements, barrier] items, i, v, owner; return x",
    );
    let items = machine.words(&[0, 0]);
    let [young, old] = [0, OLD].map(|bits| machine.cell(7, OBJECT_KIND, bits, &[items]));
    for (owner, value) in [(young, young), (old, old), (old, int(1)), (old, NULL), (old, young)] {
        assert_eq!((machine.run(&[owner, value, int(1)]), machine.word(items + 8).get()), (int(1), value));
    }
    assert_eq!(machine.log.take(), [("write_barrier", vec![old, items + 8])]);
}

#[test]
fn transitions_apply_only_to_their_shape() {
    let machine = Machine::new();
    machine.load(
        "b0:; x = parameter[0]; transition_elements[#7, #8, a, b, in_place] x
         transition_elements[#8, #9, b, c, by_call] x; return x",
    );
    let [moving, other] = [7, 6].map(|shape| machine.cell(shape, OBJECT_KIND, OLD, &[]));
    [moving, other, int(7)].into_iter().for_each(|value| assert_eq!(machine.run(&[value]), value));
    assert_eq!(machine.log.take(), [("write_barrier", vec![moving, moving]), ("transition_elements", vec![moving, 9])]);
}

#[test]
fn a_folded_group_checks_the_limit_once() {
    let machine = Machine::new();
    machine.load(
        "b0:; x = parameter[0]; f = unbox_number x; i = truncate_float64 f
         items = allocate[_/kind5/at16, 104] i, hole, hole, hole, hole, hole
         old = allocate[#9/kind7/old, 16] x
         cell = allocate[#7/kind13, 0] items, f, 2.5, old, x; return cell",
    );
    let cell = machine.run(&[int(-1)]);
    let old = machine.word(cell + 32).get();
    assert_eq!(machine.log.take(), [("reserve", vec![104]), ("allocate_old", vec![])]);
    assert_eq!(machine.read(cell - 56, 7), [Header::word(NO_SHAPE, 5, 56), 0xFFFF_FFFF, HOLE, HOLE, HOLE, HOLE, HOLE]);
    assert_eq!(machine.read(cell, 4), [Header::word(7, 13, 48), cell - 40, (-1f64).to_bits(), 2.5f64.to_bits()]);
    assert_eq!(machine.cursor.get(), cell + 48);
    assert_eq!(machine.read(old, 2), [Header::word(9, 7, 16), int(-1)]);
}

#[test]
fn storage_grows_only_when_full() {
    let machine = Machine::new();
    let items = machine.words(&[2, 55]) + 8;
    let [roomy, bare] = [items, 0].map(|slots| machine.cell(7, OBJECT_KIND, 0, &[slots]));
    let first = "r = load_element[int32, elements] grown, 0; z = box_int32 r; return z";
    machine.load(&format!(
        "b0:; x = parameter[0]; y = parameter[1]; i = unbox_int32 y; items = load_field[8, word, elements_pointer] x
         grown = grow_elements x, items, i, 2 exit @0(0: i); {first}"
    ));
    assert_eq!([1, 2, 100].map(|index| machine.run(&[roomy, int(index)])), [int(55), int(77), EXITED]);
    assert_eq!(*machine.exit.borrow(), "reason 0 @0(0: 100)");
    for (count, object, expected) in [(2, roomy, 55), (3, roomy, 77), (1, bare, 77)] {
        machine.load(&format!("b0:; x = parameter[0]; grown = grow_slots[{count}] x; {first}"));
        assert_eq!(machine.run(&[object]), int(expected));
    }
}
