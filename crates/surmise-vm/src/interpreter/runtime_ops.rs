//! The operations that share the `Runtime` instruction. Every tier calls the same function.

use surmise_bytecode::{MethodFlags, RuntimeOp, case_hash};

use crate::{
    Array, Attributes, BuiltinId, Closure, Context, Descriptor, Generator, Hint, Intrinsic, IteratorRecord, JsResult,
    Key, List, Object, Property, StringBuilder, Symbol, SymbolKind, Value,
};

/// An operation and its immediate, which travel in one register.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RuntimeCall {
    pub op: RuntimeOp,
    pub imm: u32,
}

impl RuntimeCall {
    pub fn bits(self) -> u64 {
        self.op as u64 | u64::from(self.imm) << 32
    }
}

/// An operand whose type the generator guarantees.
fn known<T: crate::memory::CellType>(value: Value) -> T {
    value.cast().expect("the bytecode passes the type that the operation names")
}

/// Operations with no result give undefined. Those that hot loops use are kept apart from the rest, whose large stack
/// frame they would pay for.
#[inline(always)]
pub fn run_runtime_op(cx: &Context, a: Value, b: Value, c: Value, d: Value, call: RuntimeCall) -> JsResult<Value> {
    match call.op {
        RuntimeOp::IteratorStep => step_iterator_apart(cx, a, b, call.imm != 1),
        RuntimeOp::AppendSpread => known::<Array>(a).append_spread(cx, b).map(|()| Value::UNDEFINED),
        RuntimeOp::CopyDataProperties => copy_data_properties(cx, known(a), b, c),
        RuntimeOp::CloneObject => Object::from_spread(cx, a).map(Value::from),
        RuntimeOp::DeleteProperty => delete_property(cx, a, b, call.imm == 1),
        RuntimeOp::StartGenerator => Generator::start(cx, known(a), known(b)),
        RuntimeOp::Await => (cx.library.await_value)(cx, known(a), known(b), c),
        RuntimeOp::SettleAsync => (cx.library.settle_async)(cx, a, b, call.imm == 1),
        RuntimeOp::GeneratorState => Ok(a.downcast::<Generator>().expect("the caller has checked").state.into()),
        _ => run_uncommon(cx, a, b, c, d, call),
    }
}

/// `IteratorStep`.
#[inline(always)]
pub fn step_iterator(cx: &Context, iterator: Value, next: Value, read_value: bool) -> JsResult<Value> {
    let iterator = iterator.require_object(cx, "An iterator")?;
    Ok(IteratorRecord { iterator, next }.advance(cx, read_value)?.unwrap_or(Value::HOLE))
}

#[inline(never)]
fn step_iterator_apart(cx: &Context, iterator: Value, next: Value, read_value: bool) -> JsResult<Value> {
    step_iterator(cx, iterator, next, read_value)
}

#[inline(never)]
fn delete_property(cx: &Context, target: Value, key: Value, is_strict: bool) -> JsResult<Value> {
    let (object, key) = (target.to_object(cx)?, key.to_key(cx)?);
    if is_strict {
        object.delete_or_throw(cx, key).map(|()| Value::TRUE)
    } else {
        object.delete(cx, key).map(Value::from)
    }
}

/// `IteratorMode`.
pub fn iterator_mode(cx: &Context, next: Value) -> Value {
    if next.cast::<Closure>().is_some() || cx.jit().is_some() && next.fast_path().self_hosted().is_some() {
        Value::NULL
    } else {
        Value::UNDEFINED
    }
}

#[inline(never)]
fn copy_data_properties(cx: &Context, target: Object, source: Value, excluded: Value) -> JsResult<Value> {
    cx.observer().inspect(|observer| observer.spreading(cx, source));
    let mut few = [Key::ELEMENTS; 8];
    let count = excluded.cast().map_or(0, Array::len);
    let key_at = |index: u32| known::<Array>(excluded).get_index(cx, index.into())?.to_key(cx);
    if let Some(keys) = few.get_mut(..count as usize) {
        for (index, key) in (0..).zip(&mut *keys) {
            *key = key_at(index)?;
        }
        target.copy_data_properties(cx, source, keys)?;
    } else {
        let keys = List::new(cx);
        for index in 0..count {
            keys.push(cx, key_at(index)?)?;
        }
        keys.with_items(|keys| target.copy_data_properties(cx, source, keys))?;
    }
    Ok(Value::UNDEFINED)
}

