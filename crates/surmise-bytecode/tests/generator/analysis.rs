//! Liveness, and the verifier's power to reject.

use surmise_bytecode::{FunctionBytecode, Instr, Liveness, Reg, Target};

use crate::function;

fn live_before(code: &FunctionBytecode, opcode: &str) -> Vec<u16> {
    let index = code.instrs.iter().position(|instr| instr.name() == opcode).unwrap();
    Liveness::new(code).before(index as u32).iter().map(|reg| reg.0).collect()
}

#[test]
fn what_an_outer_loop_reads_is_live_in_an_inner_one() {
    let code = function("function f(a, b, dead) { while (a) while (b) b = -b }");
    assert_eq!(live_before(&code, "Negate"), [1, 2]);
}

#[test]
fn a_destination_stays_live_for_the_handler() {
    assert_eq!(live_before(&function("function f(a, b) { try { a = -b } catch {} return a }"), "Negate"), [1, 2]);
    assert_eq!(live_before(&function("function f(a, b) { a = -b; return a }"), "Negate"), [2]);
}

#[test]
fn sets_span_several_words() {
    let parameters: Vec<String> = (1..=130).map(|number| format!("p{number}")).collect();
    let code = function(&format!("function f({}) {{ return -p63 + p64 + p130 }}", parameters.join(", ")));
    assert_eq!(live_before(&code, "Negate"), [63, 64, 130]);
}

#[test]
fn the_verifier_rejects_broken_code() {
    let source = "function f(a) { if (a) a = 0; while (a) a = a.x; try { a.y } catch {} }";
    let broken = |index: usize, instr: Instr| {
        let mut code = std::sync::Arc::into_inner(function(source)).unwrap();
        code.instrs[index] = instr;
        code.verify().unwrap_err()
    };
    let temporary = Reg(function(source).register_count - 1);
    let Instr::JumpIfTruthy { sense, src, site, .. } = function(source).instrs[0] else { panic!() };
    let branch_to = |target| Instr::JumpIfTruthy { sense, src, target: Target(target), site };
    for (index, instr, complaint) in [
        (1, Instr::Move { dst: Reg(1), src: temporary }, "read before it is written"),
        (1, Instr::LoadNull { dst: Reg(99) }, "out of range"),
        (1, function(source).instrs[4], "belongs to 2 instructions"),
        (1, Instr::Jump { target: Target(0) }, "backward"),
        (0, branch_to(4), "into a loop"),
        (0, branch_to(function(source).handlers[0].target.0), "leads to a Catch"),
        (2, Instr::LoadNull { dst: Reg(1) }, "does not close"),
    ] {
        let error = broken(index, instr);
        assert!(error.contains(complaint), "{error}");
    }
}
