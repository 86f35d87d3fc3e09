//! Values as text for people.

use surmise_vm::{Context, JsResult, Unpacked, Value};

#[derive(Clone, Copy, Default)]
pub(crate) struct Style {
    pub colors: bool,
}

pub(crate) fn inspect(cx: &Context, value: Value, _: Style) -> JsResult<String> {
    Ok(match value.unpack() {
        Unpacked::Number(number) if number == 0.0 && number.is_sign_negative() => "-0".to_owned(),
        Unpacked::BigInt(bigint) => format!("{}n", bigint.to_big()),
        _ => value.describe(cx),
    })
}

/// A thrown value that has no message.
pub(crate) fn describe(cx: &Context, value: Value) -> String {
    value.as_string().map_or_else(|| value.describe(cx), |text| text.to_rust(cx))
}
