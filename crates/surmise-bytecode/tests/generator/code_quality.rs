//! Common source takes few instructions.

use crate::{check, check_lacks, check_order};

#[test]
fn a_counted_loop_has_no_moves() {
    check(
        "function f(a) { var sum = 0; for (let i = 0; i < a.length; i++) { if (a[i] == null) continue; sum += 2 * a[i] } return sum }",
        "
         0: r2 = LoadInt 0
         1: r4 = LoadInt 0
         2: LoopHeader
         3: r5 = GetProperty r1, .length
         4: JumpIfLess not r4, r5, @12
         5: r5 = GetElement r1, r4
         6: JumpIfNullish r5, @10
         7: r5 = GetElement r1, r4
         8: r5 = MulInt r5, 2
         9: r2 = Add r2, r5
        10: r4 = Increment r4
        11: LoopBack @2
        12: Return r2",
    );
}

#[test]
fn conditions_become_jumps() {
    check(
        "function f(a, b) { if (!(a < b) && 0 < a || a === undefined || typeof b != 'string') return -1; return !0 }",
        "
         0: JumpIfLess r1, r2, @2
         1: JumpIfGreaterInt r1, 0, @5
         2: JumpIfUndefined r1, @5
         3: r4 = TypeOfIs string, r2
         4: JumpIfTruthy r4, @7
         5: r4 = LoadInt -1
         6: Return r4
         7: r4 = LoadTrue
         8: Return r4",
    );
}

#[test]
fn only_the_real_undefined_is_folded() {
    check_lacks("function f(a, undefined) { return a === undefined }", "JumpIfUndefined");
    check_order("function f(a) { with (a) return undefined }", &["HasWithBinding"]);
}

#[test]
fn negative_zero_is_no_integer() {
    check_order("function f(a) { return a * -0 }", &["LoadConstant -0.0", "Mul r1"]);
}

#[test]
fn addition_is_never_commuted() {
    check_order("function f(a) { return 1 + a }", &["r3 = LoadInt 1", "Add r3, r1"]);
}

#[test]
fn dense_cases_get_a_table() {
    let cases = "case 1: case 2: return 1; case 5: case 4: case 1: return 2";
    check_order(
        &format!("function f(a) {{ switch (a) {{ {cases} }} }}"),
        &["0: Switch r1, from 1 [@2, @2, @1, @4, @4]"],
    );
    check_lacks(&format!("function f(a) {{ switch (a) {{ {cases}; case 1000: }} }}"), "Switch");
}

#[test]
fn a_literal_starts_with_its_leading_static_keys() {
    check_order(
        "function f(a) { return { x: a, m() {}, 0: a, y: a, get z() {} } }",
        &["{x, m}", "DefineElement", "DefineProperty", "\"get z\"", "DefineMethod"],
    );
    check_order("function f(a) { return { x: 1, x: 2 } }", &["{x}", "DefineProperty"]);
}

#[test]
fn a_loop_that_cannot_repeat_is_no_loop() {
    check(
        "function f(a) { do { a() } while (false); for (;;) return a; a() }",
        "0: r3 = CallPlain r1, ()\n1: Return r1",
    );
}

#[test]
fn code_that_cannot_throw_gets_no_handler() {
    check_lacks("function f(a) { try { a = 1 } catch { a() } }", "Catch");
    check_lacks("function f(a) { const [b, c = 1] = a; return b + c }", "Catch");
}

#[test]
fn arguments_are_read_from_the_frame_while_that_is_safe() {
    for start in ["function f() {", "function f(a, b) {", "function f(a, b) { 'use strict';"] {
        check_order(
            &format!("{start} return g.apply(arguments.length, arguments) + arguments[0] }}"),
            &["LoadHole", "ArgumentCount", "CallForward", "GetArgument"],
        );
    }
    for source in [
        "function f(a) { a = 1; return arguments[0] }",
        "function f(a) { (() => a++)(); return arguments[0] }",
        "function f(a) { function a() {} return arguments[0] }",
        "function f(a = 1) { return arguments[0] }",
        "function f() { arguments = []; return arguments[0] }",
        "function* f() { return arguments[0] }",
    ] {
        check_lacks(source, "GetArgument");
    }
}

#[test]
fn the_key_of_a_for_in_loop_is_recognized() {
    check_order(
        "function f(o, j) { for (var k in o) g(o[j], o[k]); o[k] }",
        &["GetElement ", "GetElementForIn", "GetElement "],
    );
}

#[test]
fn a_coroutine_saves_only_live_registers() {
    check_order(
        "async function f(a, b) { await a; return b }",
        &["slots=6", "Await", "SetCaptured r4, r2, slot=5\n", "Return r9", "r2 = GetCaptured r4, slot=5"],
    );
}
