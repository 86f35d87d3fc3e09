//! The encodings and byte offsets that optimized code relies on.

use surmise_heap::Header;
use surmise_optimizer::Constant;
pub use surmise_vm::DOUBLE_HOLE;
pub use surmise_vm::layout::{
    CLOSURE_CODE as CALLABLE_RECORD, CODE_ENTRY as RECORD_ENTRY, OBJECT_SLOTS, STORAGE_CAPACITY, STRING_DATA,
    STRING_FLAGS, STRING_LENGTH,
};
pub use surmise_vm::string::{INTERNED, ROPE, WIDE};
use surmise_vm::{Kind, ShapeId, Value};

pub const INT_TAG: u64 = Value::INT_TAG;
pub const DOUBLE_OFFSET: u64 = Value::DOUBLE_OFFSET;
pub const NOT_CELL_MASK: u64 = Value::NOT_CELL_MASK;
pub const NULL: u64 = Value::NULL.bits();
pub const FALSE: u64 = Value::FALSE.bits();
pub const TRUE: u64 = Value::TRUE.bits();
pub const UNDEFINED: u64 = Value::UNDEFINED.bits();
pub const HOLE: u64 = Value::HOLE.bits();

pub const SHAPE: i32 = Header::SHAPE_OFFSET as i32;
pub const KIND: i32 = Header::KIND_OFFSET as i32;
pub const GC_BITS: i32 = Header::GC_OFFSET as i32;
/// The shape of cells that have none.
pub const NO_SHAPE: u32 = ShapeId::NONE.0;

pub const STRING_KIND: u8 = Kind::String as u8;
pub const SYMBOL_KIND: u8 = Kind::Symbol as u8;
pub const BIGINT_KIND: u8 = Kind::BigInt as u8;
pub const FIRST_CALLABLE_KIND: u8 = Kind::FIRST_CALLABLE as u8;

// The tests of a type order the values that are neither numbers nor cells, and the kinds of cell.
const _: () =
    assert!(NULL < FALSE && FALSE + 1 == TRUE && TRUE < UNDEFINED && UNDEFINED < HOLE && FALSE.is_multiple_of(2));
const _: () = assert!(STRING_KIND == 1 && SYMBOL_KIND == 2 && BIGINT_KIND == 3);

/// What a register holds for this constant.
pub fn bits(constant: Constant) -> u64 {
    match constant {
        Constant::Int32(integer) => (integer as u32).into(),
        Constant::Float64(bits) | Constant::Word(bits) | Constant::Cell(bits) => bits,
        Constant::Float64Hole => DOUBLE_HOLE,
        Constant::TaggedInt32(integer) => INT_TAG | u64::from(integer as u32),
        Constant::TaggedDouble(bits) => bits + DOUBLE_OFFSET,
        Constant::Boolean(truth) => FALSE + u64::from(truth),
        Constant::Undefined => UNDEFINED,
        Constant::Null => NULL,
        Constant::Hole => HOLE,
    }
}
