//! Headers, media types and `data:` URLs, and the way to the host's transport.

use std::cell::Cell;

use data_url::DataUrl;
use data_url::mime::Mime;
use surmise_builtins::binary::adopt_bytes;
use surmise_vm::member::method;
use surmise_vm::{Args, Array, Context, JsResult, JsString, Member, Root, Value};

use crate::scripts;
use crate::strings::{Utf8, narrow};

pub(super) const NATIVES: &[Member] = &[
    method("lowerCaseToken", 1, lower_case_token),
    method("headerValue", 1, header_value),
    method("parseMime", 2, parse_mime),
    method("readDataUrl", 1, read_data_url),
    method("hostTransport", 0, |cx, _, _| Ok(cx.state::<Transport>().0.get().unwrap_or(Value::UNDEFINED))),
];

/// Parsing a media type is quadratic in its parameters. A longer one counts as malformed.
const MAX_MIME_LENGTH: usize = 1 << 13;

#[derive(Default, Root)]
struct Transport(Cell<Option<Value>>);

/// `send` is what `js/fetch/bridge.js` describes.
pub fn set_transport(cx: &Context, send: Value) {
    cx.state::<Transport>().0.set(Some(send));
}

/// Calls an export of `js/fetch/bridge.js`.
pub fn call_bridge(cx: &Context, name: &str, arguments: &[Value]) -> JsResult<Value> {
    scripts::call(cx, "fetch/bridge.js", name, arguments)
}

/// `(text)`, to undefined unless it is a token of HTTP.
fn lower_case_token(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let string = args.get(0).to_js_string(cx)?;
    let fits = |byte: &u8| byte.is_ascii_alphanumeric() || b"-!#$%&'*+.^_`|~".contains(byte);
    let Some(token) = narrow(cx, string)?.filter(|bytes| !bytes.is_empty() && bytes.iter().all(fits)) else {
        return Ok(Value::UNDEFINED);
    };
    if !token.iter().any(u8::is_ascii_uppercase) {
        return Ok(string.into());
    }
    JsString::check_length(cx, token.len())?;
    let lower = |out: &mut [u8]| {
        out.copy_from_slice(token);
        out.make_ascii_lowercase();
    };
    Ok(JsString::build(cx, token.len(), lower).into())
}

/// `(text)`, without the white space around it. Undefined if it could end a header, or is not bytes.
fn header_value(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let string = args.get(0).to_js_string(cx)?;
    let Some(bytes) = narrow(cx, string)? else { return Ok(Value::UNDEFINED) };
    let is_content = |byte: &u8| !matches!(byte, b' ' | b'\t' | b'\r' | b'\n');
    let end = bytes.iter().rposition(is_content).map_or(0, |last| last + 1);
    let start = bytes.iter().position(is_content).unwrap_or(end);
    if memchr::memchr3(0, b'\r', b'\n', &bytes[start..end]).is_some() {
        return Ok(Value::UNDEFINED);
    }
    Ok(string.slice(cx, start, end).into())
}

/// `(text, name)`, to undefined, or the type in normal form, its essence, and the parameter of that name if it has one.
fn parse_mime(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let (text, name) = (Utf8::of(cx, args.get(0))?, Utf8::of(cx, args.get(1))?);
    let mime = (text.text.len() <= MAX_MIME_LENGTH).then(|| text.text.parse::<Mime>().ok()).flatten();
    let Some(mime) = mime else { return Ok(Value::UNDEFINED) };
    let essence = format!("{}/{}", mime.type_, mime.subtype);
    let parameter = mime.get_parameter(&*name.text).map_or(Value::UNDEFINED, |value| cx.string(value).into());
    Ok(Array::from_slice(cx, &[cx.string(&mime.to_string()).into(), cx.string(&essence).into(), parameter]).into())
}

/// `(href)`, to undefined, or the type and the bytes.
fn read_data_url(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let href = Utf8::of(cx, args.get(0))?;
    let has_short_type = href.text.find(',').is_some_and(|comma| comma <= MAX_MIME_LENGTH);
    let Some(url) = has_short_type.then(|| DataUrl::process(&href.text).ok()).flatten() else {
        return Ok(Value::UNDEFINED);
    };
    cx.check_allocation(href.text.len())?;
    let Ok((mut bytes, _)) = url.decode_to_vec() else { return Ok(Value::UNDEFINED) };
    bytes.shrink_to_fit();
    Ok(Array::from_slice(cx, &[cx.string(&url.mime_type().to_string()).into(), adopt_bytes(cx, bytes)?]).into())
}
