//! Writing a number. It has three layers, which a range may share between its ends or repeat:
//!
//! ```text
//! name      "{0} US dollars", "{0} km/h"    in the plural form of the number
//! affixes   "-$", "K", "%"                  from a pattern
//! body      "1,234.5", "1.2E3"
//! ```

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};

use super::appearance::{Appearance, CurrencyDisplay, CurrencySign, Grouping, SignDisplay, Style};
use super::decimal::Number;
use super::digits::{Digits, Rounded};
use super::numbering::NumberingSystem;
use super::pattern::{Affixes, CURRENCY_SIGN, Pattern};
use super::scale::{Notation, Scale, Scaled};
use super::unit::UnitPatterns;
use crate::data::{CURRENCIES, Data, LOCALES, fill};
use crate::plural::{Category, Forms, Operands, PluralType, Rules};
use crate::support::{Output, Part, Width};

struct Symbols {
    decimal: &'static str,
    group: &'static str,
    minus: &'static str,
    plus: &'static str,
    percent: &'static str,
    approximately: &'static str,
    exponential: &'static str,
    infinity: &'static str,
    nan: &'static str,
}

/// A currency's symbol, and the space that keeps it from touching a digit on each side, if it ends in a letter there.
#[derive(Default)]
struct CurrencySymbol {
    text: String,
    space_before: &'static str,
    space_after: &'static str,
}

impl CurrencySymbol {
    fn new(text: &str, currencies: &Data) -> CurrencySymbol {
        let space = |edge: Option<char>| {
            let category = CodePointMapData::<GeneralCategory>::new().get(edge?);
            let stands_apart = GeneralCategoryGroup::Symbol.union(GeneralCategoryGroup::Separator).contains(category);
            currencies.text("currencySpacing/beforeCurrency/insertBetween").filter(|_| !stands_apart)
        };
        CurrencySymbol {
            text: text.to_owned(),
            space_before: space(text.chars().next()).unwrap_or_default(),
            space_after: space(text.chars().next_back()).unwrap_or_default(),
        }
    }
}

/// The words around a number.
pub struct Name {
    pub before: String,
    /// `None` if `before` says it all, as Arabic does for two of anything.
    pub after: Option<String>,
}

impl Name {
    fn parse(pattern: String) -> Name {
        match pattern.split_once("{0}") {
            Some((before, after)) => Name { before: before.to_owned(), after: Some(after.to_owned()) },
            None => Name { before: pattern, after: None },
        }
    }
}

#[derive(Clone, Copy)]
struct Groups {
    last: i32,
    others: i32,
    /// An integer with fewer digits is not grouped.
    threshold: i32,
}

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    None,
    Plus,
    Minus,
}

#[derive(PartialEq)]
enum Size {
    Finite(Scaled),
    Infinite,
    Nan,
}

/// A number that has been rounded, and for which all choices are made.
pub struct Prepared<'a> {
    size: Size,
    sign: Sign,
    pattern: &'a Pattern,
    /// What the pattern's own text is.
    words: Part,
    pub is_approximate: bool,
    pub category: Category,
}

impl Prepared<'_> {
    pub fn scaled(&self) -> Option<&Scaled> {
        if let Size::Finite(scaled) = &self.size { Some(scaled) } else { None }
    }

    pub fn looks_like(&self, other: &Prepared) -> bool {
        let [own, others] =
            [self, other].map(|number| number.scaled().map(|scaled| (&scaled.rounded, scaled.exponent)));
        self.sign == other.sign && own == others
    }

    /// The affixes, and whether the sign has to be put before them.
    fn affixes(&self) -> (Affixes, bool) {
        let has_mark = self.sign != Sign::None || self.is_approximate;
        match self.pattern.negative {
            Some(negative) if self.sign == Sign::Minus => (negative, false),
            // Other signs go where the minus would.
            Some(negative) if has_mark && (negative.prefix.contains('-') || negative.suffix.contains('-')) => {
                (negative, false)
            }
            _ => (self.pattern.positive, has_mark),
        }
    }
}

