//! The memory limit of a container, in either version of Linux's control groups.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Instant;

/// A cgroup's figures cost more to read than a runtime does to make, so they are read at most this often.
const FRESH_MS: u64 = 100;

/// The cgroups that limit this process. They are looked for once.
pub struct Container {
    groups: Vec<Group>,
    /// What other processes leave for this one.
    allowance: AtomicUsize,
    since: Instant,
    /// In milliseconds.
    stale_at: AtomicU64,
}

impl Container {
    pub fn get() -> Option<&'static Container> {
        static CONTAINER: OnceLock<Option<Container>> = OnceLock::new();
        let find = || {
            let groups = limiting_groups(&read_to_string("/proc/self/cgroup").ok()?, Path::new("/sys/fs/cgroup"));
            let (allowance, stale_at) = Default::default();
            (!groups.is_empty()).then(|| Container { groups, allowance, since: Instant::now(), stale_at })
        };
        CONTAINER.get_or_init(find).as_ref()
    }

    pub fn limit(&self) -> usize {
        self.groups.iter().map(|group| group.limit).min().unwrap_or(usize::MAX)
    }

    /// How many more bytes this process may touch, given that it holds `own` now.
    pub fn room(&self, own: usize) -> usize {
        let now = self.since.elapsed().as_millis() as u64;
        if now >= self.stale_at.load(Acquire) {
            self.allowance.store(allowance(&self.groups, own), Relaxed);
            self.stale_at.store(now + FRESH_MS, Release);
        }
        self.allowance.load(Relaxed).saturating_sub(own)
    }
}

struct Group {
    directory: PathBuf,
    limit: usize,
    /// The rows of `memory.stat` that the kernel cannot reclaim. It drops cached files before it kills.
    held: [&'static str; 2],
}

/// `membership` is the text of `/proc/self/cgroup`. A limit on any ancestor binds too, and a container may see its
/// own group as the root, whatever its path.
fn limiting_groups(membership: &str, mount: &Path) -> Vec<Group> {
    /// Version 1 writes the absence of a limit as a number near 2⁶³.
    const UNLIMITED: usize = usize::MAX / 4;
    let mut groups = Vec::new();
    for line in membership.lines() {
        let Some((controllers, path)) = line.split_once(':').and_then(|(_, rest)| rest.split_once(":/")) else {
            continue;
        };
        let (root, limit_file, held) = match controllers {
            "" => (mount.to_owned(), "memory.max", ["anon", "shmem"]),
            "memory" => (mount.join("memory"), "memory.limit_in_bytes", ["total_rss", "total_shmem"]),
            _ => continue,
        };
        for directory in Path::new(path).ancestors().map(|ancestor| root.join(ancestor)) {
            let limit = read_to_string(directory.join(limit_file)).ok().and_then(|text| text.trim().parse().ok());
            groups.extend(limit.filter(|&limit| limit < UNLIMITED).map(|limit| Group { directory, limit, held }));
        }
    }
    groups
}

/// The most that a process can hold which holds `own` bytes now.
fn allowance(groups: &[Group], own: usize) -> usize {
    let left_by_others = |group: &Group| {
        let figures = read_to_string(group.directory.join("memory.stat")).unwrap_or_default();
        let rows = figures.lines().filter_map(|row| row.split_once(' '));
        let held = rows.filter(|(name, _)| group.held.contains(name));
        let total: usize = held.filter_map(|(_, bytes)| bytes.parse::<usize>().ok()).sum();
        group.limit.saturating_sub(total.saturating_sub(own))
    };
    groups.iter().map(left_by_others).min().unwrap_or(usize::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The allowance of a process that holds 100 bytes, where the cgroup file system has these files.
    fn allowance_among(name: &str, membership: &str, files: &[(&str, &str)]) -> Option<usize> {
        let mount = std::env::temp_dir().join(format!("surmise-{name}-{}", std::process::id()));
        for (path, text) in files {
            std::fs::create_dir_all(mount.join(path).parent().unwrap()).unwrap();
            std::fs::write(mount.join(path), text).unwrap();
        }
        let groups = limiting_groups(membership, &mount);
        let allowance = (!groups.is_empty()).then(|| allowance(&groups, 100));
        std::fs::remove_dir_all(mount).unwrap();
        allowance
    }

    #[test]
    fn the_tightest_ancestor_binds_and_cached_files_do_not_count() {
        let files = [
            ("pod/memory.max", "1000\n"),
            ("pod/memory.stat", "anon 400\nfile 500\nshmem 50\nanon_thp 300\n"),
            ("pod/app/memory.max", "800\n"),
            ("pod/app/memory.stat", "anon 100\n"),
            ("pod/app/task/memory.max", "max\n"),
        ];
        assert_eq!(allowance_among("v2", "0::/pod/app/task\n", &files), Some(650));
    }

    #[test]
    fn a_version_1_container_sees_its_group_as_the_root() {
        let files = [("memory/memory.limit_in_bytes", "1000\n"), ("memory/memory.stat", "rss 1\ntotal_rss 300\n")];
        assert_eq!(allowance_among("v1", "5:cpu:/x\n4:memory:/docker/1f\n0::/\n", &files), Some(800));
    }

    #[test]
    fn no_limit_is_no_cap() {
        let files = [("memory/memory.limit_in_bytes", "9223372036854771712\n"), ("memory.max", "max\n")];
        assert_eq!(allowance_among("none", "4:memory:/\n0::/\n", &files), None);
    }
}
