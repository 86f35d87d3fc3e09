//! A mapped range of addresses, which is unmapped on drop.

use std::ffi::c_int;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::{io, ptr};

pub(super) struct View(Range<usize>);

/// A random place a little below the engine's own code, or null. Processors predict only the low bits of a target quickly,
/// so a call between distant addresses takes about a nanosecond more.
fn near_own_code() -> *mut libc::c_void {
    /// The distance is between one and two times this.
    const DISTANCE: usize = 1 << 30;
    let distance = DISTANCE + RandomState::new().hash_one(()) as usize % DISTANCE;
    let address = (near_own_code as *const () as usize).saturating_sub(distance);
    ptr::without_provenance_mut(address - address % super::pool::UNIT)
}

impl View {
    pub fn new(size: usize, protection: c_int, flags: c_int, descriptor: c_int) -> io::Result<Self> {
        // SAFETY: the address is only a wish, so no existing mapping is replaced.
        Self::adopt(unsafe { libc::mmap(near_own_code(), size, protection, flags, descriptor, 0) }, size)
    }

    /// A second view of shared memory.
    #[cfg(target_os = "linux")]
    pub fn alias(&self) -> io::Result<Self> {
        // SAFETY: with an old size of zero, this view stays as it is, and the system chooses the other's address.
        Self::adopt(
            unsafe { libc::mremap(self.part(0..0).cast(), 0, self.0.len(), libc::MREMAP_MAYMOVE) },
            self.0.len(),
        )
    }

    /// # Safety
    /// The offsets must be whole pages, which nothing is using in a way that the protection forbids.
    #[cfg(not(all(target_os = "macos", target_arch = "aarch64")))]
    pub unsafe fn protect(&self, offsets: Range<usize>, protection: c_int) -> io::Result<()> {
        let part = self.part(offsets);
        // SAFETY: the range is this view's own, and the caller vouches for its users.
        let status = unsafe { libc::mprotect(part.cast(), part.len(), protection) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }

    /// The system is free to ignore it.
    ///
    /// # Safety
    /// The offsets must be whole pages, whose contents nothing needs.
    pub unsafe fn advise(&self, offsets: Range<usize>, advice: c_int) {
        let part = self.part(offsets);
        // SAFETY: the range is this view's own, and the caller vouches for its contents.
        unsafe { libc::madvise(part.cast(), part.len(), advice) };
    }

    fn adopt(start: *mut libc::c_void, size: usize) -> io::Result<Self> {
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let start = start.expose_provenance();
        Ok(Self(start..start + size))
    }

    pub fn addresses(&self) -> Range<usize> {
        self.0.clone()
    }

    pub fn part(&self, offsets: Range<usize>) -> *mut [u8] {
        assert!(offsets.start <= offsets.end && offsets.end <= self.0.len());
        ptr::slice_from_raw_parts_mut(ptr::with_exposed_provenance_mut(self.0.start + offsets.start), offsets.len())
    }
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: the range is exactly one mapping that this view owns, and a region is dropped only once empty.
        unsafe { libc::munmap(ptr::with_exposed_provenance_mut(self.0.start), self.0.len()) };
    }
}
