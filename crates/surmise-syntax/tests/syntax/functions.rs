//! Records, second parses and dynamic functions.

use surmise_syntax::ast::{PropertyKey, StmtKind};
use surmise_syntax::{
    Arena, EvalContext, FunctionFlags, FunctionKind, LazyFunction, Options, Source, parse_dynamic_function,
};

use crate::{compile, compile_all, script, unit_at};

fn text_of(function: &LazyFunction) -> String {
    function.source.slice(function.range.clone()).to_string()
}

#[test]
fn what_outlives_a_parse_can_cross_threads() {
    fn shared<T: Send + Sync + Clone + 'static>(value: T) -> T {
        std::thread::spawn(move || value).join().unwrap()
    }
    let arena = Arena::new();
    let unit = script(&arena, "{ let x; eval(''); (() => () => x) }").unwrap();
    let (function, _): (LazyFunction, EvalContext) = shared((unit.functions[0].clone(), unit.evals[0].clone()));
    assert_eq!(compile_all(&arena, &compile(&arena, &function)), 1);
}

#[test]
fn records_describe_their_functions() {
    let arena = Arena::new();
    let unit =
        unit_at(&arena, "(async function* f(a, b = 1, c) { 'never inline'; () => eval('') }); ({ get x() {} })", &[]);
    let record = &unit.functions[0].record;
    assert_eq!((record.name.clone(), record.length), (Some("f".into()), 1));
    assert_eq!(
        record.flags,
        FunctionFlags::ASYNC
            | FunctionFlags::GENERATOR
            | FunctionFlags::NEVER_INLINE
            | FunctionFlags::CONTAINS_EVAL
            | FunctionFlags::PARENTHESIZED
            | FunctionFlags::BINDS_OWN_NAME
    );
    assert_eq!(
        (unit.functions[1].record.kind, text_of(&unit.functions[1])),
        (FunctionKind::Getter, "get x() {}".into())
    );
}

#[test]
fn a_second_parse_reuses_the_inner_records() {
    let arena = Arena::new();
    let outer = unit_at(&arena, "function f(a = (b = () => 1) => 2) { return async c => d }", &[]);
    let (first, second) = (compile(&arena, &outer.functions[0]), compile(&arena, &outer.functions[0]));
    assert_eq!(first.functions.iter().map(text_of).collect::<Vec<_>>(), ["(b = () => 1) => 2", "async c => d"]);
    assert!(std::sync::Arc::ptr_eq(&first.functions[1].record, &second.functions[1].record));
}

#[test]
fn fields_gather_in_one_initializer() {
    let arena = Arena::new();
    let class = "class A { a = () => 1; #m() {} [k]; static {} #p = 2 }";
    let unit = unit_at(&arena, &format!("() => {{ {class} }}"), &[0]);
    let [_, instance, statics, constructor] = &unit.functions[..] else { panic!("{:?}", unit.functions) };
    assert_eq!(text_of(constructor), class);
    assert!(compile(&arena, constructor).code.field_initializer.is_some());
    assert!(matches!(compile(&arena, statics).code.body[0].kind, StmtKind::Block(_)));
    let steps: Vec<_> = compile(&arena, instance).code.body.iter().map(|step| step.kind).collect();
    assert!(matches!(
        steps[..],
        [
            StmtKind::InstallBrand { .. },
            StmtKind::DefineField { key: PropertyKey::Named(_), value: Some(_), .. },
            StmtKind::DefineField { key: PropertyKey::Computed(_), value: None, .. },
            StmtKind::DefineField { key: PropertyKey::Private(_), value: Some(_), .. },
        ]
    ));
}

#[test]
fn a_nested_class_does_not_borrow_the_outer_field_initializer() {
    let arena = Arena::new();
    let inner = unit_at(&arena, "class A { constructor() { class B {} } x }", &[0, 0]);
    assert!(inner.code.field_initializer.is_none());
}

#[test]
fn the_parts_of_a_dynamic_function_cannot_reach_into_each_other() {
    let parse = |parameters: &str, body: &str| {
        let head = format!("function anonymous({parameters}\n");
        let source = Source::new("", &format!("{head}) {{\n{body}\n}}"));
        parse_dynamic_function(&source, head.len() as u32, &Options::default())
    };
    let function = parse("a, b // comment", "return anonymous").unwrap();
    assert_eq!((function.record.length, function.record.flags), (2, FunctionFlags::SIMPLE_PARAMETERS));
    assert!(parse("/*", "*/ ) {").is_err());
    assert!(parse("a) { if (a", "}").is_err());
    assert!(parse("", "} function g() {").is_err());
}
