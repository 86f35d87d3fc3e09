//! The `String` constructor and its own methods.

use surmise_vm::member::method;
use surmise_vm::{
    Args, BuiltinId, Context, Instance, Intrinsic, JsResult, JsString, Member, StringBuilder, StringWrapper, Value,
};

pub(super) static STATICS: &[Member] = &[
    method("fromCharCode", 1, from_char_code).intrinsic(Intrinsic::StringFromCharCode),
    method("fromCodePoint", 1, from_code_point),
    method("raw", 1, raw),
];

/// <https://tc39.es/ecma262/#sec-string-constructor-string-value>
pub(super) fn construct(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    if let Some(symbol) = args.get(0).as_symbol().filter(|_| args.new_target().is_none()) {
        let description = symbol.description().unwrap_or(cx.empty_string());
        return Ok(cx.string("Symbol(").concat(cx, description)?.concat(cx, cx.string(")"))?.into());
    }
    let text = if args.is_empty() { cx.empty_string() } else { args.get(0).to_js_string(cx)? };
    if args.new_target().is_none() {
        return Ok(text.into());
    }
    Ok(Instance::new(cx, args.instance_prototype(cx, BuiltinId::String)?, StringWrapper(text)).into())
}

fn from_char_code(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    if let [code] = args.rest(0) {
        return Ok(JsString::from_code_unit(cx, code.to_int32(cx)? as u16).into());
    }
    let mut units = smallvec::SmallVec::<[u16; 32]>::with_capacity(args.len());
    for code in args.rest(0) {
        units.push(code.to_int32(cx)? as u16);
    }
    cx.check_allocation(size_of_val(&units[..]))?;
    Ok(JsString::from_utf16(cx, &units).into())
}

fn from_code_point(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    if let Some(sole) = args.get(0).as_int().and_then(|code| char::from_u32(code as u32)).filter(|_| args.len() == 1) {
        return Ok(JsString::from_utf16(cx, sole.encode_utf16(&mut [0; 2])).into());
    }
    let mut out = StringBuilder::with_capacity(args.len());
    for code in args.rest(0) {
        let number = code.to_number(cx)?;
        if f64::from(number as u32) != number || number as u32 > char::MAX.into() {
            return Err(cx.range_error(format!("Invalid code point {}", Value::number(number).describe(cx))));
        }
        out.push_code_point(number as u32);
    }
    Ok(out.finish(cx)?.into())
}

fn raw(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let literals = args.get(0).to_object(cx)?.get(cx, cx.key("raw"))?.to_object(cx)?;
    let mut out = StringBuilder::new();
    for index in 0..literals.length(cx)? {
        if (1..args.len() as u64).contains(&index) {
            out.push(cx, args.get(index as usize).to_js_string(cx)?);
        }
        out.push(cx, literals.get_index(cx, index)?.to_js_string(cx)?);
        out.check(cx)?;
        cx.poll()?;
    }
    Ok(out.finish(cx)?.into())
}
