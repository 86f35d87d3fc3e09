//! What TypeScript accepts, refuses and drops. The programs that run it are among the binary's tests.

use std::cell::Cell;

use surmise_syntax::{Arena, Error, ErrorKind, Language, ModuleInfo, Options, Source, Watch, parse_module};

use crate::compile_all;

/// Parses a module and every function in it.
fn module(text: &str) -> Result<ModuleInfo, Error> {
    let arena = Arena::new();
    let options = Options { stack_limit: (&raw const arena).addr() - (1 << 20), ..Options::default() };
    let unit = parse_module(&arena, &Source::in_language("", text, Language::TypeScript), &options)?;
    compile_all(&arena, &unit);
    Ok(unit.module.unwrap())
}

const TYPES: &[&str] = &[
    "| A.B<C<D>>[][0] & typeof a.b<C> | -1 | 1n | 'a' | `a${B}c${`${D}`}`",
    "keyof readonly unique symbol[]",
    "[a: A, b?: B, ...c: C[]] | [A?, ...B] | []",
    "{ a; b?: B, readonly c: C\n get d(): D; set d(v); get: E; new<T>(a): T; <T>(): void; m?<T>(this: T): void }",
    "{ [key: string]: A; [Symbol.iterator](): B; 0: C; 'd': D; readonly: E }",
    "{ -readonly [K in keyof T as `get${K}`]+?: T[K] }",
    "new (...a: A[]) => abstract new () => (b, { c, d: [e, , ...f] }?: G) => asserts b is H",
    "(a) => a is (B | C)",
    "<const T extends A = B, in out U>(a: T) => asserts this",
    "A extends infer U extends B ? C : D extends [infer V extends E] ? F : G",
    "A extends (infer U extends B ? C : D) ? E : F",
    "(<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false",
    "import('a', { with: { type: 'json' } }).B<C> | typeof import('a')",
    "F<<T>() => T>",
];

#[test]
fn types_parse_wherever_they_may_stand() {
    for ty in TYPES {
        for place in [
            "type X = $",
            "let x: $ = 1",
            "let x: A<$>= 1",
            "function f<T = $>(a?: $, ...b: $): $ {}",
            "f<$>(a), f?.<$>(), new F<$>, f<$>`t`, f<$>;",
            "(a as $), <$>a, (a satisfies $)",
            "const f = async (a: $, b = (c: $) => c): ($) => a",
            "class A<T = $> extends B<$> implements C<$> { a?: $; m(): $; m(a?): $ {} }",
            "declare class A { a: $ } declare function f(): $; declare let a: $, b",
        ] {
            let text = place.replace('$', &format!(" {ty}"));
            assert_eq!(module(&text).err(), None, "{text}");
            assert_eq!(module(&format!("function outer() {{ {text} }}")).err(), None, "{text}");
        }
    }
}

#[test]
fn its_keywords_are_still_names() {
    let words = [
        "abstract",
        "as",
        "asserts",
        "declare",
        "global",
        "is",
        "module",
        "namespace",
        "readonly",
        "satisfies",
        "type",
    ];
    for word in words {
        let text = "let $ = ($, a = $) => $; $\nfoo\n{} $.a; $ = 1; $ in $; $: for ($ of $); class A { $; $() {} static $ = 1; $?: T }";
        assert_eq!(module(&text.replace('$', word)).err(), None, "{word}");
    }
}

#[test]
fn mistakes_are_syntax_errors() {
    for (text, message) in [
        ("let a: = 1", "Unexpected token '='"),
        ("let a: A<>", "Unexpected token '>'"),
        ("interface A { a: B c }", "Unexpected identifier 'c'"),
        ("declare module 'a' { `${", "Unexpected end of input"),
        ("1 + (a: A) => a", "Malformed arrow"),
        ("(a: A)", "Malformed arrow"),
        ("a!: for (;;);", "Unexpected token ':'"),
        ("enum A { B = 'b', C }", "must have an initializer"),
        ("enum A { B, B }", "already been declared"),
        ("function f(private a) {}", "parameter property"),
        ("class A extends B { constructor(private a) {} }", "must call super()"),
        ("class A { accessor a = 1 }", "decorators"),
        ("class A { m(@a b) {} }", "Decorators"),
        ("export @a class A {}", "Decorators"),
        ("f(<A b={1} />)", "JSX"),
        ("const a = <>b</>", "JSX"),
        ("{ import a = b.c }", "top level"),
        ("import { a, a } from 'a'", "already been declared"),
        ("namespace A { type B = C } export { B }", "not defined"),
    ] {
        let error = module(text).unwrap_err();
        assert!(error.kind == ErrorKind::Syntax && error.message.contains(message), "{text}: {error}");
    }
}

