//! The Annex B methods that wrap a string in an HTML element.

use surmise_vm::{Args, Context, JsResult, StringBuilder, Value};

use super::this_string;

/// The value of the `attribute`, if the element has one, is the first argument.
pub(super) fn element(cx: &Context, this: Value, args: &Args, tag: &str, attribute: Option<&str>) -> JsResult<Value> {
    let (text, mut out) = (this_string(cx, this, args)?, StringBuilder::new());
    out.push_str(&format!("<{tag}"));
    if let Some(attribute) = attribute {
        out.push_str(&format!(" {attribute}=\""));
        for unit in args.get(0).to_js_string(cx)?.chars(cx).iter() {
            if unit == b'"'.into() { out.push_str("&quot;") } else { out.push_unit(unit) }
        }
        out.push_str("\"");
    }
    out.push_str(">");
    out.push(cx, text);
    out.push_str(&format!("</{tag}>"));
    Ok(out.finish(cx)?.into())
}
