//! The native stack: where it lies, and the words that it and the registers hold.

use std::cell::OnceCell;
use std::hint::black_box;

/// The lowest and highest address of the current thread's stack, where the system tells.
pub fn stack_bounds() -> Option<(usize, usize)> {
    thread_local!(static BOUNDS: OnceCell<Option<(usize, usize)>> = const { OnceCell::new() });
    BOUNDS.with(|bounds| *bounds.get_or_init(system::bounds))
}

/// Calls `visit` with every callee-saved register and every stack word below `base`. Returns the stack's depth.
#[inline(never)]
pub(crate) fn scan(base: usize, visit: &mut dyn FnMut(usize)) -> usize {
    let mut depth = 0;
    if base != 0 {
        with_registers_spilled(&mut || depth = scan_callers(base, visit));
    }
    depth
}

#[inline(never)]
fn scan_callers(base: usize, visit: &mut dyn FnMut(usize)) -> usize {
    let marker = 0usize;
    let addresses = black_box(&raw const marker) as usize..base & !(size_of::<usize>() - 1);
    assert!(!addresses.is_empty(), "the stack base lies below the running frame");
    for address in addresses.clone().step_by(size_of::<usize>()) {
        // SAFETY: the stack is mapped from this frame up to its base. The read is volatile because the compiler knows
        // nothing of these words, some of which were never written.
        visit(unsafe { (address as *const usize).read_volatile() });
    }
    addresses.len()
}

/// A register that this function uses itself has been saved by its prologue; the others still hold the callers' values.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(never)]
fn with_registers_spilled(run: &mut dyn FnMut()) {
    let mut registers = [0usize; 20];
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the stores stay within `registers`. The clobbers make the prologue save what only Windows preserves.
    unsafe {
        std::arch::asm!(
            "mov [rax], rbx", "mov [rax + 8], rbp", "mov [rax + 16], r12",
            "mov [rax + 24], r13", "mov [rax + 32], r14", "mov [rax + 40], r15",
            in("rax") registers.as_mut_ptr(), clobber_abi("sysv64"), options(nostack, preserves_flags),
        );
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the stores stay within `registers`.
    unsafe {
        std::arch::asm!(
            "stp x19, x20, [x0]", "stp x21, x22, [x0, 16]", "stp x23, x24, [x0, 32]",
            "stp x25, x26, [x0, 48]", "stp x27, x28, [x0, 64]", "str x29, [x0, 80]",
            "stp d8, d9, [x0, 96]", "stp d10, d11, [x0, 112]", "stp d12, d13, [x0, 128]", "stp d14, d15, [x0, 144]",
            in("x0") registers.as_mut_ptr(), options(nostack, preserves_flags),
        );
    }
    run();
    black_box(&registers);
}

/// Keeps more values alive across the call than any machine has callee-saved registers, so the prologue saves them all.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
#[inline(never)]
fn with_registers_spilled(run: &mut dyn FnMut()) {
    macro_rules! keep_across_call {
        ($($name:ident)*) => {
            $(let $name = black_box(0usize);)*
            run();
            $(black_box($name);)*
        };
    }
    keep_across_call!(a b c d e f g h i j k l m n o p q r s t u v w x y z);
}

#[cfg(any(target_os = "linux", target_os = "android"))]
mod system {
    use std::mem::MaybeUninit;

    /// An unlimited stack grows until it meets a mapping, and the kernel leaves it at least this much room.
    const MAX_MAIN_STACK_BYTES: usize = 128 << 20;

    pub fn bounds() -> Option<(usize, usize)> {
        main_thread_bounds().or_else(pthread_bounds)
    }

    /// For the main thread, glibc's `pthread_getattr_np` parses `/proc/self/maps`, which takes longer than making a
    /// runtime. The kernel puts the program's path at the very top of that stack, which gives the same answer.
    fn main_thread_bounds() -> Option<(usize, usize)> {
        // SAFETY: reading the auxiliary vector has no preconditions.
        let (path, page) = unsafe { (libc::getauxval(libc::AT_EXECFN), libc::getauxval(libc::AT_PAGESZ)) };
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: `limit` is valid for the write.
        if path == 0 || unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) } != 0 {
            return None;
        }
        // SAFETY: the entry points at a terminated string that lasts as long as the process.
        let length = unsafe { libc::strlen(path as *const _) };
        let high = (path as usize + length + 1).next_multiple_of(page as usize);
        let size = usize::try_from(limit.rlim_cur).unwrap_or(usize::MAX).min(MAX_MAIN_STACK_BYTES);
        let low = high.checked_sub(size)?;
        // SAFETY: these two system calls only return ids.
        let is_main = unsafe { libc::syscall(libc::SYS_gettid) == libc::syscall(libc::SYS_getpid) };
        (is_main && (low..high).contains(&(&raw const limit as usize))).then_some((low, high))
    }

    fn pthread_bounds() -> Option<(usize, usize)> {
        let mut attributes = MaybeUninit::uninit();
        let (mut low, mut size) = (std::ptr::null_mut(), 0);
        // SAFETY: the attributes are read and destroyed only after the first call has initialized them.
        unsafe {
            if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
                return None;
            }
            let status = libc::pthread_attr_getstack(attributes.as_ptr(), &mut low, &mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
            (status == 0).then_some((low as usize, low as usize + size))
        }
    }
}

#[cfg(target_vendor = "apple")]
mod system {
    pub fn bounds() -> Option<(usize, usize)> {
        // SAFETY: both calls only read the running thread's descriptor.
        let (high, size) = unsafe {
            let thread = libc::pthread_self();
            (libc::pthread_get_stackaddr_np(thread) as usize, libc::pthread_get_stacksize_np(thread))
        };
        Some((high - size, high))
    }
}

#[cfg(windows)]
mod system {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetCurrentThreadStackLimits(low: *mut usize, high: *mut usize);
    }

    pub fn bounds() -> Option<(usize, usize)> {
        let (mut low, mut high) = (0, 0);
        // SAFETY: both pointers are valid for a write.
        unsafe { GetCurrentThreadStackLimits(&mut low, &mut high) };
        Some((low, high))
    }
}

#[cfg(not(any(target_os = "linux", target_os = "android", target_vendor = "apple", windows)))]
mod system {
    pub fn bounds() -> Option<(usize, usize)> {
        None
    }
}
