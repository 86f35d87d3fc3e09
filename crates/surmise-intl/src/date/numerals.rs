//! Numerals that are spelled by rules: Hebrew years, Chinese days, the first year of a Japanese era.
//!
//! This is the part of <https://unicode.org/reports/tr35/tr35-numbers.html#Rule-Based_Number_Formatting> that the date
//! patterns need. In a rule, `<<` spells the quotient by its power of ten, `>>` the remainder, and `==` the number
//! itself, each by another rule set if one is named between the two marks. Brackets are left out if there is no remainder.

use crate::data::{Node, supplemental};
use crate::number::NumberingSystem;

/// Larger numbers are written in digits.
const LIMIT: u32 = 10_000;

#[derive(Clone, Copy)]
pub enum Numerals {
    Digits(NumberingSystem),
    Rules(Node),
}

impl Numerals {
    pub fn named(name: &str) -> Option<Numerals> {
        let rules = || supplemental(&["numerals", supplemental(&["numerals", "systems", name])?.text()?]);
        NumberingSystem::named(name).map(Numerals::Digits).or_else(|| rules().map(Numerals::Rules))
    }

    #[inline]
    pub fn write(&self, value: u32, width: u8, out: &mut String) {
        match self {
            Numerals::Digits(system) => system.write_integer(value, width, out),
            Numerals::Rules(rules) => spell(Some(*rules).filter(|_| value < LIMIT), value, out),
        }
    }
}

fn spell(rules: Option<Node>, value: u32, out: &mut String) {
    let parsed =
        rules.into_iter().flat_map(Node::items).filter_map(|rule| Some((rule.at(0)?.number()?, rule.at(1)?.text()?)));
    let Some((first, mut rest)) = parsed.take_while(|&(first, _): &(u32, _)| first <= value).last() else {
        return NumberingSystem::LATIN.write_integer(value, 1, out);
    };
    let divisor = 10u32.pow(first.max(1).ilog10());
    while let Some(at) = rest.find(['<', '>', '=', '[', ']']) {
        let mark = char::from(rest.as_bytes()[at]);
        out.push_str(&rest[..at]);
        rest = &rest[at + 1..];
        let operand = match mark {
            '<' => value / divisor,
            '>' => value % divisor,
            '=' => value,
            '[' if value.is_multiple_of(divisor) => {
                rest = rest.split_once(']').unwrap_or_default().1;
                continue;
            }
            _ => continue,
        };
        let name;
        (name, rest) = rest.split_once(mark).unwrap_or_default();
        spell(
            if name.is_empty() { rules } else { supplemental(&["numerals", name.trim_start_matches('%')]) },
            operand,
            out,
        );
    }
    out.push_str(rest);
}
