//! The options of `Intl.NumberFormat` that say how a number looks.

use surmise_vm::{JsResult, Value};

use super::currency::Currency;
use super::digits::Digits;
use super::scale::{CompactDisplay, Notation};
use super::unit::is_unit;
use crate::support::{Choice, Options, Record, Width, identifier};

choices! {
    enum StyleName { Decimal = "decimal", Percent = "percent", Currency = "currency", Unit = "unit" }
    pub enum CurrencyDisplay { Code = "code", Symbol = "symbol", NarrowSymbol = "narrowSymbol", Name = "name" }
    pub enum CurrencySign { Standard = "standard", Accounting = "accounting" }
    pub enum SignDisplay { Auto = "auto", Never = "never", Always = "always", ExceptZero = "exceptZero", Negative = "negative" }
    /// Scripts know `Never` as the boolean.
    pub enum Grouping { Auto = "auto", Always = "always", AtLeastTwo = "min2", Never = "false" }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Style {
    Decimal,
    Percent,
    Currency(Currency, CurrencyDisplay, CurrencySign),
    Unit(String, Width),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Appearance {
    pub style: Style,
    pub notation: Notation,
    pub digits: Digits,
    pub compact_display: CompactDisplay,
    pub grouping: Grouping,
    pub sign_display: SignDisplay,
}

/// Every option is checked, whether the style uses it or not.
fn read_style(options: Options) -> JsResult<Style> {
    let name = options.choice("style")?.unwrap_or(StyleName::Decimal);
    let missing = || options.cx.type_error(format!("The style {0} needs the option {0}", name.name()));

    let currency = match options.string("currency")? {
        Some(code) => Some(Currency::parse(&code).ok_or_else(|| options.invalid("currency", &code))?),
        None if name == StyleName::Currency => return Err(missing()),
        None => None,
    };
    let display = options.choice("currencyDisplay")?.unwrap_or(CurrencyDisplay::Symbol);
    let sign = options.choice("currencySign")?.unwrap_or(CurrencySign::Standard);

    let unit = match options.string("unit")? {
        Some(unit) if !is_unit(&unit) => return Err(options.invalid("unit", &unit)),
        None if name == StyleName::Unit => return Err(missing()),
        unit => unit,
    };
    let width = options.choice("unitDisplay")?.unwrap_or(Width::Short);

    Ok(match (name, currency, unit) {
        (StyleName::Percent, ..) => Style::Percent,
        (StyleName::Currency, Some(currency), _) => Style::Currency(currency, display, sign),
        (StyleName::Unit, _, Some(unit)) => Style::Unit(unit, width),
        _ => Style::Decimal,
    })
}

fn read_grouping(options: Options) -> JsResult<Option<Grouping>> {
    const NAME: &str = "useGrouping";
    let Some(value) = options.get(NAME)? else { return Ok(None) };
    if value == Value::TRUE || !value.to_boolean() {
        return Ok(Some(if value.to_boolean() { Grouping::Always } else { Grouping::Never }));
    }
    match identifier(options.cx, value.to_js_string(options.cx)?, NAME)?.as_str() {
        "true" | "false" => Ok(None),
        text => Grouping::named(text).map(Some).ok_or_else(|| options.invalid(NAME, text)),
    }
}

impl Appearance {
    pub const PLAIN: Appearance = Appearance {
        style: Style::Decimal,
        notation: Notation::Standard,
        digits: Digits::PLAIN,
        compact_display: CompactDisplay::Short,
        grouping: Grouping::Auto,
        sign_display: SignDisplay::Auto,
    };

    pub fn read(options: Options) -> JsResult<Appearance> {
        let style = read_style(options)?;
        let notation = options.choice("notation")?.unwrap_or(Notation::Standard);
        let usual_fraction = match style {
            Style::Currency(currency, ..) if notation == Notation::Standard => {
                let digits = currency.fraction_digits();
                (digits, digits)
            }
            Style::Percent => (0, 0),
            _ => Digits::USUAL_FRACTION,
        };
        let usual_grouping = if notation == Notation::Compact { Grouping::AtLeastTwo } else { Grouping::Auto };
        Ok(Appearance {
            style,
            notation,
            digits: Digits::read(options, usual_fraction, notation)?,
            compact_display: options.choice("compactDisplay")?.unwrap_or(CompactDisplay::Short),
            grouping: read_grouping(options)?.unwrap_or(usual_grouping),
            sign_display: options.choice("signDisplay")?.unwrap_or(SignDisplay::Auto),
        })
    }

    pub fn record(&self, record: &Record) -> JsResult<()> {
        match &self.style {
            Style::Decimal => record.add("style", StyleName::Decimal)?,
            Style::Percent => record.add("style", StyleName::Percent)?,
            Style::Currency(currency, display, sign) => {
                record.add("style", StyleName::Currency)?;
                record.add("currency", currency.code())?;
                record.add("currencyDisplay", *display)?;
                record.add("currencySign", *sign)?;
            }
            Style::Unit(unit, width) => {
                record.add("style", StyleName::Unit)?;
                record.add("unit", unit.as_str())?;
                record.add("unitDisplay", *width)?;
            }
        }
        self.digits.record_counts(record)?;
        match self.grouping {
            Grouping::Never => record.add("useGrouping", false)?,
            grouping => record.add("useGrouping", grouping)?,
        }
        record.add("notation", self.notation)?;
        record.add("compactDisplay", (self.notation == Notation::Compact).then_some(self.compact_display))?;
        record.add("signDisplay", self.sign_display)?;
        self.digits.record_rounding(record)
    }
}
