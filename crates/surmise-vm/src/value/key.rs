//! Property keys, compared by their bits.

use crate::{Context, JsString, Symbol, Trace, Value};

/// An array index (below 2^32 - 1), an interned string that spells none, or a symbol.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Debug, Trace)]
pub struct Key(Value);

impl Key {
    /// Stands for every index at once in watchpoints, and for no key in tables.
    pub const ELEMENTS: Key = Key(Value::HOLE);
    /// Stands for the whole set of keys in watchpoints.
    pub const ANY: Key = Key(Value::NULL);
    pub const MAX_INDEX: u32 = u32::MAX - 1;

    #[inline(always)]
    pub fn index(index: u32) -> Key {
        debug_assert!(index <= Key::MAX_INDEX);
        Key(Value::int(index as i32))
    }

    /// The key of any whole number, such as a position in an array-like object.
    #[inline]
    pub fn integer(cx: &Context, integer: u64) -> Key {
        if integer <= u64::from(Key::MAX_INDEX) { Key::index(integer as u32) } else { cx.key(&integer.to_string()) }
    }

    #[inline(always)]
    pub(crate) fn from_atom(atom: JsString) -> Key {
        debug_assert!(atom.is_name());
        Key(atom.into())
    }

    /// The key for `value` when no conversion or lookup is needed to find it.
    #[inline(always)]
    pub fn immediate(value: Value) -> Option<Key> {
        if let Some(int) = value.as_int() {
            return (int >= 0).then_some(Key(value));
        }
        (value.as_string().is_some_and(JsString::is_name) || value.as_symbol().is_some()).then_some(Key(value))
    }

    /// The value as a key that is no index, if that takes neither a conversion nor a search.
    #[inline(always)]
    pub fn known_name(cx: &Context, value: Value) -> Option<Key> {
        match value.as_string() {
            Some(string) if string.is_name() => Some(Key(value)),
            Some(string) => string.known_atom(cx).filter(|atom| atom.is_name()).map(Key::from_atom),
            None => value.as_symbol().map(Key::from),
        }
    }

    #[inline(always)]
    pub fn as_index(self) -> Option<u32> {
        self.0.as_int().map(|int| int as u32)
    }

    /// `None` for symbols and for indices.
    #[inline]
    pub fn as_name(self) -> Option<JsString> {
        self.0.as_string()
    }

    #[inline]
    pub fn as_symbol(self) -> Option<Symbol> {
        self.0.as_symbol()
    }

    #[inline]
    pub fn is_symbol(self) -> bool {
        self.as_symbol().is_some()
    }

    #[inline]
    pub fn is_private(self) -> bool {
        self.as_symbol().is_some_and(Symbol::is_private)
    }

    /// The string or symbol that scripts see.
    #[inline]
    pub fn to_value(self, cx: &Context) -> Value {
        match self.as_index() {
            Some(index) => cx.number_to_string(f64::from(index)).into(),
            None => self.0,
        }
    }

    /// The key's own word: a name or symbol as it is, an index as an int32 that may have wrapped.
    #[inline(always)]
    pub fn raw(self) -> Value {
        self.0
    }

    #[inline(always)]
    pub fn hash(self) -> u32 {
        match self.0.as_cell() {
            // SAFETY: interned strings and symbols both keep their hash in the flags word.
            Some(cell) => (unsafe { *cell.as_ptr().cast::<u32>().add(3) }) >> crate::string::HASH_SHIFT,
            None => self.0.bits() as u32,
        }
    }

    /// The key as messages show it.
    pub fn display(self, cx: &Context) -> String {
        match (self.as_index(), self.as_name(), self.as_symbol()) {
            (Some(index), ..) => index.to_string(),
            (_, Some(name), _) => name.excerpt(cx),
            (.., Some(symbol)) => symbol.display(cx),
            _ => "[elements]".to_owned(),
        }
    }
}

impl std::hash::Hash for Key {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u32(Key::hash(*self));
    }
}

impl From<Symbol> for Key {
    #[inline]
    fn from(symbol: Symbol) -> Key {
        Key(symbol.into())
    }
}

// SAFETY: a key is a transparent wrapper of a value.
unsafe impl crate::memory::Word for Key {}
