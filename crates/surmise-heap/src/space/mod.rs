//! Where cells live: chunks from the system are carved into blocks, a pool sorts the blocks by how much room they
//! have, and bump allocators run through their holes. Large cells stay out of all that.

pub(crate) mod block;
mod chunk;
pub(crate) mod large;
pub(crate) mod pages;
mod pool;
mod reservation;
pub(crate) mod small;

/// Clients keep tags in the high bits of a word, so a cell's address may have none of its own.
fn is_untagged(address: usize) -> bool {
    crate::collect::PLAUSIBLE_ADDRESSES.contains(&(address as u64))
}

fn assert_untagged(address: usize) {
    assert!(is_untagged(address), "Surmise needs addresses of at most 48 bits, and this system gave {address:#x}");
}

/// Has the process's allocator give its free pages back to the system, where it would otherwise keep them.
pub fn return_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it has no preconditions.
    unsafe {
        libc::malloc_trim(0);
    }
}
