//! Testing the type of a tagged value with as few branches as what is already known allows.
//!
//! Each *probe* is one comparison that splits the types in two. A test repeatedly takes the probe that settles the
//! most of what is still possible.

use surmise_bytecode::TypeName;
use surmise_codegen::Condition::{self, *};
use surmise_codegen::Width::{W8, W64};
use surmise_codegen::{Label, MacroAssembler, Reg};
use surmise_optimizer::Type;

use super::Lowering;
use super::layout::*;

#[derive(Clone, Copy)]
enum Probe {
    /// Compares the value itself.
    Word(Condition, u64),
    /// Compares the kind of a cell.
    Kind(Condition, u8),
}

/// The probes, each with the types for which it holds. Cheaper ones come first.
const PROBES: [(Probe, Type); 15] = [
    (Probe::Word(Equal, UNDEFINED), Type::UNDEFINED),
    (Probe::Word(Equal, NULL), Type::NULL),
    (Probe::Word(Equal, HOLE), Type::HOLE),
    (Probe::Word(BelowOrEqual, TRUE), Type::NULL.union(Type::BOOLEAN)),
    (Probe::Word(BelowOrEqual, UNDEFINED), Type::ODDBALL),
    (Probe::Word(BelowOrEqual, HOLE), Type::ODDBALL.union(Type::HOLE)),
    (Probe::Word(AboveOrEqual, INT_TAG), Type::INT32),
    (Probe::Word(AnyBits, INT_TAG), Type::NUMBER),
    (Probe::Word(NoBits, NOT_CELL_MASK), Type::CELL),
    (Probe::Kind(Equal, STRING_KIND), Type::STRING),
    (Probe::Kind(Equal, SYMBOL_KIND), Type::SYMBOL),
    (Probe::Kind(Equal, BIGINT_KIND), Type::BIGINT),
    (Probe::Kind(BelowOrEqual, SYMBOL_KIND), Type::STRING.union(Type::SYMBOL)),
    (Probe::Kind(Above, BIGINT_KIND), Type::RECEIVER),
    (Probe::Kind(AboveOrEqual, FIRST_CALLABLE_KIND), Type::CALLABLE),
];

impl Probe {
    fn jump_if(self, m: &mut MacroAssembler, value: Reg, sense: bool, target: Label) {
        let oriented = |condition: Condition| if sense { condition } else { condition.negated() };
        match self {
            Probe::Word(condition, bits) => m.branch(oriented(condition), W64, value, bits, target),
            Probe::Kind(condition, kind) => m.branch(oriented(condition), W8, value.at(KIND), kind, target),
        }
    }
}

/// Internal cells pass for objects.
fn visible(ty: Type) -> Type {
    if ty.contains(Type::INTERNAL) { (ty - Type::INTERNAL) | Type::OBJECT } else { ty }
}

/// Jumps to `target` if `value`, which is known to be a `known`, is a `wanted`.
pub(super) fn jump_if_type(m: &mut MacroAssembler, value: Reg, known: Type, wanted: Type, target: Label) {
    // The complement of a type that omits objects omits internal cells too, so objects decide for both.
    let (mut possible, wanted) = (visible(known), wanted - Type::INTERNAL);
    let unwanted = m.label();
    if !possible.is_empty() && possible.is(wanted) {
        m.jump(target);
    }
    while possible.intersects(wanted) && !possible.is(wanted) {
        let usable = PROBES.iter().filter(|(probe, _)| matches!(probe, Probe::Word(..)) || possible.is(Type::CELL));
        let sides =
            usable.flat_map(|&(probe, holds)| [(probe, true, possible & holds), (probe, false, possible - holds)]);
        let settled = sides.filter(|&(_, _, side)| side.is(wanted) || !side.intersects(wanted));
        let worth = |side: Type| if side == possible & wanted { u32::MAX } else { side.bits().count_ones() };
        let best = settled.min_by_key(|&(_, _, side)| std::cmp::Reverse(worth(side)));
        let (probe, sense, side) = best.expect("some probe settles a type");
        probe.jump_if(m, value, sense, if side.is(wanted) { target } else { unwanted });
        possible -= side;
    }
    m.bind(unwanted);
}

/// Jumps to `target` unless `value`, which is known to be a `known`, is a `wanted`.
pub(super) fn jump_unless_type(m: &mut MacroAssembler, value: Reg, known: Type, wanted: Type, target: Label) {
    jump_if_type(m, value, known, !wanted, target);
}

pub(crate) fn type_named(name: TypeName) -> Type {
    match name {
        TypeName::Undefined => Type::UNDEFINED,
        TypeName::Object => Type::OBJECT | Type::NULL,
        TypeName::Boolean => Type::BOOLEAN,
        TypeName::Number => Type::NUMBER,
        TypeName::String => Type::STRING,
        TypeName::Symbol => Type::SYMBOL,
        TypeName::BigInt => Type::BIGINT,
        TypeName::Function => Type::CALLABLE,
    }
}

impl Lowering<'_> {
    pub(super) fn type_name(&mut self) {
        use TypeName::*;
        const LIKELIEST_FIRST: [TypeName; 8] = [Number, String, Object, Function, Undefined, Boolean, Symbol, BigInt];
        let (mut possible, value) = (self.graph[self.arg(0)].ty - Type::HOLE, self.input(self.arg(0)));
        let position = |name| TypeName::ALL.iter().position(|&other| other == name).expect("all are listed");
        let strings = LIKELIEST_FIRST.map(|name| self.source(self.arg(1 + position(name))));
        let dst = self.early_output();
        self.emit(move |m, at| {
            let ((value, dst), done) = (at.get((value, dst)), m.label());
            for (name, string) in LIKELIEST_FIRST.into_iter().zip(strings) {
                m.mov(dst, at.get(string));
                jump_if_type(m, value, possible, type_named(name), done);
                possible = visible(possible) - type_named(name);
            }
            m.bind(done);
        });
    }
}
