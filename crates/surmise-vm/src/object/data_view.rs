//! The internal slots of a `DataView`, which optimized code reads.

use crate::{ArrayBuffer, Context, Instance, NativeData, Object, Shape, ShapeFlags, Trace};

#[derive(Trace)]
pub struct DataView {
    pub buffer: Instance<ArrayBuffer>,
    pub byte_offset: usize,
    /// `None` to follow the length of a resizable buffer.
    pub length: Option<usize>,
    /// The address of the first byte, while the buffer is not detached.
    pub(crate) data: usize,
    /// The length, if that is an int32 and can change only by detaching. Otherwise −1, so no index is within it.
    pub(crate) fixed_length: i32,
}

impl NativeData for DataView {
    const NAME: &'static str = "DataView";
    const FLAGS: ShapeFlags = ShapeFlags::DATA_VIEW;
}

impl DataView {
    /// The view need not lie within the buffer: [`DataView::current_length`] tells.
    pub fn new(buffer: Instance<ArrayBuffer>, byte_offset: usize, length: Option<usize>) -> DataView {
        let data = (buffer.data() as usize).wrapping_add(byte_offset);
        let mut view = DataView { buffer, byte_offset, length, data, fixed_length: -1 };
        if buffer.max_length.is_none()
            && let Some(length) = view.current_length().and_then(|length| i32::try_from(length).ok())
        {
            view.fixed_length = length;
        }
        view
    }

    pub fn into_object(self, cx: &Context, prototype: Object) -> Instance<DataView> {
        let mut layout = Instance::<DataView>::layout();
        layout.flags |= self.buffer.view_flags();
        Instance::with_shape(cx, Shape::root(cx, Some(prototype), layout), &[], self)
    }

    /// The length in bytes, or `None` if the buffer is detached or has shrunk below the view.
    #[inline]
    pub fn current_length(&self) -> Option<usize> {
        let room = self.buffer.length().checked_sub(self.byte_offset).filter(|_| !self.buffer.is_detached())?;
        Some(self.length.unwrap_or(room)).filter(|&length| length <= room)
    }

    pub fn tracks_length(&self) -> bool {
        self.length.is_none()
    }
}
