//! Whether code may change what the program can see. Clients evaluate what a user is still typing, and ask for this.
//!
//! The test errs toward yes. A function is judged whole when it starts, by its instructions, and a call of a built-in by
//! a list of those that change nothing and call nothing back.

use surmise_vm::bytecode::{FunctionBytecode, Instr, PointKind, RuntimeOp};
use surmise_vm::{BuiltinId, Closure, Context, DebugFrame, NativeFunction, Object, Value};

/// Built-ins, with the names of their harmless static functions and of their harmless methods.
const HARMLESS: &[(BuiltinId, &str, &str)] = &[
    (
        BuiltinId::Object,
        "entries getOwnPropertyDescriptor getOwnPropertyNames getOwnPropertySymbols getPrototypeOf hasOwn is \
         isExtensible isFrozen isSealed keys values",
        "hasOwnProperty isPrototypeOf propertyIsEnumerable toString valueOf",
    ),
    (
        BuiltinId::Array,
        "isArray of",
        "at concat entries flat includes indexOf join keys lastIndexOf slice toReversed toString values with",
    ),
    (
        BuiltinId::String,
        "fromCharCode fromCodePoint",
        "at charAt charCodeAt codePointAt concat endsWith includes indexOf lastIndexOf normalize padEnd padStart repeat \
         slice split startsWith substr substring toLowerCase toString toUpperCase trim trimEnd trimStart valueOf",
    ),
    (
        BuiltinId::Number,
        "isFinite isInteger isNaN isSafeInteger parseFloat parseInt",
        "toExponential toFixed toPrecision toString valueOf",
    ),
    (BuiltinId::Boolean, "", "toString valueOf"),
    (BuiltinId::BigInt, "asIntN asUintN", "toString valueOf"),
    (BuiltinId::Symbol, "", "toString valueOf"),
    (
        BuiltinId::Date,
        "UTC now parse",
        "getDate getDay getFullYear getHours getMinutes getMonth getSeconds getTime toISOString toJSON toString valueOf",
    ),
    (BuiltinId::Error, "", "toString"),
    (BuiltinId::Map, "", "entries get has keys values"),
    (BuiltinId::Set, "", "entries has keys values"),
    (BuiltinId::WeakMap, "", "get has"),
    (BuiltinId::WeakSet, "", "has"),
];

/// Constructors that, unlike `Set` and its kin, use up no iterator.
const HARMLESS_CONSTRUCTORS: &str =
    "Array BigInt Boolean Date Error Number Object RangeError RegExp String Symbol TypeError";

/// `value` is that of the frame's point.
pub fn is_possible(cx: &Context, frame: &DebugFrame, value: Value) -> bool {
    match frame.point().kind {
        PointKind::Start => frame.template().is_coroutine() || writes(frame.callee.as_code().bytecode()),
        PointKind::Call | PointKind::LeadingCall => {
            value.as_object().is_some_and(|callee| callee.is_callable() && !is_harmless(cx, callee))
        }
        _ => false,
    }
}

/// Whether it may write to anything but its own variables and its literals.
fn writes(bytecode: &FunctionBytecode) -> bool {
    use RuntimeOp::*;
    let outer =
        bytecode.instrs.iter().find(|instr| matches!(instr, Instr::LoadEnvironment { .. })).and_then(Instr::def);
    bytecode.instrs.iter().any(|instr| match *instr {
        Instr::SetCaptured { env, .. } => Some(env) == outer,
        Instr::SetGlobal { .. }
        | Instr::InitGlobalLexical { .. }
        | Instr::SetProperty { .. }
        | Instr::SetElement { .. }
        | Instr::SetPrivate { .. } => true,
        Instr::Runtime { op, .. } => !matches!(
            op,
            DebugPoint
                | DebugReturn
                | NewTypeError
                | NewReferenceError
                | ToString
                | ToPropertyKey
                | ToObject
                | RequireObjectCoercible
                | CaseBucket
                | GetPrototype
                | GetSuper
                | CreateClass
                | DefineMethod
                | SetFunctionName
                | SetLiteralPrototype
                | CopyDataProperties
                | CloneObject
                | NewPrivateSymbol
                | HasPrivate
                | GetTemplateObject
                | HasWithBinding
                | GetWithBinding
                | ImportMeta
        ),
        _ => false,
    })
}

fn is_harmless(cx: &Context, callee: Object) -> bool {
    if let Some(closure) = callee.cast::<Closure>() {
        // It is judged when it starts.
        return closure.code().template().source.debug_id().is_some();
    }
    let Some(name) = callee.downcast::<NativeFunction>().map(|native| native.method.name) else { return false };
    // The host's functions may have any name, so the place where a function is found has to agree.
    let is_on = |holder: Object| holder.ordinary_get_own(cx, cx.key(name)).is_some_and(|it| it.value == callee.into());
    let is_among = |names: &str| names.split_whitespace().any(|listed| listed == name);
    let is_listed = |&(id, statics, methods): &(BuiltinId, &str, &str)| {
        is_among(statics) && is_on(cx.constructor(id)) || is_among(methods) && is_on(cx.prototype(id))
    };
    HARMLESS.iter().any(is_listed)
        || (is_among(HARMLESS_CONSTRUCTORS) || is_among("isFinite isNaN")) && is_on(cx.global())
        || name != "random" && name != "sumPrecise" && is_on(cx.prototype(BuiltinId::Math))
        || is_among("parse stringify") && is_on(cx.prototype(BuiltinId::Json))
}
