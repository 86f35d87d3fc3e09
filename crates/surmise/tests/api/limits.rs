use std::collections::HashMap;
use std::time::Duration;

use surmise::{Builder, CompileMode, Context, ErrorKind, Function, Rest, Result, Runtime};

use crate::runaways::{self, Runaway};
use crate::{failure, text};

const SHORT: Duration = Duration::from_millis(20);
const SMALL_HEAP: usize = 2 << 20;

#[test]
fn the_time_limit_cannot_be_caught_and_leaves_a_usable_runtime() -> Result<()> {
    let mut rt = Runtime::builder().timers().build()?;
    rt.function("swallow", |cx: &mut Context, callback: Function| drop(callback.call::<()>(cx, ())))?;
    for runaway in [
        "for (;;) try { for (;;); } catch {} finally { continue }",
        "for (;;) swallow(() => { for (;;); })",
        "(function again() { Promise.resolve().then(again) })()",
        "setInterval(() => {}, 1); /(a*)*b/.test('a'.repeat(99))",
    ] {
        rt.set_timeout(Some(SHORT));
        assert_eq!(failure(&mut rt, runaway).kind(), ErrorKind::Timeout, "{runaway}");
        rt.set_timeout(None);
        rt.run_event_loop()?;
        assert_eq!(text(&mut rt, "6 * 7"), "42");
    }
    Ok(())
}

#[test]
fn the_time_limit_covers_waiting() -> Result<()> {
    let mut rt = Runtime::builder().timers().build()?;
    rt.eval::<()>("setTimeout(() => {}, 1e9)")?;
    rt.set_timeout(Some(SHORT));
    assert_eq!(rt.run_event_loop().unwrap_err().kind(), ErrorKind::Timeout);
    Ok(())
}

#[test]
fn a_shorter_limit_overrides_a_longer_one() -> Result<()> {
    let mut rt = Runtime::builder().timeout(Duration::from_secs(1 << 20)).build()?;
    rt.eval::<()>("1")?;
    rt.set_timeout(Some(SHORT));
    assert_eq!(failure(&mut rt, "for (;;);").kind(), ErrorKind::Timeout);
    rt.set_timeout(Some(Duration::MAX));
    rt.eval("1")
}

#[test]
fn another_thread_can_interrupt_running_and_waiting() -> Result<()> {
    let mut rt = Runtime::builder().timers().build()?;
    let handle = rt.interrupt_handle();
    rt.function("ready", |cx: &mut Context| {
        let handle = cx.interrupt_handle();
        std::thread::spawn(move || handle.interrupt());
    })?;
    assert_eq!(failure(&mut rt, "ready(); for (;;);").kind(), ErrorKind::Interrupted);
    rt.eval::<()>("setTimeout(ready); setTimeout(() => {}, 1e9)")?;
    assert_eq!(rt.run_event_loop().unwrap_err().kind(), ErrorKind::Interrupted);
    assert_eq!(text(&mut rt, "1 + 1"), "2");
    drop(rt);
    handle.interrupt();
    Ok(())
}

#[test]
fn the_heap_limit_cannot_be_caught_and_leaves_a_usable_runtime() -> Result<()> {
    let mut rt = Runtime::builder().max_heap(8 << 20).timers().build()?;
    for item in ["{}", "new ArrayBuffer(1e5)", "'x'.repeat(1e4).toUpperCase()", "setTimeout(Object, 1e9)"] {
        let hog = format!("(() => {{ for (const all = [];;) try {{ all.push({item}) }} catch {{}} }})()");
        assert_eq!(failure(&mut rt, &hog).kind(), ErrorKind::OutOfMemory, "{item}");
        assert_eq!(text(&mut rt, "new Array(1000).fill(1).length"), "1000");
    }
    assert_eq!(rt.eval::<Vec<Option<f64>>>("new Array(2 ** 32 - 1)").unwrap_err().kind(), ErrorKind::OutOfMemory);
    Ok(())
}