#[test]
fn imports_and_exports_of_types_are_dropped() {
    let info = module(
        "import { T, v } from 'mixed'; import U, * as N from 'types'; import type W from 'marked'; import 'effect';
         import { type X, type as as, type as as Y } from 'inline'; import { passed } from 'passed';
         import type from 'named'; import Alias = N.Type; import { Both } from 'shadowed'; export * from 'star';
         export { type Z } from 'z'; export type * as Q from 'q'; export { maybe } from 'maybe';
         export { X, W, I, passed, f, Both }; export default I; export declare const ambient: 1;
         interface I {} const Both = 1; export namespace Types { export type A = T }
         function f(a: T): U; function f(T, N) { return [T, N, v, type] as Alias }",
    )
    .unwrap();
    let join = |names: &mut dyn Iterator<Item = &surmise_syntax::Text>| {
        names.map(|name| format!("{name} ")).collect::<String>()
    };
    assert_eq!(join(&mut info.requests.iter().map(|it| &it.specifier)), "mixed effect passed named star maybe ");
    assert_eq!(join(&mut info.imports.iter().map(|it| &it.local_name)), "v type ");
    assert_eq!(join(&mut info.local_exports.iter().map(|it| &it.export_name)), "f Both ");
    assert_eq!(join(&mut info.indirect_exports.iter().map(|it| &it.export_name)), "maybe passed ");
    assert_eq!(info.imports.iter().map(|it| it.request).chain(info.star_exports).collect::<Vec<_>>(), [0, 3, 4]);
}

/// Each of these doubles the work with every level in a parser that goes back and starts afresh.
#[test]
fn nested_ambiguities_do_not_multiply_the_work() {
    for (open, close) in [
        ("(a: T = ", ") => a"),
        ("async <T>(a = ", "): T => a"),
        ("<T>(", ")"),
        ("f<T>(", ")"),
        ("a < (", ")"),
        ("a < { b: ", "}"),
        ("a ? (b) : c => ", ""),
        ("a ? (b) : c => ", " : d"),
        ("a ? (b) : c => [", "]"),
        ("a ? (b = ", ") : c => d"),
    ] {
        let text = format!("{}0{}", open.repeat(48), close.repeat(48));
        assert_eq!(module(&text).err(), None, "{open}");
    }
}

#[test]
fn long_runs_of_comparisons_stay_flat_and_deep_types_are_refused() {
    for link in ["a < ", "a < b, ", "a < b | ", "a << "] {
        assert!(module(&format!("[{}f<T>(0)]", link.repeat(20_000))).is_ok(), "{link}");
    }
    for opener in ["A<", "(", "[", "{a:", "()=>", "`${", "A extends B?", "infer A extends ", "(["] {
        assert_eq!(
            module(&format!("let a: {}", opener.repeat(100_000))).unwrap_err().kind,
            ErrorKind::Range,
            "{opener}"
        );
    }
    for opener in ["<T>", "namespace A{", "namespace A.A."] {
        let text =
            if opener.ends_with('.') { format!("{opener}{}", "A.".repeat(100_000)) } else { opener.repeat(100_000) };
        assert_eq!(module(&text).unwrap_err().kind, ErrorKind::Range, "{opener}");
    }
}

#[test]
fn a_long_type_can_be_interrupted() {
    struct Refusing(Cell<u32>);
    impl Watch for Refusing {
        fn allows(&self, _: usize) -> bool {
            self.0.replace(self.0.get() + 1) < 2
        }
    }
    for (start, item) in [("type A = ", "a | "), ("declare global {", "a ")] {
        let source = Source::in_language("", &format!("{start}{}", item.repeat(100_000)), Language::TypeScript);
        let options = Options { watch: Some(&Refusing(Cell::new(0))), ..Options::default() };
        assert_eq!(parse_module(&Arena::new(), &source, &options).unwrap_err().kind, ErrorKind::Stopped, "{start}");
    }
}
