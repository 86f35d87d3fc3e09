//! Safe access to a range of a buffer's bytes.
//!
//! Other threads may write a shared buffer at any time, so Rust code never gets a slice of one: it works on
//! a copy, or moves bytes whose values do not matter to it.

use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use surmise_vm::{ArrayBuffer, Context, ElementType, Instance, JsResult, TypedArray, keep_alive};

/// Fails once the run is ending. Unlike a context, it can neither run a script nor collect a buffer.
pub type Poll<'a> = &'a dyn Fn() -> JsResult<()>;

/// Each use checks that the range is still within the buffer; callers make sure of that first.
#[derive(Clone, Copy)]
pub struct Span {
    pub buffer: Instance<ArrayBuffer>,
    pub offset: usize,
    pub length: usize,
}

impl Span {
    /// `count` elements of `array`, from `start` on.
    #[inline]
    pub fn of(array: TypedArray, start: usize, count: usize) -> Span {
        let size = array.element_type().size();
        Span { buffer: array.buffer(), offset: array.byte_offset() + start * size, length: count * size }
    }

    /// Good for `length` bytes until a script runs.
    #[inline]
    fn address(self) -> *mut u8 {
        if self.length == 0 {
            return std::ptr::dangling_mut();
        }
        assert!(self.offset.checked_add(self.length).is_some_and(|end| end <= self.buffer.length()));
        self.buffer.data().wrapping_add(self.offset)
    }

    /// These bytes of the span.
    #[inline]
    pub fn part(self, range: Range<usize>) -> Span {
        Span { offset: self.offset + range.start, length: range.len(), ..self }
    }

    /// Copies as much of `source` as fits. The two may overlap.
    #[inline]
    pub fn copy_from(self, cx: &Context, source: Span) -> JsResult<()> {
        let (to, from) = (self.address(), source.address());
        let mut parts = cx.parts(0..self.length.min(source.length));
        while let Some(part) = if to > from { parts.next_back() } else { parts.next() } {
            let part = part?;
            // SAFETY: both addresses are good for the whole range, since a poll runs no script.
            unsafe { to.add(part.start).copy_from(from.add(part.start), part.len()) };
        }
        keep_alive((self.buffer, source.buffer));
        Ok(())
    }

    pub fn copy_from_slice(self, bytes: &[u8]) {
        // SAFETY: both addresses are good for at least this many bytes.
        unsafe { self.address().copy_from(bytes.as_ptr(), self.length.min(bytes.len())) }
    }

    fn to_vec(self) -> Vec<u8> {
        let mut bytes = vec![0; self.length];
        // SAFETY: both addresses are good for this many bytes.
        unsafe { self.address().copy_to(bytes.as_mut_ptr(), self.length) };
        bytes
    }

    /// `read` is given no context, so it can neither run a script nor collect the buffer.
    pub fn inspect<A, R>(self, argument: A, read: fn(&[u8], A) -> R) -> R
    where
        A: Copy + Send,
    {
        self.with_bytes(move |bytes| read(bytes, argument))
    }

    /// Neither a context nor a handle is `Send`, so `read` can neither run a script nor collect the buffer.
    #[inline]
    pub fn with_bytes<R>(self, read: impl FnOnce(&[u8]) -> R + Send) -> R {
        if self.buffer.is_shared {
            return read(&self.to_vec());
        }
        // SAFETY: the address is good for `length` bytes, which only this thread can reach.
        read(unsafe { std::slice::from_raw_parts(self.address(), self.length) })
    }

    /// Like [`Span::with_bytes`], to change the bytes.
    #[inline]
    pub fn with_bytes_mut<R>(self, change: impl FnOnce(&mut [u8]) -> R + Send) -> R {
        if self.buffer.is_shared {
            let mut bytes = self.to_vec();
            let result = change(&mut bytes);
            self.copy_from_slice(&bytes);
            return result;
        }
        // SAFETY: the address is good for `length` bytes, which only this thread can reach.
        change(unsafe { std::slice::from_raw_parts_mut(self.address(), self.length) })
    }

    /// Like [`Span::inspect`], to change the bytes, which may take long.
    pub fn edit<A: Copy + Send>(
        self,
        cx: &Context,
        argument: A,
        change: fn(&mut [u8], A, Poll) -> JsResult<()>,
    ) -> JsResult<()> {
        if self.buffer.is_shared {
            let (_claim, mut bytes) = (cx.claim(self.length)?, Vec::with_capacity(self.length));
            cx.parts(0..self.length).try_for_each(|part| part.map(|part| bytes.extend(self.part(part).to_vec())))?;
            change(&mut bytes, argument, &|| cx.poll())?;
            let store = |part: Range<usize>| self.part(part.clone()).copy_from_slice(&bytes[part]);
            return cx.parts(0..self.length).try_for_each(|part| part.map(store));
        }
        // SAFETY: the address is good for `length` bytes, which only this thread can reach.
        let bytes = unsafe { std::slice::from_raw_parts_mut(self.address(), self.length) };
        let outcome = change(bytes, argument, &|| cx.poll());
        keep_alive(self.buffer);
        outcome
    }

    /// The bits of the element that is this span.
    #[inline(always)]
    pub fn load(self, element: ElementType) -> u64 {
        assert!(self.length == element.size());
        // SAFETY: the address is good for one element.
        unsafe { element.read(self.address()) }
    }

    /// Stores `bits` in every element.
    #[inline(always)]
    pub fn fill(self, element: ElementType, bits: u64) {
        let (start, size) = (self.address(), element.size());
        // SAFETY: only whole elements within the span are written.
        (0..self.length / size).for_each(|index| unsafe { element.write(start.add(index * size), bits) });
    }

    /// Atomically replaces the element that is this span, unless `change` declines, and gives its old bits.
    pub fn update(self, change: &dyn Fn(u64) -> Option<u64>) -> u64 {
        let address = self.address();
        assert!(matches!(self.length, 1 | 2 | 4 | 8) && address.addr().is_multiple_of(self.length));
        macro_rules! update {
            ($atomic:ty) => {{
                // SAFETY: the address is aligned, and good for an integer of this size.
                let atomic = unsafe { <$atomic>::from_ptr(address.cast()) };
                let (Ok(old) | Err(old)) = atomic.fetch_update(SeqCst, SeqCst, |old| Some(change(old.into())? as _));
                old.into()
            }};
        }
        match self.length {
            1 => update!(AtomicU8),
            2 => update!(AtomicU16),
            4 => update!(AtomicU32),
            _ => update!(AtomicU64),
        }
    }
}
