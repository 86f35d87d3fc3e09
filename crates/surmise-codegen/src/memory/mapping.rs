//! One anonymous file, mapped once for writing and once for running.

use std::io;
use std::ops::Range;

pub(super) struct DualMapping {
    writable: View,
    executable: View,
}

/// A mapped range of addresses, unmapped on drop.
struct View(Range<usize>);

impl DualMapping {
    #[cfg(target_os = "linux")]
    pub fn new(size: usize) -> io::Result<Self> {
        use std::os::fd::{AsRawFd, FromRawFd};

        if !crate::CAN_RUN {
            return Err(io::ErrorKind::Unsupported.into());
        }
        // SAFETY: the name is a C string that outlives the call.
        let descriptor = unsafe { libc::memfd_create(c"surmise-code".as_ptr(), libc::MFD_CLOEXEC) };
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is open, and nothing else owns it.
        let file = unsafe { std::fs::File::from_raw_fd(descriptor) };
        file.set_len(size as u64)?;
        let map = |protection| {
            // SAFETY: the system chooses the address, so no existing mapping is replaced.
            let start =
                unsafe { libc::mmap(std::ptr::null_mut(), size, protection, libc::MAP_SHARED, file.as_raw_fd(), 0) };
            if start == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            let start = start.expose_provenance();
            Ok(View(start..start + size))
        };
        Ok(Self {
            writable: map(libc::PROT_READ | libc::PROT_WRITE)?,
            executable: map(libc::PROT_READ | libc::PROT_EXEC)?,
        })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn new(_size: usize) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn writable(&mut self) -> &mut [u8] {
        let View(range) = &self.writable;
        // SAFETY: the range is mapped writable while `self` lives, and only this method hands it out.
        unsafe { std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(range.start), range.len()) }
    }

    pub fn executable(&self) -> Range<usize> {
        self.executable.0.clone()
    }
}

#[cfg(target_os = "linux")]
impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: the range is exactly one mapping that this view owns, and a chunk is dropped only once empty.
        unsafe { libc::munmap(std::ptr::with_exposed_provenance_mut(self.0.start), self.0.len()) };
    }
}
