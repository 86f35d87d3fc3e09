//! The kinds of operand. An operand's type in the opcode table says what the instruction does with it.

use std::fmt;

use super::RuntimeOp;

/// A register of the current frame that the instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Reg(pub u16);

impl Reg {
    /// The receiver. Parameters follow it.
    pub const THIS: Reg = Reg(0);

    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The register `distance` places further on.
    #[inline(always)]
    pub const fn plus(self, distance: u16) -> Reg {
        Reg(self.0 + distance)
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}

/// The register that the instruction writes.
pub type Dst = Reg;
/// A register that is read together with the one after it.
pub type Pair = Reg;
/// The start of a range of registers that are read. A [`Count`] always follows.
pub type First = Reg;
/// The length of the range that the preceding [`First`] starts.
pub type Count = u16;
/// A register that is read if the instruction's [`RuntimeOp`] has that many inputs.
pub type Input = Reg;
/// A register that is written if the instruction's [`RuntimeOp`] has a result.
pub type Output = Reg;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $name(pub u32);

        impl $name {
            #[inline(always)]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }
    )*};
}

ids! {
    /// The absolute index of an instruction.
    Target "@";
    /// An index into `constants`.
    ConstantId "constant";
    /// An index into `functions`.
    FunctionId "function";
    /// An index into `object_literals`. Each literal belongs to one instruction, so it serves as a site too.
    LiteralId "literal";
    /// An index into `constant_arrays`. Each belongs to one instruction.
    ConstantArrayId "array";
    /// An index into `regexps`. Each belongs to one instruction.
    RegExpId "regexp";
    /// An index into `switch_tables`.
    SwitchId "table";
    /// An index into `property_sites`.
    PropertySite "property";
    /// An index into `global_sites`.
    GlobalSite "global";
    /// An index into `call_sites`.
    CallSite "call";
    /// A number below `element_site_count`.
    ElementSite "element";
    /// A number below `branch_site_count`.
    BranchSite "branch";
    /// A number below `allocation_site_count`.
    AllocationSite "allocation";
}

/// What the slots of a new environment hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Fill {
    Hole,
    Undefined,
}

/// An answer that `typeof` can give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum TypeName {
    Undefined,
    /// Null, and every object that cannot be called.
    Object,
    Boolean,
    Number,
    String,
    Symbol,
    BigInt,
    Function,
}

impl TypeName {
    pub const ALL: [TypeName; 8] = [
        Self::Undefined,
        Self::Object,
        Self::Boolean,
        Self::Number,
        Self::String,
        Self::Symbol,
        Self::BigInt,
        Self::Function,
    ];

    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Undefined => "undefined",
            Self::Object => "object",
            Self::Boolean => "boolean",
            Self::Number => "number",
            Self::String => "string",
            Self::Symbol => "symbol",
            Self::BigInt => "bigint",
            Self::Function => "function",
        }
    }
}

macro_rules! operands {
    ($($kind:ident)*) => {
        /// One field of an instruction, tagged with the type that the opcode table gives it.
        #[derive(Debug)]
        #[expect(non_camel_case_types, reason = "each variant is spelled like its type, so that the table can name both")]
        pub(crate) enum Operand<'a> {
            $($kind(&'a mut $kind),)*
        }
    };
}

operands! {
    Dst Reg Pair First Count Input Output Target ConstantId FunctionId LiteralId ConstantArrayId RegExpId SwitchId
    PropertySite GlobalSite CallSite ElementSite BranchSite AllocationSite Fill TypeName RuntimeOp bool i16 i32 u16 u32
}
