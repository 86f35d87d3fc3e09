//! `atob` and `btoa`: <https://html.spec.whatwg.org/#atob>

use base64_simd::{AsOut, STANDARD};
use surmise_vm::{Args, Context, JsResult, JsString, Value};

use super::natives::require_argument;
use super::scripts::failure;
use super::strings::{from_latin1, narrow};

/// Text up to this long is decoded on the stack.
const SHORT: usize = 256;

pub(crate) fn btoa(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    require_argument(cx, args)?;
    let bytes = narrow(cx, args.get(0).to_js_string(cx)?)?;
    let bytes =
        bytes.ok_or_else(|| failure(cx, "InvalidCharacterError", "Invalid character: btoa takes only Latin-1 text"))?;
    let length = STANDARD.encoded_length(bytes.len());
    JsString::check_length(cx, length)?;
    if length == 0 {
        return Ok(cx.empty_string().into());
    }
    Ok(JsString::build(cx, length, |out: &mut [u8]| _ = STANDARD.encode(bytes, out.as_out())).into())
}

pub(crate) fn atob(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    require_argument(cx, args)?;
    let invalid = || failure(cx, "InvalidCharacterError", "The string to be decoded is not correctly encoded");
    let text = narrow(cx, args.get(0).to_js_string(cx)?)?.ok_or_else(invalid)?;
    let decode = |room: &mut [u8]| match base64_simd::forgiving_decode(text, room.as_out()) {
        Ok(bytes) => Ok(from_latin1(cx, bytes)?.into()),
        Err(_) => Err(invalid()),
    };
    if text.len() <= SHORT {
        return decode(&mut [0; SHORT]);
    }
    let _claim = cx.claim(text.len())?;
    decode(&mut vec![0; text.len()])
}
