//! The keys that the engine itself looks up all the time.

use crate::{Context, Key, Symbol, SymbolKind, Trace};

macro_rules! key_table {
    ($(#[$doc:meta])* $table:ident |$cx:ident, $text:ident| $create:expr; $($field:ident $literal:literal)*) => {
        $(#[$doc])*
        #[derive(Trace)]
        pub struct $table {
            $(pub $field: Key,)*
        }

        impl $table {
            pub(super) const UNSET: $table = $table { $($field: Key::ELEMENTS),* };

            pub(super) fn new($cx: &Context) -> $table {
                let create = |$text: &str| $create;
                $table { $($field: create($literal)),* }
            }

            #[inline(always)]
            pub fn named(&self, text: &str) -> Option<Key> {
                match text {
                    $($literal => Some(self.$field),)*
                    _ => None,
                }
            }
        }
    };
}

key_table! {
    Names |cx, text| cx.key(text);
    empty "" length "length" name "name" prototype "prototype" constructor "constructor"
    arguments "arguments" callee "callee" caller "caller"
    value "value" done "done" next "next" return_ "return" throw "throw" then "then"
    get "get" set "set" has "has" add "add" resolve "resolve" apply "apply"
    get_own_property_descriptor "getOwnPropertyDescriptor" define_property "defineProperty"
    writable "writable" enumerable "enumerable" configurable "configurable"
    to_string "toString" value_of "valueOf" to_json "toJSON" message "message" stack "stack" cause "cause"
    last_index "lastIndex" index "index" input "input" groups "groups" exec "exec" flags "flags" default "default"
    undefined "undefined" null "null" true_ "true" false_ "false"
    object "object" function "function" number "number" string "string" boolean "boolean" symbol "symbol" bigint "bigint"
}

key_table! {
    /// The well-known symbols.
    Symbols |cx, text| Key::from(Symbol::new(cx, Some(cx.string(&["Symbol.", text].concat())), SymbolKind::Ordinary));
    async_dispose "asyncDispose" async_iterator "asyncIterator" dispose "dispose" has_instance "hasInstance"
    is_concat_spreadable "isConcatSpreadable" iterator "iterator" match_ "match" match_all "matchAll" replace "replace"
    search "search" species "species" split "split" to_primitive "toPrimitive" to_string_tag "toStringTag"
    unscopables "unscopables"
}
