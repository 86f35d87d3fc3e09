//! The native stack: where it lies, and the words that it and the registers hold.

use std::cell::Cell;
use std::hint::black_box;
use std::marker::PhantomData;
use std::ops::Range;

use crate::heap::Heap;
use crate::processor::with_registers_spilled;

/// The lowest and highest address of a stack, if they are known.
type Bounds = Option<(usize, usize)>;

thread_local!(static BOUNDS: Cell<Option<Bounds>> = const { Cell::new(None) });

/// The lowest and highest address of the current thread's stack, where the system tells.
// A fiber can change threads between two calls, so no caller may keep the address of the thread's variable.
#[inline(never)]
pub fn stack_bounds() -> Bounds {
    let bounds = BOUNDS.get().unwrap_or_else(system::bounds);
    BOUNDS.set(Some(bounds));
    bounds
}

/// Has [`stack_bounds`] give `bounds` on this thread until `run` returns, for a `run` that switches to a fiber.
///
/// # Safety
/// All of that range must be usable as one stack.
#[inline(never)]
pub unsafe fn with_stack_bounds<R>(bounds: (usize, usize), run: impl FnOnce() -> R) -> R {
    struct Restore(Option<Bounds>);
    impl Drop for Restore {
        fn drop(&mut self) {
            BOUNDS.set(self.0);
        }
    }
    let _outer = Restore(BOUNDS.replace(Some(Some(bounds))));
    run()
}

/// Whether `base` lies further up the running stack. A host's code can have moved to another, as a coroutine does.
#[inline(never)]
pub(crate) fn is_below(base: usize) -> bool {
    /// How far a stack of unknown bounds is trusted to reach.
    const UNKNOWN_DEPTH: usize = 224 * 1024;
    let marker = 0u8;
    let known = stack_bounds().filter(|&(low, high)| (low..high).contains(&base));
    let low = known.map_or(base.saturating_sub(UNKNOWN_DEPTH), |(low, _)| low);
    (low..base).contains(&(black_box(&raw const marker) as usize))
}

/// A place on the native stack above which the frames hold all their values: none is left in a register.
pub(crate) struct StackMark {
    outer: *const StackMark,
    address: Cell<usize>,
}

impl Heap {
    /// Runs `run` beneath a mark, which [`NativeStack::marks`] lists meanwhile.
    #[inline(always)]
    pub fn with_stack_mark<R>(&self, run: impl FnOnce() -> R) -> R {
        with_registers_spilled(
            #[inline(always)]
            move |address| {
                let place_and_run = |place: *mut usize| {
                    // SAFETY: the place is the mark's own field.
                    unsafe { place.write(address) };
                    run()
                };
                // SAFETY: the registers have been spilled from that address up.
                unsafe { self.with_stack_mark_placed_later(place_and_run) }
            },
        )
    }

    /// [`Heap::with_stack_mark`] for a call that saves the registers itself.
    ///
    /// # Safety
    /// Before anything can collect, `run` stores through its pointer an address above which the stack holds all the values
    /// of its callers.
    #[inline(always)]
    pub unsafe fn with_stack_mark_placed_later<R>(&self, run: impl FnOnce(*mut usize) -> R) -> R {
        struct Unlink<'a>(&'a Heap, StackMark);
        impl Drop for Unlink<'_> {
            #[inline(always)]
            fn drop(&mut self) {
                self.0.innermost_mark.set(self.1.outer);
            }
        }
        let mark = Unlink(self, StackMark { outer: self.innermost_mark.get(), address: Cell::new(0) });
        self.innermost_mark.set(&raw const mark.1);
        run(mark.1.address.as_ptr())
    }

    /// Only within a collection, which has set a mark and has checked that the base lies on the running stack.
    pub(crate) fn native_stack(&self) -> NativeStack<'_> {
        let base = self.stack_base.get() & !(size_of::<usize>() - 1);
        NativeStack { innermost_mark: self.innermost_mark.get(), base, collection: PhantomData }
    }
}

/// The frames of the program, while it has stopped for a collection.
pub struct NativeStack<'a> {
    innermost_mark: *const StackMark,
    base: usize,
    collection: PhantomData<&'a Heap>,
}

impl NativeStack<'_> {
    /// From the call of the collector up to the stack's base. It is empty if the heap has no base.
    pub fn extent(&self) -> Range<usize> {
        self.marks().next().unwrap_or(self.base)..self.base
    }

    /// The addresses of the marks, the lowest first. That one is the collector's own.
    pub fn marks(&self) -> impl Iterator<Item = usize> {
        // SAFETY: a mark is unlinked before its frame ends, and these frames outlast the collection.
        let marks =
            std::iter::successors(unsafe { self.innermost_mark.as_ref() }, |mark| unsafe { mark.outer.as_ref() });
        marks.map(|mark| mark.address.get()).filter(|&address| address < self.base)
    }

    /// The words at these addresses, which must be aligned and within the extent.
    pub fn words(&self, addresses: Range<usize>) -> impl Iterator<Item = usize> + use<'_> {
        let extent = self.extent();
        assert!(addresses.start.is_multiple_of(size_of::<usize>()));
        assert!(addresses.is_empty() || extent.start <= addresses.start && addresses.end <= extent.end);
        // SAFETY: the stack is mapped throughout its extent. The read is volatile because the compiler knows nothing of
        // these words, some of which were never written.
        addresses.step_by(size_of::<usize>()).map(|address| unsafe { (address as *const usize).read_volatile() })
    }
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
    use windows_sys::Win32::System::Threading::{GetCurrentThreadStackLimits, SetThreadStackGuarantee};

    /// The last page is never committed, and the guard pages lie above it.
    const GUARD_BYTES: usize = 16 << 10;

    /// The system reports an overflow while the thread's *guarantee* is still left, for a handler to run on.
    pub fn bounds() -> Option<(usize, usize)> {
        let (mut low, mut high, mut guarantee) = (0, 0, 0);
        // SAFETY: each pointer is valid for a write. A guarantee of zero only asks for the present one.
        unsafe {
            GetCurrentThreadStackLimits(&mut low, &mut high);
            SetThreadStackGuarantee(&mut guarantee);
        }
        Some((high.min(low + GUARD_BYTES + guarantee as usize), high))
    }
}

#[cfg(not(any(target_os = "linux", target_os = "android", target_vendor = "apple", windows)))]
mod system {
    pub fn bounds() -> Option<(usize, usize)> {
        None
    }
}
