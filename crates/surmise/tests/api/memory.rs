//! Garbage is freed while a host's calls are in progress, and memory goes back.

use surmise::{CompileMode, Context, Function, Result, Runtime};

/// Each node leads to all later ones, so that one stale root fills the heap.
const QUEUE: &str = "let tail = { next: null }, count = 0;
    function push() { tail = tail.next = { next: null, job: [count++, 1, 2, 3, 4, 5, 6, 7] }; return tail }";
const NODES: u32 = 100_000;

fn with_queue(run: impl Fn(&mut Runtime) -> Result<()>) -> Result<()> {
    for mode in [CompileMode::Sync, CompileMode::Eager] {
        let mut rt = Runtime::builder().max_heap(6 << 20).compile_mode(mode).build()?;
        rt.eval::<()>(QUEUE)?;
        run(&mut rt)?;
        assert_eq!(rt.eval::<u32>("count")?, NODES);
    }
    Ok(())
}

#[test]
fn calls_from_the_host_keep_no_results() -> Result<()> {
    with_queue(|rt| {
        let push: Function = rt.eval("push")?;
        (0..NODES).try_for_each(|_| push.call::<()>(rt, ()))
    })
}

#[test]
fn a_host_function_that_loops_keeps_no_results() -> Result<()> {
    with_queue(|rt| {
        rt.function("repeat", |cx: &mut Context, step: Function| (0..NODES).try_for_each(|_| step.call::<()>(cx, ())))?;
        rt.eval("repeat(push)")
    })
}

#[test]
fn a_script_beneath_a_host_function_keeps_no_dead_registers() -> Result<()> {
    with_queue(|rt| {
        rt.function("apply", |cx: &mut Context, body: Function| body.call::<()>(cx, ()))?;
        rt.eval(&format!("push(); apply(() => {{ while (count < {NODES}) push() }})"))
    })
}

#[test]
fn a_dropped_spike_goes_back_while_allocation_goes_on() -> Result<()> {
    let mut rt = Runtime::new();
    rt.eval::<()>("var spike = Array.from({ length: 1_500_000 }, (_, i) => ({ i })), last")?;
    let before = rt.heap_statistics();
    rt.eval::<()>("spike = null; for (let i = 0; i < 10_000_000; i++) last = [i, i]")?;
    let after = rt.heap_statistics();
    assert!(after.major_collections > before.major_collections);
    assert!(after.resident_bytes < before.resident_bytes / 2, "{before:?} {after:?}");
    Ok(())
}

#[test]
fn idle_functions_lose_their_machine_code_and_busy_ones_keep_it() -> Result<()> {
    let mut rt = Runtime::builder().compile_mode(CompileMode::Sync).build()?;
    rt.eval::<()>(
        "const all = Array.from({ length: 40 }, (_, i) => new Function('o', `return o.x * ${i} + o.y`));
        const use = () => all.reduce((sum, f) => sum + f({ x: 1, y: 2 }), 0);",
    )?;
    let size_after = |rt: &mut Runtime, collections: u32, between: &str| -> Result<usize> {
        for _ in 0..collections {
            rt.eval::<()>(between)?;
            rt.collect_garbage();
        }
        Ok(rt.heap_statistics().external_bytes)
    };
    let cold = size_after(&mut rt, 1, "use()")?;
    let hot = size_after(&mut rt, 1, "for (let i = 0; i < 3000; i++) use()")?;
    let machine_code = hot.saturating_sub(cold);
    let busy = size_after(&mut rt, 80, "use()")?;
    let idle = size_after(&mut rt, 80, "")?;
    assert!(busy + machine_code / 4 >= hot && idle <= cold + machine_code / 4, "{cold} {hot} {busy} {idle}");
    assert_eq!(rt.eval::<u32>("let sum; for (let i = 0; i < 3000; i++) sum = use(); sum")?, 860);
    Ok(())
}
