//! How derived code chooses what to do with a field.
//!
//! It calls a method on `&&&Field(field)`. Method lookup takes the first implementation that applies, from the most
//! references to the fewest. So a field is traced if it can be, and otherwise has to prove that it needs no tracing.

use super::{Marker, Root, Trace};

pub struct Field<'a, T>(pub &'a T);

/// Data that holds no handle. No handle is `Send`, so whatever is `Send` has none inside.
#[diagnostic::on_unimplemented(
    message = "the collector cannot trace `{Self}` here",
    note = "a field either implements `Trace`, or holds no handle and is `Send`",
    note = "in a cell, a reference that changes needs a `GcCell`, a `GcRefCell` or a `Tenured`"
)]
pub trait Plain {}

#[diagnostic::do_not_recommend]
impl<T: Send> Plain for T {}

pub trait RootField {
    fn trace_in_root(&self, marker: &mut Marker);
}

impl<T: Root> RootField for &&Field<'_, T> {
    #[inline(always)]
    fn trace_in_root(&self, marker: &mut Marker) {
        Root::trace(self.0, marker);
    }
}

pub trait TracedField {
    fn trace_in_cell(&self, marker: &mut Marker);

    #[inline(always)]
    fn trace_in_root(&self, marker: &mut Marker) {
        self.trace_in_cell(marker);
    }
}

impl<T: Trace> TracedField for &Field<'_, T> {
    #[inline(always)]
    fn trace_in_cell(&self, marker: &mut Marker) {
        Trace::trace(self.0, marker);
    }
}

pub trait PlainField<T> {
    #[inline(always)]
    fn trace_in_cell(&self, _: &mut Marker)
    where
        T: Plain,
    {
    }

    #[inline(always)]
    fn trace_in_root(&self, _: &mut Marker)
    where
        T: Plain,
    {
    }
}

impl<T> PlainField<T> for Field<'_, T> {}
