//! Symbols, and the private names of classes, which are symbols that scripts cannot hold.

use surmise_heap::Header;

use crate::memory::cell_handle;
use crate::{Context, JsString, Kind, ShapeId};

#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SymbolKind {
    Ordinary,
    /// Made by `Symbol.for`.
    Registered,
    Private,
}

#[repr(C)]
pub struct SymbolCell {
    header: Header,
    kind: SymbolKind,
    /// At the offset of a string's flags, so that hashing a key needs no branch.
    hash: u32,
    description: Option<JsString>,
}

cell_handle!(pub Symbol(SymbolCell): Kind::Symbol);

impl Symbol {
    pub fn new(cx: &Context, description: Option<JsString>, kind: SymbolKind) -> Symbol {
        let hash = cx.next_hash();
        Symbol(cx.allocate(Kind::Symbol, ShapeId::SYMBOL, 0, |header| SymbolCell { header, kind, hash, description }))
    }

    pub fn description(self) -> Option<JsString> {
        self.0.description
    }

    #[inline]
    pub fn is_private(self) -> bool {
        self.0.kind == SymbolKind::Private
    }

    pub fn is_registered(self) -> bool {
        self.0.kind == SymbolKind::Registered
    }

    /// `Symbol(description)`, or `#name` for a private name.
    pub fn display(self, cx: &Context) -> String {
        let description = self.description().map(|text| text.excerpt(cx)).unwrap_or_default();
        if self.is_private() { description } else { format!("Symbol({description})") }
    }
}
