//! Substring search, in time linear in its inputs. A long text is searched a window at a time, with polls between.

use memchr::memmem;
use surmise_vm::{Chars, Context, JsResult};

/// Up to this length, comparing a needle at every candidate position is quick enough.
const SHORT_NEEDLE: usize = 16;
/// Up to this length, a search is over before a vectorized searcher has been set up.
const SHORT_HAYSTACK: usize = 128;
/// After this many false starts, setting up a vectorized searcher pays off.
const MAX_FALSE_STARTS: usize = 8;
/// The slowest search gets through so many positions in a few milliseconds.
const WINDOW: usize = 1 << 18;

/// The first occurrence at or after `from`.
#[inline(always)]
pub(super) fn find(cx: &Context, haystack: Chars, needle: Chars, from: usize) -> JsResult<Option<usize>> {
    match (haystack, needle) {
        (Chars::Latin1(bytes), Chars::Latin1(&[byte])) if bytes.len() <= from + WINDOW => {
            Ok(bytes.get(from..).and_then(|rest| find_byte(rest, byte)).map(|offset| from + offset))
        }
        _ => find_by_windows(cx, haystack, needle, from),
    }
}

/// What is sought is often near, and then found before `memchr` has chosen its instructions.
#[inline(always)]
pub(crate) fn find_byte(haystack: &[u8], byte: u8) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xFF;
    let Some((&near, rest)) = haystack.split_first_chunk() else { return haystack.iter().position(|&it| it == byte) };
    let differences = u64::from_le_bytes(near) ^ (ONES * u64::from(byte));
    match differences.wrapping_sub(ONES) & !differences & (ONES << 7) {
        0 => memchr::memchr(byte, rest).map(|offset| near.len() + offset),
        zeros => Some(zeros.trailing_zeros() as usize / 8),
    }
}

fn find_by_windows(cx: &Context, haystack: Chars, needle: Chars, mut from: usize) -> JsResult<Option<usize>> {
    check_room(cx, haystack, needle)?;
    loop {
        let next = from + window(needle);
        let end = haystack.len().min(next + needle.len());
        let found = first_occurrence(haystack.slice(0..end), needle, from);
        if found.is_some() || end == haystack.len() {
            return Ok(found);
        }
        from = next;
        cx.poll()?;
    }
}

/// The last occurrence that starts at or before `limit`.
pub(super) fn find_last(cx: &Context, haystack: Chars, needle: Chars, limit: usize) -> JsResult<Option<usize>> {
    check_room(cx, haystack, needle)?;
    let mut limit = limit.min(haystack.len());
    loop {
        let from = limit.saturating_sub(window(needle));
        let found = last_occurrence(haystack.slice(from..haystack.len()), needle, limit - from);
        if found.is_some() || from == 0 {
            return Ok(found.map(|offset| from + offset));
        }
        limit = from;
        cx.poll()?;
    }
}

/// [`find_linear`] copies the needle, and keeps a number for each of its units.
#[inline]
fn check_room(cx: &Context, haystack: Chars, needle: Chars) -> JsResult<()> {
    if needle.len() <= SHORT_NEEDLE || needle.len() > haystack.len() {
        return Ok(());
    }
    match (haystack, needle) {
        (Chars::Latin1(_), Chars::Latin1(_)) => Ok(()),
        _ => cx.check_allocation(needle.len() * (size_of::<u16>() + size_of::<u32>())),
    }
}

/// Neighbouring windows overlap by the needle's length, so a shorter one would make the search quadratic.
#[inline]
fn window(needle: Chars) -> usize {
    WINDOW.max(needle.len())
}

#[inline]
pub(super) fn first_occurrence(haystack: Chars, needle: Chars, from: usize) -> Option<usize> {
    if haystack.len().checked_sub(from)? < needle.len() {
        return None;
    }
    let offset = match (haystack.slice(from..haystack.len()), needle) {
        _ if needle.is_empty() => Some(0),
        (Chars::Latin1(bytes), Chars::Latin1(&[byte])) => memchr::memchr(byte, bytes),
        (Chars::Latin1(bytes), Chars::Latin1(needle)) => find_bytes(bytes, needle),
        (Chars::Wide(units), _) if needle.len() <= SHORT_NEEDLE => find_short(units, needle),
        (rest, _) => find_linear(rest.iter(), &needle.to_utf16()),
    };
    Some(from + offset?)
}

fn last_occurrence(haystack: Chars, needle: Chars, limit: usize) -> Option<usize> {
    let last = haystack.len().checked_sub(needle.len())?.min(limit);
    match (haystack.slice(0..last + needle.len()), needle) {
        _ if needle.is_empty() => Some(last),
        (Chars::Latin1(bytes), Chars::Latin1(&[byte])) => memchr::memrchr(byte, bytes),
        (Chars::Latin1(bytes), Chars::Latin1(needle)) => memmem::rfind(bytes, needle),
        _ if needle.len() <= SHORT_NEEDLE => (0..=last).rfind(|&at| occurs_at(haystack, needle, at)),
        (head, _) => Some(last - find_linear(head.iter().rev(), &needle.iter().rev().collect::<Vec<_>>())?),
    }
}

