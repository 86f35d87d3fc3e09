//! What a value is: how it is held ([`Rep`]), what it may be ([`Type`]), and, if known, which one ([`Constant`]).

use super::keywords;

keywords! {
    /// How a value is held in a register.
    pub enum Rep {
        /// The instruction yields nothing.
        None "none",
        /// A boxed JavaScript value, or a pointer to the start of any cell.
        Tagged "tagged",
        /// Also uint32 bits, shape ids, and booleans as 0 or 1.
        Int32 "int32",
        Float64 "float64",
        /// A raw pointer, possibly into a cell, or 64 raw bits.
        Word "word",
    }
}

bitflags::bitflags! {
    /// The kinds that a value may have.
    ///
    /// For a tagged value `INT32` and `DOUBLE` name the tag, so a `DOUBLE` may well be integral. An int32 value has the
    /// type `BOOLEAN` if it is known to be 0 or 1, and `INT32` otherwise.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Type: u16 {
        const INT32 = 1;
        const DOUBLE = 1 << 1;
        const STRING = 1 << 2;
        const SYMBOL = 1 << 3;
        const BIGINT = 1 << 4;
        const BOOLEAN = 1 << 5;
        const UNDEFINED = 1 << 6;
        const NULL = 1 << 7;
        const HOLE = 1 << 8;
        /// An object that cannot be called.
        const OBJECT = 1 << 9;
        const CALLABLE = 1 << 10;
        /// A cell that scripts never see, such as an environment. Type tests need not tell it from an object.
        const INTERNAL = 1 << 11;
    }
}

impl Type {
    pub const ANY: Type = Type::all();
    pub const NUMBER: Type = Type::INT32.union(Type::DOUBLE);
    pub const NULLISH: Type = Type::UNDEFINED.union(Type::NULL);
    pub const ODDBALL: Type = Type::NULLISH.union(Type::BOOLEAN);
    /// Any object, callable or not.
    pub const RECEIVER: Type = Type::OBJECT.union(Type::CALLABLE);
    pub const CELL: Type = Type::ANY.difference(Type::NUMBER).difference(Type::ODDBALL).difference(Type::HOLE);
    /// The kinds whose values are equal only if their words are.
    pub const UNIQUE: Type = Type::ANY.difference(Type::NUMBER).difference(Type::STRING).difference(Type::BIGINT);

    /// Whether every value of this type also has the other.
    #[inline]
    pub const fn is(self, other: Type) -> bool {
        other.contains(self)
    }
}

/// A known value. The optimizer never learns how these are encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Int32(i32),
    /// The bits of an unboxed double.
    Float64(u64),
    /// The NaN that marks a hole in a double array, unboxed.
    Float64Hole,
    Word(u64),
    TaggedInt32(i32),
    /// The bits of a double, before boxing.
    TaggedDouble(u64),
    Boolean(bool),
    Undefined,
    Null,
    Hole,
    /// An opaque tagged pointer. Different words are different cells.
    Cell(u64),
}

/// The bits of a double, with all NaNs made one.
fn canonical_bits(number: f64) -> u64 {
    if number.is_nan() { f64::NAN.to_bits() } else { number.to_bits() }
}

/// The int32 that is this very number, so not for -0.
pub(crate) fn exact_int32(number: f64) -> Option<i32> {
    let integer = number as i32;
    (f64::from(integer).to_bits() == number.to_bits()).then_some(integer)
}

impl Constant {
    pub fn float64(number: f64) -> Constant {
        Constant::Float64(canonical_bits(number))
    }

    pub fn tagged_double(number: f64) -> Constant {
        Constant::TaggedDouble(canonical_bits(number))
    }

    /// A tagged number, as an int32 if it is one.
    pub fn tagged_number(number: f64) -> Constant {
        exact_int32(number).map_or_else(|| Constant::tagged_double(number), Constant::TaggedInt32)
    }

    /// The numeric value, boxed or not.
    pub fn number(self) -> Option<f64> {
        match self {
            Constant::Int32(integer) | Constant::TaggedInt32(integer) => Some(integer.into()),
            Constant::Float64(bits) | Constant::TaggedDouble(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub fn rep(self) -> Rep {
        match self {
            Constant::Int32(_) => Rep::Int32,
            Constant::Float64(_) | Constant::Float64Hole => Rep::Float64,
            Constant::Word(_) => Rep::Word,
            _ => Rep::Tagged,
        }
    }

    pub fn ty(self) -> Type {
        match self {
            Constant::Int32(0 | 1) | Constant::Boolean(_) => Type::BOOLEAN,
            Constant::Int32(_) | Constant::TaggedInt32(_) => Type::INT32,
            Constant::Float64(_) | Constant::TaggedDouble(_) => Type::DOUBLE,
            Constant::Float64Hole | Constant::Hole => Type::HOLE,
            Constant::Word(_) => Type::INTERNAL,
            Constant::Undefined => Type::UNDEFINED,
            Constant::Null => Type::NULL,
            Constant::Cell(_) => Type::CELL,
        }
    }
}
