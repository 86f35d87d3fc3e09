//! The encodings and byte offsets that optimized code relies on.

use surmise_heap::Header;
use surmise_optimizer::Constant;

pub const INT_TAG: u64 = 0xFFFE_0000_0000_0000;
pub const DOUBLE_OFFSET: u64 = 1 << 49;
pub const NOT_CELL_MASK: u64 = INT_TAG | 2;
pub const NULL: u64 = 0x2;
pub const FALSE: u64 = 0x6;
pub const TRUE: u64 = 0x7;
pub const UNDEFINED: u64 = 0xA;
pub const HOLE: u64 = 0x12;
pub const DOUBLE_HOLE: u64 = 0x7FF7_FFFF_FFF7_FFFF;

pub const SHAPE: i32 = Header::SHAPE_OFFSET as i32;
pub const KIND: i32 = Header::KIND_OFFSET as i32;
pub const GC_BITS: i32 = Header::GC_OFFSET as i32;
/// The shape of cells that have none.
pub const NO_SHAPE: u32 = 7;

pub const STRING_KIND: u8 = 1;
pub const SYMBOL_KIND: u8 = 2;
pub const BIGINT_KIND: u8 = 3;
pub const FIRST_CALLABLE_KIND: u8 = 18;

pub const OBJECT_SLOTS: i32 = 8;
/// From item 0 of a storage.
pub const STORAGE_CAPACITY: i32 = -8;
pub const CALLABLE_RECORD: i32 = 24;
pub const RECORD_ENTRY: i32 = 8;

pub const STRING_LENGTH: i32 = 8;
pub const STRING_FLAGS: i32 = 12;
pub const STRING_DATA: i32 = 16;
pub const WIDE: u32 = 1;
pub const ROPE: u32 = 2;
pub const INTERNED: u32 = 4;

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
