//! A chunk: one allocation from the system, handed out block by block so that unused pages are never touched.

use std::sync::Arc;

use super::block::{BLOCK_BYTES, Block};
use super::pages::{self, HUGE_PAGE_BYTES, Pages};

/// A chunk of this size belongs to a heap that is growing, and is made resident by quarters.
const MIN_FILLED_BYTES: usize = 512 << 10;

pub(super) struct Chunk {
    /// An errand that fills a part of it may outlast the chunk.
    memory: Arc<system::Memory>,
    /// For each block, whether it has been handed out.
    is_carved: Box<[bool]>,
    carved: usize,
}

impl Chunk {
    pub fn new(bytes: usize) -> Chunk {
        let memory = Arc::new(system::Memory::new(bytes));
        super::assert_untagged(memory.usable.start);
        Chunk { memory, is_carved: vec![false; bytes / BLOCK_BYTES].into(), carved: 0 }
    }

    pub fn end(&self) -> usize {
        self.memory.usable.end
    }

    pub fn is_unused(&self) -> bool {
        self.carved == 0
    }

    fn block(&self, index: usize) -> Option<Block> {
        // SAFETY: the block lies in this chunk, and the pool forgets a chunk's blocks before it drops the chunk.
        self.is_carved.get(index)?.then(|| unsafe { Block::containing(self.memory.usable.start + index * BLOCK_BYTES) })
    }

    /// The blocks that have been handed out, in address order.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        (0..self.is_carved.len()).filter_map(|index| self.block(index))
    }

    pub fn block_at(&self, address: usize) -> Option<Block> {
        self.block(address.checked_sub(self.memory.usable.start)? / BLOCK_BYTES)
    }

    pub fn carve(&mut self, pages: &mut Pages) -> Option<Block> {
        if self.carved == self.is_carved.len() {
            return None;
        }
        let index = self.is_carved.iter().position(|is_carved| !is_carved)?;
        self.fill_ahead(index, pages);
        self.is_carved[index] = true;
        self.carved += 1;
        self.block(index)
    }

    /// A heap that has grown this far gains more from fewer page faults than it loses in slack.
    fn fill_ahead(&self, index: usize, pages: &mut Pages) {
        let (start, bytes) = (self.memory.usable.start + index * BLOCK_BYTES, self.memory.usable.len());
        let unit = if bytes >= HUGE_PAGE_BYTES { HUGE_PAGE_BYTES } else { bytes / 4 };
        let blocks = unit / BLOCK_BYTES;
        let is_unused =
            |first: usize| self.is_carved.get(first..first + blocks).is_some_and(|unit| !unit.contains(&true));
        let is_fresh = bytes >= MIN_FILLED_BYTES && index.is_multiple_of(blocks) && is_unused(index);
        match (is_fresh, unit == HUGE_PAGE_BYTES) {
            (true, true) => {
                pages.fill_huge(start);
                if cfg!(target_os = "linux") && is_unused(index + blocks) {
                    pages.order_huge(start + unit, self.memory.clone());
                }
            }
            (false, true) => pages.fill_next_piece(start),
            (true, false) => pages::fill(&(start..start + unit)),
            (false, false) => {}
        }
    }

    pub fn take_back(&mut self, block: Block) {
        self.is_carved[(block.address() - self.memory.usable.start) / BLOCK_BYTES] = false;
        self.carved -= 1;
    }
}

/// Lets the system reclaim the pages of empty blocks, given in address order.
pub(super) fn discard(blocks: &[Block]) {
    for run in blocks.chunk_by(|left, right| left.address() + BLOCK_BYTES == right.address()) {
        system::discard(run);
    }
}

#[cfg(unix)]
mod system {
    use std::alloc::{Layout, handle_alloc_error};
    use std::ops::Range;

    use super::{BLOCK_BYTES, Block, HUGE_PAGE_BYTES};
    use crate::mappings;

    pub struct Memory {
        pub usable: Range<usize>,
        mapped: Range<usize>,
    }

    impl Memory {
        pub fn new(bytes: usize) -> Memory {
            mappings::spend(1);
            let alignment = if bytes >= HUGE_PAGE_BYTES { HUGE_PAGE_BYTES } else { BLOCK_BYTES };
            let length = bytes + alignment;
            let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
            // SAFETY: an anonymous mapping at an address of the system's choice disturbs nothing.
            let mapping = unsafe { libc::mmap(std::ptr::null_mut(), length, protection, flags, -1, 0) };
            if mapping == libc::MAP_FAILED {
                handle_alloc_error(Layout::array::<u8>(length).expect("chunks are small"));
            }
            let mapping = mapping as usize;
            let start = mapping.next_multiple_of(alignment);
            Memory { usable: start..start + bytes, mapped: mapping..mapping + length }
        }
    }