pub struct NumberWriter {
    pub numbering: NumberingSystem,
    pub scale: Scale,
    /// Such as `{0}–{1}`.
    pub range_pattern: &'static str,
    symbols: Symbols,
    digits: Digits,
    is_percent: bool,
    sign_display: SignDisplay,
    groups: Option<Groups>,
    pattern: Pattern,
    currency: CurrencySymbol,
    /// What `%` in the pattern is, and what a name is.
    percent_part: Part,
    name_part: Part,
    names: Option<Box<Forms<Name>>>,
    /// If there are names or compact patterns.
    rules: Option<Rules>,
}

fn groups(pattern: &Pattern, grouping: Grouping, data: &Data) -> Option<Groups> {
    let usual = data.get("NumberElements/minimumGroupingDigits").and_then(|digits| digits.number()).unwrap_or(1);
    let (sizes, first_group) = match grouping {
        Grouping::Never => return None,
        Grouping::Always => (pattern.groups.or(Some((3, 3))), 1),
        Grouping::Auto => (pattern.groups, usual),
        Grouping::AtLeastTwo => (pattern.groups, 2),
    };
    sizes.map(|(last, others)| Groups { last, others, threshold: last + first_group })
}

impl NumberWriter {
    pub fn new(locale: &str, numbering: NumberingSystem, appearance: &Appearance) -> NumberWriter {
        let data = Data::new(&LOCALES, locale);
        let symbol = |name| numbering.symbol(&data, name);
        let mut symbols = Symbols {
            decimal: symbol("decimal"),
            group: symbol("group"),
            minus: symbol("minusSign"),
            plus: symbol("plusSign"),
            percent: symbol("percentSign"),
            approximately: symbol("approximatelySign"),
            exponential: symbol("exponential"),
            infinity: symbol("infinity"),
            nan: symbol("nan"),
        };
        let pattern_for = |key: &str| numbering.text(&data, &format!("patterns/{key}")).unwrap_or("0");
        let unit_names = |unit, width| {
            let patterns = UnitPatterns::new(locale, unit, width);
            Some(Forms::new(|category| Name::parse(patterns.get(category))))
        };
        let is_compact = appearance.notation == Notation::Compact;

        let (mut pattern, mut names, mut currency_symbol) = (pattern_for("decimalFormat"), None, None);
        match &appearance.style {
            Style::Decimal => {}
            // A compact pattern has no place for a percent sign, which then goes around it as a unit does.
            Style::Percent if is_compact => names = unit_names("percent", Width::Short),
            Style::Percent => pattern = pattern_for("percentFormat"),
            Style::Unit(unit, Width::Short | Width::Narrow) if unit == "percent" && !is_compact => {
                pattern = pattern_for("percentFormat");
            }
            Style::Unit(unit, width) => names = unit_names(unit, *width),
            Style::Currency(currency, display, sign) => {
                let currencies = Data::new(&CURRENCIES, locale);
                let own = currency.own_format(&currencies);
                let special = |name| numbering.text(&data, &format!("symbols/{name}"));
                symbols.decimal =
                    own.as_ref().map(|own| own.decimal).or(special("currencyDecimal")).unwrap_or(symbols.decimal);
                symbols.group = own.as_ref().map(|own| own.group).or(special("currencyGroup")).unwrap_or(symbols.group);
                if *display == CurrencyDisplay::Name {
                    let patterns = currencies.layers("CurrencyUnitPatterns");
                    names = Some(Forms::new(|category| {
                        let name = currency.counted_name(&currencies, category).unwrap_or(currency.code());
                        Name::parse(fill(category.form_in(&patterns).unwrap_or_default(), &["{0}", name]))
                    }));
                } else {
                    let key = if *sign == CurrencySign::Accounting { "accountingFormat" } else { "currencyFormat" };
                    pattern = own.map_or_else(|| pattern_for(key), |own| own.pattern);
                    let text = match display {
                        CurrencyDisplay::Symbol => currency.symbol(&currencies),
                        CurrencyDisplay::NarrowSymbol => currency.narrow_symbol(&currencies),
                        _ => None,
                    };
                    currency_symbol = Some(CurrencySymbol::new(text.unwrap_or(currency.code()), &currencies));
                }
            }
        }

        let (pattern, is_percent) = (Pattern::parse(pattern), appearance.style == Style::Percent);
        let percent_part = if is_percent { Part::PercentSign } else { Part::Unit };
        NumberWriter {
            numbering,
            scale: Scale::new(
                &data,
                numbering,
                appearance.notation,
                appearance.compact_display,
                currency_symbol.is_some(),
            ),
            range_pattern: numbering.text(&data, "miscPatterns/range").unwrap_or_default(),
            symbols,
            digits: appearance.digits,
            is_percent,
            sign_display: appearance.sign_display,
            groups: groups(&pattern, appearance.grouping, &data),
            pattern,
            currency: currency_symbol.unwrap_or_default(),
            percent_part,
            name_part: if matches!(appearance.style, Style::Currency(..)) { Part::Currency } else { percent_part },
            rules: (is_compact || names.is_some()).then(|| Rules::new(locale, PluralType::Cardinal)),
            names: names.map(Box::new),
        }
    }

