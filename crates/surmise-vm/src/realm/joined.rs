//! Joins tables at compile time.

/// An array of all the items of some slices, whose first is not empty.
#[macro_export]
macro_rules! joined {
    ($item:ty: $($part:expr),* $(,)?) => {{
        const PARTS: &[&[$item]] = &[$($part),*];
        $crate::joined::join::<$item, { $crate::joined::total_length(PARTS) }>(PARTS)
    }};
}

pub const fn total_length<T>(parts: &[&[T]]) -> usize {
    match parts {
        [] => 0,
        [first, rest @ ..] => first.len() + total_length(rest),
    }
}

pub const fn join<T: Copy, const N: usize>(mut parts: &[&[T]]) -> [T; N] {
    let mut items = [parts[0][0]; N];
    let mut filled = 0;
    while let [part, rest @ ..] = parts {
        items.split_at_mut(filled).1.split_at_mut(part.len()).0.copy_from_slice(part);
        (parts, filled) = (rest, filled + part.len());
    }
    items
}
