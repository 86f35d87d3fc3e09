//! What an arithmetic instruction or a comparison has seen.

use crate::{Kind, Value};

bitflags::bitflags! {
    /// Empty means int32 operands and results only, which the fast paths then need not record.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    #[repr(transparent)]
    pub struct Seen: u8 {
        /// Two int32s gave a number that is none, or a BigInt had more than a few digits.
        const OVERFLOW = 1;
        const DOUBLE = 1 << 1;
        /// Undefined, null or a boolean.
        const ODDBALL = 1 << 2;
        const STRING = 1 << 3;
        const BIGINT = 1 << 4;
        /// An object or a symbol.
        const REFERENCE = 1 << 5;
        /// An int32 beside an operand of another type.
        const INT = 1 << 6;
        /// On a `Catch`: the handler has run.
        const CAUGHT = 1 << 7;
    }
}

impl Seen {
    #[inline]
    pub fn of(value: Value) -> Seen {
        match value.kind() {
            Some(Kind::String) => Seen::STRING,
            Some(Kind::BigInt) => Seen::BIGINT,
            Some(_) => Seen::REFERENCE,
            None if value.is_int() => Seen::INT,
            None if value.is_number() => Seen::DOUBLE,
            None => Seen::ODDBALL,
        }
    }

    /// For a pair of operands that the int32 fast path has turned down.
    #[inline]
    pub fn of_pair(lhs: Value, rhs: Value) -> Seen {
        if lhs.is_int() && rhs.is_int() { Seen::empty() } else { Seen::of(lhs) | Seen::of(rhs) }
    }
}
