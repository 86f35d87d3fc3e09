//! The small values that ops carry, and the records that they point to.

use std::sync::Arc;

use super::{Rep, ShapeId, Type, keywords};

keywords! {
    /// The relation that a comparison tests. The last four read their operands as unsigned, and suit only int32.
    pub enum Condition {
        Equal "eq",
        /// The only condition that a NaN satisfies.
        NotEqual "ne",
        Less "lt",
        LessOrEqual "le",
        Greater "gt",
        GreaterOrEqual "ge",
        Below "ult",
        BelowOrEqual "ule",
        Above "ugt",
        AboveOrEqual "uge",
    }

    /// What a checked conversion to a number accepts.
    pub enum Accept {
        Numbers "numbers",
        /// Also `undefined`, `null` and the booleans.
        Oddballs "oddballs",
    }

    /// Whether a result of -0 deoptimizes, or becomes 0.
    pub enum MinusZero {
        Check "check_minus_zero",
        Ignore "ignore_minus_zero",
    }

    /// What a load or store moves, and so the representation of its value.
    pub enum Width {
        Tagged "tagged",
        /// A tagged word known to hold an int32: a load unboxes, and a store boxes.
        TaggedInt32 "tagged_int32",
        Word "word",
        /// The bits as they are, so possibly a hole or an arbitrary NaN.
        Float64 "float64",
        /// Widened to, or rounded from, a float64.
        Float32 "float32",
        /// Also uint32, as its bits.
        Int32 "int32",
        Int16 "int16",
        Uint16 "uint16",
        Int8 "int8",
        Uint8 "uint8",
    }

    /// Whether a store must tell the collector about its owner.
    pub enum Barrier {
        Needed "barrier",
        None "no_barrier",
    }

    /// What a hole check takes, and what it does about a hole.
    pub enum HoleMode {
        /// Deoptimizes, or yields its operand.
        Tagged "tagged",
        /// Deoptimizes, or yields its operand.
        Float64 "float64",
        TaggedToUndefined "tagged_to_undefined",
        /// Yields `undefined` or a boxed double.
        Float64ToUndefined "float64_to_undefined",
    }

    /// Where an exception from a call goes.
    pub enum OnThrow {
        /// The function returns the exception sentinel at once.
        Propagate "propagate",
        /// The interpreter takes over in the call's frame state, and finds the handler.
        Deoptimize "deoptimize",
        /// The call yields the sentinel, and a branch on `IsException` follows.
        Handler "handler",
    }

    /// Why an allocation is left to the runtime.
    pub enum Bulk {
        VariableSize "variable_size",
        Large "large",
    }

    /// What an elements transition has to do.
    pub enum Migration {
        /// Only the shape changes.
        InPlace "in_place",
        /// The runtime converts the elements, and may replace their storage.
        ByCall "by_call",
    }

    /// How the deoptimizer computes a tagged value that compiled code never does.
    pub enum Recovery {
        /// Boxes an int32.
        Int32 "int32",
        /// Boxes a float64 as a double.
        Double "double",
        /// Boxes a float64, as an int32 if it is one.
        Number "number",
        /// Boxes an element of a holey double array. The hole becomes undefined.
        HoleyDouble "holey_double",
        /// Boxes 0 or 1 as a boolean.
        Boolean "boolean",
        /// Boxes the unsigned reading of an int32.
        Uint32 "uint32",
        /// Adds two numbers as doubles. Each is anything that a frame slot could hold.
        Sum "sum",
        /// Subtracts likewise.
        Difference "difference",
        /// Multiplies likewise.
        Product "product",
    }
}

impl Condition {
    /// The condition that holds when this one does not. Wrong for floats, because of NaN.
    pub fn negated(self) -> Condition {
        use Condition::*;
        match self {
            Equal => NotEqual,
            NotEqual => Equal,
            Less => GreaterOrEqual,
            LessOrEqual => Greater,
            Greater => LessOrEqual,
            GreaterOrEqual => Less,
            Below => AboveOrEqual,
            BelowOrEqual => Above,
            Above => BelowOrEqual,
            AboveOrEqual => Below,
        }
    }

    /// The same relation with its operands exchanged.
    pub fn swapped(self) -> Condition {
        use Condition::*;
        match self {
            Equal | NotEqual => self,
            Less => Greater,
            LessOrEqual => GreaterOrEqual,
            Greater => Less,
            GreaterOrEqual => LessOrEqual,
            Below => Above,
            BelowOrEqual => AboveOrEqual,
            Above => Below,
            AboveOrEqual => BelowOrEqual,
        }
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Condition::Below | Condition::BelowOrEqual | Condition::Above | Condition::AboveOrEqual)
    }
}

