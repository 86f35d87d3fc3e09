//! Reads dates: first as the standard's ISO form, then loosely, in the way that programs expect of V8.
//!
//! The loose reader sorts words and numbers into a date, a time and a zone by the punctuation around
//! them, and only then decides the order of year, month and day.

use smallvec::SmallVec;
use surmise_vm::string::{Chars, is_whitespace};

use super::calendar::MONTHS;

#[derive(PartialEq, Debug)]
pub struct Parsed {
    pub parts: [i64; 7],
    /// Minutes ahead of UTC, or `None` for local time.
    pub offset: Option<i64>,
}

pub fn parse(text: Chars) -> Option<Parsed> {
    if text.len() > crate::time::MAX_TEXT_LENGTH {
        return None;
    }
    let text: SmallVec<[u8; 64]> = text.iter().map(simplify).collect();
    let mut rest = Cursor(&text);
    let start = iso_date(&mut rest)?;
    let parsed = match start[..] {
        [_, ..] if rest.0.is_empty() && !text.ends_with(b"-") => {
            Parsed { parts: iso_parts(&start, [0; 4]), offset: Some(0) }
        }
        [_, ..] if rest.eat_word(b'T') => iso_time(&start, rest)?,
        _ => Loose { date: start, ..Loose::default() }.read(rest)?,
    };
    let [_, month, day, hour, minute, second, ms] = parsed.parts;
    let is_time = (hour < 24 && minute < 60 && second < 60) || [hour, minute, second, ms] == [24, 0, 0, 0];
    ((0..12).contains(&month) && (1..=31).contains(&day) && is_time).then_some(parsed)
}

/// All white space is alike, and so is all else that is not ASCII.
fn simplify(unit: u16) -> u8 {
    if is_whitespace(unit) { b' ' } else { unit.min(0x80) as u8 }
}

/// Beside letters, this takes in `_`, brackets and all that is not ASCII, so that `row_3` is no date.
fn is_in_word(byte: &u8) -> bool {
    *byte >= b'A'
}

#[derive(Clone, Copy)]
struct Number {
    value: i64,
    digits: usize,
}

#[derive(Clone, Copy)]
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn peek(&self) -> Option<u8> {
        self.0.first().copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek().is_some_and(|next| next.eq_ignore_ascii_case(&byte));
        self.0 = &self.0[usize::from(found)..];
        found
    }

    /// Takes a word of one letter.
    fn eat_word(&mut self, letter: u8) -> bool {
        !self.0.get(1).is_some_and(is_in_word) && self.eat(letter)
    }

    /// A number such as `0033`. Before any other, a leading `-` is only punctuation, as in `item-2020`.
    fn padded_year(&mut self) -> Option<Number> {
        let mut ahead = *self;
        let year = ahead.number().filter(|year| year.digits >= 4 && self.peek() == Some(b'0'))?;
        *self = ahead;
        Some(year)
    }

    fn take_while(&mut self, wanted: fn(&u8) -> bool) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.iter().take_while(|byte| wanted(byte)).count());
        taken
    }

    fn sign(&mut self) -> Option<i64> {
        if self.eat(b'+') { Some(1) } else { self.eat(b'-').then_some(-1) }
    }

    fn number(&mut self) -> Option<Number> {
        let digits = self.take_while(u8::is_ascii_digit);
        let value = digits.iter().fold(0, |value, digit| (value * 10 + i64::from(digit - b'0')).min(1 << 32));
        (!digits.is_empty()).then_some(Number { value, digits: digits.len() })
    }

    fn fixed(&mut self, digits: usize) -> Option<i64> {
        self.number().filter(|number| number.digits == digits).map(|number| number.value)
    }

    /// The digits after a decimal point.
    fn milliseconds(&mut self) -> Option<i64> {
        let digits = self.take_while(u8::is_ascii_digit);
        let value = digits.iter().zip([100, 10, 1]).map(|(digit, unit)| i64::from(digit - b'0') * unit).sum();
        (!digits.is_empty()).then_some(value)
    }

    /// Skips to the end of a comment whose opening parenthesis has been read.
    fn skip_comment(&mut self) {
        let mut depth = 1;
        while depth > 0
            && let Some(byte) = self.0.split_off_first()
        {
            depth += i64::from(*byte == b'(') - i64::from(*byte == b')');
        }
    }
}

