//! A stable natural merge sort for comparisons that are costly, may fail, and need not be consistent.
//!
//! Every index is bounded by lengths alone, so whatever the comparisons say, the sort ends with a
//! permutation. The standard library's sorts may panic instead.

use std::ops::Range;

/// Shorter runs are lengthened by binary insertion.
pub const MIN_RUN: usize = 32;

/// `precedes(a, b)` says whether `a`, which came later, must move before `b`. After an error the items are
/// in no useful state.
pub fn merge_sort<T: Copy, E>(items: &mut [T], mut precedes: impl FnMut(T, T) -> Result<bool, E>) -> Result<(), E> {
    let mut run = 0..take_run(items, &mut precedes)?;
    // Each waiting run is at least twice as long as the next, which keeps the merges balanced.
    let (mut waiting, mut scratch) = (Vec::<Range<usize>>::new(), Vec::new());
    loop {
        let is_last = run.end == items.len();
        while let Some(left) = waiting.pop_if(|left| is_last || left.len() < 2 * run.len()) {
            run.start = left.start;
            merge(&mut items[run.clone()], left.len(), &mut scratch, &mut precedes)?;
        }
        if is_last {
            return Ok(());
        }
        let next = run.end..run.end + take_run(&mut items[run.end..], &mut precedes)?;
        waiting.push(std::mem::replace(&mut run, next));
    }
}

/// Sorts a prefix, and gives its length.
fn take_run<T: Copy, E>(items: &mut [T], precedes: &mut impl FnMut(T, T) -> Result<bool, E>) -> Result<usize, E> {
    let [first, second, ..] = *items else { return Ok(items.len()) };
    let (descends, mut sorted) = (precedes(second, first)?, 2);
    while sorted < items.len() && precedes(items[sorted], items[sorted - 1])? == descends {
        sorted += 1;
    }
    if descends {
        // The descent is strict, so no equal items trade places.
        items[..sorted].reverse();
    }
    while sorted < items.len().min(MIN_RUN) {
        let item = items[sorted];
        let place = insertion_point(&items[..sorted], item, precedes)?;
        items[place..=sorted].iter_mut().fold(item, |carried, slot| std::mem::replace(slot, carried));
        sorted += 1;
    }
    Ok(sorted)
}

/// Where a later `item` belongs: after its equals.
fn insertion_point<T: Copy, E>(
    sorted: &[T],
    item: T,
    precedes: &mut impl FnMut(T, T) -> Result<bool, E>,
) -> Result<usize, E> {
    let (mut low, mut high) = (0, sorted.len());
    while low < high {
        let middle = low.midpoint(high);
        if precedes(item, sorted[middle])? { high = middle } else { low = middle + 1 }
    }
    Ok(low)
}

/// Merges the sorted parts before and after `middle`.
fn merge<T: Copy, E>(
    items: &mut [T],
    middle: usize,
    scratch: &mut Vec<T>,
    precedes: &mut impl FnMut(T, T) -> Result<bool, E>,
) -> Result<(), E> {
    let mut out = insertion_point(&items[..middle], items[middle], precedes)?;
    scratch.clear();
    scratch.extend_from_slice(&items[out..middle]);
    let (mut left, mut right) = (0, middle);
    while left < scratch.len() && right < items.len() {
        let take_right = precedes(items[right], scratch[left])?;
        items[out] = if take_right { items[right] } else { scratch[left] };
        right += usize::from(take_right);
        left += usize::from(!take_right);
        out += 1;
    }
    items[out..right].copy_from_slice(&scratch[left..]);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::merge_sort;

    fn numbers(mut seed: u64) -> impl Iterator<Item = u64> {
        std::iter::repeat_with(move || {
            seed = seed * 48271 % 0x7FFF_FFFF;
            seed
        })
    }

    #[test]
    fn equal_keys_keep_their_order() {
        for length in (0..140).chain([1000, 4097]) {
            let mut items: Vec<_> = numbers(7).map(|number| number % 13).zip(0..length).collect();
            let mut expected = items.clone();
            expected.sort();
            merge_sort(&mut items, |a, b| Ok::<_, ()>(a.0 < b.0)).unwrap();
            assert_eq!(items, expected);
        }
    }

    #[test]
    fn random_answers_lose_no_item() {
        let (mut items, mut answers): (Vec<_>, _) = ((0..3000).collect(), numbers(1));
        merge_sort(&mut items, |_, _| answers.next().map(|answer| answer & 64 == 0).ok_or(())).unwrap();
        items.sort_unstable();
        assert!(items.into_iter().eq(0..3000));
    }

    #[test]
    fn ordered_input_takes_one_pass() {
        for mut items in [Vec::from_iter(0..500), Vec::from_iter((0..500).rev())] {
            let mut comparisons = 0;
            let counting = |a, b| {
                comparisons += 1;
                Ok::<_, ()>(a < b)
            };
            merge_sort(&mut items, counting).unwrap();
            assert!(items.is_sorted());
            assert_eq!(comparisons, 499);
        }
    }
}
