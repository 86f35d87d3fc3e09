//! `RegExp`.
//!
//! The methods that strings delegate to are generic: they reach the pattern only through `exec`,
//! `flags` and `lastIndex`, which scripts can replace. `protocol` spells that out. While nothing
//! has been replaced, no script can tell those lookups apart from reading the pattern directly,
//! and `direct` does so, without a result array for each match.

mod constructor;
mod direct;
mod exec;
mod iterator;
mod legacy;
mod object;
mod pattern;
mod protocol;
mod prototype;
mod state;

use surmise_vm::{Builtin, BuiltinId, Member, member};

pub(crate) use constructor::{create, is_regexp};
pub(crate) use direct::replace_plainly;
pub(crate) use exec::match_plainly;
pub use object::{RegExp, RegExpData, compile_literal, copy_literal};
pub use pattern::validate_literal;
pub(crate) use protocol::{match_, match_all, replace, search, split};
pub(crate) use state::is_unmodified;

static REGEXP: Builtin = Builtin {
    statics: constructor::STATICS,
    members: &prototype::MEMBERS,
    ..Builtin::class(BuiltinId::RegExp, "RegExp", 2, constructor::construct)
};

pub static BUILTINS: &[&Builtin] = &[&REGEXP, &iterator::ITERATOR];
pub static GLOBALS: &[Member] = &[member::builtin("RegExp", BuiltinId::RegExp)];