/// As much as the text has of an ISO date: its year, month and day. The year minus zero is refused.
fn iso_date(text: &mut Cursor) -> Option<SmallVec<[Number; 3]>> {
    let (mut date, mut ahead) = (SmallVec::new(), *text);
    let sign = ahead.sign();
    let digits = if sign.is_some() { 6 } else { 4 };
    let Some(year) = ahead.fixed(digits) else { return Some(date) };
    if sign == Some(-1) && year == 0 {
        return None;
    }
    date.push(Number { value: sign.unwrap_or(1) * year, digits });
    *text = ahead;
    for greatest in [12, 31] {
        if !text.eat(b'-') {
            break;
        }
        ahead = *text;
        let Some(value) = ahead.fixed(2).filter(|value| (1..=greatest).contains(value)) else { break };
        date.push(Number { value, digits: 2 });
        *text = ahead;
    }
    Some(date)
}

fn iso_parts(date: &[Number], [hour, minute, second, ms]: [i64; 4]) -> [i64; 7] {
    let [year, month, day] = [0, 1, 2].map(|at| date.get(at).map_or(1, |number| number.value));
    [year, month - 1, day, hour, minute, second, ms]
}

/// What follows the `T`.
fn iso_time(date: &[Number], mut text: Cursor) -> Option<Parsed> {
    let (hour, minute) = (text.fixed(2)?, text.eat(b':').then(|| text.fixed(2))??);
    let (second, ms) =
        if text.eat(b':') { (text.fixed(2)?, if text.eat(b'.') { text.milliseconds()? } else { 0 }) } else { (0, 0) };
    let offset = match text.sign() {
        Some(sign) => {
            let (hours, minutes) = match text.number()? {
                Number { value, digits: 4 } => (value / 100, value % 100),
                Number { value, digits: 2 } if text.eat(b':') => (value, text.fixed(2)?),
                _ => return None,
            };
            Some((hours < 24 && minutes < 60).then_some(sign * (hours * 60 + minutes))?)
        }
        None => text.eat(b'Z').then_some(0),
    };
    text.0.is_empty().then_some(Parsed { parts: iso_parts(date, [hour, minute, second, ms]), offset })
}

const ZONES: [(&str, i64); 12] = [
    ("z", 0),
    ("ut", 0),
    ("utc", 0),
    ("gmt", 0),
    ("edt", -4),
    ("est", -5),
    ("cdt", -5),
    ("cst", -6),
    ("mdt", -6),
    ("mst", -7),
    ("pdt", -7),
    ("pst", -8),
];

#[derive(Default)]
struct Loose {
    date: SmallVec<[Number; 3]>,
    named_month: Option<i64>,
    /// From the hour on. It has all four parts once the time is complete.
    time: SmallVec<[i64; 4]>,
    is_afternoon: Option<bool>,
    offset: Option<i64>,
}

impl Loose {
    fn has_number(&self) -> bool {
        !self.date.is_empty() || !self.time.is_empty()
    }

    fn read(mut self, mut text: Cursor) -> Option<Parsed> {
        while let Some(next) = text.peek() {
            if let Some(number) = text.number() {
                self.number(number, &mut text)?;
            } else if let word @ [_, ..] = text.take_while(is_in_word) {
                self.word(word, &mut text)?;
            } else if let Some(sign) = text.sign() {
                self.signed(sign, &mut text)?;
            } else if text.eat(b'(') {
                text.skip_comment();
            } else if next == b')' && self.has_number() {
                return None;
            } else {
                text.eat(next);
            }
        }
        self.finish()
    }

    fn number(&mut self, number: Number, text: &mut Cursor) -> Option<()> {
        if text.eat(b':') {
            return (self.time.len() < 3).then(|| self.time.push(number.value));
        }
        if matches!((self.time.len(), number.value), (1 | 2, ..60) | (3, ..1000)) {
            self.time.push(number.value);
            if text.eat(b'.') {
                self.time.push(text.milliseconds()?);
            }
            self.time.resize(4, 0);
            return text.peek().is_none_or(|next| next.is_ascii_whitespace() || b"Zz+-".contains(&next)).then_some(());
        }
        text.eat(b'-');
        (self.date.len() < 3).then(|| self.date.push(number))
    }

