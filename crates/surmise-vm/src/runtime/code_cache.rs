//! The code of texts that `eval` and `Function` are given again and again. It keeps its feedback and its machine code.
//!
//! A text is kept from the second time that it is seen, so a stream of different ones retains nothing.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{Chore, Code, Context, JsResult, JsString, Root, Trace};

/// Past any of these, the cache starts afresh.
const MAX_SIGHTINGS: usize = 4096;
const MAX_ENTRIES: usize = 512;
const MAX_CHARACTERS: usize = 1 << 17;
/// A longer one is left to [`super::long_texts`].
pub(super) const MAX_TEXT_LENGTH: usize = MAX_CHARACTERS / 2;

/// What the meaning of a text depends on, within a realm.
#[derive(Clone, Copy, PartialEq, Eq, Trace)]
pub enum TextRole {
    IndirectEval,
    /// By its index among the caller's calls of `eval`.
    DirectEval {
        caller: Code,
        index: u32,
    },
    Function {
        parameters_end: u32,
    },
}

#[derive(Trace)]
struct Entry {
    text: JsString,
    role: TextRole,
    /// Where the text was given, which stack traces of its code name.
    caller: Option<Code>,
    offset: u32,
    code: Code,
}

/// The hashes of a text and of its role.
type Fingerprint = (u32, usize);

#[derive(Default, Root)]
#[checkpoint(keep)]
struct CodeCache {
    /// Each text that has been seen, with the position of its entry if it has one.
    sightings: RefCell<FxHashMap<Fingerprint, Option<usize>>>,
    entries: RefCell<Vec<Entry>>,
    characters: Cell<usize>,
}

impl TextRole {
    fn hash(self) -> usize {
        match self {
            TextRole::IndirectEval => 0,
            TextRole::DirectEval { caller, index } => Arc::as_ptr(caller.template()) as usize + index as usize,
            TextRole::Function { parameters_end } => parameters_end as usize,
        }
    }
}

impl CodeCache {
    fn make_room_for(&self, text: JsString) {
        let is_full = self.sightings.borrow().len() >= MAX_SIGHTINGS
            || self.entries.borrow().len() >= MAX_ENTRIES
            || self.characters.get() + text.len() > MAX_CHARACTERS;
        if is_full {
            self.sightings.take();
            self.entries.take();
            self.characters.set(0);
        }
    }
}

impl Context {
    /// The code that `compile` gave for this text in this role before, or gives now.
    pub fn cached_code(
        &self,
        text: JsString,
        role: TextRole,
        compile: impl FnOnce() -> JsResult<Code>,
    ) -> JsResult<Code> {
        let _parsing = self.begin_chore(Chore::Parsing);
        if let Some(observer) = self.observer() {
            text.flatten(self);
            observer.text_given(self, text);
        }
        if text.len() > MAX_TEXT_LENGTH {
            return compile();
        }
        let realm = self.realm();
        let cache = realm.state::<CodeCache>();
        // A direct `eval` is known by its role, which spares a walk of the stack.
        let frame = if matches!(role, TextRole::DirectEval { .. }) { None } else { self.top_frame() };
        let (caller, offset) = frame.map_or((None, 0), |frame| (Some(frame.code), frame.offset));
        let fingerprint = (text.hash(self), role.hash().wrapping_add(offset as usize));
        let sighting = cache.sightings.borrow().get(&fingerprint).copied();
        if let Some(Some(position)) = sighting {
            let entry = &cache.entries.borrow()[position];
            if (entry.role, entry.caller, entry.offset) == (role, caller, offset) && entry.text.equals(self, text) {
                return Ok(entry.code);
            }
        }
        let code = compile()?;
        // Each evaluation of a text must make template objects of its own, and those belong to the code.
        if text.chars(self).iter().any(|unit| unit == u16::from(b'`')) {
            return Ok(code);
        }
        cache.make_room_for(text);
        let mut position = None;
        if sighting.is_some() {
            // An interned string keeps no longer one alive.
            let entry = Entry { text: text.intern(self), role, caller, offset, code };
            position = Some(cache.entries.borrow().len());
            cache.entries.borrow_mut().push(entry);
            cache.characters.set(cache.characters.get() + text.len());
        }
        cache.sightings.borrow_mut().insert(fingerprint, position);
        Ok(code)
    }
}
