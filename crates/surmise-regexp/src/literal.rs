//! A literal that every match contains, such as the `@` of `\w+@\w+`. Where it stands limits where a match can start.

use std::ops::RangeInclusive;

use memchr::memmem::Finder;

use crate::syntax::{Node, Tree};
use crate::text::Unit;

/// A longer literal is cut, so that comparing it at every position still takes linear time.
const MAX_LENGTH: usize = 16;

pub(crate) struct InnerLiteral {
    finder: Finder<'static>,
    /// The least and the most that a match has before it.
    offsets: RangeInclusive<u32>,
}

impl InnerLiteral {
    /// The longest one in Latin-1 characters. Only the pattern's outermost sequence is searched. With `pairs`, a character can
    /// take two units.
    pub fn longest(tree: &Tree, pairs: bool) -> Option<InnerLiteral> {
        let mut runs: Vec<(Vec<u8>, RangeInclusive<u32>)> = Vec::new();
        let mut is_in_run = false;
        let (mut least, mut most) = (0_u32, 0_u32);
        let mut pending = vec![tree.root];
        while let Some(id) = pending.pop() {
            match tree[id] {
                Node::Sequence(ref terms) => pending.extend(terms.iter().rev()),
                Node::Capture { body, .. } => pending.push(body),
                ref leaf => {
                    let byte = if let Node::Char(character) = *leaf { u8::try_from(character).ok() } else { None };
                    match (byte, runs.last_mut()) {
                        (Some(byte), Some((bytes, _))) if is_in_run => bytes.push(byte),
                        (Some(byte), _) => runs.push((vec![byte], least..=most)),
                        (None, _) => {}
                    }
                    is_in_run = byte.is_some();
                    least = least.saturating_add(tree.summary(id).min);
                    most = most.saturating_add(tree.summary(id).max.saturating_mul(1 + u32::from(pairs)));
                }
            }
        }
        let (bytes, offsets) =
            runs.into_iter().reduce(|best, run| if run.0.len() > best.0.len() { run } else { best })?;
        Some(InnerLiteral { finder: Finder::new(&bytes[..bytes.len().min(MAX_LENGTH)]).into_owned(), offsets })
    }

    pub fn bytes(&self) -> &[u8] {
        self.finder.needle()
    }

    /// How many starts, beyond the first, one occurrence leaves to be tried.
    pub fn spread(&self) -> u32 {
        self.offsets.end() - self.offsets.start()
    }

    /// The first and last start that its first occurrence allows.
    #[inline]
    pub fn starts<U: Unit>(&self, text: &[U]) -> Option<(usize, usize)> {
        let rest = text.get(*self.offsets.start() as usize..)?;
        let last = match U::as_bytes(rest) {
            Some(bytes) => self.finder.find(bytes)?,
            None => find_in_wide(self.bytes(), rest)?,
        };
        Some((last.saturating_sub(self.spread() as usize), last))
    }
}

/// Skips the blocks in which the word's first and last units never both fit. That test becomes vector instructions.
fn find_in_wide<U: Unit>(word: &[u8], text: &[U]) -> Option<usize> {
    const LANES: usize = 32;
    let is = |unit: U, byte: u8| unit.into() as u16 == u16::from(byte);
    let fits = |start: usize| word.iter().zip(&text[start..]).all(|(&byte, &unit)| is(unit, byte));
    let (first, last) = (*word.first()?, *word.last()?);
    let (firsts, lasts) = (text.as_chunks::<LANES>().0, text.get(word.len() - 1..)?.as_chunks::<LANES>().0);
    for (block, (firsts, lasts)) in firsts.iter().zip(lasts).enumerate() {
        let may_fit = (0..LANES).fold(false, |any, lane| any | (is(firsts[lane], first) & is(lasts[lane], last)));
        if may_fit && let Some(start) = (block * LANES..(block + 1) * LANES).find(|&start| fits(start)) {
            return Some(start);
        }
    }
    (lasts.len() * LANES..text.len() + 1 - word.len()).find(|&start| fits(start))
}
