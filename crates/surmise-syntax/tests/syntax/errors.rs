//! What parses, and what is said about the rest.

use surmise_syntax::{Arena, Options, Source, parse_script};

use crate::{compile_all, script};

#[test]
fn accepts_the_corners_of_the_grammar() {
    for text in [
        "#!shebang\n<!-- comment\n--> comment\nx",
        "a = b ? (c) => d : e, async (f, ...g) => h, async i => j, async(k), async => l",
        "({a = 1, b: [c = 2, ...d.e], ...f} = g); ({__proto__: a, __proto__: b} = c); ({a = 1}) => a",
        "for (let in x); for (async of => 1;;); for (using of x); for (var y = () => 1 in z);",
        "let\nx; if (x) let\ny; yield: await: for (;;) continue yield",
        "x = a / b / c; if (a) /=/.test(b); y = `${`${{}}`}` / 2; z = () => {}\n/b/g",
        "try {} catch (e) { var e } try {} catch ([a = function () { let a }]) {}",
        "{ function f() {} function f() {} } if (x) function g() {} label: function h() {} f() = 1",
        "class A extends B { static async *#m() {} get #x() {} set #x(v) {} static; get\n*g() {} static { super.x } }",
        "class A { [(() => 1)()] = () => 2; constructor() { class B { x = 3 } } 'y' = #z in this; #z }",
        "async function f() { await using a = b; for await (async of c); for (await using of of d); }",
        "var \\u0061b\\u{63}, é, 𐐀; x.\\u0069f; 08.5; 1_0.0_1e1_0; a?.5:1; tag`\\u`",
    ] {
        let arena = Arena::new();
        compile_all(&arena, &script(&arena, text).unwrap_or_else(|error| panic!("{text}: {error}")));
    }
}

/// The `§` marks where the error is reported.
#[test]
fn reports_early_errors_in_place() {
    for (text, message) in [
        ("a §b", "Unexpected identifier 'b'"),
        ("f(§", "Unexpected end of input"),
        ("§'abc", "Invalid or unexpected token"),
        ("'§\\u{110000}'", "Undefined Unicode code-point"),
        ("(a,§)", "Unexpected token ')'"),
        ("a ?? b §|| c", "Unexpected token '||'"),
        ("let a; { var §a }", "Identifier 'a' has already been declared"),
        ("{ { var a } let §a }", "Identifier 'a' has already been declared"),
        ("function f(a = 1) { let §a }", "Identifier 'a' has already been declared"),
        ("try {} catch ([e]) { var §e }", "Identifier 'e' has already been declared"),
        ("({a §= 1}).b = 2", "Invalid shorthand property initializer"),
        ("[{a §= 1}.b] = c", "Invalid shorthand property initializer"),
        ("[§...a,] = b", "Rest element must be last element"),
        ("§a?.b = 1", "Invalid left-hand side in assignment"),
        ("§a + (b) => c", "Malformed arrow function parameter list"),
        ("(a, §a) => 1", "Duplicate parameter name not allowed in this context"),
        ("function* g() { (a = §yield) => 1 }", "Yield expression not allowed in formal parameter"),
        ("function §eval() { 'use strict' }", "Unexpected eval or arguments in strict mode"),
        ("function f() { §'\\01'; 'use strict' }", "Octal escape sequences are not allowed in strict mode."),
        ("a: { for (;;) continue §a }", "Illegal continue statement: 'a' does not denote an iteration statement"),
        ("a: for (;;) () => { break §a }", "Undefined label 'a'"),
        ("() => () => x.§#y", "Private field '#y' must be declared in an enclosing class"),
        ("class A extends (x.§#y) { #y }", "Private field '#y' must be declared in an enclosing class"),
        ("class A { get #x() {} static set §#x(v) {} }", "Identifier '#x' has already been declared"),
        ("class A { constructor() { §super() } }", "'super' keyword unexpected here"),
        ("() => §new.target", "new.target expression is not allowed here"),
        ("/a/§uv", "Invalid regular expression flags"),
        ("const §a;", "Missing initializer in const declaration"),
    ] {
        let error = script(&Arena::new(), &text.replace('§', "")).map(drop).expect_err(text);
        assert_eq!((error.message.as_str(), Some(error.position as usize)), (message, text.find('§')), "{text}");
    }
}

#[test]
fn regular_expressions_in_lazy_functions_reach_the_validator() {
    let reject = |pattern: &[u16], flags: &str| Err(format!("{} {flags}", String::from_utf16_lossy(pattern)));
    let options = Options { validate_regexp: Some(reject), ..Options::default() };
    let error = parse_script(&Arena::new(), &Source::new("", "() => /[/]\\/é/gi"), &options).unwrap_err();
    assert_eq!((error.message.as_str(), error.position), ("[/]\\/é gi", 6));
}
