//! A short slice does not keep a long string alive.
//!
//! A major collection puts off marking the *owner* of such a slice, which is the cell with the characters. If nothing else
//! has marked it by the end, its slices get copies of their own.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use surmise_heap::{Gc, Header, Tracer};

use crate::{Context, JsString};

const MIN_OWNER_BYTES: usize = 1 << 10;
const MAX_SLICE_BYTES: usize = 6 << 10;
/// An owner is kept if the copies would take more than this fraction of it.
const COPIED_FRACTION: usize = 4;
/// What a copy takes beside its characters.
const CELL_BYTES: usize = 32;
/// No more than about this is copied in one pause.
const STEP_BYTES: usize = 1 << 20;

#[derive(Default)]
struct Slices {
    strings: Vec<JsString>,
    bytes: usize,
}

/// By owner.
#[derive(Default)]
pub(super) struct ShortSlices(RefCell<FxHashMap<Gc<Header>, Slices>>);

impl ShortSlices {
    #[inline]
    pub fn visit_owner(&self, slice: JsString, owner: Gc<Header>, tracer: &mut Tracer) {
        if tracer.is_marked(owner) {
            return;
        }
        let bytes = CELL_BYTES + slice.len() * if slice.is_wide() { 2 } else { 1 };
        let is_short = bytes <= MAX_SLICE_BYTES && owner.bytes() >= MIN_OWNER_BYTES.max(bytes * COPIED_FRACTION);
        if !(is_short && owner.is_old() && self.put_off(slice, owner, bytes)) {
            tracer.visit_leaf(owner);
        }
    }

    #[inline(never)]
    fn put_off(&self, slice: JsString, owner: Gc<Header>, bytes: usize) -> bool {
        let mut owners = self.0.borrow_mut();
        let slices = owners.entry(owner).or_default();
        slices.strings.push(slice);
        slices.bytes += bytes;
        let is_worth_it = slices.bytes * COPIED_FRACTION <= owner.bytes();
        if !is_worth_it {
            owners.remove(&owner);
        }
        is_worth_it
    }

    /// Copies out the slices of owners that are still white, and says whether none is left.
    pub fn detach(&self, cx: &Context, tracer: &Tracer) -> bool {
        let (mut owners, mut copied) = (self.0.borrow_mut(), 0);
        owners.retain(|&owner, slices| {
            if tracer.is_marked(owner) {
                return false;
            }
            while copied < STEP_BYTES
                && let Some(slice) = slices.strings.pop()
            {
                // It may have been interned since.
                if slice.links() == Some((owner, None)) {
                    slice.copy_out_of_owner(cx);
                    copied += 4 * CELL_BYTES + slice.len();
                }
            }
            !slices.strings.is_empty()
        });
        if owners.is_empty() {
            owners.shrink_to_fit();
        }
        owners.is_empty()
    }
}
