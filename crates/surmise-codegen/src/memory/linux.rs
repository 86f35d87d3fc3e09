//! The same pages, mapped once for writing and once for running.
//!
//! Such pages stay shared across a `fork`. So after one, neither process writes again to those that it had before.

use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::view::View;

pub(super) struct Mapping {
    writable: View,
    executable: View,
    epoch: usize,
}

/// A number that changes at each `fork`, in both processes.
fn epoch() -> usize {
    static EPOCH: AtomicUsize = AtomicUsize::new(0);
    static WATCHING: Once = Once::new();
    extern "C" fn advance() {
        EPOCH.fetch_add(1, Ordering::SeqCst);
    }
    // SAFETY: the handler only changes an atomic, which is allowed at any point of a `fork`.
    WATCHING.call_once(|| _ = unsafe { libc::pthread_atfork(Some(advance), Some(advance), Some(advance)) });
    EPOCH.load(Ordering::SeqCst)
}

impl Mapping {
    /// `perf` reads its map of names only for anonymous memory. Emulators cannot map that twice.
    pub fn new(size: usize) -> io::Result<Self> {
        Self::anonymous(size).or_else(|_| Self::of_file(size))
    }

    fn anonymous(size: usize) -> io::Result<Self> {
        let executable = View::new(size, libc::PROT_NONE, libc::MAP_SHARED | libc::MAP_ANONYMOUS, -1)?;
        let writable = executable.alias()?;
        writable.allow(libc::PROT_READ | libc::PROT_WRITE)?;
        executable.allow(libc::PROT_READ | libc::PROT_EXEC)?;
        Ok(Self { writable, executable, epoch: epoch() })
    }

    fn of_file(size: usize) -> io::Result<Self> {
        // SAFETY: the name is a C string that outlives the call.
        let descriptor = unsafe { libc::memfd_create(c"surmise-code".as_ptr(), libc::MFD_CLOEXEC) };
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is open, and nothing else owns it.
        let file = unsafe { std::fs::File::from_raw_fd(descriptor) };
        file.set_len(size as u64)?;
        let map = |access| View::new(size, libc::PROT_READ | access, libc::MAP_SHARED, file.as_raw_fd());
        Ok(Self { writable: map(libc::PROT_WRITE)?, executable: map(libc::PROT_EXEC)?, epoch: epoch() })
    }

    /// Whether another process may be running any of these bytes.
    pub fn is_shared(&self) -> bool {
        self.epoch != epoch()
    }

    /// # Safety
    /// Nothing may be running or reading these bytes.
    pub unsafe fn write(&mut self, offsets: Range<usize>, change: impl FnOnce(&mut [u8])) {
        // SAFETY: this view is writable, and the caller vouches for the other.
        change(unsafe { &mut *self.writable.part(offsets) });
    }

    /// Makes what was written visible to instruction fetch. x86-64 does that by itself.
    pub fn publish(_code: &[u8]) {
        #[cfg(target_arch = "aarch64")]
        crate::arm64::publish_code(_code);
    }

    pub fn executable(&self) -> Range<usize> {
        self.executable.addresses()
    }
}
