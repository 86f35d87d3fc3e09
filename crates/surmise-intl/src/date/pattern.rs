//! Patterns such as `MMM d, y 'at' h:mm a`: <https://unicode.org/reports/tr35/tr35-dates.html#Date_Format_Patterns>

/// What a field tells, from the largest to the smallest. A skeleton has at most one field of each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Slot {
    Era,
    Year,
    Month,
    Weekday,
    Day,
    DayPeriod,
    Hour,
    Minute,
    Second,
    Fraction,
    Zone,
}

pub const SLOTS: usize = Slot::Zone as usize + 1;

/// A run of one letter, such as `MMM`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Field {
    pub symbol: u8,
    pub width: u8,
}

impl Field {
    pub const fn new(symbol: u8, width: u8) -> Field {
        Field { symbol, width }
    }

    pub fn slot(self) -> Slot {
        match self.symbol {
            b'G' => Slot::Era,
            b'y' | b'Y' | b'u' | b'r' | b'U' => Slot::Year,
            b'M' | b'L' => Slot::Month,
            b'E' | b'c' | b'e' => Slot::Weekday,
            b'd' => Slot::Day,
            b'a' | b'b' | b'B' => Slot::DayPeriod,
            b'h' | b'H' | b'k' | b'K' => Slot::Hour,
            b'm' => Slot::Minute,
            b's' => Slot::Second,
            b'S' => Slot::Fraction,
            _ => Slot::Zone,
        }
    }

    pub fn is_numeric(self) -> bool {
        match self.slot() {
            Slot::Era | Slot::Weekday | Slot::DayPeriod | Slot::Zone => false,
            Slot::Year => self.symbol != b'U',
            Slot::Month => self.width <= 2,
            Slot::Day | Slot::Hour | Slot::Minute | Slot::Second | Slot::Fraction => true,
        }
    }
}

#[derive(Clone, PartialEq, Debug)]
pub enum Item {
    Text(String),
    Field(Field),
}

#[derive(Clone, Default, PartialEq, Debug)]
pub struct Pattern(pub Vec<Item>);

impl Pattern {
    pub fn parse(text: &str) -> Pattern {
        let (mut pattern, mut is_quoted, mut chars) = (Pattern::default(), false, text.chars().peekable());
        while let Some(c) = chars.next() {
            if c == '\'' && chars.next_if_eq(&'\'').is_none() {
                is_quoted = !is_quoted;
            } else if c.is_ascii_alphabetic() && !is_quoted {
                let repeats = std::iter::from_fn(|| chars.next_if_eq(&c)).count();
                pattern.0.push(Item::Field(Field::new(c as u8, 1 + repeats as u8)));
            } else {
                pattern.push_text(c.encode_utf8(&mut [0; 4]));
            }
        }
        pattern
    }

    pub fn text(text: &str) -> Pattern {
        Pattern(vec![Item::Text(text.to_owned())])
    }

    pub fn push_text(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Item::Text(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.0.push(Item::Text(text.to_owned())),
        }
    }

    /// This pattern with `{0}`, `{1}` and so on in its text replaced.
    pub fn fill(&self, arguments: &[&Pattern]) -> Pattern {
        let mut filled = Pattern::default();
        for item in &self.0 {
            let Item::Text(text) = item else {
                filled.0.push(item.clone());
                continue;
            };
            let mut pieces = text.split('{');
            filled.push_text(pieces.next().unwrap_or_default());
            for (number, rest) in pieces.filter_map(|piece| piece.split_once('}')) {
                let argument = number.parse().ok().and_then(|number: usize| arguments.get(number));
                filled.0.extend(argument.iter().flat_map(|argument| argument.0.iter().cloned()));
                filled.push_text(rest);
            }
        }
        filled
    }

    pub fn fields(&self) -> impl Iterator<Item = Field> {
        self.0.iter().filter_map(|item| if let Item::Field(field) = item { Some(*field) } else { None })
    }

    pub fn fields_mut(&mut self) -> impl Iterator<Item = &mut Field> {
        self.0.iter_mut().filter_map(|item| if let Item::Field(field) = item { Some(field) } else { None })
    }

    pub fn skeleton(&self) -> Skeleton {
        self.fields().collect()
    }
}

/// The fields of a pattern without their order or the text between them.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Debug)]
pub struct Skeleton([Option<Field>; SLOTS]);

impl FromIterator<Field> for Skeleton {
    /// Of two fields in one slot, as in `r(U)`, the first counts.
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Skeleton {
        let mut skeleton = Skeleton::default();
        for field in fields {
            skeleton.add(field);
        }
        skeleton
    }
}

impl Skeleton {
    pub fn parse(text: &str) -> Skeleton {
        text.as_bytes().chunk_by(u8::eq).map(|run| Field::new(run[0], run.len() as u8)).collect()
    }

    pub fn get(&self, slot: Slot) -> Option<Field> {
        self.0[slot as usize]
    }

    pub fn has(&self, slot: Slot) -> bool {
        self.get(slot).is_some()
    }

    pub fn slots(&self) -> &[Option<Field>; SLOTS] {
        &self.0
    }

    pub fn fields(&self) -> impl DoubleEndedIterator<Item = Field> {
        self.0.into_iter().flatten()
    }

    pub fn is_empty(&self) -> bool {
        self.fields().next().is_none()
    }

    /// Does nothing if the slot is taken.
    pub fn add(&mut self, field: Field) {
        self.0[field.slot() as usize].get_or_insert(field);
    }

    pub fn filter(&self, keep: impl Fn(Slot) -> bool) -> Skeleton {
        Skeleton(self.0.map(|field| field.filter(|field| keep(field.slot()))))
    }

    /// The fields of the date, and those of the time.
    pub fn split(&self) -> (Skeleton, Skeleton) {
        (self.filter(|slot| slot <= Slot::Day), self.filter(|slot| slot > Slot::Day))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_hide_letters_and_two_make_an_apostrophe() {
        let hour = Item::Field(Field::new(b'h', 2));
        assert_eq!(Pattern::parse("hh 'o''clock'''").0, [hour, Item::Text(" o'clock'".to_owned())]);
    }
}
