//! What may follow a backslash, and group names, which have escapes of their own.

use super::parser::{Parsed, Parser, Purpose};
use crate::text::{combine, is_lead, is_trail};
use crate::unicode::properties::{Property, is_identifier_part, is_identifier_start};
use crate::unicode::{CharSet, ClassSet, DIGITS, MAX_CODE_POINT, SPACES, WORD};
use crate::{Flags, SyntaxError};

impl Parser<'_> {
    pub fn digit(&mut self, radix: u32) -> Option<u32> {
        let digit = char::from(self.peek()?).to_digit(radix)?;
        self.at += 1;
        Some(digit)
    }

    /// Runs `parse`, and consumes nothing if it fails.
    fn attempt(&mut self, parse: impl FnOnce(&mut Self) -> Option<u32>) -> Option<u32> {
        let start = self.at;
        let result = parse(self);
        if result.is_none() {
            self.at = start;
        }
        result
    }

    fn hex(&mut self, length: usize) -> Option<u32> {
        self.attempt(|parser| (0..length).try_fold(0, |value, _| Some(value * 16 + parser.digit(16)?)))
    }

    /// What follows `\u`.
    fn unicode_escape(&mut self, unicode: bool) -> Option<u32> {
        if unicode && self.eat("{") {
            let mut value = self.digit(16)?;
            while !self.eat("}") {
                value = Some(value * 16 + self.digit(16)?).filter(|&value| value <= MAX_CODE_POINT)?;
            }
            return Some(value);
        }
        let unit = self.hex(4)?;
        if !(unicode && is_lead(unit)) {
            return Some(unit);
        }
        let trail = self.attempt(|parser| parser.eat("\\u").then(|| parser.hex(4))?.filter(|&unit| is_trail(unit)));
        Some(trail.map_or(unit, |trail| combine(unit, trail)))
    }

    /// What follows `<`, up to and including `>`.
    pub fn group_name(&mut self) -> Parsed<Vec<u16>> {
        let mut name = Vec::new();
        while name.is_empty() || !self.eat(">") {
            let c = if self.eat("\\u") {
                self.unicode_escape(true).ok_or(SyntaxError::InvalidUnicodeEscape)?
            } else {
                self.take(true).ok_or(SyntaxError::InvalidGroupName)?
            };
            let allowed = if name.is_empty() { is_identifier_start(c) } else { is_identifier_part(c) };
            let c = char::from_u32(c).filter(|_| allowed).ok_or(SyntaxError::InvalidGroupName)?;
            name.extend_from_slice(c.encode_utf16(&mut [0; 2]));
        }
        Ok(name)
    }

    /// An escape that stands for one character. The backslash has been consumed.
    pub fn character_escape(&mut self, in_class: bool) -> Parsed<u32> {
        let unicode = self.is_unicode();
        let byte = self.peek().ok_or(SyntaxError::EscapeAtEnd)?;
        let c = self.take(unicode).ok_or(SyntaxError::EscapeAtEnd)?;
        let lenient = |value, error| if unicode { Err(error) } else { Ok(value) };
        match byte {
            b'b' => Ok(0x8),
            b't' => Ok(0x9),
            b'n' => Ok(0xA),
            b'v' => Ok(0xB),
            b'f' => Ok(0xC),
            b'r' => Ok(0xD),
            b'c' => {
                let legacy = |next: u8| in_class && !unicode && (next.is_ascii_digit() || next == b'_');
                if let Some(letter) = self.peek().filter(|&next| next.is_ascii_alphabetic() || legacy(next)) {
                    self.at += 1;
                    return Ok(u32::from(letter % 32));
                }
                // The backslash stands for itself, and the `c` is read again.
                self.at -= 1;
                lenient(b'\\'.into(), SyntaxError::InvalidUnicodeEscape)
            }
            b'0' if !self.peek().is_some_and(|next| next.is_ascii_digit()) => Ok(0),
            b'0'..=b'7' => {
                let more_digits = if byte <= b'3' { 2 } else { 1 };
                let digits = (0..more_digits).map_while(|_| self.digit(8));
                lenient(digits.fold(c & 7, |value, digit| value * 8 + digit), SyntaxError::InvalidDecimalEscape)
            }
            b'x' => self.hex(2).map_or(lenient(c, SyntaxError::InvalidEscape), Ok),
            b'u' => self.unicode_escape(unicode).map_or(lenient(c, SyntaxError::InvalidUnicodeEscape), Ok),
            b'k' if self.has_named_groups => Err(SyntaxError::InvalidEscape),
            b'-' if in_class => Ok(c),
            _ if b"^$\\.*+?()[]{}|/".contains(&byte) => Ok(c),
            _ => lenient(c, SyntaxError::InvalidEscape),
        }
    }

    /// An escape that stands for a set, if one follows the backslash just consumed.
    pub fn class_escape(&mut self, bad_property: SyntaxError) -> Parsed<Option<ClassSet>> {
        let Some(letter) = self.peek() else { return Ok(None) };
        let negated = letter.is_ascii_uppercase();
        self.at += 1;
        let mut set: ClassSet = match letter.to_ascii_lowercase() {
            b'd' => CharSet::new(DIGITS).into(),
            b's' => CharSet::new(SPACES).into(),
            b'w' => self.folding().close(CharSet::new(WORD)).into(),
            b'p' if self.is_unicode() => {
                let strings_allowed = !negated && self.flags.contains(Flags::UNICODE_SETS);
                let property = self.property().filter(|property| strings_allowed || !property.has_strings());
                self.property_members(&property.ok_or(bad_property)?)?
            }
            _ => {
                self.at -= 1;
                return Ok(None);
            }
        };
        if negated {
            set.chars = set.chars.complement();
        }
        Ok(Some(set))
    }

    fn property(&mut self) -> Option<Property> {
        self.eat("{").then_some(())?;
        let mut name = String::new();
        while !self.eat("}") {
            name.push(self.peek().filter(|&byte| byte.is_ascii_alphanumeric() || b"_=".contains(&byte))?.into());
            self.at += 1;
        }
        Property::find(&name)
    }

    fn property_members(&mut self, property: &Property) -> Parsed<ClassSet> {
        if self.purpose == Purpose::Validate {
            return Ok(ClassSet { may_have_strings: property.has_strings(), ..ClassSet::default() });
        }
        let set = property.members();
        self.charge_for(&set)?;
        // With `v`, case is ignored before a complement is taken; with `u`, only afterwards.
        Ok(if self.flags.contains(Flags::UNICODE_SETS) { self.fold_class(set) } else { set })
    }
}
