//! Options objects.

use std::str::FromStr;

use surmise_vm::{Context, JsResult, Object, Throw, Value};
use temporal_rs::options::{
    DifferenceSettings, Disambiguation, DisplayCalendar, OffsetDisambiguation, Overflow, RoundingIncrement,
    RoundingOptions, ToStringRoundingOptions,
};
use temporal_rs::parsers::Precision;

use super::object::OrThrow;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    cx: &'a Context,
    object: Option<Object>,
}

/// How to find an instant from a wall-clock time and an offset.
pub struct ZoneOptions {
    pub disambiguation: Disambiguation,
    pub offset: OffsetDisambiguation,
    pub overflow: Overflow,
}

impl<'a> Options<'a> {
    /// GetOptionsObject.
    pub fn new(cx: &'a Context, value: Value) -> JsResult<Options<'a>> {
        Ok(Options { cx, object: value.defined().map(|value| value.require_object(cx, "options")).transpose()? })
    }

    /// Options that are required, and for which a string stands as the value of the option `name`.
    pub fn or_shorthand(cx: &'a Context, value: Value, name: &str) -> JsResult<Options<'a>> {
        if !value.is_string() {
            return Ok(Options { cx, object: Some(value.require_object(cx, "options")?) });
        }
        let object = Object::with_prototype(cx, None);
        object.create_data_property(cx, cx.key(name), value)?;
        Ok(Options { cx, object: Some(object) })
    }

    pub fn get(self, name: &str) -> JsResult<Option<Value>> {
        self.object.map_or(Ok(None), |object| Ok(object.get(self.cx, self.cx.key(name))?.defined()))
    }

    fn invalid(self, name: &str, value: Value) -> Throw {
        self.cx.range_error(format!("{} is not a valid value for {name}", value.describe(self.cx)))
    }

    /// An option that is one of several words.
    pub fn word<T: FromStr>(self, name: &str) -> JsResult<Option<T>> {
        let Some(value) = self.get(name)? else { return Ok(None) };
        let text = value.to_js_string(self.cx)?;
        text.excerpt(self.cx).parse().map(Some).map_err(|_| self.invalid(name, text.into()))
    }

    pub fn required_word<T: FromStr>(self, name: &str) -> JsResult<T> {
        self.word(name)?.ok_or_else(|| self.cx.range_error(format!("The option {name} is required")))
    }

    pub fn increment(self) -> JsResult<Option<RoundingIncrement>> {
        let Some(value) = self.get("roundingIncrement")? else { return Ok(None) };
        RoundingIncrement::try_from(value.to_number(self.cx)?).map(Some).or_throw(self.cx)
    }

    pub fn calendar_name(self) -> JsResult<DisplayCalendar> {
        Ok(self.word("calendarName")?.unwrap_or_default())
    }

    pub fn fractional_digits(self) -> JsResult<Precision> {
        const NAME: &str = "fractionalSecondDigits";
        let Some(value) = self.get(NAME)? else { return Ok(Precision::Auto) };
        match value.as_number() {
            Some(digits) if (0.0..10.0).contains(&digits) => Ok(Precision::Digit(digits as u8)),
            None if value.to_js_string(self.cx)?.is(self.cx, "auto") => Ok(Precision::Auto),
            _ => Err(self.invalid(NAME, value)),
        }
    }

    /// The options of `toString` that round, given the first of them.
    pub fn text_rounding(self, precision: Precision) -> JsResult<ToStringRoundingOptions> {
        Ok(ToStringRoundingOptions {
            precision,
            rounding_mode: self.word("roundingMode")?,
            smallest_unit: self.word("smallestUnit")?,
        })
    }
}

pub fn overflow(cx: &Context, options: Value) -> JsResult<Overflow> {
    Ok(Options::new(cx, options)?.word("overflow")?.unwrap_or_default())
}

pub fn zone_options(cx: &Context, options: Value, default_offset: OffsetDisambiguation) -> JsResult<ZoneOptions> {
    let options = Options::new(cx, options)?;
    Ok(ZoneOptions {
        disambiguation: options.word("disambiguation")?.unwrap_or_default(),
        offset: options.word("offset")?.unwrap_or(default_offset),
        overflow: options.word("overflow")?.unwrap_or_default(),
    })
}

/// The options of `until` and `since`.
pub fn difference(cx: &Context, options: Value) -> JsResult<DifferenceSettings> {
    let (options, mut settings) = (Options::new(cx, options)?, DifferenceSettings::default());
    settings.largest_unit = options.word("largestUnit")?;
    settings.increment = options.increment()?;
    settings.rounding_mode = options.word("roundingMode")?;
    settings.smallest_unit = options.word("smallestUnit")?;
    Ok(settings)
}

/// The options of every `round` but that of durations.
pub fn rounding(cx: &Context, options: Value) -> JsResult<RoundingOptions> {
    let (options, mut rounding) = (Options::or_shorthand(cx, options, "smallestUnit")?, RoundingOptions::default());
    rounding.increment = options.increment()?;
    rounding.rounding_mode = options.word("roundingMode")?;
    rounding.smallest_unit = Some(options.required_word("smallestUnit")?);
    Ok(rounding)
}
