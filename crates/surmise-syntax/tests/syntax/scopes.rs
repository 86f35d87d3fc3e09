//! Where bindings live and what references find.

use surmise_syntax::ast::{ExprKind, LinkKind, StmtKind};
use surmise_syntax::{
    Arena, Error, Location, Name, Options, PrivateKind, Slot, Source, Unit, parse_eval, parse_module,
};

use crate::{compile, unit_at};

/// Describes the identifiers that stand alone as statements.
fn references(unit: &Unit<'_>) -> Vec<String> {
    let mut found = Vec::new();
    let mut statements: Vec<_> = unit.code.body.iter().rev().collect();
    while let Some(statement) = statements.pop() {
        match statement.kind {
            StmtKind::Block(block) => statements.extend(block.body.iter().rev()),
            StmtKind::With { body, .. } => statements.push(body),
            StmtKind::Switch { cases, .. } => statements.extend(cases.iter().flat_map(|case| case.body).rev()),
            StmtKind::Expression(expr) => {
                let (ExprKind::Identifier(id) | ExprKind::This(id)) = expr.kind else { continue };
                let objects = unit.scopes.dynamic_objects(id).iter();
                let mut words: Vec<_> = objects
                    .map(|it| format!("{}@{}", if it.is_with { "with" } else { "vars" }, it.slot.hops))
                    .collect();
                words.push(match unit.scopes[id].location {
                    Location::Member(_) => "member".to_owned(),
                    Location::Register(_) => "register".into(),
                    Location::Slot(Slot { hops, index }) => format!("slot {hops}.{index}"),
                    Location::Global => "global".into(),
                    Location::Import { hops, index } => format!("import {hops}.{index}"),
                });
                words.extend(unit.scopes[id].needs_tdz_check.then(|| "checked".into()));
                found.push(words.join(" "));
            }
            _ => {}
        }
    }
    found
}

#[track_caller]
fn check(text: &str, path: &[usize], expected: &[&str]) {
    assert_eq!(references(&unit_at(&Arena::new(), text, path)), expected);
}

fn eval_in<'a>(arena: &'a Arena, caller: &Unit<'_>, text: &str) -> Result<Unit<'a>, Error> {
    parse_eval(arena, &Source::new("", text), Some(&caller.evals[0]), &Options::default())
}

fn spell(unit: &Unit<'_>, names: &[Name]) -> String {
    names.iter().map(|&name| unit.names.text(name).to_string()).collect()
}

#[test]
fn only_captured_bindings_get_slots() {
    let text = "let g; function f(a, b) { a; b; g; { let c = 1; { let d; () => { b; c; this } } } }";
    check(text, &[0], &["register", "slot 0.0", "global"]);
    check(text, &[0, 0], &["slot 1.0", "slot 0.0", "slot 1.1"]);
    check("function f(a) { a; (a) => a; a => a; a: ; ({a = 1}) => a }", &[0], &["register"]);
}

#[test]
fn dead_zone_checks_are_left_out_only_when_safe() {
    check("{ x; let x; x }", &[], &["register checked", "register"]);
    check("switch (0) { case 0: let x; case 1: x }", &[], &["register checked"]);
    let text = "{ () => { x }; let x; () => () => { x }; function f() { () => { x } } }";
    check(text, &[0], &["slot 0.0 checked"]);
    check(text, &[1, 0], &["slot 0.0"]);
    check(text, &[2, 0], &["slot 0.0 checked"]);
    check("(class A { m() { A } })", &[0], &["slot 0.0"]);
    check("(class A { [() => { A }]() {} })", &[0], &["slot 0.0 checked"]);
    check("(class extends B { constructor() { this } })", &[0], &["register checked"]);
}

#[test]
fn written_once_counts_every_write_that_can_reach_an_instance() {
    for (body, expected) in [
        ("var x", true),
        ("var x; x = 1", true),
        ("function x() {}", true),
        ("for (;;) { let x = 1 }", true),
        ("const x = 1; eval('')", true),
        ("let x; x = 1", false),
        ("var x; while (a) x = 1", false),
        ("for (var x of a);", false),
        ("var x; () => [x] = a", false),
        ("var x = 1; () => eval('')", false),
        ("var x = 1; { function x() {} }", false),
    ] {
        let arena = Arena::new();
        let unit = unit_at(&arena, &format!("function f() {{ {body} }}"), &[0]);
        let bindings = unit.scopes.bindings();
        let x = bindings.iter().find(|it| *unit.names.text(it.name) == "x".into()).unwrap();
        assert_eq!(x.written_once, expected, "{body}");
    }
}

#[test]
fn mapped_arguments_alias_the_parameters() {
    check("function f(a) { a; arguments }", &[0], &["slot 0.0", "register"]);
    check("function f(a) { 'use strict'; a; arguments }", &[0], &["register", "register"]);
}

