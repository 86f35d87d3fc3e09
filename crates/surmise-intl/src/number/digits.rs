//! The options that say how many digits a number shows.

use surmise_vm::JsResult;

use super::decimal::{Decimal, RoundingMode};
use super::scale::Notation;
use crate::support::{Options, Record};

const INCREMENTS: [u16; 15] = [1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000];
const MAX_SIGNIFICANT: u16 = 21;
const MAX_FRACTION: u16 = 100;

choices! {
    pub enum Priority { Auto = "auto", MorePrecision = "morePrecision", LessPrecision = "lessPrecision" }
    pub enum TrailingZeros { Auto = "auto", StripIfInteger = "stripIfInteger" }
}

/// The least and the most digits.
type Bounds = (u16, u16);

/// At least one of `fraction` and `significant` is set. If both are, `priority` chooses for each number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Digits {
    pub minimum_integer: u16,
    pub fraction: Option<Bounds>,
    significant: Option<Bounds>,
    increment: u16,
    pub mode: RoundingMode,
    priority: Priority,
    trailing_zeros: TrailingZeros,
}

#[derive(PartialEq)]
pub struct Rounded {
    pub value: Decimal,
    /// How many digits are shown after the point, zeros included.
    pub fraction_digits: i32,
}

impl Digits {
    pub const USUAL_FRACTION: Bounds = (0, 3);

    pub const PLAIN: Digits = Digits {
        minimum_integer: 1,
        fraction: Some(Digits::USUAL_FRACTION),
        significant: None,
        increment: 1,
        mode: RoundingMode::HalfExpand,
        priority: Priority::Auto,
        trailing_zeros: TrailingZeros::Auto,
    };

    pub fn read(options: Options, usual_fraction: Bounds, notation: Notation) -> JsResult<Digits> {
        let (cx, plain) = (options.cx, Digits::PLAIN);
        let minimum_integer = options.integer("minimumIntegerDigits", 1..=MAX_SIGNIFICANT)?.unwrap_or(1);
        // These four are converted later, and only if they count.
        let fraction = (options.get("minimumFractionDigits")?, options.get("maximumFractionDigits")?);
        let significant = (options.get("minimumSignificantDigits")?, options.get("maximumSignificantDigits")?);
        let increment = options.integer("roundingIncrement", 1..=5000)?.unwrap_or(1);
        if !INCREMENTS.contains(&increment) {
            return Err(options.invalid("roundingIncrement", &format!("{increment}. The choices are {INCREMENTS:?}")));
        }
        let mut digits = Digits {
            minimum_integer,
            fraction: None,
            significant: None,
            increment,
            mode: options.choice("roundingMode")?.unwrap_or(plain.mode),
            priority: options.choice("roundingPriority")?.unwrap_or(plain.priority),
            trailing_zeros: options.choice("trailingZeroDisplay")?.unwrap_or(plain.trailing_zeros),
        };

        let has_fraction = fraction.0.is_some() || fraction.1.is_some();
        let has_significant = significant.0.is_some() || significant.1.is_some();
        let needs_both = digits.priority != Priority::Auto;
        if needs_both || has_significant {
            let least =
                options.to_integer("minimumSignificantDigits", significant.0, 1..=MAX_SIGNIFICANT)?.unwrap_or(1);
            let most = options.to_integer("maximumSignificantDigits", significant.1, least..=MAX_SIGNIFICANT)?;
            digits.significant = Some((least, most.unwrap_or(MAX_SIGNIFICANT)));
        }
        if needs_both || !has_significant && (has_fraction || notation != Notation::Compact) {
            let (usual_least, usual_most) =
                (usual_fraction.0, if increment == 1 { usual_fraction.1 } else { usual_fraction.0 });
            let least = options.to_integer("minimumFractionDigits", fraction.0, 0..=MAX_FRACTION)?;
            let most = options.to_integer("maximumFractionDigits", fraction.1, least.unwrap_or(0)..=MAX_FRACTION)?;
            let least = least.unwrap_or(usual_least.min(most.unwrap_or(usual_least)));
            digits.fraction = Some((least, most.unwrap_or(usual_most.max(least))));
        }
        if digits.fraction.is_none() && digits.significant.is_none() {
            // Compact notation shows 1.2K, 12K and 123K.
            digits = Digits {
                fraction: Some((0, 0)),
                significant: Some((1, 2)),
                priority: Priority::MorePrecision,
                ..digits
            };
        }
        if increment != 1 && digits.significant.is_some() {
            return Err(cx.type_error("roundingIncrement does not go with significant digits"));
        }
        if increment != 1 && digits.fraction.is_some_and(|(least, most)| least != most) {
            return Err(
                cx.range_error("roundingIncrement needs minimumFractionDigits and maximumFractionDigits to be equal")
            );
        }
        Ok(digits)
    }

    pub fn record_counts(&self, record: &Record) -> JsResult<()> {
        let (fraction, significant) = (self.fraction.unzip(), self.significant.unzip());
        record.add("minimumIntegerDigits", self.minimum_integer)?;
        record.add("minimumFractionDigits", fraction.0)?;
        record.add("maximumFractionDigits", fraction.1)?;
        record.add("minimumSignificantDigits", significant.0)?;
        record.add("maximumSignificantDigits", significant.1)
    }

    pub fn record_rounding(&self, record: &Record) -> JsResult<()> {
        record.add("roundingIncrement", self.increment)?;
        record.add("roundingMode", self.mode)?;
        record.add("roundingPriority", self.priority)?;
        record.add("trailingZeroDisplay", self.trailing_zeros)
    }

    pub fn round(&self, value: Decimal) -> Rounded {
        let mut rounded = match (self.significant, self.fraction) {
            (Some(significant), Some(fraction)) => {
                let by_significant = self.round_significant(value.clone(), significant);
                let last_significant_power = by_significant.value.magnitude() + 1 - i32::from(significant.1);
                let fraction_is_finer = -i32::from(fraction.1) < last_significant_power;
                let prefers_fraction = fraction_is_finer == (self.priority == Priority::MorePrecision);
                if prefers_fraction { self.round_fraction(value, fraction) } else { by_significant }
            }
            (Some(significant), None) => self.round_significant(value, significant),
            (None, fraction) => self.round_fraction(value, fraction.unwrap_or_default()),
        };
        if self.trailing_zeros == TrailingZeros::StripIfInteger && rounded.value.fraction_digits() == 0 {
            rounded.fraction_digits = 0;
        }
        rounded
    }

    fn round_fraction(&self, mut value: Decimal, (least, most): Bounds) -> Rounded {
        value.round(-i32::from(most), self.increment, self.mode);
        Rounded { fraction_digits: value.fraction_digits().max(least.into()), value }
    }

    fn round_significant(&self, mut value: Decimal, (least, most): Bounds) -> Rounded {
        value.round(value.magnitude() + 1 - i32::from(most), 1, self.mode);
        Rounded { fraction_digits: value.fraction_digits().max(i32::from(least) - 1 - value.magnitude()), value }
    }
}
