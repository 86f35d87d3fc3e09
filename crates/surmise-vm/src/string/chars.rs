//! A borrowed run of characters in either width.

use std::cmp::Ordering;

/// A character of a Latin-1 or of a UTF-16 string.
pub trait Unit: Copy + Eq + Into<u16> + 'static {
    const WIDE: bool;
    fn truncate(unit: u16) -> Self;
    fn as_chars(units: &[Self]) -> Chars<'_>;
}

impl Unit for u8 {
    const WIDE: bool = false;

    #[inline(always)]
    fn truncate(unit: u16) -> u8 {
        unit as u8
    }

    #[inline(always)]
    fn as_chars(units: &[u8]) -> Chars<'_> {
        Chars::Latin1(units)
    }
}

impl Unit for u16 {
    const WIDE: bool = true;

    #[inline(always)]
    fn truncate(unit: u16) -> u16 {
        unit
    }

    #[inline(always)]
    fn as_chars(units: &[u16]) -> Chars<'_> {
        Chars::Wide(units)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Chars<'a> {
    Latin1(&'a [u8]),
    Wide(&'a [u16]),
}

impl<'a> Chars<'a> {
    #[inline(always)]
    pub fn len(self) -> usize {
        match self {
            Chars::Latin1(bytes) => bytes.len(),
            Chars::Wide(units) => units.len(),
        }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Option<u16> {
        match self {
            Chars::Latin1(bytes) => bytes.get(index).map(|&byte| u16::from(byte)),
            Chars::Wide(units) => units.get(index).copied(),
        }
    }

    #[inline(always)]
    pub fn at(self, index: usize) -> u16 {
        self.get(index).expect("index within the string")
    }

    /// The code point that starts at `index`; a lone surrogate stands for itself.
    #[inline]
    pub fn code_point_at(self, index: usize) -> u32 {
        match (u32::from(self.at(index)), self.get(index + 1).map(u32::from)) {
            (high @ 0xD800..0xDC00, Some(low @ 0xDC00..0xE000)) => 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00),
            (unit, _) => unit,
        }
    }

    #[inline]
    pub fn slice(self, range: std::ops::Range<usize>) -> Chars<'a> {
        match self {
            Chars::Latin1(bytes) => Chars::Latin1(&bytes[range]),
            Chars::Wide(units) => Chars::Wide(&units[range]),
        }
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = u16> + ExactSizeIterator + Clone + 'a {
        (0..self.len()).map(move |index| self.at(index))
    }

    /// Without the white space and line terminators at both ends.
    #[inline]
    pub fn trim(self) -> Chars<'a> {
        if let Chars::Latin1([b'!'..=b'~', .., b'!'..=b'~']) = self {
            return self;
        }
        let start = self.iter().position(|unit| !is_whitespace(unit)).unwrap_or(self.len());
        let end = self.iter().rposition(|unit| !is_whitespace(unit)).map_or(start, |last| last + 1);
        self.slice(start..end)
    }

