//! Measures how long the script's thread has worked, which leaves out waiting for timers and for a processor.

use std::thread::{self, ThreadId};
use std::time::Duration;

#[cfg(unix)]
fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

#[cfg(not(unix))]
fn thread_time() -> Duration {
    static START: std::sync::OnceLock<std::time::Instant> = std::sync::OnceLock::new();
    START.get_or_init(std::time::Instant::now).elapsed()
}

#[derive(Default)]
pub(super) struct Clock {
    last: Option<(ThreadId, Duration)>,
    total: Duration,
}

impl Clock {
    /// The microseconds since the first reading. The stretch in which a runtime changes threads counts as none.
    pub fn now(&mut self) -> u64 {
        let (thread, time) = (thread::current().id(), thread_time());
        if let Some((_, before)) = self.last.replace((thread, time)).filter(|&(last, _)| last == thread) {
            self.total += time.saturating_sub(before);
        }
        self.total.as_micros() as u64
    }
}