    pub fn rules(&self) -> Option<&Rules> {
        self.rules.as_ref()
    }

    pub fn prepare(&self, number: Number) -> Prepared<'_> {
        let (is_negative, size) = match number {
            Number::Finite(value) => {
                let (is_negative, value) = (value.is_negative, value.scaled(if self.is_percent { 2 } else { 0 }));
                (is_negative, Size::Finite(self.scale.apply(value, &self.digits)))
            }
            Number::Infinite { is_negative } => (is_negative, Size::Infinite),
            Number::Nan => (false, Size::Nan),
        };
        let is_zero = match &size {
            Size::Finite(scaled) => scaled.rounded.value.is_zero(),
            Size::Infinite => false,
            Size::Nan => true,
        };
        let sign = match self.sign_display {
            SignDisplay::Never => Sign::None,
            SignDisplay::ExceptZero | SignDisplay::Negative if is_zero => Sign::None,
            _ if is_negative => Sign::Minus,
            SignDisplay::Always | SignDisplay::ExceptZero => Sign::Plus,
            SignDisplay::Auto | SignDisplay::Negative => Sign::None,
        };
        let (mut pattern, mut words, mut category) = (&self.pattern, Part::Literal, Category::Other);
        if let (Some(rules), Size::Finite(scaled)) = (&self.rules, &size) {
            if let Some(compact) = self.scale.compact_pattern(scaled, |operands: &Operands| rules.select(operands)) {
                (pattern, words) = (compact, Part::Compact);
            }
            if self.names.is_some() {
                category = rules.select(&scaled.operands());
            }
        }
        Prepared { size, sign, pattern, words, is_approximate: false, category }
    }

    #[inline]
    pub fn write(&self, number: Number, out: &mut Output) {
        self.write_prepared(&self.prepare(number), out);
    }

    pub fn write_prepared(&self, number: &Prepared, out: &mut Output) {
        // A sign needs a number to stand by.
        let needs_number = number.sign != Sign::None || number.is_approximate;
        self.write_named(number.category, needs_number, out, |out| {
            self.write_prefix(number, out);
            self.write_body(number, out);
            self.write_suffix(number, out);
        });
    }

    pub fn write_named(
        &self,
        category: Category,
        needs_number: bool,
        out: &mut Output,
        number: impl FnOnce(&mut Output),
    ) {
        let Some(names) = &self.names else { return number(out) };
        let name = Some(names.get(category)).filter(|name| name.after.is_some() || !needs_number);
        let name = name.unwrap_or(names.get(Category::Other));
        out.push_padded(self.name_part, &name.before);
        if let Some(after) = &name.after {
            number(out);
            out.push_padded(self.name_part, after);
        }
    }

    pub fn write_prefix(&self, number: &Prepared, out: &mut Output) {
        let (Affixes { prefix, .. }, needs_sign) = number.affixes();
        if needs_sign {
            self.write_sign(number, out);
        }
        self.write_affix(prefix, number, out);
        if !self.currency.space_after.is_empty() && prefix.ends_with(CURRENCY_SIGN) && number.scaled().is_some() {
            out.push(Part::Literal, self.currency.space_after);
        }
    }

    pub fn write_suffix(&self, number: &Prepared, out: &mut Output) {
        let (Affixes { suffix, .. }, _) = number.affixes();
        if !self.currency.space_before.is_empty() && suffix.starts_with(CURRENCY_SIGN) && number.scaled().is_some() {
            out.push(Part::Literal, self.currency.space_before);
        }
        self.write_affix(suffix, number, out);
    }

    fn write_sign(&self, number: &Prepared, out: &mut Output) {
        if number.is_approximate {
            out.push_padded(Part::ApproximatelySign, self.symbols.approximately);
        }
        match number.sign {
            Sign::None => {}
            Sign::Plus => out.push_padded(Part::PlusSign, self.symbols.plus),
            Sign::Minus => out.push_padded(Part::MinusSign, self.symbols.minus),
        }
    }

    fn write_affix(&self, affix: &str, number: &Prepared, out: &mut Output) {
        let (mut is_quoted, mut previous) = (false, ' ');
        for c in affix.chars() {
            match c {
                '\'' => {
                    is_quoted = !is_quoted;
                    if previous == '\'' {
                        out.text.push(c);
                    }
                }
                '-' | '+' | '%' | CURRENCY_SIGN if !is_quoted => {
                    out.mark_padded(number.words);
                    match c {
                        '-' => self.write_sign(number, out),
                        '+' => out.push_padded(Part::PlusSign, self.symbols.plus),
                        '%' => out.push_padded(self.percent_part, self.symbols.percent),
                        _ => out.push_padded(Part::Currency, &self.currency.text),
                    }
                }
                _ => out.text.push(c),
            }
            previous = c;
        }
        out.mark_padded(number.words);
    }

    pub fn write_body(&self, number: &Prepared, out: &mut Output) {
        match &number.size {
            Size::Nan => out.push_padded(Part::Nan, self.symbols.nan),
            Size::Infinite => out.push_padded(Part::Infinity, self.symbols.infinity),
            Size::Finite(_) if number.pattern.zeros == 0 && number.words == Part::Compact => {}
            Size::Finite(scaled) => {
                self.write_digits(&scaled.rounded, out);
                if self.scale.writes_exponent() {
                    self.write_exponent(scaled.exponent, out);
                }
            }
        }
    }

    fn write_digits(&self, Rounded { value, fraction_digits }: &Rounded, out: &mut Output) {
        let length = (value.magnitude() + 1).max(self.digits.minimum_integer.into());
        let groups = self.groups.filter(|groups| length >= groups.threshold);
        // The power of the digit that the next separator follows.
        let mut separator = groups.map(|Groups { last, others, .. }| last + (length - 1 - last) / others * others);
        for power in (0..length).rev() {
            out.text.push(self.numbering.digit(value.digit(power)));
            if separator == Some(power) {
                out.mark(Part::Integer);
                out.push(Part::Group, self.symbols.group);
                separator = groups.filter(|groups| power > groups.last).map(|groups| power - groups.others);
            }
        }
        out.mark(Part::Integer);
        if *fraction_digits > 0 {
            out.push(Part::Decimal, self.symbols.decimal);
            for place in 1..=*fraction_digits {
                out.text.push(self.numbering.digit(value.digit(-place)));
            }
            out.mark(Part::Fraction);
        }
    }

    fn write_exponent(&self, exponent: i32, out: &mut Output) {
        out.push_padded(Part::ExponentSeparator, self.symbols.exponential);
        if exponent < 0 {
            out.push_padded(Part::ExponentMinusSign, self.symbols.minus);
        }
        self.numbering.write_integer(exponent.unsigned_abs(), 1, &mut out.text);
        out.mark(Part::ExponentInteger);
    }
}