#[inline(never)]
fn run_uncommon(cx: &Context, a: Value, b: Value, c: Value, d: Value, call: RuntimeCall) -> JsResult<Value> {
    let (flag, library) = (call.imm == 1, cx.library);
    let error = |class| Ok(cx.create_error(cx.prototype(class), a.as_string(), None).into());
    let done = |result: JsResult<()>| result.map(|()| Value::UNDEFINED);
    match call.op {
        RuntimeOp::NewTypeError if flag => cx.in_realm(cx.caller_realm(), || error(BuiltinId::TypeError)),
        RuntimeOp::NewTypeError => error(BuiltinId::TypeError),
        RuntimeOp::NewReferenceError => error(BuiltinId::ReferenceError),
        RuntimeOp::NewSuppressedError => Ok(cx.suppressed_error(a, b).into()),
        RuntimeOp::ToString => a.to_js_string(cx).map(Value::from),
        RuntimeOp::ToPropertyKey => a.to_primitive(cx, Hint::String),
        RuntimeOp::ToObject => a.to_object(cx).map(Value::from),
        RuntimeOp::RequireObjectCoercible => a.require_object_coercible(cx),
        RuntimeOp::CaseBucket => {
            let hash = match a.as_string() {
                Some(string) => case_hash::of_string(string.chars(cx).iter()),
                None => case_hash::of_int(a.as_number().map_or(0, |number| number as i32)),
            };
            Ok(Value::int(case_hash::bucket(hash, call.imm) as i32))
        }

        RuntimeOp::DeleteGlobal => {
            Ok((!is_global_lexical(cx, a.to_key(cx)?) && cx.global().delete(cx, a.to_key(cx)?)?).into())
        }
        RuntimeOp::GetPrototype => Ok(known::<Object>(a).shape(cx).prototype().map_or(Value::NULL, Value::from)),
        RuntimeOp::GetSuper => a.to_object(cx)?.get_with_receiver(cx, b.to_key(cx)?, c),
        RuntimeOp::SetSuper => {
            let (base, key) = (a.to_object(cx)?, b.to_key(cx)?);
            if base.set_with_receiver(cx, key, c, d)? || !flag {
                Ok(Value::UNDEFINED)
            } else {
                Err(base.refused_assignment(cx, key, d))
            }
        }

        RuntimeOp::CreateClass => create_class(cx, known(a), b).map(Value::from),
        RuntimeOp::DefineMethod => {
            done(define_method(cx, known(a), b.to_key(cx)?, c, MethodFlags::from_bits_retain(call.imm)))
        }
        RuntimeOp::SetFunctionName => {
            done(set_function_name(cx, known(a), b.to_key(cx)?, MethodFlags::from_bits_retain(call.imm)))
        }
        RuntimeOp::SetLiteralPrototype if b.is_object() || b.is_null() => {
            known::<Object>(a).set_prototype(cx, b.as_object()).map(Value::from)
        }
        RuntimeOp::SetLiteralPrototype => Ok(Value::UNDEFINED),
        RuntimeOp::NewPrivateSymbol => Ok(Symbol::new(cx, a.as_string(), SymbolKind::Private).into()),
        RuntimeOp::HasPrivate => Ok(a
            .require_object(cx, "The right-hand side of 'in'")?
            .ordinary_get_own(cx, b.to_key(cx)?)
            .is_some()
            .into()),

        RuntimeOp::GetTemplateObject => known::<Closure>(a).code().body(cx)?.template_object(cx, call.imm as usize),
        RuntimeOp::CallSpread if flag => c.with_iterated(cx, |arguments| a.call(cx, b, arguments)),
        RuntimeOp::CallSpread => with_elements(cx, known(c), |arguments| a.call(cx, b, arguments)),
        RuntimeOp::ConstructSpread => with_elements(cx, known(c), |arguments| {
            a.to_constructor(cx)?.construct(cx, arguments, b.as_object()).map(Value::from)
        }),
        RuntimeOp::IsBuiltinApply => Ok((a.is_builtin(cx, Intrinsic::FunctionApply) && b.is_callable()).into()),
        RuntimeOp::CanForwardSpread => {
            let method = cx.prototype(BuiltinId::Array).ordinary_get_own(cx, cx.symbols.iterator);
            let is_plain = method.is_some_and(|method| method.value.is_builtin(cx, Intrinsic::ArrayValues));
            Ok((a.is_callable() && is_plain && cx.watch_array_iteration().is_some()).into())
        }

        RuntimeOp::IsArrayIteration => Ok(a.as_iterated_array(cx, b).is_some().into()),
        RuntimeOp::IteratorMode => Ok(iterator_mode(cx, a)),
        RuntimeOp::RefuseIteratorResult => Err(crate::operations::not_a_result(cx, a)),
        RuntimeOp::IteratorClose => {
            let record = match b.as_number() {
                Some(index) => known::<Array>(a).iterator_at(cx, index as u32),
                None => a.as_object().map(|iterator| IteratorRecord { iterator, next: Value::UNDEFINED }),
            };
            let closed = record.map_or(Ok(()), |record| record.close(cx));
            done(if flag { cx.catch(closed).map(drop) } else { closed })
        }
        RuntimeOp::CreateAsyncFromSyncIterator => Ok((library.async_from_sync_iterator)(cx, a, b)),

        RuntimeOp::HasWithBinding => has_with_binding(cx, known(a), b.to_key(cx)?).map(Value::from),
        RuntimeOp::GetWithBinding | RuntimeOp::SetWithBinding => {
            let key = b.to_key(cx)?;
            match (known::<Object>(a).has(cx, key)?, call.op) {
                (false, _) if flag => Err(cx.undefined_binding(key)),
                (_, RuntimeOp::SetWithBinding) => done(a.set(cx, key, c, flag)),
                (true, _) => a.get(cx, key),
                (false, _) => Ok(Value::UNDEFINED),
            }
        }
        RuntimeOp::NewVariableObject => Ok(Object::with_prototype(cx, None).into()),
        RuntimeOp::IsBuiltinEval => Ok(a.is_builtin(cx, Intrinsic::GlobalEval).into()),
        RuntimeOp::DirectEval => cx.eval(a, Some((known::<Closure>(b).code(), call.imm)), c),

        RuntimeOp::CheckGlobalLexical
        | RuntimeOp::CheckNoGlobalLexical
        | RuntimeOp::CheckGlobalVar
        | RuntimeOp::DeclareGlobalLexical
        | RuntimeOp::DeclareGlobalVar
        | RuntimeOp::DeclareGlobalFunction
        | RuntimeOp::CanHoistGlobal => declare_global(cx, call.op, a.to_key(cx)?, b, flag).map(Value::from),

        RuntimeOp::DynamicImport => (library.dynamic_import)(cx, a, b, known::<Closure>(c).code()),
        RuntimeOp::ImportMeta => (library.import_meta)(cx, known::<Closure>(a).code()),
        RuntimeOp::ReleaseGenerator => {
            Generator::release_if_done(cx, known(a));
            Ok(Value::UNDEFINED)
        }
        RuntimeOp::StartAsyncGenerator => (library.start_async_generator)(cx, known(a), known(b)),
        RuntimeOp::StartAsync => (library.start_async)(cx, known(a), known(b)),
        RuntimeOp::DebugPoint | RuntimeOp::DebugReturn => cx.reach_debug_point(a, b, call.imm),
        RuntimeOp::IteratorStep
        | RuntimeOp::StartGenerator
        | RuntimeOp::Await
        | RuntimeOp::SettleAsync
        | RuntimeOp::GeneratorState
        | RuntimeOp::AppendSpread
        | RuntimeOp::CopyDataProperties
        | RuntimeOp::CloneObject
        | RuntimeOp::DeleteProperty => {
            unreachable!("these are common")
        }
    }
}

