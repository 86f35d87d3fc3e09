//! The parsing behind `URL`. A script holds a URL as a record of its parts, and each change parses it anew.

use surmise_vm::{Args, Context, JsResult, RecordLayout, Value};
use url::{Url, quirks};

static PARTS: RecordLayout = RecordLayout(&[
    "href", "origin", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash",
]);

fn parts(cx: &Context, url: &Url) -> Value {
    let origin = quirks::origin(url);
    let texts = [
        quirks::href(url),
        &origin,
        quirks::protocol(url),
        quirks::username(url),
        quirks::password(url),
        quirks::host(url),
        quirks::hostname(url),
        quirks::port(url),
        quirks::pathname(url),
        quirks::search(url),
        quirks::hash(url),
    ];
    cx.record(&PARTS, &texts.map(|text| cx.string(text).into())).into()
}

fn text(cx: &Context, value: Value) -> JsResult<String> {
    /// Parsing does not poll, and escaping can multiply the length.
    const MAX_LENGTH: usize = 1 << 24;
    let string = value.to_js_string(cx)?;
    if string.len() > MAX_LENGTH { Err(cx.range_error("URL is too long")) } else { Ok(string.to_rust(cx)) }
}

/// `(input, base)`, to the parts or null.
pub(super) fn parse(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let input = text(cx, args.get(0))?;
    let url = match args.get(1).defined() {
        Some(base) => Url::parse(&text(cx, base)?).and_then(|base| base.join(&input)),
        None => Url::parse(&input),
    };
    Ok(url.map_or(Value::NULL, |url| parts(cx, &url)))
}

/// `(href, part, value)`, to the new parts. A value that the part cannot take is ignored.
pub(super) fn change(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let (href, part, value) = (text(cx, args.get(0))?, text(cx, args.get(1))?, text(cx, args.get(2))?);
    let url = &mut Url::parse(&href).map_err(|error| cx.type_error(format!("Invalid URL: {error}")))?;
    match part.as_str() {
        "protocol" => _ = quirks::set_protocol(url, &value),
        "username" => _ = quirks::set_username(url, &value),
        "password" => _ = quirks::set_password(url, &value),
        "host" => _ = quirks::set_host(url, &value),
        "hostname" => _ = quirks::set_hostname(url, &value),
        "port" => _ = quirks::set_port(url, &value),
        "pathname" => quirks::set_pathname(url, &value),
        "search" => quirks::set_search(url, &value),
        _ => quirks::set_hash(url, &value),
    }
    Ok(parts(cx, url))
}
