//! The flags of a regular expression, and their letters.

use std::fmt::{self, Write};

bitflags::bitflags! {
    /// Bit `n` stands for letter `n` of `dgimsuvy`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        const HAS_INDICES = 1;
        const GLOBAL = 1 << 1;
        const IGNORE_CASE = 1 << 2;
        const MULTILINE = 1 << 3;
        const DOT_ALL = 1 << 4;
        const UNICODE = 1 << 5;
        const UNICODE_SETS = 1 << 6;
        const STICKY = 1 << 7;
    }
}

const LETTERS: &[u8; 8] = b"dgimsuvy";

impl Flags {
    /// Gives `None` for an unknown or repeated letter, and for `u` together with `v`.
    pub fn parse<C: Into<u32>>(letters: impl IntoIterator<Item = C>) -> Option<Self> {
        let mut flags = Self::empty();
        for letter in letters {
            let flag = Self::from_letter(letter.into()).filter(|&flag| !flags.contains(flag))?;
            flags |= flag;
        }
        (!flags.contains(Self::UNICODE | Self::UNICODE_SETS)).then_some(flags)
    }

    pub(crate) fn from_letter(letter: u32) -> Option<Self> {
        let bit = LETTERS.iter().position(|&known| u32::from(known) == letter)?;
        Some(Self::from_bits_retain(1 << bit))
    }

    /// Whether the pattern and the text are read as code points, not code units.
    pub fn is_unicode(self) -> bool {
        self.intersects(Self::UNICODE | Self::UNICODE_SETS)
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|flag| f.write_char(LETTERS[flag.bits().trailing_zeros() as usize].into()))
    }
}
