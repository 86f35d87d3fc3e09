//! Every construct, nested in every other, passes the verifier.

use surmise_bytecode::{FunctionTemplate, Options, Source, compile_eval, compile_module};

use crate::{bytecode, script};

/// Each has a place, `@`, for statements.
const CONTEXTS: &[&str] = &[
    "{ let x = 1; g(() => x); @ }",
    "if (a) { @ } else g()",
    "do { @ } while (a)",
    "for (let i = 0; i < a; i++) { g(() => i); @ }",
    "for (const k in a) { a[k]; @ }",
    "for (const [x, ...y] of a) { @ }",
    "for await (a.x of a) { @ }",
    "for (await using r of a) { @ }",
    "switch (a) { case 1: let x; case 2: x; default: @; case 3: case 4: }",
    "try { @ } catch ({ message }) { g(message) }",
    "try { g() } catch { @ }",
    "try { @ } finally { g() }",
    "try { return g() } finally { @ }",
    "{ using r = a; await using s = a; @ }",
    "with (a) { @ }",
];

const STATEMENTS: &[&str] = &[
    "",
    "break outer",
    "if (a) continue outer",
    "return a",
    "throw a",
    "g(a, yield a, await a)",
    "a = yield* a",
    "[a.x = yield, , { [a]: b = await a, ...c }] = a",
    "a[b] ??= a?.[b]?.(...c); (a?.b)(); delete a?.b; a[b]++; g()++",
    "eval(a); eval(...a); g`${a}`; new g(...a); import(a)",
    "class C extends (yield) { #m() { super.x++ } static { this.y } [await a] = #m in this; get #g() { this.#g = this.#m } }",
];

fn verify_all(template: &FunctionTemplate) -> usize {
    let code = bytecode(template);
    let evals = code.eval_contexts.iter().map(|context| {
        let source = Source::new("eval", "var v = this; function h() {} { function i() {} } a = v");
        verify_all(&compile_eval(&source, Some(context), &Options::default()).unwrap())
    });
    1 + evals.sum::<usize>() + code.functions.iter().map(|inner| verify_all(inner)).sum::<usize>()
}

#[test]
fn statements_in_pairs_of_contexts() {
    for outer in CONTEXTS {
        for inner in CONTEXTS {
            for statement in STATEMENTS {
                let body = outer.replace('@', &inner.replace('@', statement));
                assert!(verify_all(&script(&format!("async function* f(a) {{ outer: while (a) {{ {body} }} }}"))) >= 2);
            }
        }
    }
}

#[test]
fn top_level_code() {
    let source = "let a = this; const b = 1; var c; function d() {} { function e() {} } try { a } finally { b }";
    assert_eq!(verify_all(&script(source)), 3);
    let source =
        "import * as m from 'm'; export default class {} await using r = m; for await (const x of m) import.meta";
    assert_eq!(verify_all(&compile_module(&Source::new("test.mjs", source), &Options::default()).unwrap().function), 2);
}