    fn word(&mut self, word: &[u8], text: &mut Cursor) -> Option<()> {
        let is = |name: &str| word.eq_ignore_ascii_case(name.as_bytes());
        let starts_with = |name: &&str| word.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(name.as_bytes()));
        if (is("am") || is("pm")) && !self.time.is_empty() {
            self.is_afternoon = Some(is("pm"));
        } else if let Some(month) = MONTHS.iter().position(starts_with) {
            self.named_month = Some(month as i64);
            text.eat(b'-');
        } else if self.has_number() {
            self.offset = Some(ZONES.iter().find(|(name, _)| is(name))?.1 * 60);
        } else if text.peek().is_some_and(|next| next.is_ascii_digit()) {
            return None;
        }
        Some(())
    }

    /// What follows a sign: an offset, or a year before the common era as `toString` writes one.
    fn signed(&mut self, sign: i64, text: &mut Cursor) -> Option<()> {
        if self.offset == Some(0) || !self.time.is_empty() {
            let minutes = match text.number()? {
                Number { value, .. } if text.eat(b':') => value * 60 + text.number()?.value,
                Number { value, digits: 1 | 2 } => value * 60,
                Number { value, digits: 3 | 4 } => value / 100 * 60 + value % 100,
                _ => return None,
            };
            self.offset = Some(sign * minutes);
        } else if self.has_number() {
            let is_year = |year: &Number| year.digits >= 4 && self.named_month.is_some() && self.date.len() == 1;
            let year = text.number().filter(is_year)?;
            self.date.push(Number { value: sign * year.value, ..year });
        } else if let Some(year) = text.padded_year() {
            self.number(Number { value: sign * year.value, ..year }, text)?;
        }
        Some(())
    }

    fn finish(mut self) -> Option<Parsed> {
        let first = *self.date.first()?;
        let [second, third] = [1, 2].map(|at| self.date.get(at).copied().unwrap_or(Number { value: 1, digits: 1 }));
        let starts_with_year = first.digits > 2 || !(1..=31).contains(&first.value);
        let (year, month, day) = match (self.named_month, starts_with_year) {
            (Some(month), true) => (first, month, second),
            (Some(month), false) => (second, month, first),
            (None, true) => (first, second.value - 1, third),
            (None, false) => (third, first.value - 1, second),
        };
        let century = match year {
            Number { digits: 3.., .. } => 0,
            Number { value: ..50, .. } => 2000,
            _ => 1900,
        };
        self.time.resize(4, 0);
        let hour = match self.is_afternoon {
            Some(_) if self.time[0] > 12 => return None,
            Some(is_afternoon) => self.time[0] % 12 + 12 * i64::from(is_afternoon),
            None => self.time[0],
        };
        let parts = [century + year.value, month, day.value, hour, self.time[1], self.time[2], self.time[3]];
        Some(Parsed { parts, offset: self.offset })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_common_forms() {
        for (text, parts, offset) in [
            ("2011-10", [2011, 9, 1, 0, 0, 0, 0], Some(0)),
            ("2011-10-05T14:48", [2011, 9, 5, 14, 48, 0, 0], None),
            ("-000001-10-05T14:48:01.5+0530", [-1, 9, 5, 14, 48, 1, 500], Some(330)),
            ("2011-10-05 14:48:01.25Z", [2011, 9, 5, 14, 48, 1, 250], Some(0)),
            ("Wed, 05 Oct 2011 14:48:00 GMT", [2011, 9, 5, 14, 48, 0, 0], Some(0)),
            ("Fri Jan 01 -0001 00:00:00 GMT-0456 (America/New_York)", [-1, 0, 1, 0, 0, 0, 0], Some(-296)),
            ("October 5, 2011 12:30 am PST", [2011, 9, 5, 0, 30, 0, 0], Some(-480)),
            ("10/5/99, 2:48:00 PM", [1999, 9, 5, 14, 48, 0, 0], None),
            ("-000033-06-01 10:00", [-33, 5, 1, 10, 0, 0, 0], None),
            (" -0033-06-01", [-33, 5, 1, 0, 0, 0, 0], None),
            ("5-Oct-11", [2011, 9, 5, 0, 0, 0, 0], None),
        ] {
            assert_eq!(parse(Chars::Latin1(text.as_bytes())), Some(Parsed { parts, offset }), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_date() {
        for text in ["", "soon", "2011-13-01", "2011-10-05T25:00", "-000000-01-01T00:00Z", "5 Oct 2011 noon"] {
            assert_eq!(parse(Chars::Latin1(text.as_bytes())), None, "{text}");
        }
    }
}
