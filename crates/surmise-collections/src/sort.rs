//! The stable sorts here put the indices of the items in order, and then move the items to match.

use std::cmp::Ordering;

/// Up to this many items are sorted in place, with no allocation.
const FEW: usize = 8;

#[inline(never)]
pub fn sort_addresses(addresses: &mut [usize]) {
    addresses.sort_unstable();
}

/// A stable sort, from the least key up.
pub fn sort_by_number<T>(items: &mut [T], key: impl Fn(&T) -> u64) {
    if items.len() > 1 {
        sort_keyed(items.len(), &mut (items, key));
    }
}

/// All that is compiled again for each caller of [`sort_by_number`].
trait Keyed {
    fn key(&self, index: usize) -> u64;
    fn swap(&mut self, a: usize, b: usize);
}

impl<T, F: Fn(&T) -> u64> Keyed for (&mut [T], F) {
    fn key(&self, index: usize) -> u64 {
        self.1(&self.0[index])
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.0.swap(a, b);
    }
}

#[inline(never)]
fn sort_keyed(length: usize, items: &mut dyn Keyed) {
    if length > FEW {
        let order = order_of_numbers(length, items);
        return permute(order, &mut |a, b| items.swap(a, b));
    }
    let mut keys = [0; FEW];
    for next in 0..length {
        keys[next] = items.key(next);
        let mut place = next;
        while place > 0 && keys[place] < keys[place - 1] {
            keys.swap(place, place - 1);
            items.swap(place, place - 1);
            place -= 1;
        }
    }
}

/// A stable sort, for keys that are not numbers. Each comparison is an indirect call.
pub fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let order = order_by(items.len(), &|a, b| compare(&items[a], &items[b]));
    permute(order, &mut |a, b| items.swap(a, b));
}

fn order_of_numbers(length: usize, items: &dyn Keyed) -> Vec<usize> {
    // The index is the low half, where it breaks ties.
    let mut keyed: Vec<u128> = (0..length).map(|index| u128::from(items.key(index)) << 64 | index as u128).collect();
    keyed.sort_unstable();
    keyed.iter().map(|&both| both as u64 as usize).collect()
}

#[inline(never)]
fn order_by(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..length).collect();
    order.sort_unstable_by(|&a, &b| compare(a, b).then(a.cmp(&b)));
    order
}

/// Brings the item at `order[place]` to each `place`, by going once around each cycle of the permutation.
#[inline(never)]
fn permute(mut order: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..order.len() {
        let mut place = start;
        loop {
            // A place that has its item is left as a cycle of one.
            let source = std::mem::replace(&mut order[place], place);
            if source == start {
                break;
            }
            swap(place, source);
            place = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn sorts_are_stable(keys in prop::collection::vec(prop_oneof![0..5u64, any::<u64>()], 0..60)) {
            let mut expected: Vec<_> = keys.into_iter().enumerate().collect();
            let (mut by_number, mut by_comparison) = (expected.clone(), expected.clone());
            expected.sort_by_key(|item| item.1);
            sort_by_number(&mut by_number, |item| item.1);
            sort_by(&mut by_comparison, |a, b| a.1.cmp(&b.1));
            prop_assert_eq!(&by_number, &expected);
            prop_assert_eq!(&by_comparison, &expected);
        }
    }
}
