//! The text that is searched, in either of its two widths, and surrogate arithmetic.

/// A borrowed string.
#[derive(Clone, Copy, Debug)]
pub enum Text<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

/// A code unit of either width.
pub(crate) trait Unit: Copy + Eq + Into<u32> {
    const WIDE: bool;

    /// The same slice, if its units are bytes.
    fn as_bytes(units: &[Self]) -> Option<&[u8]>;
}

impl Unit for u8 {
    const WIDE: bool = false;

    fn as_bytes(units: &[u8]) -> Option<&[u8]> {
        Some(units)
    }
}

impl Unit for u16 {
    const WIDE: bool = true;

    fn as_bytes(_: &[u16]) -> Option<&[u8]> {
        None
    }
}

pub(crate) const LEAD_START: u32 = 0xD800;
pub(crate) const TRAIL_START: u32 = 0xDC00;
pub(crate) const SURROGATE_SPAN: u32 = 0x400;
pub(crate) const ASTRAL_START: u32 = 0x1_0000;

pub(crate) fn is_lead(unit: u32) -> bool {
    unit.wrapping_sub(LEAD_START) < SURROGATE_SPAN
}

pub(crate) fn is_trail(unit: u32) -> bool {
    unit.wrapping_sub(TRAIL_START) < SURROGATE_SPAN
}

pub(crate) fn combine(lead: u32, trail: u32) -> u32 {
    ASTRAL_START + (lead - LEAD_START) * SURROGATE_SPAN + (trail - TRAIL_START)
}

/// Whether `at` lies between the halves of a surrogate pair.
#[inline]
pub(crate) fn splits_pair<U: Unit>(text: &[U], at: usize) -> bool {
    U::WIDE && at > 0 && text.get(at).is_some_and(|&unit| is_trail(unit.into())) && is_lead(text[at - 1].into())
}

/// Reads the character after `at`, or before it, and gives the position on its other side.
#[inline(always)]
pub(crate) fn read<U: Unit>(text: &[U], at: usize, backward: bool, pairs: bool) -> Option<(u32, usize)> {
    let next = if backward { at.checked_sub(1)? } else { at + 1 };
    let unit = (*text.get(at.min(next))?).into();
    if pairs && splits_pair(text, next) {
        let point = combine(text[next - 1].into(), text[next].into());
        return Some((point, if backward { next - 1 } else { next + 1 }));
    }
    Some((unit, next))
}
