//! An unstable sort that can be interrupted. It cuts a long slice around pivots until each part is short enough to leave
//! to the standard library. However it ends, the items are a permutation of what they were.

use surmise_collections::sort_by_number;
use surmise_vm::JsResult;

/// Sorting this many items takes a few milliseconds.
pub const PART_LENGTH: usize = 1 << 17;
const SAMPLES: usize = 63;

/// `sort_part` must order a part by `key`.
pub fn sort_in_parts<T: Copy>(
    items: &mut [T],
    key: impl Fn(T) -> u64,
    sort_part: impl Fn(&mut [T]),
    poll: &dyn Fn() -> JsResult<()>,
) -> JsResult<()> {
    let (mut next, mut waiting) = (Some(items), Vec::new());
    while let Some(items) = next.take().or_else(|| waiting.pop()) {
        poll()?;
        if items.len() <= PART_LENGTH {
            sort_part(items);
            continue;
        }
        let mut samples: [u64; SAMPLES] = std::array::from_fn(|sample| key(items[items.len() / SAMPLES * sample]));
        sort_by_number(&mut samples, |&sample| sample);
        let pivot = samples[SAMPLES / 2];
        match gather(items, |item| key(item) < pivot, poll)? {
            // The pivot is the least key, so its equals are in place once they are in front.
            0 => {
                let equals = gather(items, |item| key(item) == pivot, poll)?;
                next = Some(&mut items[equals..]);
            }
            lesser => waiting.extend(<[_; 2]>::from(items.split_at_mut(lesser))),
        }
    }
    Ok(())
}

/// Moves the chosen items to the front, without a branch on the choice, and counts them.
fn gather<T: Copy>(items: &mut [T], is_chosen: impl Fn(T) -> bool, poll: &dyn Fn() -> JsResult<()>) -> JsResult<usize> {
    let mut chosen = 0;
    for start in (0..items.len()).step_by(PART_LENGTH) {
        poll()?;
        for index in start..items.len().min(start + PART_LENGTH) {
            let item = items[index];
            items.swap(index, chosen);
            chosen += usize::from(is_chosen(item));
        }
    }
    Ok(chosen)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_slices_sort_whatever_their_repeats() {
        for distinct in [1, 2, 1000, u64::MAX] {
            let mut items: Vec<u64> =
                (0..3 * PART_LENGTH as u64).map(|index| index.wrapping_mul(0x9E37_79B9_7F4A_7C15) % distinct).collect();
            let mut expected = items.clone();
            expected.sort_unstable();
            assert!(sort_in_parts(&mut items, |item| item, <[u64]>::sort_unstable, &|| Ok(())).is_ok());
            assert!(items == expected, "{distinct}");
        }
    }
}
