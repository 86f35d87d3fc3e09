//! `Function`: <https://tc39.es/ecma262/#sec-function-objects>

use surmise_vm::bytecode::compile_dynamic_function;
use surmise_vm::member::{computed, method};
use surmise_vm::operations::ordinary_has_instance;
use surmise_vm::{
    Accessor, Args, Attributes, BoundFunction, Builtin, BuiltinId, Closure, Code, Context, Intrinsic, JsResult, List,
    NativeFunction, StringBuilder, Value,
};

pub static FUNCTION: Builtin = Builtin {
    members: &[
        computed("arguments", poisoned).with(Attributes::CONFIGURABLE),
        computed("caller", poisoned).with(Attributes::CONFIGURABLE),
        method("apply", 2, apply).intrinsic(Intrinsic::FunctionApply),
        method("bind", 1, bind).intrinsic(Intrinsic::FunctionBind),
        method("call", 1, |cx, this, args| this.call(cx, args.get(0), args.rest(1))).intrinsic(Intrinsic::FunctionCall),
        method("toString", 0, to_string),
        method("@@hasInstance", 1, |cx, this, args| Ok(ordinary_has_instance(cx, this, args.get(0))?.into()))
            .intrinsic(Intrinsic::FunctionHasInstance)
            .with(Attributes::empty()),
    ],
    ..Builtin::class(BuiltinId::Function, "Function", 1, |cx, _, args| {
        create_dynamic_function(cx, args, BuiltinId::Function)
    })
};

fn poisoned(cx: &Context) -> Value {
    let thrower = cx.realm().thrower(cx).into();
    Accessor::new(cx, thrower, thrower).into()
}

/// The constructor of `kind`, which is `Function`, `GeneratorFunction`, `AsyncFunction` or `AsyncGeneratorFunction`.
///
/// <https://tc39.es/ecma262/#sec-createdynamicfunction>
pub fn create_dynamic_function(cx: &Context, args: &Args, kind: BuiltinId) -> JsResult<Value> {
    let mut text = StringBuilder::new();
    text.push_str(match kind {
        BuiltinId::GeneratorFunction => "function*",
        BuiltinId::AsyncFunction => "async function",
        BuiltinId::AsyncGeneratorFunction => "async function*",
        _ => "function",
    });
    text.push_str(" anonymous(");
    let (body, parameters) = args.values.split_last().map_or((None, &[][..]), |(body, rest)| (Some(body), rest));
    for (position, parameter) in parameters.iter().enumerate() {
        text.push_str(if position == 0 { "" } else { "," });
        text.push(cx, parameter.to_js_string(cx)?);
        text.check(cx)?;
    }
    text.push_str("\n");
    let parameters_end = text.len();
    text.push_str(") {\n");
    if let Some(body) = body {
        text.push(cx, body.to_js_string(cx)?);
    }
    text.push_str("\n}");

    let text = text.finish(cx)?;
    let role = surmise_vm::TextRole::Function { parameters_end: parameters_end as u32 };
    let code = cx.cached_code(text, role, || {
        let source = cx.source_for_eval("<function>", text)?;
        let template = cx.remembered_template(&source, role, || {
            compile_dynamic_function(&source, source.offset_of_utf16(parameters_end), &cx.parser_options())
                .map_err(|error| cx.syntax_failure(&error, &source))
        })?;
        Ok(Code::new(cx, cx.realm(), template, Value::UNDEFINED))
    })?;
    let prototype = args.instance_prototype(cx, kind)?;
    let closure = Closure::new(cx, code, Value::UNDEFINED);
    closure.ordinary_set_prototype(cx, Some(prototype));
    Ok(closure.into())
}

/// Gives `run` a copy of the elements of an array-like object. A short one stays on the native stack.
#[inline]
pub(super) fn with_argument_list(
    cx: &Context,
    list: Value,
    run: impl FnOnce(&[Value]) -> JsResult<Value>,
) -> JsResult<Value> {
    let list = list.require_object(cx, "The list of arguments")?;
    let length = list.length(cx)?;
    cx.check_argument_count(length)?;
    let mut short = [Value::UNDEFINED; 8];
    if let Some(arguments) = short.get_mut(..length as usize) {
        for (index, argument) in (0..).zip(arguments.iter_mut()) {
            *argument = list.get_index(cx, index)?;
        }
        return run(arguments);
    }
    let arguments = List::with_capacity(cx, length as usize)?;
    for index in 0..length {
        cx.poll()?;
        arguments.push(cx, list.get_index(cx, index)?)?;
    }
    arguments.with_items(run)
}

fn apply(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let function = this.to_callable(cx)?;
    if args.get(1).is_nullish() {
        return function.call(cx, args.get(0), &[]);
    }
    with_argument_list(cx, args.get(1), |arguments| function.call(cx, args.get(0), arguments))
}

fn bind(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let target = this.to_callable(cx)?;
    let prototype = target.get_prototype(cx)?;
    let length = if target.has_own(cx, cx.names.length)? { target.get(cx, cx.names.length)? } else { Value::UNDEFINED };
    let name = target.get(cx, cx.names.name)?;
    let data = BoundFunction { target, this: args.get(0), arguments: List::from_slice(cx, args.rest(1))? };
    BoundFunction::create(cx, data, prototype, [length, name]).map(Value::from)
}

fn to_string(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    let function =
        super::this_primitive(cx, this, ("Function", "toString"), |it| it.as_object().filter(|it| it.is_callable()))?;
    let code = function.cast::<Closure>().map(Closure::code);
    if let Some(code) = code.filter(|code| !code.is_builtin()) {
        let template = code.template();
        return Ok(cx.string_from_text(&template.source.slice(template.range.clone())).into());
    }
    let name = (code.is_some() || function.downcast::<NativeFunction>().is_some()).then(|| function.function_name(cx));
    let name = name.filter(|name| is_native_name(name)).unwrap_or_default();
    Ok(cx.string(&format!("function {name}() {{ [native code] }}")).into())
}

/// Whether the grammar of a native function's text has room for this name. It has none for `get $&`.
fn is_native_name(name: &str) -> bool {
    let name = name.strip_prefix("get ").or_else(|| name.strip_prefix("set ")).unwrap_or(name);
    let word = name.strip_prefix("[Symbol.").and_then(|rest| rest.strip_suffix(']')).unwrap_or(name);
    word.starts_with(|first: char| !first.is_ascii_digit())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$'))
}
