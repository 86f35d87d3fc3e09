//! Arrays, keyed and weak collections, and iterators.

pub(crate) mod array;
mod iterator;
mod keyed;
mod weak;

use surmise_vm::member::builtin;
use surmise_vm::{Array, Builtin, BuiltinId, Context, Member, Stepped, Value};

pub use array::{SortKeys, array_iterator, array_to_string, iterate_array, join_elements, merge_sort, sort_in_parts};
pub use keyed::{Cursor, Keyed, Map, Set, drain_collection, remaining_entries};
pub use weak::{clear_kept_objects, weak_entries, weak_target};

/// What an iterator over a collection yields.
#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum IterationKind {
    Keys,
    Values,
    Entries,
}

pub static BUILTINS: &[&Builtin] = &[
    &array::ARRAY,
    &array::ARRAY_ITERATOR,
    &keyed::MAP,
    &keyed::MAP_ITERATOR,
    &keyed::SET,
    &keyed::SET_ITERATOR,
    &weak::WEAK_MAP,
    &weak::WEAK_SET,
    &weak::WEAK_REF,
    &weak::FINALIZATION_REGISTRY,
    &iterator::ITERATOR,
    &iterator::ITERATOR_HELPER,
    &iterator::WRAPPED_ITERATOR,
];

pub static GLOBALS: &[Member] = &[
    builtin("Array", BuiltinId::Array),
    builtin("Map", BuiltinId::Map),
    builtin("Set", BuiltinId::Set),
    builtin("WeakMap", BuiltinId::WeakMap),
    builtin("WeakSet", BuiltinId::WeakSet),
    builtin("WeakRef", BuiltinId::WeakRef),
    builtin("FinalizationRegistry", BuiltinId::FinalizationRegistry),
    builtin("Iterator", BuiltinId::Iterator),
];

impl IterationKind {
    /// What an iterator of this kind yields for an entry.
    #[inline]
    fn select(self, cx: &Context, key: Value, value: Value) -> Value {
        match self {
            IterationKind::Keys => key,
            IterationKind::Values => value,
            IterationKind::Entries => Array::from_slice(cx, &[key, value]).into(),
        }
    }

    fn suits(self, wants_halves: bool) -> bool {
        !wants_halves || self == IterationKind::Entries
    }

    #[inline]
    fn yield_from_leaf(self, cx: &Context, key: Value, value: Value, wants_halves: bool) -> Stepped {
        cx.yielded.set([if wants_halves { key } else { self.select(cx, key, value) }, value]);
        Stepped::Yielded
    }
}
