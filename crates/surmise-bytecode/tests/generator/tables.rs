//! What bytecode and templates tell the rest of the engine.

use surmise_bytecode::{CallSite, Instr, Options, Source, SwitchTable, compile_module};

use crate::{bytecode, function, script};

#[test]
fn a_template_is_described_before_it_is_compiled() {
    let top = bytecode(&script("var f = async (a, b, c = 1) => {}; function g() { 'use strict'; 'never inline' }"));
    let [g, f] = &*top.functions else { panic!("{top}") };
    assert_eq!((f.name.to_string().as_str(), f.length, f.range.clone()), ("f", 2, 8..33));
    assert!(f.is_async() && !f.is_constructor() && !f.is_strict() && !f.never_inline());
    assert!(g.is_constructor() && g.is_strict() && g.never_inline());
    assert!(f.compiled().is_none());
    assert!(std::sync::Arc::ptr_eq(&bytecode(f), f.compiled().unwrap()));
}

#[test]
fn anonymous_functions_are_named_by_their_context() {
    let code = function(
        "function f(a = () => {}) { b ??= class {}; (c) = () => {}; d.e = () => {};
         ({ 1: () => {}, set s(v) {}, [k]() {} }); class C { get #p() {} } }",
    );
    let names: Vec<String> = code.functions.iter().map(|function| function.name.to_string()).collect();
    assert_eq!(names[..9], ["a", "b", "", "", "1", "set s", "", "C", "<instance_members_initializer>"]);
    assert_eq!(names[9], "get #p");
}

#[test]
fn a_call_knows_the_text_and_the_position_of_its_callee() {
    let source = "function f() { g(); a.b\n    .method(); (x || y)[0](); for (z of list); }";
    let code = function(source);
    let calls = code.instrs.iter().zip(&code.positions).filter_map(|(instr, &position)| match *instr {
        Instr::Call { site, .. } | Instr::CallPlain { site, .. } => {
            Some((code.callee_text(site).to_string(), &source[position as usize..][..3]))
        }
        _ => None,
    });
    let expected =
        [("g", "g()"), ("a.b.method", "met"), ("(x || y)[0]", "();"), ("list", "lis"), ("(intermediate value)", "lis")];
    assert_eq!(calls.collect::<Vec<_>>(), expected.map(|(text, at)| (text.to_owned(), at)));
    assert!(code.call_sites[CallSite(3).index()].is_iteration && !code.call_sites[0].is_iteration);
}

#[test]
fn only_the_last_parameter_of_a_name_is_mapped() {
    assert_eq!(*function("function f(a, b, a) { g(arguments) }").parameter_map, [None, Some(1), Some(0)]);
}

#[test]
fn a_switch_table_rejects_values_on_both_sides() {
    let code = function("function f(a) { switch (a) { case -1: case 0: case 1: case 2: g() } }");
    let table: &SwitchTable = &code.switch_tables[0];
    assert_eq!(
        [i32::MIN, -2, -1, 2, 3, i32::MAX].map(|value| table.case(value)),
        [None, None, Some(0), Some(3), None, None]
    );
    assert_eq!(table.site(None).0 + 1, code.branch_site_count);
}

#[test]
fn a_long_switch_spreads_its_cases_over_buckets() {
    let literals: [fn(usize) -> String; 2] = [|number| format!("'k{number}'"), |number| (number << 16).to_string()];
    for literal in literals {
        let cases: String = (0..1000).map(|number| format!("case {}: g();", literal(number))).collect();
        let code = function(&format!("function f(a) {{ switch (a) {{ {cases} }} }}"));
        let buckets: std::collections::HashSet<_> = code.switch_tables[0].targets.iter().map(|it| it.0).collect();
        assert!(buckets.len() > 550, "{}: {}", literal(1), buckets.len());
    }
}

#[test]
fn imports_are_read_from_the_parent_of_the_module_environment() {
    let source = Source::new("test.mjs", "import { a, b } from 'm'; export let c = b; export var d");
    let module = compile_module(&source, &Options::default()).unwrap();
    assert_eq!((module.environment_size, module.info.imports.len()), (2, 2));
    assert!(bytecode(&module.function).to_string().contains("hops=1, slot=1, \"b\""));
}
