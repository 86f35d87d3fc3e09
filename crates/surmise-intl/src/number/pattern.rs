//! Patterns such as `¤#,##0.00;(¤#,##0.00)`: <https://unicode.org/reports/tr35/tr35-numbers.html#Number_Format_Patterns>
//!
//! The options decide the digits, so only the groups and the text around the number are taken from a pattern.

pub const CURRENCY_SIGN: char = '¤';

/// As the pattern has them: `-`, `+`, `%` and `¤` stand for symbols, and apostrophes quote.
#[derive(Clone, Copy)]
pub struct Affixes {
    pub prefix: &'static str,
    pub suffix: &'static str,
}

#[derive(Clone, Copy)]
pub struct Pattern {
    pub positive: Affixes,
    /// Without these, a sign goes before the positive prefix.
    pub negative: Option<Affixes>,
    /// How many digits it demands. None means that words stand for the number.
    pub zeros: i32,
    /// The size of the last group of the integer, and of the others.
    pub groups: Option<(i32, i32)>,
}

/// Where the first character outside quotes is that `wanted` accepts.
fn find_unquoted(text: &str, wanted: fn(char) -> bool) -> Option<usize> {
    let mut is_quoted = false;
    text.find(|c| {
        is_quoted ^= c == '\'';
        !is_quoted && wanted(c)
    })
}

/// The affixes, and the number between them.
fn split(text: &'static str) -> (Affixes, &'static str) {
    let (prefix, rest) = text.split_at(find_unquoted(text, |c| matches!(c, '#' | '0')).unwrap_or(text.len()));
    let (number, suffix) = rest.split_at(rest.find(|c| !matches!(c, '#' | '0' | ',' | '.')).unwrap_or(rest.len()));
    (Affixes { prefix, suffix }, number)
}

impl Pattern {
    pub fn parse(text: &'static str) -> Pattern {
        let semicolon = find_unquoted(text, |c| c == ';');
        let (positive, number) = split(&text[..semicolon.unwrap_or(text.len())]);
        let integer = number.split_once('.').map_or(number, |(integer, _)| integer);
        let sizes: Vec<i32> = integer.split(',').skip(1).map(|group| group.len() as i32).collect();
        Pattern {
            positive,
            negative: semicolon.map(|semicolon| split(&text[semicolon + 1..]).0),
            zeros: integer.matches('0').count() as i32,
            groups: sizes.last().copied().zip(sizes.first().copied()),
        }
    }
}
