//! Executable memory.
//!
//! Code lives in chunks, and each system has its own way to keep a thread from both writing and running one address.
//! Installing code is a copy, with no system call on x86-64. Nothing is mapped until the first installation.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(all(target_os = "macos", target_arch = "aarch64"), path = "macos.rs")]
#[cfg_attr(not(any(target_os = "linux", all(target_os = "macos", target_arch = "aarch64"))), path = "absent.rs")]
mod system;
#[cfg(any(target_os = "linux", all(target_os = "macos", target_arch = "aarch64")))]
mod view;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

use system::Mapping;

/// Code starts on a cache line, so that alignment within it means the same in memory.
pub(crate) const ALIGNMENT: usize = 64;
const CHUNK_SIZE: usize = 1 << 20;

/// The system would not provide executable memory.
#[derive(Debug)]
pub struct CodeMemoryError(io::Error);

impl fmt::Display for CodeMemoryError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot map executable memory: {}", self.0)
    }
}

impl std::error::Error for CodeMemoryError {}

/// An allocator of executable memory. Clones share it; it is unmapped when they and all its [`MachineCode`] are gone.
#[derive(Clone, Default)]
pub struct CodeMemory(Arc<Mutex<Vec<Chunk>>>);

struct Chunk {
    mapping: Mapping,
    /// Offset and size of each free run, in order and never adjacent.
    free: Vec<(usize, usize)>,
}

/// Installed code, which is freed on drop. Its owner must keep it until no frame is running it.
pub struct MachineCode {
    memory: CodeMemory,
    address: usize,
    size: usize,
}

impl CodeMemory {
    pub fn new() -> Self {
        Self::default()
    }

    /// Copies position-independent code to where it can run.
    pub fn install(&self, bytes: &[u8]) -> Result<MachineCode, CodeMemoryError> {
        if !crate::is_supported() {
            return Err(CodeMemoryError(io::ErrorKind::Unsupported.into()));
        }
        let size = footprint(bytes.len());
        let mut chunks = self.chunks();
        let mut address =
            chunks.iter_mut().filter(|chunk| !chunk.mapping.is_shared()).find_map(|chunk| chunk.place(bytes));
        if address.is_none() {
            let size = size.next_multiple_of(CHUNK_SIZE);
            let mut chunk = Chunk { mapping: Mapping::new(size).map_err(CodeMemoryError)?, free: vec![(0, size)] };
            address = chunk.place(bytes);
            chunks.push(chunk);
        }
        let code =
            MachineCode { memory: self.clone(), address: address.expect("a new chunk has room"), size: bytes.len() };
        Mapping::publish(code.bytes());
        Ok(code)
    }

    /// How many bytes installed code occupies.
    pub fn used_bytes(&self) -> usize {
        self.chunks().iter().map(Chunk::used_bytes).sum()
    }

    fn chunks(&self) -> MutexGuard<'_, Vec<Chunk>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn footprint(size: usize) -> usize {
    size.max(1).next_multiple_of(ALIGNMENT)
}

impl Chunk {
    fn place(&mut self, bytes: &[u8]) -> Option<usize> {
        let size = footprint(bytes.len());
        let index = self.free.iter().position(|&(_, room)| room >= size)?;
        let (offset, room) = self.free[index];
        if room == size {
            self.free.remove(index);
        } else {
            self.free[index] = (offset + size, room - size);
        }
        // SAFETY: the bytes were free.
        unsafe { self.mapping.write(offset..offset + bytes.len(), |room| room.copy_from_slice(bytes)) };
        Some(self.mapping.executable().start + offset)
    }

    fn release(&mut self, offset: usize, mut size: usize) {
        if !self.mapping.is_shared() {
            // A stale jump into this code should stop the process rather than run on.
            // SAFETY: the only `MachineCode` for these bytes is being dropped.
            unsafe { self.mapping.write(offset..offset + size, |room| room.fill(crate::target::TRAP_BYTE)) };
        }
        let index = self.free.partition_point(|&(start, _)| start < offset);
        if self.free.get(index).is_some_and(|&(start, _)| start == offset + size) {
            size += self.free.remove(index).1;
        }
        match self.free[..index].last_mut() {
            Some((start, room)) if *start + *room == offset => *room += size,
            _ => self.free.insert(index, (offset, size)),
        }
    }

    fn used_bytes(&self) -> usize {
        self.mapping.executable().len() - self.free.iter().map(|&(_, room)| room).sum::<usize>()
    }
}

impl MachineCode {
    /// The address of the first byte.
    pub fn address(&self) -> usize {
        self.address
    }

    pub fn as_ptr(&self) -> *const u8 {
        std::ptr::with_exposed_provenance(self.address)
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// The offset of `address`, if it lies in this code.
    pub fn offset_of(&self, address: usize) -> Option<u32> {
        address.checked_sub(self.address).filter(|&offset| offset < self.size).map(|offset| offset as u32)
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: `memory` keeps the chunk mapped and readable, and nothing writes these bytes before `drop`.
        unsafe { std::slice::from_raw_parts(self.as_ptr(), self.size) }
    }
}

impl fmt::Debug for MachineCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Code({} bytes at {:#x})", self.size, self.address)
    }
}

impl Drop for MachineCode {
    fn drop(&mut self) {
        let mut chunks = self.memory.chunks();
        let index = chunks.iter().position(|chunk| chunk.mapping.executable().contains(&self.address));
        let index = index.expect("code outlives no chunk");
        let chunk = &mut chunks[index];
        chunk.release(self.address - chunk.mapping.executable().start, footprint(self.size));
        // The first chunk stays, so that code which comes and goes costs no system calls.
        if (index > 0 || chunk.mapping.is_shared()) && chunk.free == [(0, chunk.mapping.executable().len())] {
            chunks.remove(index);
        }
    }
}