impl Context {
    pub fn suppressed_error(&self, error: Value, suppressed: Value) -> Object {
        let object = self.create_error(self.prototype(BuiltinId::SuppressedError), None, None);
        object.add_property(self, self.key("error"), error, Attributes::HIDDEN);
        object.add_property(self, self.key("suppressed"), suppressed, Attributes::HIDDEN);
        object
    }
}

/// Shows `run` the elements of an array that has no holes, and that no script can change.
fn with_elements(cx: &Context, array: Array, run: impl FnOnce(&[Value]) -> JsResult<Value>) -> JsResult<Value> {
    cx.check_argument_count(array.len().into())?;
    // SAFETY: the array is a temporary of the bytecode, which no script has a reference to.
    let result = match unsafe { array.values() } {
        Some(values) => run(values),
        None => array.to_list(cx)?.with_items(run),
    };
    crate::keep_alive(array);
    result
}

fn create_class(cx: &Context, constructor: Object, heritage: Value) -> JsResult<Object> {
    let parent = match heritage {
        Value::HOLE => Some(cx.prototype(BuiltinId::Object)),
        Value::NULL => None,
        _ if !heritage.is_constructor(cx) => {
            return Err(
                cx.type_error(format!("Class extends value {} is not a constructor or null", heritage.describe(cx)))
            );
        }
        _ => match heritage.get(cx, cx.names.prototype)? {
            parent if parent.is_object() || parent.is_null() => parent.as_object(),
            other => {
                return Err(cx.type_error(format!(
                    "Class extends value does not have valid prototype property {}",
                    other.describe(cx)
                )));
            }
        },
    };
    if let Some(parent) = parent {
        parent.prepare_as_prototype(cx)?;
    }
    if heritage.is_object() {
        constructor.set_prototype(cx, heritage.as_object())?;
    }
    let prototype = Object::new_dictionary(cx, parent);
    prototype.add_property(cx, cx.names.constructor, constructor, Attributes::HIDDEN);
    constructor.make_unique(cx);
    constructor.add_property(cx, cx.names.prototype, prototype, Attributes::empty());
    Ok(prototype)
}

