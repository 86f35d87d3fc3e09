//! `Set`: <https://tc39.es/ecma262/#sec-set-objects>

use surmise_vm::member::{alias, getter, method, species, to_string_tag};
use surmise_vm::{Args, Builtin, BuiltinId, Context, JsResult, Value, leaf};

use super::iterator::{self, iterating};
use super::{Adder, Set, algebra, clear, delete, fill, for_each, has, receiver, size};
use crate::collections::IterationKind;

pub static SET: Builtin = Builtin {
    statics: &[species()],
    members: &[
        method("has", 1, has::<1>)
            .fast(leaf!(Allocates, |cx, this, key| -> Option<bool> { Some(Set::from_value(this)?.has(cx, key)) })),
        method("add", 1, add).fast(leaf!(WritesInternalSlots, |cx, this, key| -> Option<JsResult<Value>> {
            Some(Set::from_value(this)?.add(cx, key).map(|()| this))
        })),
        method("delete", 1, delete::<1>),
        method("clear", 0, clear::<1>),
        iterating!(1, "entries", Entries),
        method("forEach", 1, for_each::<1>),
        getter("get size", size::<1>)
            .fast(leaf!(Reads, |_, this| -> Option<i32> { Some(Set::from_value(this)?.size() as i32) })),
        iterating!(1, "values", Values),
        alias("keys", "values"),
        method("union", 1, algebra::union),
        method("intersection", 1, algebra::intersection),
        method("difference", 1, algebra::difference),
        method("symmetricDifference", 1, algebra::symmetric_difference),
        method("isSubsetOf", 1, algebra::is_subset_of),
        method("isSupersetOf", 1, algebra::is_superset_of),
        method("isDisjointFrom", 1, algebra::is_disjoint_from),
        to_string_tag("Set"),
        alias("@@iterator", "values"),
    ],
    ..Builtin::class(BuiltinId::Set, "Set", 0, construct)
};

fn construct(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    args.require_new(cx)?;
    let (set, iterable) = (Set::with_prototype(cx, args.instance_prototype(cx, BuiltinId::Set)?), args.get(0));
    if !iterable.is_nullish() {
        let adder = Adder::new(cx, set.object(), cx.names.add)?;
        if adder.is(add) {
            fill(cx, set, iterable, |value| set.add(cx, value))?;
        } else {
            adder.add_values(cx, iterable)?;
        }
    }
    Ok(set.into())
}

fn add(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    receiver::<1>(cx, this, "add")?.add(cx, args.get(0))?;
    Ok(this)
}
