//! Bytes that the host and a script both see, without copying.

use std::ptr::NonNull;

use surmise_builtins::binary::Span;
pub(crate) use surmise_builtins::binary::adopt_bytes as adopt;
use surmise_vm as vm;

use super::object::handle;
use crate::{Context, Error, ErrorKind, Object, Result};

/// A handle to an `ArrayBuffer`, a typed array or a `DataView`, whose bytes the host can read and write in place.
///
/// ```
/// # use surmise::{Buffer, Runtime};
/// let mut rt = Runtime::new();
/// let pixels = Buffer::new(&mut rt, vec![1, 2, 3])?;
/// rt.set_global("pixels", &pixels)?;
/// rt.eval::<()>("pixels.reverse()")?;
/// assert_eq!(pixels.bytes(&rt)?, [3, 2, 1]);
/// # Ok::<(), surmise::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Buffer(Object);

handle!([] Buffer: Object, "an ArrayBuffer or a view of one", is_buffer);

pub(crate) fn is_buffer(value: vm::Value) -> bool {
    Span::of_source(value).is_some()
}

/// The bytes of a value that [`is_buffer`], which last until a script or the collector next runs.
fn span(value: vm::Value) -> Result<NonNull<[u8]>> {
    let Some(Span { buffer, offset, length }) = Span::of_source(value).filter(|span| !span.buffer.is_shared) else {
        return Err(Error::of(ErrorKind::Conversion, "the bytes of a SharedArrayBuffer cannot be borrowed"));
    };
    let start = NonNull::new(buffer.data().wrapping_add(offset)).filter(|_| length > 0);
    Ok(NonNull::slice_from_raw_parts(start.unwrap_or(NonNull::dangling()), length))
}

/// A copy of the bytes of a value that [`is_buffer`].
#[cfg(feature = "serde")]
pub(crate) fn copy_bytes(value: vm::Value) -> Result<Vec<u8>> {
    // SAFETY: the bytes are not shared with another thread, and nothing runs during the copy.
    Ok(unsafe { span(value)?.as_ref() }.to_vec())
}

impl Buffer {
    fn wrap(cx: &Context, buffer: vm::Value) -> Buffer {
        Buffer(Object::wrap(cx, buffer))
    }

    /// A `Uint8Array` that takes over the vector's allocation. The bytes are copied only if the allocator has not
    /// aligned them for every kind of typed array.
    pub fn new(cx: &mut Context, bytes: Vec<u8>) -> Result<Buffer> {
        cx.enter(|cx, vm| Ok(Buffer::wrap(cx, adopt(vm, bytes)?)))
    }

    /// The bytes; none if the buffer is detached. It fails for a `SharedArrayBuffer`, which other threads may change.
    pub fn bytes<'a>(&self, cx: &'a Context) -> Result<&'a [u8]> {
        // SAFETY: only a script or the collector can change or free the bytes, and both need a `&mut Context`.
        Ok(unsafe { span(self.raw(cx)?)?.as_ref() })
    }

    /// The bytes, to change.
    pub fn bytes_mut<'a>(&self, cx: &'a mut Context) -> Result<&'a mut [u8]> {
        // SAFETY: every other way to the bytes goes through the context, which is borrowed mutably.
        Ok(unsafe { span(self.raw(cx)?)?.as_mut() })
    }
}
