//! The vocabulary of the macro-assembler, which every instruction set shares.

/// A general-purpose register. Obtain one from [`regs`](crate::regs).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg(pub(crate) u8);

/// A register that holds one `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatReg(pub(crate) u8);

impl Reg {
    /// The address `self + offset`.
    pub const fn at(self, offset: i32) -> Address {
        Address { base: self, index: None, shift: 0, offset }
    }

    /// The address `self + index * scale + offset`. All 64 bits of `index` count, and `scale` is 1, 2, 4 or 8.
    pub const fn indexed(self, index: Reg, scale: u8, offset: i32) -> Address {
        assert!(scale.is_power_of_two() && scale <= 8);
        Address { base: self, index: Some(index), shift: scale.trailing_zeros() as u8, offset }
    }
}

/// A set of registers of both classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet {
    pub(crate) general: u32,
    pub(crate) float: u32,
}

impl RegSet {
    pub const EMPTY: Self = Self { general: 0, float: 0 };

    pub const fn of(mut regs: &[Reg]) -> Self {
        let mut set = Self::EMPTY;
        while let [first, rest @ ..] = regs {
            set = set.with(*first);
            regs = rest;
        }
        set
    }

    pub const fn with(self, reg: Reg) -> Self {
        Self { general: self.general | 1 << reg.0, ..self }
    }

    pub const fn with_float(self, reg: FloatReg) -> Self {
        Self { float: self.float | 1 << reg.0, ..self }
    }

    pub const fn union(self, other: Self) -> Self {
        Self { general: self.general | other.general, float: self.float | other.float }
    }

    pub const fn minus(self, other: Self) -> Self {
        Self { general: self.general & !other.general, float: self.float & !other.float }
    }

    pub fn general(self) -> impl DoubleEndedIterator<Item = Reg> {
        (0..32).filter(move |bit| self.general >> bit & 1 != 0).map(Reg)
    }

    pub fn floats(self) -> impl DoubleEndedIterator<Item = FloatReg> {
        (0..32).filter(move |bit| self.float >> bit & 1 != 0).map(FloatReg)
    }
}

/// `base + index * scale + offset`. Build one with [`Reg::at`] or [`Reg::indexed`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub(crate) base: Reg,
    pub(crate) index: Option<Reg>,
    pub(crate) shift: u8,
    pub(crate) offset: i32,
}

impl Address {
    pub const fn plus(self, bytes: i32) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

/// An integer source. An immediate may have any value, and is cut to the width of the operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Reg(Reg),
    Imm(i64),
    Mem(Address),
}

impl Operand {
    pub(crate) fn reads(self, reg: Reg) -> bool {
        match self {
            Self::Reg(own) => own == reg,
            Self::Imm(_) => false,
            Self::Mem(address) => address.base == reg || address.index == Some(reg),
        }
    }
}

/// A floating-point source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FloatOperand {
    Reg(FloatReg),
    Imm(f64),
    Mem(Address),
}

macro_rules! conversions {
    ($($from:ty => $to:ident::$variant:ident $(as $cast:ty)?;)*) => {$(
        impl From<$from> for $to {
            fn from(value: $from) -> Self {
                Self::$variant(value $(as $cast)?)
            }
        }
    )*};
}

conversions! {
    Reg => Operand::Reg;
    Address => Operand::Mem;
    i64 => Operand::Imm;
    i32 => Operand::Imm as i64;
    u8 => Operand::Imm as i64;
    u16 => Operand::Imm as i64;
    u32 => Operand::Imm as i64;
    u64 => Operand::Imm as i64;
    usize => Operand::Imm as i64;
    FloatReg => FloatOperand::Reg;
    Address => FloatOperand::Mem;
    f64 => FloatOperand::Imm;
}

/// How many bits an operation reads. Arithmetic has the two widest only; loads, stores and comparisons have all four.
/// A 32-bit operation ignores the upper halves of its sources and clears that of its destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    W8,
    W16,
    W32,
    W64,
}

impl Width {
    pub const fn bytes(self) -> u8 {
        1 << self as u8
    }

    /// The low bits of `value`, sign-extended.
    pub(crate) const fn wrap(self, value: i64) -> i64 {
        let unused = 64 - 8 * self.bytes();
        value << unused >> unused
    }
}

/// Wrapping arithmetic. Shift and rotation counts are taken modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    ShiftLeft,
    /// Fills with zeros.
    ShiftRight,
    /// Fills with the sign.
    ShiftRightSigned,
    RotateRight,
    /// The caller rules out a zero divisor and `MIN / -1`, here and in the three below.
    Div,
    Rem,
    DivUnsigned,
    RemUnsigned,
}

impl BinaryOp {
    pub const fn is_commutative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor)
    }
}

/// Signed arithmetic whose overflow can be branched on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckedOp {
    Add,
    Sub,
    Mul,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Neg,
    Not,
    /// Gives the width for zero.
    LeadingZeros,
    SwapBytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    /// NaN if either operand is; -0 is less than +0.
    Min,
    /// NaN if either operand is; +0 is greater than -0.
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatUnaryOp {
    Neg,
    Abs,
    Sqrt,
    /// The nearest value that an `f32` can hold.
    RoundToSingle,
    /// Needs [`Features::can_round`](crate::Features::can_round).
    Round(Rounding),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Down,
    Up,
    TowardZero,
}

/// Declares conditions in pairs, each the negation of the other.
macro_rules! conditions {
    ($(#[$doc:meta])* $name:ident { $($yes:ident / $no:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($yes, $no,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$yes, Self::$no,)*];

            /// The condition that holds exactly when this one does not.
            pub const fn negated(self) -> Self {
                match self { $(Self::$yes => Self::$no, Self::$no => Self::$yes,)* }
            }
        }
    };
}

conditions! {
    /// A relation between two integers. `Less` and `Greater` are signed, `Below` and `Above` unsigned.
    /// `NoBits` holds when `a & b == 0`.
    Condition {
        Equal / NotEqual,
        Less / GreaterOrEqual,
        Greater / LessOrEqual,
        Below / AboveOrEqual,
        Above / BelowOrEqual,
        NoBits / AnyBits,
    }
}

conditions! {
    /// A relation between two floats. With a NaN the first of each pair is false, and so the second is true.
    FloatCondition {
        Equal / NotEqual,
        Less / NotLess,
        LessOrEqual / NotLessOrEqual,
        Greater / NotGreater,
        GreaterOrEqual / NotGreaterOrEqual,
        LessOrGreater / EqualOrUnordered,
        Ordered / Unordered,
    }
}

impl Condition {
    /// The same relation with its operands exchanged.
    pub const fn swapped(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::Greater => Self::Less,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::GreaterOrEqual => Self::LessOrEqual,
            Self::Below => Self::Above,
            Self::Above => Self::Below,
            Self::BelowOrEqual => Self::AboveOrEqual,
            Self::AboveOrEqual => Self::BelowOrEqual,
            Self::Equal | Self::NotEqual | Self::NoBits | Self::AnyBits => self,
        }
    }
}