    impl Drop for Memory {
        fn drop(&mut self) {
            mappings::spend(1);
            // SAFETY: this is the mapping made by `new`, and its blocks are no longer in use.
            unsafe { libc::munmap(self.mapped.start as *mut _, self.mapped.len()) };
        }
    }

    pub fn discard(run: &[Block]) {
        let advice = if cfg!(target_vendor = "apple") { APPLE_MADV_FREE } else { libc::MADV_DONTNEED };
        // SAFETY: `sysconf` has no preconditions.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        // A page can be larger than a block, and then only whole pages may go.
        let start = run[0].address().next_multiple_of(page);
        let end = (run[0].address() + run.len() * BLOCK_BYTES) / page * page;
        if start < end {
            // SAFETY: the range holds only empty blocks, whose contents may as well be zero.
            unsafe { libc::madvise(start as *mut _, end - start, advice) };
        }
    }

    /// Apple's `MADV_DONTNEED` only lowers the priority of the pages.
    const APPLE_MADV_FREE: libc::c_int = 5;
}

#[cfg(windows)]
mod system {
    use std::alloc::{Layout, handle_alloc_error};
    use std::ops::Range;

    use windows_sys::Win32::System::Memory::{
        MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, MEM_RESET, PAGE_READWRITE, VirtualAlloc, VirtualFree, VirtualUnlock,
    };

    use super::{BLOCK_BYTES, Block};

    /// Every allocation starts at a multiple of this.
    const GRANULARITY: usize = 64 << 10;
    const _: () = assert!(GRANULARITY.is_multiple_of(BLOCK_BYTES));

    pub struct Memory {
        pub usable: Range<usize>,
    }

    impl Memory {
        pub fn new(bytes: usize) -> Memory {
            // SAFETY: an allocation at an address of the system's choice disturbs nothing.
            let start = unsafe { VirtualAlloc(std::ptr::null(), bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) };
            if start.is_null() {
                handle_alloc_error(Layout::array::<u8>(bytes).expect("chunks are small"));
            }
            Memory { usable: start as usize..start as usize + bytes }
        }
    }

    impl Drop for Memory {
        fn drop(&mut self) {
            // SAFETY: this is the allocation made by `new`, and its blocks are no longer in use.
            unsafe { VirtualFree(self.usable.start as *mut _, 0, MEM_RELEASE) };
        }
    }

    /// The pages stay committed, so that using them again cannot fail.
    pub fn discard(run: &[Block]) {
        // Neighbouring chunks are separate allocations, and one call may not span two.
        for part in run.chunk_by(|_, next| !next.address().is_multiple_of(GRANULARITY)) {
            let (start, bytes) = (part[0].address() as *const _, part.len() * BLOCK_BYTES);
            // SAFETY: the range holds only empty blocks, whose contents may be anything. Unlocking pages that are not
            // locked takes them out of the working set.
            unsafe {
                VirtualAlloc(start, bytes, MEM_RESET, PAGE_READWRITE);
                VirtualUnlock(start, bytes);
            }
        }
    }
}

#[cfg(not(any(unix, windows)))]
mod system {
    use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
    use std::ops::Range;

    use super::{BLOCK_BYTES, Block};

    pub struct Memory {
        pub usable: Range<usize>,
        layout: Layout,
    }

    impl Memory {
        pub fn new(bytes: usize) -> Memory {
            let layout = Layout::from_size_align(bytes, BLOCK_BYTES).expect("chunks are small");
            // SAFETY: a chunk is never empty.
            let start = unsafe { alloc(layout) } as usize;
            if start == 0 {
                handle_alloc_error(layout);
            }
            Memory { usable: start..start + bytes, layout }
        }
    }

    impl Drop for Memory {
        fn drop(&mut self) {
            // SAFETY: this is the allocation made by `new`, and its blocks are no longer in use.
            unsafe { dealloc(self.usable.start as *mut u8, self.layout) }
        }
    }

    /// The global allocator takes back only whole chunks.
    pub fn discard(_run: &[Block]) {}
}
