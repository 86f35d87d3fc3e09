//! Allocation sites: an array literal or `new Array` learns the elements kind that its arrays reach, and whether those
//! that start empty stay so.

use std::cell::RefCell;

use crate::{Array, Context, ElementsKind};

#[derive(Clone, Copy)]
struct Site {
    kind: ElementsKind,
    /// Twice the number of its empty arrays that have grown, less the number that it has made.
    growth: i16,
    /// Whether one of its arrays has needed a copy of shared elements.
    is_written: bool,
}

impl Site {
    const NEW: Site = Site { kind: ElementsKind::PackedInt, growth: 0, is_written: false };
}

/// Arrays name their site by number. A number may be reused while old arrays still have it, which
/// costs at worst a kind that is too general.
#[derive(Default)]
pub struct AllocationSites {
    sites: RefCell<Vec<Site>>,
    free: RefCell<Vec<u32>>,
}

impl AllocationSites {
    pub fn create(&self) -> u32 {
        let mut sites = self.sites.borrow_mut();
        let site = self.free.borrow_mut().pop().unwrap_or(sites.len() as u32 + 1);
        let length = sites.len().max(site as usize);
        sites.resize(length, Site::NEW);
        sites[site as usize - 1] = Site::NEW;
        site
    }

    pub(crate) fn release(&self, site: u32) {
        self.free.borrow_mut().extend((site != 0).then_some(site));
    }

    #[inline]
    fn get(&self, site: u32) -> Site {
        self.sites.borrow().get((site as usize).wrapping_sub(1)).copied().unwrap_or(Site::NEW)
    }

    #[inline]
    fn change(&self, site: u32, change: impl FnOnce(&mut Site)) {
        self.sites.borrow_mut().get_mut((site as usize).wrapping_sub(1)).map(change);
    }

    #[inline]
    pub fn kind(&self, site: u32) -> ElementsKind {
        self.get(site).kind
    }

    /// Whether most of the site's empty arrays gain an element, so that room for one is best made with the array.
    pub fn usually_grows(&self, site: u32) -> bool {
        self.get(site).growth > 0
    }

    #[inline]
    pub(crate) fn widen(&self, site: u32, kind: ElementsKind) {
        if kind.is_dense() && kind != self.kind(site) {
            self.change(site, |site| site.kind = site.kind.join(kind));
        }
    }

    #[inline]
    pub(crate) fn is_written(&self, site: u32) -> bool {
        self.get(site).is_written
    }

    pub(crate) fn note_write(&self, site: u32) {
        self.change(site, |site| site.is_written = true);
    }

    #[inline]
    pub(crate) fn note_growth(&self, site: u32) {
        self.change(site, |site| site.growth = site.growth.saturating_add(2));
    }
}

impl Array {
    pub(crate) fn note_transition(self, cx: &Context, from: ElementsKind, to: ElementsKind) {
        cx.allocation_sites.widen(self.0.site.get(), to);
        if cx.is_listening() {
            cx.report_transition(from, to);
            cx.observer().inspect(|observer| observer.elements_changed(cx, self, from));
        }
    }

    /// Zero if it has none.
    pub fn allocation_site(self) -> u32 {
        self.0.site.get()
    }

    /// An array literal's array.
    pub fn from_site(cx: &Context, site: u32, values: &[crate::Value]) -> Array {
        let array = Array::from_slice_as(cx, cx.allocation_sites.kind(site), values);
        array.adopt_site(cx, site)
    }

    #[inline]
    pub fn adopt_site(self, cx: &Context, site: u32) -> Array {
        self.0.site.set(site);
        cx.allocation_sites.widen(site, self.elements_kind());
        if self.is_empty() {
            cx.allocation_sites.change(site, |site| site.growth = site.growth.saturating_sub(1));
        }
        self
    }
}
