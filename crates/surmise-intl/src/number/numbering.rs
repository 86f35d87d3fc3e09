//! Numbering systems: ten digits, and the symbols that a locale uses with them.

use crate::data::{Data, Node, supplemental};
use crate::locale::Resolver;

#[derive(Clone, Copy)]
pub struct NumberingSystem {
    pub name: &'static str,
    digits: [char; 10],
}

/// Each system that has digits, with those. The others spell numbers out by rules.
fn systems() -> impl Iterator<Item = (&'static str, &'static str)> {
    let all = supplemental(&["numbering-systems"]).into_iter().flat_map(Node::entries);
    all.filter_map(|(name, digits)| Some((name, digits.text()?)))
}

impl NumberingSystem {
    pub const LATIN: NumberingSystem =
        NumberingSystem { name: "latn", digits: ['0', '1', '2', '3', '4', '5', '6', '7', '8', '9'] };

    pub fn names() -> impl Iterator<Item = &'static str> {
        systems().map(|(name, _)| name)
    }

    pub fn named(wanted: &str) -> Option<NumberingSystem> {
        let (name, digits) = systems().find(|(name, _)| *name == wanted)?;
        Some(NumberingSystem { name, digits: Vec::from_iter(digits.chars()).try_into().ok()? })
    }

    pub fn usual(data: &Data) -> NumberingSystem {
        data.text("NumberElements/default").and_then(NumberingSystem::named).unwrap_or(NumberingSystem::LATIN)
    }

    pub fn resolve(resolver: &mut Resolver, option: Option<&str>, data: &Data) -> NumberingSystem {
        resolver.keyword("nu", option, NumberingSystem::named).unwrap_or_else(|| NumberingSystem::usual(data))
    }

    /// Where to look for something of this system's: what a locale does not say of it is as for Latin digits.
    pub fn paths(self, path: &str) -> [String; 2] {
        [self.name, NumberingSystem::LATIN.name].map(|system| format!("NumberElements/{system}/{path}"))
    }

    pub fn text(self, data: &Data, path: &str) -> Option<&'static str> {
        self.paths(path).iter().find_map(|path| data.text(path))
    }

    pub fn symbol(self, data: &Data, name: &str) -> &'static str {
        self.text(data, &format!("symbols/{name}")).unwrap_or_default()
    }

    #[inline]
    pub fn digit(&self, digit: u8) -> char {
        self.digits[usize::from(digit)]
    }

    /// With zeros in front, up to `width` digits.
    #[inline]
    pub fn write_integer(&self, value: u32, width: u8, out: &mut String) {
        let (mut digits, mut count, mut rest) = ([0; 10], 0, value);
        while count < digits.len() && (rest != 0 || count < usize::from(width.max(1))) {
            digits[count] = (rest % 10) as u8;
            (count, rest) = (count + 1, rest / 10);
        }
        for &digit in digits[..count].iter().rev() {
            out.push(self.digit(digit));
        }
    }
}
