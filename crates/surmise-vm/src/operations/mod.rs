//! The language's operators and conversions, defined once for every tier.

mod arithmetic;
pub mod bigint;
mod compare;
mod convert;
mod iterate;
mod number;

pub use arithmetic::{binary, modulo, number_binary, power, round_half_up, unary};
pub(crate) use bigint::long;
pub use compare::{
    compare, instance_of, loose_equals, ordinary_has_instance, same_value, same_value_zero, strict_equals,
};
pub use convert::Hint;
pub use iterate::IteratorRecord;
pub(crate) use iterate::not_a_result;
pub(crate) use number::{NumberStrings, moderate_double_to_int32};
pub use number::{NumberText, int_digits, short_decimal};
pub use number::{double_to_int32, string_to_bigint, string_to_number};
pub use surmise_syntax::{parse_decimal, parse_decimal_prefix};