/// Runs each runaway of a section in a runtime of its own, on a small stack, and then uses that runtime again.
fn check_runaways(section: &'static str, builder: fn() -> Builder, check: fn(&mut Runtime, &Runaway)) {
    let all = move || {
        for runaway in runaways::section(section)
            .filter(|it| cfg!(feature = "temporal") || !(it.name == "Temporal" || it.body.contains("Temporal")))
            .filter(|it| cfg!(feature = "intl") || !it.name.starts_with("Intl") && !it.body.contains("Intl"))
        {
            let mut rt = builder().web_globals().build().unwrap();
            rt.eval::<()>(&format!("{}; {}", runaways::prelude(SMALL_HEAP / 8), runaway.setup)).expect(runaway.name);
            check(&mut rt, &runaway);
            rt.run_event_loop().expect(runaway.name);
            assert_eq!(rt.eval::<i32>("Array(9999).fill(1).join('').length").expect(runaway.name), 9999);
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(all).unwrap().join().unwrap();
}

#[test]
fn every_runaway_ends_at_the_time_limit() {
    check_runaways("time", Runtime::builder, |rt, runaway| {
        rt.set_timeout(Some(SHORT));
        let error = failure(rt, &runaway.endless());
        assert_eq!(error.kind(), ErrorKind::Timeout, "{}: {error}", runaway.name);
        rt.set_timeout(None);
    });
}

#[test]
fn every_runaway_ends_at_the_heap_limit() {
    let builder = || Runtime::builder().max_heap(SMALL_HEAP);
    check_runaways("heap", builder, |rt, runaway| {
        let error = failure(rt, &runaway.endless());
        assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{}: {error}", runaway.name);
    });
}

#[test]
fn every_stated_limit_has_a_catchable_error_that_names_it() {
    check_runaways("error", Runtime::builder, |rt, runaway| {
        let error = text(rt, &runaway.caught());
        assert!(runaway.is_named_by(&error), "{}: {error}", runaway.name);
    });
}

#[test]
fn code_is_freed_with_its_function() -> Result<()> {
    let mut rt = Runtime::builder().max_heap(SMALL_HEAP).compile_mode(CompileMode::Eager).build()?;
    let source = "let sum = 0;
        for (let k = 0; k < 1000; k++) {
            const f = new Function('o', `let t = 0; for (let i = 0; i < 30; i++) t += o.x + ${k}; return t`);
            const o = { x: 1, ['p' + k]: 2 };
            for (let i = 0; i < 6; i++) sum += f(o);
        }
        sum";
    assert_eq!(rt.eval::<i32>(source)?, 180 * 500_500);
    Ok(())
}

/// Long operations work in parts, with polls between them. These inputs span several.
#[test]
fn cutting_work_into_parts_changes_no_answer() {
    let mut rt = Runtime::new();
    let prelude = "var a = 7n ** 150000n, b = 11n ** 50000n + 1n, n = 600001,
        ramp = (Type) => new Type(n).map((_, i) => i), scattered = (Type) => ramp(Type).map((i) => i * 7919 % n - 9)";
    rt.eval::<()>(prelude).unwrap();
    for truth in [
        "(a + b) * (a - b) == a ** 2n - b ** 2n && a * b % 1000003n == (a % 1000003n) * (b % 1000003n) % 1000003n",
        "[0n, 1n, b - 1n].every((rest) => (a * b + rest) / b == a && -(a * b + rest) % b == -rest)",
        "(a * b - 1n) / a == b - 1n && (a * 5n - 1n) / a == 4n && b / a == 0n",
        "String(10n ** 20000n + 7n) == '1'.padEnd(20000, 0) + 7 && (3n ** 9000n - 1n).toString(3) == '2'.repeat(9000)",
        "BigInt(String(-b)) == -b && eval(b + 'n') == b && BigInt('0x' + b.toString(16)) == b",
        "(-6n) ** 3n == -216n && 0n ** 0n == 1n && 0n ** 2n ** 99n == 0n && (-1n) ** (2n ** 99n + 1n) == -1n",
        "Number('0b1' + '0'.repeat(1023)) == 2 ** 1023 && Number('0x' + '1'.repeat(5000)) == Infinity",
        "[Float64Array, Int32Array].every((Type) => scattered(Type).sort().every((x, i) => x == i - 9))",
        "Array.from(scattered(Int32Array).slice(0, 2e5)).sort().every((x, i, all) => !i || `${all[i - 1]}` < `${x}`)",
        "ramp(Int32Array).reverse().every((x, i) => x == n - 1 - i)",
        "ramp(Int32Array).copyWithin(1, 0).every((x, i) => x == Math.max(i - 1, 0))",
        "ramp(Int32Array).copyWithin(0, 1).every((x, i) => x == Math.min(i + 1, n - 1))",
        "new Uint8Array(n).fill(1, 3e5, 3e5 + 2).lastIndexOf(1) == 3e5 + 1",
        "Uint8Array.fromBase64(new Uint8Array(ramp(Uint16Array).buffer).toBase64()).toHex().endsWith('bf27c027')",
        "/^(?:abc){1000000}$/.test('abc'.repeat(1e6))",
        "{ let [x, y] = ['ab'.repeat(2500), 'c'.repeat(5000)]; x += y; x = x + y + x; (x + x).lastIndexOf('b') == 44999 }",
        r"'ΑΣ ΑΣ\u0301Α Σ 𐐀Σ.\ud800'.toLowerCase() == 'ας ασ\u0301α σ 𐐨ς.\ud800'",
        r"'e\u0301\ud800e\u0301'.normalize() == 'é\ud800é'",
    ] {
        assert_eq!(text(&mut rt, truth), "true", "{truth}");
    }
}

#[test]
fn a_plain_runtime_has_no_host_globals() {
    let names = "['console', 'setTimeout', 'print', '$262', 'TextEncoder'].filter((name) => name in globalThis)";
    assert_eq!(text(&mut Runtime::new(), names), "");
}

#[test]
fn a_conversion_cannot_multiply_a_value_past_the_heap_limit() -> Result<()> {
    let mut rt = Runtime::builder().max_heap(8 << 20).build()?;
    rt.function("count", |Rest(texts): Rest<String>| texts.len())?;
    rt.eval::<()>("var text = 'a'.repeat(1e5), many = (item) => Array(1e4).fill(item)")?;
    let kinds = [
        rt.eval::<Vec<String>>("many(text)").unwrap_err().kind(),
        rt.eval::<Vec<Vec<f64>>>("many(many(1))").unwrap_err().kind(),
        rt.eval::<HashMap<u32, String>>("new Map(many(text).entries())").unwrap_err().kind(),
        rt.eval::<()>("count(...many(text))").unwrap_err().kind(),
        #[cfg(feature = "serde")]
        rt.eval::<surmise::Serde<Vec<Vec<String>>>>("many([text])").unwrap_err().kind(),
    ];
    assert!(kinds.iter().all(|&kind| kind == ErrorKind::OutOfMemory), "{kinds:?}");
    for _ in 0..3 {
        assert_eq!(rt.eval::<Vec<String>>("Array(50).fill(text)")?.len(), 50);
    }
    Ok(())
}
