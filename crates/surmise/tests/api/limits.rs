use std::time::Duration;

use surmise::{Context, ErrorKind, Function, Result, Runtime};

use crate::{failure, text};

const SHORT: Duration = Duration::from_millis(20);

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

#[test]
fn a_plain_runtime_has_no_host_globals() {
    let names = "['console', 'setTimeout', 'print', '$262', 'TextEncoder'].filter((name) => name in globalThis)";
    assert_eq!(text(&mut Runtime::new(), names), "");
}
