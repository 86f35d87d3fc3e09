//! The word that starts every cell, and the pointer to a cell.
//!
//! ```text
//! 0           4      5         6               8
//! | shape id  | kind | GC bits | size in words |
//! ```
//!
//! The shape and the kind belong to the client, except that kind 0 marks filler, which is never a root. A size of 0
//! marks a large cell, whose real size is stored in front of it.

use std::cell::Cell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::mem::offset_of;
use std::ops::Deref;
use std::ptr::NonNull;

use crate::space::large;

/// The largest cell that is allocated in a block.
pub const MAX_SMALL_BYTES: usize = 8 * 1024;
/// The smallest cell. Every size is also a multiple of 8.
pub const MIN_CELL_BYTES: usize = 16;

pub(crate) const WORD: usize = 8;

#[inline]
pub(crate) const fn is_small_size(bytes: usize) -> bool {
    bytes >= MIN_CELL_BYTES && bytes <= MAX_SMALL_BYTES && bytes.is_multiple_of(WORD)
}

/// The first word of a cell.
#[repr(C, align(8))]
#[derive(Debug)]
pub struct Header {
    shape: Cell<u32>,
    kind: Cell<u8>,
    gc: Cell<u8>,
    words: Cell<u16>,
}

impl Header {
    pub const SHAPE_OFFSET: usize = offset_of!(Header, shape);
    pub const KIND_OFFSET: usize = offset_of!(Header, kind);
    pub const GC_OFFSET: usize = offset_of!(Header, gc);
    pub const WORDS_OFFSET: usize = offset_of!(Header, words);

    /// Set on an old cell whose stores the collector wants to hear of.
    pub const NEEDS_BARRIER: u8 = 1;
    /// An old cell has one of these two *marks*. Major collections use them in turn, so no header is ever unmarked.
    pub const OLD: u8 = 2 | 4;
    pub(crate) const FIRST_MARK: u8 = 2;
    /// The cell is in the remembered set.
    pub(crate) const REMEMBERED: u8 = 8;
    /// The cell needs its barrier even while it is remembered, since the barrier also marks the cards of a large cell.
    pub(crate) const OWNS_CARDS: u8 = 16;
    /// The major collection in progress will clear the cell's weak references.
    pub(crate) const HOLDS_WEAKLY: u8 = 32;
    /// Set only by the poison that stress mode writes over dead cells.
    pub(crate) const FREED: u8 = 0x80;

    pub const FILLER_KIND: u8 = 0;

    /// The header of a fresh young cell.
    #[inline]
    pub const fn word(shape: u32, kind: u8, bytes: usize) -> u64 {
        let words = if bytes > MAX_SMALL_BYTES { 0 } else { (bytes / WORD) as u16 };
        let (shape, kind, words) = (shape as u64, kind as u64, words as u64);
        if cfg!(target_endian = "little") { shape | kind << 32 | words << 48 } else { shape << 32 | kind << 24 | words }
    }

    #[inline]
    pub fn shape(&self) -> u32 {
        self.shape.get()
    }

    /// A shape id is a reference, so the caller also runs the write barrier.
    #[inline]
    pub fn set_shape(&self, shape: u32) {
        self.shape.set(shape);
    }

    #[inline]
    pub fn kind(&self) -> u8 {
        self.kind.get()
    }

    #[inline]
    pub fn set_kind(&self, kind: u8) {
        self.kind.set(kind);
    }

    /// The size of the whole cell, header included.
    #[inline]
    pub fn bytes(&self) -> usize {
        if self.is_large() { large::bytes_of(self) } else { self.small_bytes() }
    }

    #[inline]
    pub fn is_large(&self) -> bool {
        self.words.get() == 0
    }

    #[inline]
    pub fn is_old(&self) -> bool {
        self.bits() & Self::OLD != 0
    }

    #[inline]
    pub fn needs_barrier(&self) -> bool {
        self.bits() & Self::NEEDS_BARRIER != 0
    }

    #[inline]
    pub(crate) fn owns_cards(&self) -> bool {
        self.has(Self::OWNS_CARDS)
    }

    #[inline]
    pub(crate) fn has(&self, bits: u8) -> bool {
        self.bits() & bits != 0
    }

    #[inline]
    pub(crate) fn change_bits(&self, cleared: u8, set: u8) {
        self.gc.set(self.bits() & !cleared | set);
    }

    #[inline]
    pub(crate) fn small_bytes(&self) -> usize {
        usize::from(self.words.get()) * WORD
    }

    #[inline]
    pub(crate) fn bits(&self) -> u8 {
        self.gc.get()
    }

    #[inline]
    pub(crate) fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// A pointer to the whole cell, where `self` reaches only its first word.
    #[inline]
    pub(crate) fn cell(&self) -> Gc<Header> {
        // SAFETY: a header has no constructor, so every `&Header` points at a cell.
        unsafe { Gc::at(self.address()) }
    }
}

/// A pointer to a cell. It roots the cell only while it is on the native stack or in a register.
#[repr(transparent)]
pub struct Gc<T>(NonNull<T>);

impl<T> Gc<T> {
    /// # Safety
    /// `pointer` is the start of a live cell, laid out as a `T` that begins with a [`Header`]. Neither the result nor
    /// a copy of it is dereferenced after the cell has died.
    #[inline]
    pub const unsafe fn from_raw(pointer: *const T) -> Self {
        // SAFETY: a cell's address is not null.
        Gc(unsafe { NonNull::new_unchecked(pointer.cast_mut()) })
    }

    /// # Safety
    /// As for [`Gc::from_raw`].
    #[inline]
    pub(crate) unsafe fn at(address: usize) -> Self {
        // SAFETY: passed on to the caller.
        unsafe { Self::from_raw(address as *const T) }
    }

    #[inline]
    pub const fn as_ptr(self) -> *mut T {
        self.0.as_ptr()
    }

    #[inline]
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    /// # Safety
    /// The cell is laid out as a `U`.
    #[inline]
    pub const unsafe fn cast<U>(self) -> Gc<U> {
        Gc(self.0.cast())
    }

    #[inline]
    pub fn header(&self) -> &Header {
        // SAFETY: the cell is live and starts with a header, by the contract of `from_raw`.
        unsafe { self.0.cast().as_ref() }
    }

    #[inline]
    pub const fn erase(self) -> Gc<Header> {
        Gc(self.0.cast())
    }
}

impl<T> Clone for Gc<T> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Gc<T> {}

impl<T> Deref for Gc<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the cell is live and holds a `T`, by the contract of `from_raw`.
        unsafe { self.0.as_ref() }
    }
}

impl<T> PartialEq for Gc<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Gc<T> {}

impl<T> Hash for Gc<T> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.address());
    }
}

impl<T> fmt::Debug for Gc<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Gc({:p})", self.0)
    }
}