impl Accept {
    pub fn ty(self) -> Type {
        match self {
            Accept::Numbers => Type::NUMBER,
            Accept::Oddballs => Type::NUMBER | Type::ODDBALL,
        }
    }
}

impl Width {
    pub fn rep(self) -> Rep {
        match self {
            Width::Tagged => Rep::Tagged,
            Width::Word => Rep::Word,
            Width::Float64 | Width::Float32 => Rep::Float64,
            Width::TaggedInt32 | Width::Int32 | Width::Int16 | Width::Uint16 | Width::Int8 | Width::Uint8 => Rep::Int32,
        }
    }

    pub fn bytes(self) -> u32 {
        match self {
            Width::Tagged | Width::TaggedInt32 | Width::Word | Width::Float64 => 8,
            Width::Float32 | Width::Int32 => 4,
            Width::Int16 | Width::Uint16 => 2,
            Width::Int8 | Width::Uint8 => 1,
        }
    }
}

impl HoleMode {
    pub fn operand(self) -> Rep {
        match self {
            HoleMode::Tagged | HoleMode::TaggedToUndefined => Rep::Tagged,
            HoleMode::Float64 | HoleMode::Float64ToUndefined => Rep::Float64,
        }
    }
}

/// A partition of memory: accesses of different classes never touch the same bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AliasClass {
    /// Written only by the allocation itself.
    Immutable,
    /// An object's pointer to its out-of-line slots.
    SlotsPointer,
    /// An object's pointer to its elements.
    ElementsPointer,
    /// The capacity of a storage cell.
    Capacity,
    ArrayLength,
    /// The items of an array, tagged or double.
    Elements,
    /// The contents of array buffers, which may overlap at any width and offset.
    Buffer,
    /// An array buffer's pointer to its contents.
    BufferPointer,
    /// What built-ins keep of their objects, beyond properties and elements.
    InternalSlots,
    /// The exception that is being thrown.
    PendingException,
    /// A named property, by an opaque key.
    Field(u32),
    /// A captured variable, by its slot in its environment.
    Variable(u32),
    /// Any `Field` or `Variable`, for an access whose key is not known.
    AnyField,
}

/// The header of a cell that is allocated inline. Its size follows from the number of operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CellHeader {
    pub shape: Option<ShapeId>,
    /// The heap's kind of cell, opaque here.
    pub kind: u8,
    /// How far into the cell the result points, in bytes. If not 0, the result is a word instead of a tagged value.
    pub result_offset: u16,
    /// Whether the cell goes straight to the old generation.
    pub old: bool,
}

impl CellHeader {
    /// The size of the header, and of each word after it.
    pub const WORD_BYTES: u32 = 8;

    /// The size of a cell with this many words after its header.
    pub fn bytes(words: usize) -> u32 {
        (words as u32 + 1) * CellHeader::WORD_BYTES
    }

    pub fn rep(self) -> Rep {
        if self.result_offset == 0 { Rep::Tagged } else { Rep::Word }
    }
}

/// What the optimizer may know of a shape.
#[derive(Clone, Debug)]
pub struct ShapeInfo {
    /// For dumps and remarks. It may be left empty while nobody looks.
    pub name: Arc<str>,
    /// No object has ever left this shape, and a watchpoint can keep it so.
    pub stable: bool,
    /// The type of the cells that have it.
    pub ty: Type,
}

/// What a native function may do, besides throwing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallEffects {
    /// The result depends on the arguments alone.
    Pure,
    /// Reads the heap, but neither writes nor allocates.
    Reads,
    /// Reads the heap and allocates. Two calls may give different cells.
    Allocates,
    /// Reads, allocates, and writes this one class. It runs no JavaScript and changes no shape.
    Writes(AliasClass),
    /// May run JavaScript, so the call needs a frame state.
    Anything,
}

/// A native function that compiled code calls.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    pub name: std::borrow::Cow<'static, str>,
    pub address: u64,
    /// Opaque here: it tells the lowering how to pass the arguments.
    pub convention: u32,
    pub effects: CallEffects,
    /// If so, the function signals an exception by returning 0.
    pub may_throw: bool,
    pub result: Rep,
    /// The type of a tagged result, or `BOOLEAN` for an int32 that is 0 or 1.
    pub result_type: Type,
}
