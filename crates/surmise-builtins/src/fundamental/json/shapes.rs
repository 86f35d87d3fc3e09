//! What the parser remembers of earlier objects. Data repeats itself, within a text and from one text to the next, so
//! most keys need no interning and most objects are born with their final shape.
//!
//! The key sequences that have been met form a tree. Each step of it knows how its key was written, and which steps came next.

use std::cell::RefCell;

use surmise_vm::{Chars, Context, JsResult, Key, Object, Root, Shape, Trace, Value};

/// A full tree is forgotten, and grows anew.
const MAX_STEPS: usize = 1024;
/// An object with more keys is a table, whose keys will not come again.
const MAX_KEYS: u8 = 64;
const MAX_LABEL: usize = 64;

/// The keys that an object has had so far, as the number of a step. Numbers are never used again, so one from a tree that
/// has been forgotten names nothing.
#[derive(Clone, Copy, PartialEq, Eq, Default, Trace)]
pub struct Path(usize);

impl Path {
    /// Names no step.
    pub const LOST: Path = Path(0);
    /// Precedes an object's first key.
    pub const START: Path = Path(1);
    const FIRST: usize = 2;
}

/// Which key of an object is expected.
#[derive(Clone, Copy)]
pub enum Turn {
    /// The one after this path.
    After(Path),
    /// The first, where the object lies within the value of this path's last key.
    Within(Path),
}

/// The latest two steps that were taken from some place.
type Guesses = [Path; 2];

#[derive(Trace)]
struct Step {
    parent: Path,
    key: Key,
    key_count: u8,
    /// The key as it was written, from its opening quote to its colon.
    label: Label,
    after: Guesses,
    within: Guesses,
    /// That of an object whose keys end here.
    shape: Option<Shape>,
}

#[derive(Trace)]
struct Label {
    bytes: [u8; MAX_LABEL],
    length: usize,
    /// Covers those of the first sixteen bytes that belong to it.
    mask: [u8; 16],
}

impl Label {
    fn new(text: Chars) -> Option<Label> {
        let mut bytes = [0; MAX_LABEL];
        for (byte, unit) in bytes.get_mut(..text.len())?.iter_mut().zip(text.iter()) {
            *byte = unit.try_into().ok()?;
        }
        let mask = std::array::from_fn(|index| if index < text.len() { u8::MAX } else { 0 });
        Some(Label { bytes, length: text.len(), mask })
    }

    #[inline(always)]
    fn starts(&self, text: Chars) -> bool {
        let word = |bytes: &[u8]| bytes.first_chunk().map(|&chunk| u128::from_le_bytes(chunk));
        if let Chars::Latin1(text) = text
            && let Some((text, label)) = word(text).zip(word(&self.bytes))
        {
            if (text ^ label) & u128::from_le_bytes(self.mask) != 0 {
                return false;
            }
            if self.length <= self.mask.len() {
                return true;
            }
        }
        text.len() >= self.length && text.slice(0..self.length) == Chars::Latin1(&self.bytes[..self.length])
    }
}

#[derive(Default, Trace)]
struct Tree {
    steps: Vec<Step>,
    /// How many steps have been forgotten.
    forgotten: usize,
    /// By a hash of the parent and the key. Of two steps that collide, the earlier is lost.
    by_key: Vec<Path>,
    /// For an object that lies in no other.
    outermost: Guesses,
}

impl Tree {
    #[inline(always)]
    fn position(&self, path: Path) -> usize {
        path.0.wrapping_sub(Path::FIRST + self.forgotten)
    }

    #[inline(always)]
    fn get(&self, path: Path) -> Option<&Step> {
        self.steps.get(self.position(path))
    }

    fn get_mut(&mut self, path: Path) -> Option<&mut Step> {
        let position = self.position(path);
        self.steps.get_mut(position)
    }

    fn find_or_add(&mut self, parent: Path, key: Key, label: Chars) -> Option<Path> {
        const BUCKETS: usize = 2 * MAX_STEPS;
        let known_keys = if parent == Path::START { 0 } else { self.get(parent)?.key_count };
        let bucket = (key.hash() as usize).wrapping_add(parent.0.wrapping_mul(0x9E37_79B9)) % BUCKETS;
        let found = self.by_key.get(bucket).copied().unwrap_or_default();
        if self.get(found).is_some_and(|step| step.parent == parent && step.key == key) {
            return Some(found);
        }
        let label = Label::new(label).filter(|_| known_keys < MAX_KEYS)?;
        if self.steps.len() == MAX_STEPS {
            self.forgotten += MAX_STEPS;
            self.steps.clear();
            return None;
        }
        let path = Path(Path::FIRST + self.forgotten + self.steps.len());
        let (after, within) = Default::default();
        self.steps.push(Step { parent, key, key_count: known_keys + 1, label, after, within, shape: None });
        self.by_key.resize(BUCKETS, Path::LOST);
        self.by_key[bucket] = path;
        Some(path)
    }
}

/// One for each realm. Nothing collects while the tree is borrowed.
#[derive(Default, Root)]
#[checkpoint(keep)]
pub struct Memory(RefCell<Tree>);

impl Memory {
    /// If `text` starts with a key that has had this turn lately: the longer path, the key, and its length with the colon.
    #[inline(always)]
    pub fn guess(&self, turn: Turn, text: Chars) -> Option<(Path, Key, usize)> {
        let tree = self.0.borrow();
        let guesses = match turn {
            Turn::After(path) => &tree.get(path)?.after,
            Turn::Within(path) => tree.get(path).map_or(&tree.outermost, |step| &step.within),
        };
        for &path in guesses {
            let step = tree.get(path)?;
            if step.label.starts(text) {
                return Some((path, step.key, step.label.length));
            }
        }
        None
    }

    /// The path that ends with `key`, which has had this turn and was written as `label`.
    pub fn learn(&self, turn: Turn, key: Key, label: Chars) -> Path {
        let tree = &mut *self.0.borrow_mut();
        let parent = if let Turn::After(path) = turn { path } else { Path::START };
        let Some(path) = tree.find_or_add(parent, key, label) else { return Path::LOST };
        let guesses = match turn {
            Turn::After(path) => tree.get_mut(path).map(|step| &mut step.after),
            Turn::Within(path) => tree.get_mut(path).map(|step| &mut step.within),
        };
        match guesses {
            Some(guesses) => *guesses = [path, guesses[0]],
            None => tree.outermost = [path, tree.outermost[0]],
        }
        path
    }

    /// The shape of the objects that have had just these keys.
    #[inline(always)]
    pub fn shape(&self, path: Path) -> Option<Shape> {
        self.0.borrow().get(path)?.shape
    }

    /// An object with one value for each key. Of two equal keys, the later gives the value.
    #[inline(never)]
    pub fn build(&self, cx: &Context, path: Path, keys: &[Key], values: &[Value]) -> JsResult<Object> {
        let object = Object::from_values(cx, cx.realm().plain_shape(cx, keys.len()), &[]);
        for (&key, &value) in keys.iter().zip(values) {
            object.try_create_data_property(cx, key, value)?;
        }
        // An index or a repeated key takes no slot.
        let shape = object.shape(cx);
        if !shape.is_unique()
            && shape.slot_count() as usize == keys.len()
            && keys.len() <= shape.inline_capacity()
            && let Some(step) = self.0.borrow_mut().get_mut(path)
        {
            step.shape = Some(shape);
        }
        Ok(object)
    }
}
