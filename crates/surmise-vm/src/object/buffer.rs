//! The bytes behind `ArrayBuffer` and `SharedArrayBuffer`.
//!
//! The bytes never move: a resizable buffer reserves its maximum at once, as untouched zero pages. So a
//! view can keep a raw pointer for as long as it keeps its buffer, and that buffer is not detached.

use std::alloc::Layout;
use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Context, Footprint, Instance, JsResult, Marker, NativeData, Object, Trace, WaiterQueue};

const ALIGNMENT: usize = 16;
/// What a buffer takes beside its bytes, with the allocator's share.
const OVERHEAD: usize = size_of::<SharedBytes>() + 64;

/// An allocation that buffers in several runtimes may share.
pub struct SharedBytes {
    start: NonNull<u8>,
    capacity: usize,
    /// The vector that owns the bytes, if they came from one. Nothing reads it.
    donor: Option<Vec<u8>>,
    length: AtomicUsize,
    waiters: Mutex<WaiterQueue>,
}

// SAFETY: the type hands out only a raw pointer, and what is done through it is its user's concern.
unsafe impl Send for SharedBytes {}
// SAFETY: as above.
unsafe impl Sync for SharedBytes {}

impl SharedBytes {
    fn layout(capacity: usize) -> Option<Layout> {
        Layout::from_size_align(capacity.max(1), ALIGNMENT).ok()
    }

    fn zeroed(length: usize, capacity: usize) -> Option<SharedBytes> {
        // SAFETY: the layout's size is not zero.
        let start = NonNull::new(unsafe { std::alloc::alloc_zeroed(SharedBytes::layout(capacity)?) })?;
        Some(SharedBytes { start, capacity, donor: None, length: AtomicUsize::new(length), waiters: Mutex::default() })
    }

    /// Takes over the vector's allocation, or copies it if that is not aligned for every element type.
    pub fn from_vec(mut bytes: Vec<u8>) -> Option<SharedBytes> {
        let (start, length) = (NonNull::new(bytes.as_mut_ptr())?, bytes.len());
        if start.cast::<u64>().is_aligned() {
            let (donor, waiters) = (Some(bytes), Mutex::default());
            return Some(SharedBytes { start, capacity: length, donor, length: AtomicUsize::new(length), waiters });
        }
        let copy = SharedBytes::zeroed(length, length)?;
        // SAFETY: both allocations hold `length` bytes.
        unsafe { copy.start.copy_from_nonoverlapping(start, length) };
        Some(copy)
    }

    /// The current length in bytes. A shared buffer grows by changing it atomically, within its maximum.
    pub fn length(&self) -> &AtomicUsize {
        &self.length
    }

    /// A waiter compares the element and joins under one hold of this lock, so that it misses no notification.
    pub fn waiters(&self) -> MutexGuard<'_, WaiterQueue> {
        self.waiters.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for SharedBytes {
    fn drop(&mut self) {
        if let Some(layout) = SharedBytes::layout(self.capacity).filter(|_| self.donor.is_none()) {
            // SAFETY: `zeroed` allocated `start` with this layout.
            unsafe { std::alloc::dealloc(self.start.as_ptr(), layout) };
        }
    }
}

pub struct ArrayBuffer {
    /// Null once detached.
    pub(crate) data: Cell<*mut u8>,
    bytes: RefCell<Option<Arc<SharedBytes>>>,
    /// Counts the greatest length so far, since shrinking gives no page back.
    footprint: Footprint,
    pub max_length: Option<usize>,
    pub is_shared: bool,
}

// SAFETY: it holds no handle, and `data` points into `bytes`, which is `Send`.
unsafe impl Trace for ArrayBuffer {
    fn trace(&self, _: &mut Marker) {}
}

impl NativeData for ArrayBuffer {
    const NAME: &'static str = "ArrayBuffer";
}

impl ArrayBuffer {
    pub const MAX_LENGTH: u64 = 1 << 35;

    pub fn new(
        cx: &Context,
        prototype: Object,
        length: u64,
        max_length: Option<u64>,
        is_shared: bool,
    ) -> JsResult<Instance<ArrayBuffer>> {
        let failed = || cx.range_error("Array buffer allocation failed");
        let capacity = max_length.unwrap_or(length).max(length);
        // Room to grow is no part of the heap, but it must not take the address space that the heap relies on.
        let crowds_heap = || surmise_heap::address_room().is_some_and(|room| capacity - length > room as u64 / 2);
        if capacity > ArrayBuffer::MAX_LENGTH || capacity > length && crowds_heap() {
            return Err(failed());
        }
        cx.check_allocation(length as usize)?;
        let bytes = SharedBytes::zeroed(length as usize, capacity as usize).ok_or_else(failed)?;
        Ok(ArrayBuffer::over(cx, prototype, Arc::new(bytes), max_length.is_some(), is_shared))
    }

    /// A buffer over bytes that exist already: transferred ones, or another agent's.
    pub fn over(
        cx: &Context,
        prototype: Object,
        bytes: Arc<SharedBytes>,
        resizable: bool,
        is_shared: bool,
    ) -> Instance<ArrayBuffer> {
        let (data, max_length) = (Cell::new(bytes.start.as_ptr()), resizable.then_some(bytes.capacity));
        let buffer = ArrayBuffer {
            data,
            bytes: RefCell::new(Some(bytes)),
            footprint: Footprint::default(),
            max_length,
            is_shared,
        };
        let buffer = Instance::new(cx, prototype, buffer);
        buffer.count_growth(cx);
        buffer
    }

    /// The first byte. The pointer is good until the buffer is detached or dies, so use the buffer
    /// after the pointer's last use if anything allocates in between.
    #[inline]
    pub fn data(&self) -> *mut u8 {
        self.data.get()
    }

    #[inline]
    pub fn is_detached(&self) -> bool {
        self.data.get().is_null()
    }

    #[inline]
    pub fn length(&self) -> usize {
        self.bytes.borrow().as_ref().map_or(0, |bytes| bytes.length.load(Ordering::SeqCst))
    }

    pub fn shared_bytes(&self) -> Option<Arc<SharedBytes>> {
        self.bytes.borrow().clone()
    }

    /// Sets the length of a resizable buffer that is not shared, within its maximum.
    pub fn resize(&self, cx: &Context, length: usize) -> JsResult<()> {
        let Some(bytes) = self.shared_bytes() else { return Ok(()) };
        assert!(self.max_length.is_some_and(|max| length <= max));
        let old = self.length();
        cx.check_allocation(length.saturating_sub(self.footprint.bytes()))?;
        // SAFETY: both lengths are within the allocation. Bytes past the length are kept zero.
        unsafe { self.data().add(length.min(old)).write_bytes(0, old.saturating_sub(length)) };
        bytes.length.store(length, Ordering::SeqCst);
        self.count_growth(cx);
        Ok(())
    }

    /// Counts the buffer against the heap at the length that it has grown to.
    pub fn count_growth(&self, cx: &Context) {
        self.footprint.set(&cx.heap, self.footprint.bytes().max(OVERHEAD + self.length()));
    }

    /// Takes the bytes away.
    pub fn detach(&self, cx: &Context) -> Option<Arc<SharedBytes>> {
        cx.no_buffer_detached.fire(cx);
        self.data.set(std::ptr::null_mut());
        self.footprint.set(&cx.heap, 0);
        self.bytes.take()
    }
}
