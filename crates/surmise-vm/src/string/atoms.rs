//! The table of interned strings. It holds them weakly.

use std::cell::{Cell, OnceCell, RefCell};
use std::hash::{BuildHasher, Hasher};

use hashbrown::HashTable;
use smallvec::SmallVec;
use surmise_heap::Gc;

use super::chars::fits_latin1;
use super::{DEPENDENT, FORWARDED, HASH_SHIFT, INTERNED, MIN_SHARED_LENGTH, NAME, StringCell, WIDE};
use crate::{Chars, Context, Footprint, JsString, Key, Marker, Root};

const TWINS: usize = 256;

/// A string that was lately found to have the text of an atom, and that atom.
type Twin = Cell<Option<[JsString; 2]>>;

#[repr(C)]
pub(crate) struct Atoms {
    /// Generated code reads this table; an empty entry sends it to the slow path.
    pub(crate) single_characters: [Cell<Option<JsString>>; 256],
    table: RefCell<HashTable<JsString>>,
    /// The entries that a young collection may free.
    young: RefCell<Vec<JsString>>,
    /// While a major collection sweeps the table, the bucket that it has come to.
    swept: Cell<Option<usize>>,
    /// By the address of the string.
    twins: OnceCell<Box<[Twin; TWINS]>>,
    hasher: foldhash::fast::RandomState,
    footprint: Footprint,
}

/// Spreads a stored hash over the bits that the tables use. Their tag, the top seven, must vary with the low bits too:
/// neighbours in a large table have most others in common.
#[inline(always)]
pub(crate) fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

fn stored_hash(atom: &JsString) -> u64 {
    spread(atom.0.flags.get() >> HASH_SHIFT)
}

impl Atoms {
    pub fn new() -> Atoms {
        Atoms {
            single_characters: [const { Cell::new(None) }; 256],
            table: RefCell::new(HashTable::with_capacity(112)),
            young: RefCell::default(),
            swept: Cell::new(None),
            twins: OnceCell::new(),
            hasher: foldhash::fast::RandomState::default(),
            footprint: Footprint::default(),
        }
    }

    /// Equal for equal content in either width, and never zero.
    #[inline]
    pub fn hash(&self, chars: Chars) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        match chars {
            Chars::Wide(units) if fits_latin1(units) => {
                hasher.write(&units.iter().map(|&unit| unit as u8).collect::<SmallVec<[u8; 64]>>());
            }
            _ => hasher.write(chars.as_bytes()),
        }
        (hasher.finish() as u32 >> HASH_SHIFT).max(1)
    }

    #[inline]
    fn find(&self, cx: &Context, hash: u32, chars: Chars) -> Option<JsString> {
        let same = |atom: &JsString| {
            atom.0.flags.get() >> HASH_SHIFT == hash && atom.flat_chars() == chars && !cx.heap.is_dead(atom.0.header())
        };
        self.table.borrow().find(spread(hash), same).copied()
    }

    fn insert(&self, string: JsString, hash: u32) -> JsString {
        let name = if string.flat_chars().to_array_index().is_none() { NAME } else { 0 };
        string.0.flags.set(string.0.flags.get() | INTERNED | name | hash << HASH_SHIFT);
        let mut table = self.table.borrow_mut();
        if table.len() == table.capacity() {
            // The entries are about to move.
            self.swept.set(self.swept.get().and(Some(0)));
        }
        table.insert_unique(spread(hash), string, stored_hash);
        if !string.0.header().is_old() {
            self.young.borrow_mut().push(string);
        }
        string
    }

    #[inline]
    fn intern(&self, cx: &Context, hash: u32, chars: Chars) -> JsString {
        self.find(cx, hash, chars).unwrap_or_else(|| {
            let copy = match chars {
                Chars::Wide(units) if !fits_latin1(units) => {
                    JsString::build::<u16>(cx, chars.len(), |out| chars.copy_to(out))
                }
                _ => JsString::build::<u8>(cx, chars.len(), |out| chars.copy_to(out)),
            };
            self.insert(copy, hash)
        })
    }

    #[inline]
    pub fn single_character(&self, cx: &Context, byte: u8) -> JsString {
        self.single_characters[usize::from(byte)].get().unwrap_or_else(|| self.add_single_character(cx, byte))
    }

    #[cold]
    fn add_single_character(&self, cx: &Context, byte: u8) -> JsString {
        let atom = cx.intern_chars(Chars::Latin1(&[byte]));
        self.single_characters[usize::from(byte)].set(Some(atom));
        atom
    }

    #[inline(always)]
    fn twin_place(string: JsString) -> usize {
        (spread((string.0.address() / 8) as u32) >> 32) as usize % TWINS
    }

    #[inline]
    fn remember_twin(&self, string: JsString, atom: JsString) {
        let twins = self.twins.get_or_init(|| Box::new([const { Cell::new(None) }; TWINS]));
        twins[Atoms::twin_place(string)].set(Some([string, atom]));
    }

    /// Ends each collection's marking, since the pairs are weak.
    pub fn forget_twins(&self) {
        self.twins.get().into_iter().flat_map(|twins| twins.iter()).for_each(|pair| pair.set(None));
    }

    pub fn trace(&self, marker: &mut Marker) {
        self.single_characters.trace(marker);
    }

    pub fn sweep_young(&self, cx: &Context) {
        let mut table = self.table.borrow_mut();
        for dead in self.young.borrow_mut().drain(..).filter(|atom| !atom.0.header().is_old()) {
            if let Ok(entry) = table.find_entry(stored_hash(&dead), |&atom| atom == dead) {
                entry.remove();
            }
        }
        self.footprint.hold(&cx.heap, table.allocation_size());
    }

    pub fn start_sweeping(&self) {
        self.swept.set(Some(0));
    }

    /// Removes the dead atoms from `count` more buckets, and says whether it is done.
    pub fn sweep_old(&self, cx: &Context, count: usize) -> bool {
        let Some(start) = self.swept.get() else { return true };
        let mut table = self.table.borrow_mut();
        let end = table.num_buckets().min(start + count);
        for bucket in start..end {
            if let Ok(entry) = table.get_bucket_entry(bucket)
                && cx.heap.is_dead(entry.get().0.header())
            {
                entry.remove();
            }
        }
        self.swept.set((end < table.num_buckets()).then_some(end));
        if self.swept.get().is_none() {
            let room = table.len().max(1 << 14) * 4;
            table.shrink_to(room, stored_hash);
        }
        self.swept.get().is_none()
    }
}

