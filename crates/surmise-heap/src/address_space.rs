//! How much more memory the system will give this process.
//!
//! Rust aborts when an allocation fails, and the kernel kills a process whose cgroup is full. So where there is such a
//! cap, a heap keeps well clear of it. `ulimit` caps addresses, used or not. A cgroup caps the pages that were touched.

#[cfg(target_os = "linux")]
mod cgroup;

use crate::Heap;

/// The part of a cgroup's limit that a heap may fill with buffers.
const UNTOUCHED_PERCENT: usize = 55;

/// The bytes left under the tightest cap. `None` if there is none, or the system does not tell.
pub fn address_room() -> Option<usize> {
    [system::unmapped_room(), system::untouched_room()].into_iter().flatten().min()
}

impl Heap {
    /// The addresses left under `ulimit -v` or `ulimit -d`, for a reservation that is not yet to be touched.
    pub fn room_to_reserve() -> Option<usize> {
        system::unmapped_room()
    }

    /// Whether the heap and `bytes` more would fit the cgroup, were they all touched. A cgroup does not see the zeros
    /// of a new buffer, and so [`address_room`] does not shrink by them.
    pub fn could_touch(&self, bytes: usize) -> bool {
        let fits = |limit: usize| self.used_bytes().saturating_add(bytes) <= limit / 100 * UNTOUCHED_PERCENT;
        system::cgroup_limit().is_none_or(fits)
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::io::Read;

    use super::cgroup::Container;

    /// Columns of `/proc/self/statm`.
    const MAPPED: usize = 0;
    const RESIDENT: usize = 1;
    const RESIDENT_IN_FILES: usize = 2;
    const DATA: usize = 5;

    /// The columns, in bytes.
    fn own_use() -> Option<[usize; 6]> {
        let mut text = [0; 160];
        let length = std::fs::File::open("/proc/self/statm").ok()?.read(&mut text).ok()?;
        let mut columns = str::from_utf8(&text[..length]).ok()?.split(' ');
        // SAFETY: `sysconf` has no preconditions.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let mut bytes = [0; 6];
        for column in &mut bytes {
            *column = columns.next()?.parse::<usize>().ok()? * page;
        }
        Some(bytes)
    }

    pub fn unmapped_room() -> Option<usize> {
        let room = |(resource, column): (_, usize)| {
            let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
            // SAFETY: the pointer is valid for a write.
            unsafe { libc::getrlimit(resource, &mut limit) };
            if limit.rlim_cur == libc::RLIM_INFINITY {
                return None;
            }
            Some((limit.rlim_cur as usize).saturating_sub(own_use()?[column]))
        };
        [(libc::RLIMIT_AS, MAPPED), (libc::RLIMIT_DATA, DATA)].into_iter().filter_map(room).min()
    }

    pub fn untouched_room() -> Option<usize> {
        let (container, own) = (Container::get()?, own_use()?);
        Some(container.room(own[RESIDENT].saturating_sub(own[RESIDENT_IN_FILES])))
    }

    pub fn cgroup_limit() -> Option<usize> {
        Container::get().map(Container::limit)
    }
}

/// Only Linux enforces such caps.
#[cfg(not(target_os = "linux"))]
mod system {
    pub fn unmapped_room() -> Option<usize> {
        None
    }

    pub fn untouched_room() -> Option<usize> {
        None
    }

    pub fn cgroup_limit() -> Option<usize> {
        None
    }
}
