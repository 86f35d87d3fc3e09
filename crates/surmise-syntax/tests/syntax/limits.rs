//! Inputs that are very deep, very long or cut short.

use surmise_syntax::{Arena, ErrorKind, Options, Source, parse_module};

use crate::{compile_all, script};

#[test]
fn deep_nesting_is_a_range_error() {
    for opener in [
        "(",
        "[",
        "{",
        "({a:",
        "!",
        "new ",
        "a=",
        "a**",
        "a?b:",
        "a=>",
        "`${",
        "f(",
        "if(a)",
        "for(;;)",
        "++",
        "function f(){",
        "(class extends ",
        "class A{x=",
        "class A{static{",
        "try{",
        "with(a)",
        "(a=",
        "import(",
    ] {
        let error = script(&Arena::new(), &opener.repeat(100_000)).map(drop).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Range, "{opener}");
    }
    let error = script(&Arena::new(), &format!("let {}", "[{a:".repeat(100_000))).map(drop).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Range);
}

#[test]
fn long_chains_stay_flat() {
    for link in ["+a", "*a-a", "&&a", "||a&&a", "??a", ",a", ".a", "?.[a]()", "``", ";else if(a)a"] {
        assert!(script(&Arena::new(), &format!("if(a)a{}", link.repeat(100_000))).is_ok(), "{link}");
    }
}

#[test]
fn arrows_nested_in_parameters_do_not_double_the_work() {
    let arena = Arena::new();
    let source = Source::new("", &format!("{}0{}", "(a = ".repeat(32), ") => a".repeat(32)));
    assert_eq!(compile_all(&arena, &parse_module(&arena, &source, &Options::default()).unwrap()), 32);
}

#[test]
fn every_prefix_of_a_program_is_an_ordinary_error() {
    let text = "{ a\\u{62} = `x\\u0041${/[/]\\é/u}` + 'é\\x41\\\r\n' /* c */ + 0x1_Fn + 1.5e+3; \
                class A extends B { #é = async ({a = 1}, ...b) => this?.#é; static { for (using x of y); } } }";
    assert!(script(&Arena::new(), text).is_ok());
    for (end, _) in text.char_indices().skip(1) {
        let error = script(&Arena::new(), &text[..end]).map(drop).unwrap_err();
        assert!(error.kind == ErrorKind::Syntax && error.position as usize <= end, "{}", &text[..end]);
    }
}
