//! The bytecode of long texts that `eval` and `Function` were lately given, which spares parsing a bundle again.
//!
//! A text is kept from the second time that it is seen. The cache refers to no cell, so it keeps nothing of a program
//! alive, and can be dropped at any time.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use surmise_bytecode::{FunctionTemplate, Source};

use super::code_cache::{MAX_TEXT_LENGTH, TextRole};
use crate::{Context, Footprint, JsResult};

/// All the texts take no more than this, nor than this fraction of the heap limit.
const MAX_BYTES: usize = 128 << 20;
const LIMIT_FRACTION: usize = 16;
/// A text is dropped once it has gone unused for so many major collections.
const MAX_AGE: u8 = 3;
const MAX_SIGHTINGS: usize = 64;

struct Entry {
    source: Arc<Source>,
    /// That of a function's text.
    parameters_end: Option<u32>,
    template: Arc<FunctionTemplate>,
    age: u8,
}

#[derive(Default)]
pub(crate) struct LongTexts {
    /// The latest used is last.
    entries: RefCell<Vec<Entry>>,
    /// The hashes of the texts that were last compiled.
    sightings: RefCell<VecDeque<u64>>,
    footprint: Footprint,
}

impl LongTexts {
    fn change(&self, cx: &Context, change: impl FnOnce(&mut Vec<Entry>)) {
        let mut entries = self.entries.borrow_mut();
        change(&mut entries);
        let room = MAX_BYTES.min(cx.heap.max_bytes() / LIMIT_FRACTION);
        let mut bytes: usize = entries.iter().map(|entry| entry.template.source_bytes()).sum();
        while bytes > room {
            bytes -= entries.remove(0).template.source_bytes();
        }
        self.footprint.set(&cx.heap, bytes);
    }

    /// Whether the text has probably come before.
    fn note_sighting(&self, source: &Source) -> bool {
        let (hash, mut sightings) = (FxBuildHasher.hash_one(source.bytes()), self.sightings.borrow_mut());
        let is_known = sightings.contains(&hash);
        sightings.truncate(MAX_SIGHTINGS - 1);
        sightings.push_front(hash);
        is_known
    }

    /// For each major collection.
    pub fn grow_older(&self, cx: &Context) {
        self.change(cx, |entries| {
            entries.iter_mut().for_each(|entry| entry.age += 1);
            entries.retain(|entry| entry.age <= MAX_AGE);
        });
    }

    pub fn clear(&self, cx: &Context) {
        self.change(cx, Vec::clear);
    }
}

impl Context {
    /// What `compile` gave for the same long text from the same place, or gives now.
    pub fn remembered_template(
        &self,
        source: &Arc<Source>,
        role: TextRole,
        compile: impl FnOnce() -> JsResult<Arc<FunctionTemplate>>,
    ) -> JsResult<Arc<FunctionTemplate>> {
        let parameters_end = match role {
            _ if source.bytes().len() <= MAX_TEXT_LENGTH || self.debugger().is_some() => return compile(),
            TextRole::DirectEval { .. } => return compile(),
            TextRole::IndirectEval => None,
            TextRole::Function { parameters_end } => Some(parameters_end),
        };
        let is_same = |entry: &Entry| {
            entry.parameters_end == parameters_end
                && entry.source.eval_origin() == source.eval_origin()
                && entry.source.bytes() == source.bytes()
        };
        let position = self.long_texts.entries.borrow().iter().position(is_same);
        let entry = match position {
            Some(position) => Entry { age: 0, ..self.long_texts.entries.borrow_mut().remove(position) },
            None if !self.long_texts.note_sighting(source) => return compile(),
            None => Entry { source: source.clone(), parameters_end, template: compile()?, age: 0 },
        };
        let template = entry.template.clone();
        self.long_texts.change(self, |entries| entries.push(entry));
        Ok(template)
    }
}
