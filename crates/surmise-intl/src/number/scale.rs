//! Notations: taking a power of ten out of a number, to be shown as `E6` or as "million".

use super::decimal::Decimal;
use super::digits::{Digits, Rounded};
use super::numbering::NumberingSystem;
use super::pattern::Pattern;
use crate::data::Data;
use crate::plural::{Category, Forms, Operands};

choices! {
    pub enum Notation { Standard = "standard", Scientific = "scientific", Engineering = "engineering", Compact = "compact" }
    pub enum CompactDisplay { Short = "short", Long = "long" }
}

/// How many decimal digits always fit an operand of the plural rules.
const OPERAND_DIGITS: i32 = 18;

/// For the numbers of one magnitude.
struct Abbreviation {
    magnitude: i32,
    exponent: i32,
    forms: Forms<Option<Pattern>>,
    /// French has "mille" for exactly one thousand.
    exactly_one: Option<Pattern>,
}

pub struct Scale {
    notation: Notation,
    /// For compact notation, from the least magnitude up.
    abbreviations: Vec<Abbreviation>,
}

/// `rounded × 10^exponent`
#[derive(PartialEq)]
pub struct Scaled {
    pub rounded: Rounded,
    pub exponent: i32,
    /// The one that chose the exponent.
    magnitude: i32,
}

fn abbreviations(
    data: &Data,
    numbering: NumberingSystem,
    display: CompactDisplay,
    is_currency: bool,
) -> Vec<Abbreviation> {
    let kind = if is_currency { "currencyFormat" } else { "decimalFormat" };
    let lengths =
        if display == CompactDisplay::Long { &["patternsLong", "patternsShort"][..] } else { &["patternsShort"] };
    let paths = lengths.iter().flat_map(|length| numbering.paths(&format!("{length}/{kind}")));
    let Some(table) = paths.map(|path| data.layers(&path)).find(|table| !table.is_empty()) else { return Vec::new() };

    let mut abbreviations = Vec::new();
    for (power_of_ten, _) in table.entries() {
        // A bare zero means that numbers of this size are written out.
        let parse = |text: Option<&'static str>| text.filter(|text| *text != "0").map(Pattern::parse);
        let (patterns, magnitude) = (table.child(power_of_ten), power_of_ten.len() as i32 - 1);
        let forms = Forms::new(|category| parse(category.form_in(&patterns)));
        let exponent = forms.get(Category::Other).map_or(0, |pattern| magnitude + 1 - pattern.zeros);
        abbreviations.push(Abbreviation { magnitude, exponent, forms, exactly_one: parse(patterns.text("1")) });
    }
    abbreviations.sort_by_key(|abbreviation| abbreviation.magnitude);
    abbreviations
}

impl Scale {
    pub fn new(
        data: &Data,
        numbering: NumberingSystem,
        notation: Notation,
        display: CompactDisplay,
        is_currency: bool,
    ) -> Scale {
        let is_compact = notation == Notation::Compact;
        Scale {
            notation,
            abbreviations: if is_compact { abbreviations(data, numbering, display, is_currency) } else { Vec::new() },
        }
    }

    pub fn writes_exponent(&self) -> bool {
        matches!(self.notation, Notation::Scientific | Notation::Engineering)
    }

    fn abbreviation(&self, magnitude: i32) -> Option<&Abbreviation> {
        self.abbreviations.iter().rfind(|abbreviation| abbreviation.magnitude <= magnitude)
    }

    fn exponent(&self, magnitude: i32) -> i32 {
        match self.notation {
            Notation::Standard => 0,
            Notation::Scientific => magnitude,
            Notation::Engineering => magnitude.div_euclid(3) * 3,
            Notation::Compact => self.abbreviation(magnitude).map_or(0, |abbreviation| abbreviation.exponent),
        }
    }

    #[inline]
    pub fn apply(&self, value: Decimal, digits: &Digits) -> Scaled {
        if self.notation == Notation::Standard {
            return Scaled { rounded: digits.round(value), exponent: 0, magnitude: 0 };
        }
        let as_if = |magnitude| {
            let exponent = self.exponent(magnitude);
            Scaled { rounded: digits.round(value.clone().scaled(-exponent)), exponent, magnitude }
        };
        let scaled = as_if(value.magnitude());
        // 999,999 rounds to a million, not to a thousand thousand.
        let has_grown =
            !scaled.rounded.value.is_zero() && scaled.rounded.value.magnitude() + scaled.exponent > scaled.magnitude;
        if has_grown { as_if(scaled.magnitude + 1) } else { scaled }
    }

    /// The pattern that names the exponent. `select` applies the plural rules.
    pub fn compact_pattern(&self, scaled: &Scaled, select: impl Fn(&Operands) -> Category) -> Option<&Pattern> {
        let abbreviation = self.abbreviation(scaled.magnitude)?;
        let operands = scaled.operands_at(0);
        match &abbreviation.exactly_one {
            Some(pattern) if operands.integer == 1 && operands.needed_digits == 0 => Some(pattern),
            _ => abbreviation.forms.get(select(&operands)).as_ref(),
        }
    }
}

impl Scaled {
    /// Of the whole number.
    pub fn operands(&self) -> Operands {
        self.operands_at(self.exponent)
    }

    fn operands_at(&self, exponent: i32) -> Operands {
        let value = &self.rounded.value;
        // The rules look at the last few digits, and for equality with small numbers. A mark above the digits that
        // fit keeps both right.
        let last_digits = |lowest: i32, count: i32| {
            let is_cut = count > OPERAND_DIGITS && value.magnitude() >= lowest + OPERAND_DIGITS;
            value.window(lowest, count.min(OPERAND_DIGITS)) + if is_cut { 10u64.pow(OPERAND_DIGITS as u32) } else { 0 }
        };
        let shown = (self.rounded.fraction_digits - exponent).max(0);
        let needed = value.clone().scaled(exponent).fraction_digits();
        Operands {
            integer: last_digits(-exponent, value.magnitude() + 1 + exponent),
            shown_digits: shown as u64,
            needed_digits: needed as u64,
            shown_fraction: last_digits(-exponent - shown, shown),
            needed_fraction: last_digits(-exponent - needed, needed),
            exponent: exponent.max(0) as u64,
        }
    }
}
