//! Runtimes on both sides of a `fork`. It is a program of its own with one test, since a child inherits whatever locks
//! other threads hold.

#![cfg(target_os = "linux")]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use surmise::{ErrorKind, Promise, Runtime};

/// The seconds after which a child counts as hanging.
const PATIENCE: u32 = 120;
const SHORT: Duration = Duration::from_millis(20);

/// A runtime, and how many functions it has optimized.
struct Host(Runtime, Arc<AtomicUsize>);

impl Host {
    fn new() -> Host {
        let optimized = Arc::new(AtomicUsize::new(0));
        let counter = optimized.clone();
        let count = move |_: &str| _ = counter.fetch_add(1, Ordering::SeqCst);
        Host(Runtime::builder().timers().dump(&[surmise::Dump::Ir], None, count).build().unwrap(), optimized)
    }

    /// Needs each thread of the runtime, and leaves behind the function `hot`, which multiplies by `factor`.
    fn exercise(&mut self, factor: i32) {
        let Host(rt, optimized) = self;
        rt.set_timeout(Some(SHORT));
        assert_eq!(rt.eval::<()>("for (;;);").unwrap_err().kind(), ErrorKind::Timeout);
        rt.set_timeout(None);
        let later: Promise = rt.eval("new Promise((resolve) => setTimeout(resolve, 5))").unwrap();
        rt.resolve::<()>(&later).unwrap();
        let before = optimized.load(Ordering::SeqCst);
        rt.eval::<()>(&format!("var hot = (x) => x * {factor}, warm = () => Array(999).keys().forEach(hot)")).unwrap();
        while cfg!(feature = "jit") && optimized.load(Ordering::SeqCst) == before {
            rt.eval::<()>("warm()").unwrap();
        }
    }
}

/// The child's id in the parent, and zero in the child.
fn fork() -> libc::pid_t {
    // SAFETY: the only other threads are those of the runtimes, and the one of the harness, which is waiting.
    let child = unsafe { libc::fork() };
    assert!(child >= 0);
    if child == 0 {
        // SAFETY: it has no preconditions.
        unsafe { libc::alarm(PATIENCE) };
    }
    child
}

/// In the child, ends it with the outcome of `check`. In the parent, fails unless the child has passed.
fn conclude(child: libc::pid_t, check: impl FnOnce()) {
    if child == 0 {
        let has_failed = catch_unwind(AssertUnwindSafe(check)).is_err();
        // SAFETY: it has no preconditions.
        unsafe { libc::_exit(has_failed.into()) };
    }
    let mut status = -1;
    // SAFETY: the pointer is valid for a write.
    unsafe { libc::waitpid(child, &mut status, 0) };
    assert_eq!(status, 0);
}

#[test]
fn limits_timers_and_the_optimizer_work_after_a_fork() {
    let mut inherited = Host::new();
    inherited.exercise(2);
    conclude(fork(), || Host::new().exercise(3));
    conclude(fork(), || {
        // This frees code that the parent still runs, and makes other code.
        inherited.0.eval::<()>("hot = warm = null").unwrap();
        inherited.0.collect_garbage();
        inherited.exercise(5);
        assert_eq!(inherited.0.eval::<i32>("hot(7)").unwrap(), 35);
        drop(std::mem::replace(&mut inherited, Host::new()));
    });
    assert_eq!(inherited.0.eval::<i32>("warm(); hot(7)").unwrap(), 14);
    inherited.exercise(11);

    // The limit of a run that is in progress holds on both sides.
    let Host(mut rt, _) = inherited;
    rt.function("fork", fork).unwrap();
    rt.set_timeout(Some(Duration::from_millis(500)));
    let kind = rt.eval::<()>("var child = fork(); for (;;);").unwrap_err().kind();
    conclude(rt.global("child").unwrap(), || assert_eq!(kind, ErrorKind::Timeout));
    assert_eq!(kind, ErrorKind::Timeout);
}
