//! Reading and writing variables in place must never show.

use crate::{check, check_lacks, check_order};

#[test]
fn an_operand_is_copied_only_if_it_may_be_assigned_before_its_use() {
    check(
        "function f(a) { return a + (a = 1) }",
        "0: r3 = Move r1\n1: r1 = LoadInt 1\n2: r3 = Add r3, r1\n3: Return r3",
    );
    check_lacks("function f(a, b) { a = 0; return a + g(b = 1) }", "Move r1");
    check_order("function f(a) { a(a = 1) }", &["r3 = Move r1", "CallPlain r3"]);
    check_order("function f(a) { a.m(a++) }", &["GetProperty r1", "r4 = Move r1", "Call r3, r4"]);
    check_order("function f(a, i) { a[i] = i++ }", &["r4 = Move r2", "SetElement r1, r4"]);
    check_order("function f(a) { ({ a, b } = a) }", &["r3 = Move r1", "GetProperty r3, .a", "GetProperty r3, .b"]);
}

#[test]
fn a_variable_is_written_only_once_its_value_is_complete() {
    check_order(
        "function f(a, b) { try { a = b || g() } catch {} return a }",
        &["r4 = Move r2", "CallPlain", "r1 = Move r4"],
    );
    check_order("function f(a) { a = [...a] }", &["r3 = NewArray", "AppendSpread r3, r1", "r1 = Move r3"]);
    check_order("function f(a) { a = a++ }", &["r3 = ToNumeric r1", "r1 = Increment r3", "r1 = Move r3"]);
    check_order("function f(a, b) { a = b.x = 1 }", &["SetProperty", "r1 = Move"]);
}

#[test]
fn a_key_that_is_read_and_written_is_converted_once() {
    check_order(
        "function f(a, k) { a[k] += 1 }",
        &["RequireObjectCoercible", "ToPropertyKey", "GetElement", "SetElement"],
    );
    check_lacks("function f(a, k) { a[k + 1] += 1 }", "ToPropertyKey");
}

#[test]
fn assigning_to_a_constant_evaluates_the_value_and_checks_the_dead_zone_first() {
    check_order("function f() { c = g(); const c = 1 }", &["CallPlain", "CheckInitialized", "NewTypeError"]);
}

#[test]
fn an_iterator_is_closed_outside_the_handlers_of_the_body() {
    let code = crate::function("function f(a) { for (const x of a) try { return g() } catch {} }");
    let closes: Vec<u32> = (0..code.instrs.len() as u32)
        .filter(|&index| code.disassemble_instr(index).contains("IteratorClose"))
        .collect();
    assert_eq!(closes.len(), 2, "one for an exception and one for the return");
    assert!(closes.iter().all(|&index| code.handler_at(index).is_none()));
}

#[test]
fn a_derived_constructor_checks_its_result_outside_its_handlers() {
    let code = crate::function("class A extends B { constructor() { try { return g() } catch {} } }");
    let error = (0..code.instrs.len() as u32).rfind(|&index| code.disassemble_instr(index).contains("NewTypeError"));
    assert_eq!(code.handler_at(error.unwrap()), None);
}

#[test]
fn a_finally_block_is_emitted_once() {
    let code =
        crate::function("function f(a) { for (;;) try { if (a) break; if (g()) return 1 } finally { cleanUp() } }");
    assert_eq!(code.to_string().matches("cleanUp").count(), 1);
}

#[test]
fn async_functions_run_their_parameters_at_once_and_generators_start_after_them() {
    check_order(
        "async function f(a = g(), ...b) {}",
        &["CreateRest", "CallPlain", "SettleAsync", "Catch", "SettleAsync"],
    );
    check_order("function* f(a = g()) {}", &["CallPlain", "StartGenerator"]);
}

#[test]
fn all_of_a_class_is_strict() {
    check_order("function f() { (class { [a.x = 1]() {} }); a.y = 1 }", &["SetProperty strict", "SetProperty r"]);
}