    #[inline]
    pub(crate) fn as_bytes(self) -> &'a [u8] {
        match self {
            Chars::Latin1(bytes) => bytes,
            // SAFETY: the same memory, as twice as many bytes.
            Chars::Wide(units) => unsafe { std::slice::from_raw_parts(units.as_ptr().cast(), units.len() * 2) },
        }
    }

    /// Fills `out`, which has the same length, and is wide unless every character fits a byte.
    #[inline(always)]
    pub fn copy_to<C: Unit>(self, out: &mut [C]) {
        assert_eq!(out.len(), self.len());
        match self {
            _ if matches!(self, Chars::Wide(_)) == C::WIDE => {
                // SAFETY: a unit is an integer, whose bytes may be anything.
                copy_bytes(self.as_bytes(), unsafe {
                    std::slice::from_raw_parts_mut(out.as_mut_ptr().cast(), size_of_val(out))
                })
            }
            Chars::Latin1(bytes) => out.iter_mut().zip(bytes).for_each(|(to, &from)| *to = C::truncate(from.into())),
            Chars::Wide(units) => out.iter_mut().zip(units).for_each(|(to, &from)| *to = C::truncate(from)),
        }
    }

    pub fn to_utf16(self) -> Vec<u16> {
        let mut units = vec![0; self.len()];
        self.copy_to(&mut units);
        units
    }

    /// Lone surrogates become U+FFFD.
    pub fn to_rust(self) -> String {
        match self {
            Chars::Latin1(bytes) => match str::from_utf8(bytes) {
                Ok(text) if text.is_ascii() => text.to_owned(),
                _ => bytes.iter().map(|&byte| char::from(byte)).collect(),
            },
            Chars::Wide(units) => String::from_utf16_lossy(units),
        }
    }

    /// The array index that the characters spell in canonical form.
    #[inline]
    pub fn to_array_index(self) -> Option<u32> {
        let first = self.get(0)?.wrapping_sub(u16::from(b'0'));
        if first > 9 || self.len() > 10 || first == 0 && self.len() > 1 {
            return None;
        }
        let digit = |unit: u16| char::from_u32(unit.into())?.to_digit(10);
        let index = self.iter().try_fold(0u32, |index, unit| index.checked_mul(10)?.checked_add(digit(unit)?))?;
        (index <= crate::Key::MAX_INDEX).then_some(index)
    }

    /// Orders by code unit.
    #[inline]
    pub fn compare(self, other: Chars) -> Ordering {
        match (self, other) {
            (Chars::Latin1(a), Chars::Latin1(b)) => compare_bytes(a, b),
            (Chars::Wide(a), Chars::Wide(b)) => a.cmp(b),
            _ => self.iter().cmp(other.iter()),
        }
    }
}

impl PartialEq for Chars<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Chars::Latin1(a), Chars::Latin1(b)) => same_bytes(a, b),
            (Chars::Wide(a), Chars::Wide(b)) => a == b,
            (Chars::Latin1(a), Chars::Wide(b)) | (Chars::Wide(b), Chars::Latin1(a)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| u16::from(a) == b)
            }
        }
    }
}

#[inline]
pub(crate) fn fits_latin1(units: &[u16]) -> bool {
    units.iter().fold(0, |bits, unit| bits | unit) < 256
}

/// White space or a line terminator.
#[inline]
pub fn is_whitespace(unit: u16) -> bool {
    matches!(unit, 9..=13 | 32 | 0xA0 | 0x1680 | 0x2000..=0x200A | 0x2028 | 0x2029 | 0x202F | 0x205F | 0x3000 | 0xFEFF)
}

/// Most pieces of text are too short to be worth a call or a loop. Two moves that overlap cover them.
#[inline(always)]
fn copy_bytes(from: &[u8], to: &mut [u8]) {
    #[inline(always)]
    fn copy_ends<const N: usize>(from: &[u8], to: &mut [u8]) {
        let last = from.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..][..N].copy_from_slice(&from[last..][..N]);
    }
    let to = &mut to[..from.len()];
    match from.len() {
        0 => {}
        1 => to[0] = from[0],
        2..4 => copy_ends::<2>(from, to),
        4..8 => copy_ends::<4>(from, to),
        8..16 => copy_ends::<8>(from, to),
        16..32 => copy_ends::<16>(from, to),
        _ => to.copy_from_slice(from),
    }
}

/// As in [`copy_bytes`], two comparisons that overlap cover a short text.
#[inline(always)]
fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk::<N>() && a.last_chunk::<N>() == b.last_chunk::<N>()
    }
    if a.len() != b.len() {
        return false;
    }
    match a.len() {
        0 => true,
        1 => a[0] == b[0],
        2..4 => same_ends::<2>(a, b),
        4..8 => same_ends::<4>(a, b),
        8..=16 => same_ends::<8>(a, b),
        _ => a == b,
    }
}

/// Most texts differ within their first few characters, which are not worth a call.
#[inline(always)]
fn compare_bytes(a: &[u8], b: &[u8]) -> Ordering {
    const FEW: usize = 8;
    for (x, y) in a.iter().zip(b).take(FEW) {
        if x != y {
            return x.cmp(y);
        }
    }
    if a.len().min(b.len()) <= FEW { a.len().cmp(&b.len()) } else { a[FEW..].cmp(&b[FEW..]) }
}
