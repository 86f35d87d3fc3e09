//! The locale methods without `Intl`.

use surmise_builtins::LIBRARY;
use surmise_builtins::time::Zones;
use surmise_vm::bytecode::Source;
use surmise_vm::{Config, Context};

/// The value of `expression` as text, or the error that it throws.
fn show(expression: &str) -> String {
    let cx = Context::new(Config::default(), &LIBRARY);
    Zones::of(&cx).set_local(Zones::of(&cx).find("Asia/Tokyo").unwrap());
    let script = format!("try {{ String({expression}) }} catch (error) {{ String(error) }}");
    let Ok(value) = cx.evaluate(&Source::new("test.js", &script)) else { panic!("{script} threw") };
    value.as_string().expect("the script gives a string").to_rust(&cx)
}

#[test]
fn the_answers_are_those_of_american_english() {
    let cases = [
        (
            "[1234567.891, 0.1 + 0.2, 999.9995, 1.0005, 4e-4].map((n) => n.toLocaleString()).join(' ')",
            "1,234,567.891 0.3 1,000 1.001 0",
        ),
        (
            "[-0, 100, -1e21, NaN, -Infinity].map((n) => n.toLocaleString('en-US', {})).join(' ')",
            "-0 100 -1,000,000,000,000,000,000,000 NaN -∞",
        ),
        ("[-123456n, 1000].toLocaleString(['en', 'de'])", "-123,456,1,000"),
        ("new Date(Date.UTC(2024, 2, 5, 22, 20)).toLocaleString()", "3/6/2024, 7:20:00 AM"),
        ("new Date(-1e14).toLocaleDateString()", "2/15/1200"),
        (
            "['zebra', 'Øl', 'Straße', 'Strat', '“Q”', 'Æsa'].sort((a, b) => a.localeCompare(b))",
            "“Q”,Æsa,Øl,Straße,Strat,zebra",
        ),
        ("'ı'.toLocaleUpperCase('en')", "I"),
        #[cfg(feature = "temporal")]
        ("Temporal.PlainDateTime.from('2024-03-05T14:07').toLocaleString()", "3/5/2024, 2:07:00 PM"),
    ];
    for (expression, expected) in cases {
        assert_eq!(show(expression), expected, "{expression}");
    }
}

#[test]
fn what_cannot_be_honoured_is_refused() {
    let expressions = [
        "(1).toLocaleString('de')",
        "[1n].toLocaleString(undefined, { style: 'percent' })",
        "new Date().toLocaleTimeString('en-US', Object.create({ timeZone: 'UTC' }))",
        "'a'.localeCompare('b', ['sv', 'en'])",
        "'i'.toLocaleUpperCase('tr')",
        #[cfg(feature = "temporal")]
        "Temporal.Now.zonedDateTimeISO().toLocaleString()",
    ];
    for expression in expressions {
        let shown = show(expression);
        assert!(shown.starts_with("RangeError") && shown.contains("`intl` feature"), "{expression}: {shown}");
    }
}