#[inline]
pub(super) fn occurs_at(haystack: Chars, needle: Chars, at: usize) -> bool {
    let end = at + needle.len();
    end <= haystack.len()
        && needle.get(0).is_none_or(|first| first == haystack.at(at))
        && (needle.len() <= 1 || haystack.slice(at..end) == needle)
}

fn find_bytes(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    if haystack.len() <= SHORT_HAYSTACK && needle.len() <= SHORT_NEEDLE {
        return find_by_ends(haystack, needle);
    }
    let mut from = 0;
    for _ in 0..MAX_FALSE_STARTS {
        from += memchr::memchr(needle[0], &haystack[from..])?;
        if haystack[from..].starts_with(needle) {
            return Some(from);
        }
        from += 1;
    }
    Some(from + memmem::find(&haystack[from..], needle)?)
}

/// Tests eight positions at once for the needle's first and last bytes, which leaves few false starts.
#[inline]
fn find_by_ends(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    const LANES: usize = size_of::<u64>();
    const ONES: u64 = u64::MAX / 0xFF;
    let last = needle.len() - 1;
    let positions = haystack.len().checked_sub(last)?;
    let is_at = |at: usize| Chars::Latin1(&haystack[at..at + needle.len()]) == Chars::Latin1(needle);
    if positions < LANES {
        return (0..positions).find(|&at| haystack[at] == needle[0] && is_at(at));
    }
    let differences = |at: usize, byte: u8| {
        u64::from_le_bytes(*haystack[at..].first_chunk().expect("a word fits")) ^ (ONES * u64::from(byte))
    };
    let mut next = 0;
    while next < positions {
        // The last word overlaps the one before it.
        let start = next.min(positions - LANES);
        let both = differences(start, needle[0]) | differences(start + last, needle[last]);
        // Marks every zero byte, and perhaps some others.
        let mut candidates = both.wrapping_sub(ONES) & !both & (ONES << 7);
        while candidates != 0 {
            let at = start + candidates.trailing_zeros() as usize / 8;
            if is_at(at) {
                return Some(at);
            }
            candidates &= candidates - 1;
        }
        next += LANES;
    }
    None
}

fn find_short(haystack: &[u16], needle: Chars) -> Option<usize> {
    const BLOCK: usize = 16;
    let first = needle.at(0);
    // Testing a whole block without an early exit lets the compiler use vector instructions.
    let blocks = haystack.chunks(BLOCK).enumerate();
    let promising = blocks.filter(|(_, block)| block.iter().fold(false, |seen, &unit| seen | (unit == first)));
    let mut positions = promising.flat_map(|(index, block)| index * BLOCK..index * BLOCK + block.len());
    positions.find(|&at| occurs_at(Chars::Wide(haystack), needle, at))
}

/// The search of Knuth, Morris and Pratt.
fn find_linear(mut haystack: impl Iterator<Item = u16>, needle: &[u16]) -> Option<usize> {
    let extend = |borders: &[u32], mut matched: usize, unit: u16| {
        while matched > 0 && needle[matched] != unit {
            matched = borders[matched - 1] as usize;
        }
        matched + usize::from(needle[matched] == unit)
    };
    let mut borders = vec![0];
    for (index, &unit) in needle[1..].iter().enumerate() {
        borders.push(extend(&borders, borders[index] as usize, unit) as u32);
    }
    let mut matched = 0;
    let end = haystack.position(|unit| {
        matched = extend(&borders, matched, unit);
        matched == needle.len()
    })?;
    Some(end + 1 - needle.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_strategy_agrees_with_a_plain_scan() {
        // A Fibonacci word, whose factors overlap themselves and recur.
        let (_, text) =
            (0..10).fold((b"b".to_vec(), b"a".to_vec()), |(older, newer), _| (newer.clone(), [newer, older].concat()));
        let wide = Chars::Latin1(&text).to_utf16();
        for (start, length) in [(0, 0), (1, 1), (2, 3), (7, 12), (4, 17), (30, 40), (100, 44)] {
            let range = start..start + length;
            let occurs = |&at: &usize| text[at..].starts_with(&text[range.clone()]);
            let widths = [Chars::Latin1(&text), Chars::Wide(&wide)];
            for (haystack, source) in widths.into_iter().flat_map(|haystack| widths.map(|source| (haystack, source))) {
                let needle = source.slice(range.clone());
                for at in 0..=text.len() {
                    assert_eq!(first_occurrence(haystack, needle, at), (at..=text.len()).find(occurs));
                    assert_eq!(last_occurrence(haystack, needle, at), (0..=at).rfind(occurs));
                }
            }
        }
    }
}