fn define_method(cx: &Context, object: Object, key: Key, function: Value, flags: MethodFlags) -> JsResult<()> {
    let is_data = !flags.intersects(MethodFlags::GETTER | MethodFlags::SETTER);
    let descriptor = Descriptor {
        value: is_data.then_some(function),
        writable: is_data.then_some(true),
        get: flags.contains(MethodFlags::GETTER).then_some(function),
        set: flags.contains(MethodFlags::SETTER).then_some(function),
        enumerable: Some(flags.contains(MethodFlags::ENUMERABLE)),
        configurable: Some(true),
    };
    object.define_or_throw(cx, key, descriptor)
}

fn set_function_name(cx: &Context, function: Object, key: Key, flags: MethodFlags) -> JsResult<()> {
    let mut name = StringBuilder::new();
    for (flag, prefix) in [(MethodFlags::GETTER, "get "), (MethodFlags::SETTER, "set ")] {
        name.push_str(if flags.contains(flag) { prefix } else { "" });
    }
    match key.as_symbol().map(|symbol| (symbol.description(), symbol.is_private())) {
        None => name.push(cx, key.to_value(cx).to_js_string(cx)?),
        Some((None, _)) => {}
        Some((Some(description), true)) => name.push(cx, description),
        Some((Some(description), false)) => {
            name.push_str("[");
            name.push(cx, description);
            name.push_str("]");
        }
    }
    function.put_property(cx, cx.names.name, Property::data(name.finish(cx)?, Attributes::CONFIGURABLE));
    Ok(())
}

fn has_with_binding(cx: &Context, object: Object, key: Key) -> JsResult<bool> {
    if !object.has(cx, key)? {
        return Ok(false);
    }
    let unscopables = object.get(cx, cx.symbols.unscopables)?;
    Ok(!unscopables.is_object() || !unscopables.get(cx, key)?.to_boolean())
}

fn is_global_lexical(cx: &Context, key: Key) -> bool {
    cx.realm().lexicals(cx).ordinary_get_own(cx, key).is_some()
}

/// The checks and the declarations of a script or of global eval code.
fn declare_global(cx: &Context, op: RuntimeOp, key: Key, function: Value, flag: bool) -> JsResult<bool> {
    let global = cx.global();
    let (existing, is_lexical) = (global.get_own(cx, key)?, is_global_lexical(cx, key));
    let permanent = existing.filter(|existing| !existing.is_configurable());
    let can_declare = existing.is_some() || global.is_extensible(cx)?;
    let attributes = if flag { Attributes::DEFAULT } else { Attributes::DEFAULT - Attributes::CONFIGURABLE };
    match op {
        RuntimeOp::CheckGlobalLexical | RuntimeOp::CheckNoGlobalLexical
            if is_lexical || op == RuntimeOp::CheckGlobalLexical && permanent.is_some() =>
        {
            return Err(cx.syntax_error(format!("Identifier '{}' has already been declared", key.display(cx))));
        }
        RuntimeOp::CheckGlobalVar
            if !can_declare
                || flag && permanent.is_some_and(|existing| !existing.is_writable() || !existing.is_enumerable()) =>
        {
            return Err(global.refused_definition(cx, key));
        }
        RuntimeOp::DeclareGlobalLexical => {
            let attributes = if flag { Attributes::empty() } else { Attributes::WRITABLE };
            cx.realm().lexicals(cx).add_property(cx, key, Value::HOLE, attributes);
            // The new binding hides any property that sites have cached.
            global.shape(cx).key_changed(cx, key);
        }
        RuntimeOp::DeclareGlobalVar if existing.is_none() && can_declare => {
            global.add_property(cx, key, Value::UNDEFINED, attributes)
        }
        RuntimeOp::DeclareGlobalFunction => {
            let descriptor = Descriptor::data(function, permanent.map_or(attributes, |existing| existing.attributes));
            global.define_or_throw(cx, key, descriptor)?;
        }
        _ => {}
    }
    Ok(can_declare && !is_lexical)
}
