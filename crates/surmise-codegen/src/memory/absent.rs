//! The systems for which we have no executable memory.

use std::convert::Infallible;
use std::io;
use std::ops::Range;

pub(super) struct Mapping(Infallible);

impl Mapping {
    pub fn new(_size: usize) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub unsafe fn write(&mut self, _offsets: Range<usize>, _change: impl FnOnce(&mut [u8])) {
        match self.0 {}
    }

    pub fn publish(_code: &[u8]) {}

    /// There are no pages to share.
    pub fn is_shared(&self) -> bool {
        false
    }

    pub fn executable(&self) -> Range<usize> {
        match self.0 {}
    }
}
