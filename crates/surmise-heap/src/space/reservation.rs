//! Addresses that are set aside for one large cell to grow into. They take no memory until they are committed.

#[cfg(not(unix))]
pub(super) use absent::{commit, release, reserve};
#[cfg(unix)]
pub(super) use mapped::{commit, release, reserve};

/// Reserving and committing go in multiples of this, which is the size of a huge page.
pub(super) const UNIT_BYTES: usize = 2 << 20;

#[cfg(unix)]
mod mapped {
    /// `None` if the system refuses, or caps addresses: the heap needs those for itself.
    pub fn reserve(bytes: usize) -> Option<usize> {
        let mut cap = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointer is valid for a write.
        if unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut cap) } != 0 || cap.rlim_cur != libc::RLIM_INFINITY {
            return None;
        }
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON;
        // SAFETY: an anonymous mapping at an address of the system's choice disturbs nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_NONE, flags, -1, 0) };
        #[cfg(target_os = "linux")]
        if start != libc::MAP_FAILED {
            // SAFETY: the range is the new mapping, and this advice changes no contents.
            unsafe { libc::madvise(start, bytes, libc::MADV_HUGEPAGE) };
        }
        (start != libc::MAP_FAILED).then_some(start as usize)
    }

    /// Makes the first `bytes` usable, and says whether the system allowed it. New pages are zero.
    ///
    /// # Safety
    /// They must lie within one reservation, which begins at `start`.
    pub unsafe fn commit(start: usize, bytes: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { libc::mprotect(start as *mut _, bytes, libc::PROT_READ | libc::PROT_WRITE) == 0 }
    }

    /// # Safety
    /// The range must be a whole reservation, which is not used again.
    pub unsafe fn release(start: usize, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { libc::munmap(start as *mut _, bytes) };
    }
}

/// Here a cell grows by being copied.
#[cfg(not(unix))]
mod absent {
    pub fn reserve(_bytes: usize) -> Option<usize> {
        None
    }

    pub unsafe fn commit(_start: usize, _bytes: usize) -> bool {
        false
    }

    pub unsafe fn release(_start: usize, _bytes: usize) {}
}
