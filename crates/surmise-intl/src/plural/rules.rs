//! CLDR's plural rules: <https://unicode.org/reports/tr35/tr35-numbers.html#Language_Plural_Rules>
//!
//! They are read from our tables, since ICU4X brings those of fewer languages than the formatters cover.

use std::ops::RangeInclusive;

use crate::data::{Layers, Node, supplemental, truncations};
use crate::support::Choice;

choices! {
    pub enum Category { Zero = "zero", One = "one", Two = "two", Few = "few", Many = "many", Other = "other" }
    pub enum PluralType { Cardinal = "cardinal", Ordinal = "ordinal" }
}

/// One `T` for each category.
pub struct Forms<T>([T; 6]);

impl<T> Forms<T> {
    pub fn new(form: impl Fn(Category) -> T) -> Forms<T> {
        Forms(std::array::from_fn(|index| form(Category::ALL[index])))
    }

    pub fn get(&self, category: Category) -> &T {
        &self.0[category as usize]
    }
}

impl Category {
    /// From a table by category, in which `other` stands for those that are left out.
    pub fn form_in(self, table: &Layers) -> Option<&'static str> {
        table.text(self.name()).or_else(|| table.text(Category::Other.name()))
    }
}

/// What the rules can ask about a number as it is shown. Each field says its letter in the rules.
#[derive(Default)]
pub struct Operands {
    /// `i`
    pub integer: u64,
    /// `v`
    pub shown_digits: u64,
    /// `w`: without trailing zeros.
    pub needed_digits: u64,
    /// `f`
    pub shown_fraction: u64,
    /// `t`
    pub needed_fraction: u64,
    /// `c` or `e`: the power of ten in compact or scientific notation.
    pub exponent: u64,
}

/// Such as `i % 100 != 12..14`.
struct Relation {
    operand: u8,
    modulus: Option<u64>,
    is_negated: bool,
    ranges: Vec<RangeInclusive<u64>>,
}

impl Relation {
    fn parse(text: &str) -> Option<Relation> {
        let (left, right) = text.split_once('=')?;
        let range = |text: &str| {
            let (first, last) = text.split_once("..").unwrap_or((text, text));
            Some(first.trim().parse().ok()?..=last.trim().parse().ok()?)
        };
        Some(Relation {
            operand: left.bytes().next()?,
            modulus: left.split_once('%').and_then(|(_, modulus)| modulus.trim_matches([' ', '!']).parse().ok()),
            is_negated: left.ends_with('!'),
            ranges: right.split(',').map(range).collect::<Option<_>>()?,
        })
    }

    fn holds(&self, operands: &Operands) -> bool {
        let value = match self.operand {
            // A range holds only integers.
            b'n' if operands.needed_digits > 0 => return self.is_negated,
            b'n' | b'i' => operands.integer,
            b'v' => operands.shown_digits,
            b'w' => operands.needed_digits,
            b'f' => operands.shown_fraction,
            b't' => operands.needed_fraction,
            _ => operands.exponent,
        };
        let value = self.modulus.map_or(value, |modulus| value % modulus);
        self.ranges.iter().any(|range| range.contains(&value)) != self.is_negated
    }
}

pub struct Rules {
    /// A number has the first category whose relations all hold. A category appears once for each of its alternatives.
    cases: Vec<(Category, Vec<Relation>)>,
    /// Rows of a start's category, an end's, and the range's.
    ranges: Option<Node>,
}

fn rule_set(bundle: &str, index: &str, locale: &str) -> Option<Node> {
    let set = truncations(locale).find_map(|name| supplemental(&[bundle, index, &name.replace('-', "_")]))?;
    supplemental(&[bundle, "rules", set.text()?])
}

impl Rules {
    pub fn new(locale: &str, kind: PluralType) -> Rules {
        let index = if kind == PluralType::Cardinal { "locales" } else { "locales_ordinals" };
        let set = rule_set("plurals", index, locale);
        let mut cases = Vec::new();
        for &category in Category::ALL.iter().filter(|&&category| category != Category::Other) {
            let Some(rule) = set.and_then(|set| set.get(category.name())?.text()) else { continue };
            for alternative in rule.split(" or ") {
                let relations = alternative.split(" and ").map(Relation::parse).collect::<Option<_>>();
                cases.push((category, relations.expect("the rules are well formed")));
            }
        }
        Rules { cases, ranges: rule_set("plural-ranges", "locales", locale) }
    }

    pub fn select(&self, operands: &Operands) -> Category {
        let case = self.cases.iter().find(|(_, relations)| relations.iter().all(|relation| relation.holds(operands)));
        case.map_or(Category::Other, |(category, _)| *category)
    }

    pub fn select_range(&self, start: Category, end: Category) -> Category {
        let mut rows = self.ranges.into_iter().flat_map(Node::items);
        let row = rows.find(|row| row.texts().take(2).eq([start.name(), end.name()]));
        row.and_then(|row| Category::named(row.at(2)?.text()?)).unwrap_or(Category::Other)
    }

    pub fn categories(&self) -> impl Iterator<Item = Category> {
        let is_used = |category: &Category| self.cases.iter().any(|(used, _)| used == category);
        Category::ALL.iter().copied().filter(is_used).chain([Category::Other])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rules_of_every_language_parse() {
        let languages = supplemental(&["plurals", "locales"]).unwrap().entries();
        let widest = languages.flat_map(|(language, _)| {
            PluralType::ALL.iter().map(move |&kind| Rules::new(language, kind).categories().count())
        });
        assert_eq!(widest.max(), Some(6));
    }
}
