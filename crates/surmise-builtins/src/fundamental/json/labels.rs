//! Keys as `JSON.stringify` writes them. Most objects of a large value have one of a few shapes, whose keys are quoted once.

use std::rc::Rc;

use surmise_vm::{Chars, Context, List, Value};

use super::scan::plain_length;

/// A short key as it is written, with its quotes and its colon.
#[derive(Clone, Copy)]
pub struct Label {
    pub bytes: [u8; Label::CAPACITY],
    pub length: u8,
}

impl Label {
    pub const CAPACITY: usize = 32;

    /// `None` if the name is long, or needs an escape.
    pub fn new(name: Chars) -> Option<Label> {
        let Chars::Latin1(bytes) = name else { return None };
        let mut label = Label { bytes: [b'"'; Label::CAPACITY], length: u8::try_from(bytes.len() + 3).ok()? };
        *label.bytes.get_mut(bytes.len() + 2)? = b':';
        label.bytes[1..=bytes.len()].copy_from_slice(bytes);
        (plain_length(name) == bytes.len()).then_some(label)
    }
}

/// A shape's list of names, and its labels if every name has one.
type Known = (List, Option<Rc<[Label]>>);

/// The keys of the shapes that keep coming back, ready to be copied.
#[derive(Default)]
pub struct Labels {
    misses: usize,
    /// By a hash of the list. This lies on the stack, and so keeps the lists alive.
    known: [Option<Known>; Labels::SLOTS],
}

impl Labels {
    const SLOTS: usize = 32;
    /// A small value is written before they would pay.
    const FIRST_OBJECT: usize = 16;
    const MAX_NAMES: usize = 64;

    #[inline(always)]
    pub fn of(&mut self, cx: &Context, names: List) -> Option<Rc<[Label]>> {
        let place = Value::from(names).identity_hash() as usize % Labels::SLOTS;
        match &self.known[place] {
            Some((known, labels)) if Value::from(*known) == Value::from(names) => labels.clone(),
            _ => self.learn(cx, names, place),
        }
    }

    /// Only every few misses fill a slot, so that shapes which share one cannot make it thrash.
    #[inline(never)]
    fn learn(&mut self, cx: &Context, names: List, place: usize) -> Option<Rc<[Label]>> {
        self.misses += 1;
        let is_due = self.known[place].is_none() || self.misses.is_multiple_of(Labels::FIRST_OBJECT);
        if self.misses < Labels::FIRST_OBJECT || !is_due || names.len() > Labels::MAX_NAMES {
            return None;
        }
        let labels: Option<Rc<[Label]>> = names.iter().map(|name| Label::new(name.as_string()?.chars(cx))).collect();
        self.known[place] = Some((names, labels.clone()));
        labels
    }
}
