//! Reading an options argument. Each read may run a script, so callers keep the specified order.

use std::ops::RangeInclusive;

use surmise_vm::{Context, JsResult, JsString, Object, Throw, Value};

use super::Choice;
use crate::locale::is_keyword_value;

const MAX_IDENTIFIER_LENGTH: usize = 4096;

choices! {
    /// Both find the longest prefix of a tag for which there is data.
    enum Matcher { Lookup = "lookup", BestFit = "best fit" }
}

/// A language tag, a code or an option's value as Rust text. `what` names it, if it is too long to be one.
pub fn identifier(cx: &Context, text: JsString, what: &str) -> JsResult<String> {
    if text.len() > MAX_IDENTIFIER_LENGTH {
        return Err(cx.range_error(format!("Invalid {what}: it has more than {MAX_IDENTIFIER_LENGTH} characters")));
    }
    Ok(text.to_rust(cx))
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub cx: &'a Context,
    object: Option<Object>,
}

impl<'a> Options<'a> {
    /// For the older classes, which take a primitive as its wrapper.
    pub fn coerced(cx: &'a Context, options: Value) -> JsResult<Options<'a>> {
        Ok(Options { cx, object: options.defined().map(|options| options.to_object(cx)).transpose()? })
    }

    pub fn strict(cx: &'a Context, options: Value) -> JsResult<Options<'a>> {
        if !options.is_undefined() && !options.is_object() {
            return Err(cx.type_error(format!("Options must be an object, not {}", options.describe(cx))));
        }
        Ok(Options { cx, object: options.as_object() })
    }

    pub fn get(self, name: &str) -> JsResult<Option<Value>> {
        let Some(object) = self.object else { return Ok(None) };
        Ok(object.get(self.cx, self.cx.key(name))?.defined())
    }

    #[cold]
    pub fn invalid(self, name: &str, value: &str) -> Throw {
        self.cx.range_error(format!("Invalid {name}: {value}"))
    }

    pub fn boolean(self, name: &str) -> JsResult<Option<bool>> {
        Ok(self.get(name)?.map(Value::to_boolean))
    }

    pub fn string(self, name: &str) -> JsResult<Option<String>> {
        self.get(name)?.map(|value| identifier(self.cx, value.to_js_string(self.cx)?, name)).transpose()
    }

    /// A string that `is_valid` accepts, in lower case.
    pub fn subtags(self, name: &str, is_valid: fn(&str) -> bool) -> JsResult<Option<String>> {
        match self.string(name)? {
            Some(text) if !is_valid(&text) => Err(self.invalid(name, &text)),
            text => Ok(text.map(|text| text.to_ascii_lowercase())),
        }
    }

    /// What may also follow a key in a tag's `-u-` extension.
    pub fn keyword(self, name: &str) -> JsResult<Option<String>> {
        self.subtags(name, is_keyword_value)
    }

    pub fn choice<T: Choice>(self, name: &str) -> JsResult<Option<T>> {
        self.choice_among(name, T::ALL)
    }

    pub fn choice_among<T: Choice>(self, name: &str, choices: &[T]) -> JsResult<Option<T>> {
        let position = self.position(name, choices.len(), &|index| choices[index].name())?;
        Ok(position.map(|index| choices[index]))
    }

    fn position(self, name: &str, count: usize, choice: &dyn Fn(usize) -> &'static str) -> JsResult<Option<usize>> {
        let Some(value) = self.get(name)? else { return Ok(None) };
        let text = value.to_js_string(self.cx)?;
        if let Some(index) = (0..count).find(|&index| text.is(self.cx, choice(index))) {
            return Ok(Some(index));
        }
        let choices = (0..count).map(choice).collect::<Vec<_>>().join(", ");
        Err(self.invalid(name, &format!("{}. The choices are {choices}", identifier(self.cx, text, name)?)))
    }

    pub fn locale_matcher(self) -> JsResult<()> {
        self.choice::<Matcher>("localeMatcher").map(drop)
    }

    pub fn integer(self, name: &str, range: RangeInclusive<u16>) -> JsResult<Option<u16>> {
        self.to_integer(name, self.get(name)?, range)
    }

    /// For an option that was read earlier.
    pub fn to_integer(self, name: &str, value: Option<Value>, range: RangeInclusive<u16>) -> JsResult<Option<u16>> {
        let Some(value) = value else { return Ok(None) };
        let (number, (least, most)) = (value.to_number(self.cx)?, range.into_inner());
        if !(f64::from(least)..=f64::from(most)).contains(&number) {
            let number = Value::number(number).describe(self.cx);
            return Err(self.invalid(name, &format!("{number}. It must be from {least} to {most}")));
        }
        Ok(Some(number as u16))
    }
}
