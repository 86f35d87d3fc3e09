//! The runtime's side of optimized code's slow paths.

use surmise_codegen::Features;
use surmise_codegen::lir::Environment;
use surmise_heap::Header;
use surmise_vm::bytecode::Instr;
use surmise_vm::operations::strict_equals;
use surmise_vm::{Context, JsResult, JsString, Object, ShapeId, Value, layout};

use super::{Engine, Machine};
use crate::lower::Helpers;

pub(super) fn helpers(cx: &Context, machine: &Machine) -> Helpers {
    let address = |function: *const ()| function as usize;
    let (exit_sp, exit_trampoline) = (layout::CONTEXT_EXIT_SP, machine.trampolines.exit_address());
    Helpers {
        environment: Environment { features: Features::detect(), exit_sp, exit_trampoline },
        stack_limit: layout::CONTEXT_STACK_LIMIT,
        heap_cursor: layout::CONTEXT_CURSOR,
        heap_limit: layout::CONTEXT_LIMIT,
        single_characters: std::ptr::from_ref(cx) as usize + layout::CONTEXT_SINGLE_CHARACTERS as usize,
        countdowns: None,
        stack_check: address(stack_check as _),
        not_callable: address(not_callable as _),
        reserve: address(Context::reserve as _),
        allocate_old: address(allocate_old as _),
        write_barrier: address(Context::barrier_slow_path as _),
        grow_elements: address(Context::grow_elements as _),
        grow_slots: address(Context::grow_slots as _),
        transition_elements: address(transition_elements as _),
        flatten: address(flatten as _),
        string_from_code_unit: address(string_from_code_unit as _),
        strict_equal: address(strict_equal as _),
        to_boolean: address(to_boolean as _),
    }
}

/// An overflow that an interrupt hides is found by the next check.
extern "C" fn stack_check(cx: &Context) -> JsResult<Value> {
    if !cx.has_interrupt() {
        return Err(cx.stack_overflow());
    }
    let _in_mid_group = cx.heap.pause();
    cx.poll().map(|()| Value::UNDEFINED)
}

extern "C" fn not_callable(cx: &Context, callee: Value) -> JsResult<Value> {
    let mut caller = None;
    Engine::of(cx).walk(cx, |code, frame| {
        caller = code.plan.inlining_chain(frame.site.origin).next();
        false
    });
    let place = caller.expect("only optimized code calls this");
    let body = place.code.body(cx)?;
    match body.bytecode.instrs[place.index as usize] {
        Instr::Call { site, .. } | Instr::CallPlain { site, .. } | Instr::CallForward { site, .. } => {
            Err(body.not_callable(cx, site, "function"))
        }
        _ => callee.to_callable(cx).map(Value::from),
    }
}

extern "C" fn allocate_old(cx: &Context, header: Header) -> usize {
    cx.heap.allocate_old(header.shape(), header.kind(), header.bytes()).address()
}

extern "C" fn transition_elements(cx: &Context, object: Object, shape: u32) {
    object.generalize_elements(cx, ShapeId(shape).elements());
}

extern "C" fn flatten(cx: &Context, string: JsString) {
    string.flatten(cx);
}

extern "C" fn string_from_code_unit(cx: &Context, unit: u32) -> JsString {
    JsString::from_code_unit(cx, unit as u16)
}

extern "C" fn strict_equal(cx: &Context, a: Value, b: Value) -> bool {
    strict_equals(cx, a, b)
}

extern "C" fn to_boolean(_: &Context, value: Value) -> bool {
    value.to_boolean()
}