impl JsString {
    /// The interned string with this content.
    #[inline]
    pub fn intern(self, cx: &Context) -> JsString {
        if self.is_interned() { self } else { self.intern_slow(cx) }
    }

    /// The atom with this text, if that is known without reading the text.
    #[inline(always)]
    pub(crate) fn known_atom(self, cx: &Context) -> Option<JsString> {
        if self.has(FORWARDED) {
            return Some(self.forwarding_atom());
        }
        let [string, atom] = cx.atoms.twins.get()?[Atoms::twin_place(self)].get()?;
        (string == self).then_some(atom)
    }

    #[inline(always)]
    pub(super) fn forwarding_atom(self) -> JsString {
        assert!(self.has(FORWARDED));
        // SAFETY: the characters of a forwarded string are those of an atom, which is flat and so has them after its fields.
        JsString(unsafe { Gc::from_raw(self.0.data.get().cast::<StringCell>().sub(1)) })
    }

    fn forward_to(self, cx: &Context, atom: JsString) {
        self.0.data.set(atom.0.data.get());
        self.0.flags.set(self.0.flags.get() | FORWARDED);
        cx.heap.write_barrier(self.0.header());
    }

    fn intern_slow(self, cx: &Context) -> JsString {
        if let Some(atom) = self.known_atom(cx) {
            return atom;
        }
        let was_hashed = self.0.flags.get() >> HASH_SHIFT != 0;
        let (hash, chars) = (self.hash(cx), self.chars(cx));
        if !self.has(DEPENDENT | WIDE) {
            let Some(atom) = cx.atoms.find(cx, hash, chars) else { return cx.atoms.insert(self, hash) };
            // A longer one may be the owner of slices, which take it to refer to nothing. Many strings are used only once.
            match was_hashed {
                true if self.len() < MIN_SHARED_LENGTH => self.forward_to(cx, atom),
                true => cx.atoms.remember_twin(self, atom),
                false => {}
            }
            return atom;
        }
        // A copy, so that a short key does not keep a long text alive.
        let atom = cx.atoms.intern(cx, hash, chars);
        // Ropes above this string rely on its width.
        if self.has(DEPENDENT) && atom.is_wide() == self.is_wide() {
            self.link().set(atom.0.erase());
            self.forward_to(cx, atom);
        }
        atom
    }

    #[inline]
    pub fn to_key(self, cx: &Context) -> Key {
        if self.is_name() {
            return Key::from_atom(self);
        }
        self.chars(cx).to_array_index().map_or_else(|| Key::from_atom(self.intern(cx)), Key::index)
    }
}

impl Context {
    #[inline]
    pub fn intern_chars(&self, chars: Chars) -> JsString {
        self.atoms.intern(self, self.atoms.hash(chars), chars)
    }

    pub fn intern(&self, text: &str) -> JsString {
        if text.is_ascii() { self.intern_chars(Chars::Latin1(text.as_bytes())) } else { self.string(text).intern(self) }
    }

    #[inline]
    pub fn key_from_chars(&self, chars: Chars) -> Key {
        chars.to_array_index().map_or_else(|| Key::from_atom(self.intern_chars(chars)), Key::index)
    }

    /// Costs a hash lookup. The commonest keys are ready in [`Context::names`].
    pub fn key(&self, text: &str) -> Key {
        self.intern(text).to_key(self)
    }
}