#[test]
fn body_variables_start_as_copies_of_parameters() {
    let arena = Arena::new();
    let unit = unit_at(&arena, "function f(a = 1) { var a, arguments, b }", &[0]);
    let body = &unit.scopes[unit.code.body_scope.unwrap()];
    assert_eq!(
        body.bindings.iter().map(|&id| unit.scopes[id].copies.is_some()).collect::<Vec<_>>(),
        [true, true, false]
    );
}

#[test]
fn dynamic_objects_come_before_the_bindings_they_can_hide() {
    let text = "(function f(a) { eval(''); with (o) { let b; a; b; f; g; this; () => { g } } })";
    check(text, &[0], &["with@0 slot 1.0", "register", "with@0 vars@1 slot 1.4", "with@0 vars@1 global", "slot 1.1"]);
    check(text, &[0, 0], &["with@0 vars@1 global"]);
}

#[test]
fn a_script_reports_its_declarations() {
    let arena = Arena::new();
    let text =
        "var a, b; function b() {} let c; class d {} const e = 0; { function f() {} function c() {} function a() {} }";
    let unit = unit_at(&arena, text, &[]);
    let all = unit.declarations.as_ref().unwrap();
    let lists = [&all.vars, &all.functions, &all.lets, &all.consts, &all.block_functions];
    assert_eq!(lists.map(|list| spell(&unit, list)), ["a", "b", "cd", "e", "f"]);
}

#[test]
fn block_functions_hoist_unless_something_is_in_the_way() {
    check("function f() { g; { function g() {} } }", &[0], &["register"]);
    check("function f() { g; try {} catch (g) { { function g() {} } } }", &[0], &["register"]);
    check("function f() { g; { { function g() {} } let g } }", &[0], &["global"]);
    check("function f() { 'use strict'; g; { function g() {} } }", &[0], &["global"]);
}

#[test]
fn direct_eval_declares_in_its_caller() {
    let arena = Arena::new();
    let caller = unit_at(&arena, "function f(a) { let b; eval(''); let c }", &[0]);
    let unit = eval_in(&arena, &caller, "var a, d; { function b() {} } a; b; c; d").unwrap();
    assert_eq!(references(&unit), ["slot 0.0", "slot 0.1", "slot 0.2 checked", "vars@0 global"]);
    let declarations = unit.declarations.as_ref().unwrap();
    assert_eq!((spell(&unit, &declarations.vars), declarations.block_functions.len()), ("d".into(), 0));
    assert!(declarations.object.is_some());
    assert_eq!(eval_in(&arena, &caller, "var b").unwrap_err().message, "Identifier 'b' has already been declared");
    assert!(eval_in(&arena, &caller, "'use strict'; var b").unwrap().declarations.is_none());
    let among_parameters = unit_at(&arena, "function f(a = eval('')) {}", &[0]);
    assert!(eval_in(&arena, &among_parameters, "var a").is_err());
}

#[test]
fn direct_eval_inherits_what_its_caller_may_say() {
    let arena = Arena::new();
    let initializer = unit_at(&arena, "(class { #p = eval('') })", &[0]);
    assert!(eval_in(&arena, &initializer, "() => this.#p + super.x + new.target").is_ok());
    for text in ["arguments", "this.#q", "super()", "with (a);", "return"] {
        assert!(eval_in(&arena, &initializer, text).is_err(), "{text}");
    }
}

#[test]
fn a_private_accessor_has_a_brand_and_two_halves() {
    let arena = Arena::new();
    let unit = unit_at(&arena, "(class { m() { this.#a } set #a(v) {} get #a() {} })", &[0]);
    let StmtKind::Expression(expr) = unit.code.body[0].kind else { panic!("not an expression") };
    let ExprKind::Chain { links: [link], .. } = expr.kind else { panic!("not a chain") };
    let LinkKind::Private(id) = link.kind else { panic!("not private") };
    let slot = |index| Slot { hops: 0, index };
    assert_eq!(
        unit.scopes[id].kind,
        PrivateKind::Accessor { brand: slot(1), getter: Some(slot(2)), setter: Some(slot(0)) }
    );
}

#[test]
fn module_code_finds_imports_and_exports() {
    let arena = Arena::new();
    let source = Source::new("", "import { a, b } from 'm'; let c; export let d; c; d; export function f() { b; d }");
    let unit = parse_module(&arena, &source, &Options::default()).unwrap();
    assert_eq!(references(&unit), ["register", "slot 0.0"]);
    assert_eq!(references(&compile(&arena, &unit.functions[0])), ["import 0.1", "slot 0.0 checked"]);
}
