//! BigInt cells: a sign and little-endian 64-bit digits, stored in the cell.

use num_bigint::{BigInt, BigUint, Sign};
use surmise_heap::Header;

use crate::memory::cell_handle;
use crate::{Context, JsResult, JsString, Kind, ShapeId};

#[repr(C)]
pub struct BigIntCell {
    header: Header,
    /// The number of digits, of which the last is never zero.
    pub(crate) length: u32,
    negative: bool,
}

cell_handle!(pub JsBigInt(BigIntCell): Kind::BigInt);

impl JsBigInt {
    /// Feedback tells operands with more digits than this from the others.
    pub const FEW_DIGITS: usize = 4;
    /// Keeps the slowest single operation to about a second.
    pub const MAX_BITS: u64 = 1 << 22;

    #[inline]
    fn from_digits(cx: &Context, negative: bool, digits: impl ExactSizeIterator<Item = u64>) -> JsBigInt {
        let length = digits.len();
        let cell = cx.allocate(Kind::BigInt, ShapeId::BIGINT, length * 8, |header| BigIntCell {
            header,
            length: length as u32,
            negative: negative && length > 0,
        });
        for (index, digit) in digits.enumerate() {
            // SAFETY: the cell was allocated with room for `length` digits after its fields.
            unsafe { cell.as_ptr().add(1).cast::<u64>().add(index).write(digit) };
        }
        JsBigInt(cell)
    }

    pub fn new(cx: &Context, value: &BigInt) -> JsResult<JsBigInt> {
        JsBigInt::check_size(cx, value.bits())?;
        Ok(JsBigInt::from_digits(cx, value.sign() == Sign::Minus, value.iter_u64_digits()))
    }

    /// `digits` may have leading zeros.
    #[inline(always)]
    pub(crate) fn from_magnitude(cx: &Context, negative: bool, digits: &[u64]) -> JsResult<JsBigInt> {
        let length = digits.iter().rposition(|&digit| digit != 0).map_or(0, |top| top + 1);
        const { assert!(JsBigInt::MAX_BITS.is_multiple_of(64)) };
        JsBigInt::check_size(cx, length as u64 * 64)?;
        Ok(JsBigInt::from_digits(cx, negative, digits[..length].iter().copied()))
    }

    /// Throws if a result of `bits` bits would pass the limit.
    pub fn check_size(cx: &Context, bits: u64) -> JsResult<()> {
        if bits > JsBigInt::MAX_BITS { Err(cx.range_error("Maximum BigInt size exceeded")) } else { Ok(()) }
    }

    #[inline]
    pub fn from_i128(cx: &Context, value: i128) -> JsBigInt {
        JsBigInt::from_two_digits(cx, value < 0, value.unsigned_abs())
    }

    pub fn from_u128(cx: &Context, value: u128) -> JsBigInt {
        JsBigInt::from_two_digits(cx, false, value)
    }

    #[inline]
    fn from_two_digits(cx: &Context, is_negative: bool, magnitude: u128) -> JsBigInt {
        let length = (128 - magnitude.leading_zeros()).div_ceil(64) as usize;
        JsBigInt::from_digits(cx, is_negative, [magnitude as u64, (magnitude >> 64) as u64][..length].iter().copied())
    }

    #[inline]
    pub fn digits(&self) -> &[u64] {
        // SAFETY: the constructor wrote `length` digits after the fields, and nothing changes them.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().add(1).cast(), self.0.length as usize) }
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.0.length == 0
    }

    #[inline]
    pub fn is_negative(self) -> bool {
        self.0.negative
    }

    #[inline]
    fn magnitude(self) -> Option<u128> {
        match *self.digits() {
            [] => Some(0),
            [low] => Some(low.into()),
            [low, high] => Some(u128::from(high) << 64 | u128::from(low)),
            _ => None,
        }
    }

    #[inline]
    pub fn to_i128(self) -> Option<i128> {
        let magnitude = self.magnitude()?;
        if self.is_negative() { 0i128.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }
    }

    pub fn to_u128(self) -> Option<u128> {
        self.magnitude().filter(|_| !self.is_negative())
    }

    /// The value modulo 2^64.
    #[inline]
    pub fn to_u64_wrapping(self) -> u64 {
        let low = self.digits().first().copied().unwrap_or(0);
        if self.is_negative() { low.wrapping_neg() } else { low }
    }

    pub fn to_big(self) -> BigInt {
        let halves = self.digits().iter().flat_map(|&digit| [digit as u32, (digit >> 32) as u32]).collect();
        BigInt::from_biguint(if self.is_negative() { Sign::Minus } else { Sign::Plus }, BigUint::new(halves))
    }

    pub fn to_text(self, cx: &Context, radix: u32) -> JsResult<JsString> {
        let value = self.to_big();
        let digits = crate::operations::long::format(cx, value.magnitude(), radix)?;
        Ok(cx.string(&if value.sign() == Sign::Minus { format!("-{digits}") } else { digits }))
    }

    pub fn equals(self, other: JsBigInt) -> bool {
        self.is_negative() == other.is_negative() && self.digits() == other.digits()
    }
}
