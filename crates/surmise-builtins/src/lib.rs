//! The JavaScript standard library. Internal to Surmise, with no stable API.
//!
//! Each family of built-ins lists what it adds to the global object in `GLOBALS`, and the objects that have a variant
//! of [`BuiltinId`] in `BUILTINS`.

pub mod binary;
pub mod collections;
pub mod control;
pub mod fundamental;
pub mod locale;
pub mod regexp;
pub mod string;
pub mod time;

use surmise_vm::{Builtin, BuiltinId, Library};

const fn by_slot(mut families: &[&[&'static Builtin]]) -> [Option<&'static Builtin>; BuiltinId::SLOT_COUNT] {
    let mut table = [None; BuiltinId::SLOT_COUNT];
    while let [family, later_families @ ..] = families {
        let mut builtins = *family;
        while let [builtin, later_builtins @ ..] = builtins {
            table[builtin.id.slot().expect("the others are found by their addresses")] = Some(*builtin);
            builtins = later_builtins;
        }
        families = later_families;
    }
    table
}

macro_rules! library {
    ($($family:ident),*) => {
        fn builtin(id: BuiltinId) -> &'static Builtin {
            static BY_SLOT: [Option<&Builtin>; BuiltinId::SLOT_COUNT] = by_slot(&[$($family::BUILTINS),*]);
            id.slot().and_then(|slot| BY_SLOT[slot]).expect("a family lists each built-in that the VM names")
        }

        pub static LIBRARY: Library = Library {
            builtin,
            globals: &[$($family::GLOBALS),*],
            validate_regexp: regexp::validate_literal,
            compile_regexp: regexp::compile_literal,
            new_regexp: regexp::copy_literal,
            array_iterator: collections::array_iterator,
            drain_collection: collections::drain_collection,
            async_from_sync_iterator: control::async_from_sync_iterator,
            start_async_generator: control::start_async_generator,
            start_async: control::start_async,
            await_value: control::await_in_function,
            settle_async: control::settle_async,
            dynamic_import: control::dynamic_import,
            import_meta: control::import_meta,
            stack_accessor: fundamental::stack_accessor,
            add_awaiting_frames: control::add_awaiting_frames,
        };
    };
}

library!(fundamental, collections, string, regexp, control, binary, time);
