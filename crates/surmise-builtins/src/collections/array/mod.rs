//! `Array`: <https://tc39.es/ecma262/#sec-array-objects>
//!
//! The methods work on any array-like object, through [`access`]. Most also have a path for fast arrays,
//! which they choose only after converting their arguments, since a conversion may change the array.

mod access;
mod callbacks;
mod construct;
mod copy;
mod from_async;
mod iterator;
mod join;
mod merge;
mod mutate;
mod output;
mod partition;
mod search;
pub(crate) mod self_hosted;
mod sort;
mod sort_keys;

use surmise_vm::member::{alias, computed, method, species};
use surmise_vm::{Attributes, Builtin, BuiltinId, Context, Form, Intrinsic, Object, Value};

use super::IterationKind;
pub use iterator::{ARRAY_ITERATOR, array_iterator, iterate_array};
pub use join::{array_to_string, join_elements};
pub use merge::merge_sort;
pub use partition::sort_in_parts;
pub use sort_keys::SortKeys;

pub static ARRAY: Builtin = Builtin {
    statics: &[
        method("isArray", 1, |cx, _, args| Ok(args.get(0).is_array(cx)?.into())).intrinsic(Intrinsic::ArrayIsArray),
        method("from", 1, construct::from).fast(Form::SelfHosted(&self_hosted::FROM)),
        method("fromAsync", 1, from_async::from_async),
        method("of", 0, construct::of),
        species(),
    ],
    members: &[
        method("at", 1, search::at)
            .fast(surmise_vm::leaf!(Reads, |_cx, this, index| -> Option<Value> { search::present_at(this, index) })),
        method("concat", 1, copy::concat),
        method("copyWithin", 2, mutate::copy_within),
        method("fill", 1, mutate::fill),
        method("find", 1, callbacks::find).fast(Form::SelfHosted(&self_hosted::FIND)),
        method("findIndex", 1, callbacks::find_index).fast(Form::SelfHosted(&self_hosted::FIND_INDEX)),
        method("findLast", 1, callbacks::find_last).fast(Form::SelfHosted(&self_hosted::FIND_LAST)),
        method("findLastIndex", 1, callbacks::find_last_index).fast(Form::SelfHosted(&self_hosted::FIND_LAST_INDEX)),
        method("lastIndexOf", 1, search::last_index_of),
        method("pop", 0, mutate::pop).intrinsic(Intrinsic::ArrayPop),
        method("push", 1, mutate::push).intrinsic(Intrinsic::ArrayPush),
        method("reverse", 0, mutate::reverse),
        method("shift", 0, mutate::shift),
        method("unshift", 1, mutate::unshift),
        method("slice", 2, copy::slice),
        method("sort", 1, sort::sort),
        method("splice", 2, mutate::splice),
        method("includes", 1, search::includes).fast(search::INCLUDES),
        method("indexOf", 1, search::index_of).fast(search::INDEX_OF),
        method("join", 1, join::join),
        method("keys", 0, |cx, this, _| iterator::iterate(cx, this, IterationKind::Keys)),
        method("entries", 0, |cx, this, _| iterator::iterate(cx, this, IterationKind::Entries)),
        method("values", 0, |cx, this, _| iterator::iterate(cx, this, IterationKind::Values))
            .intrinsic(Intrinsic::ArrayValues),
        method("forEach", 1, callbacks::for_each).fast(Form::SelfHosted(&self_hosted::FOR_EACH)),
        method("filter", 1, callbacks::filter).fast(Form::SelfHosted(&self_hosted::FILTER)),
        method("flat", 0, copy::flat),
        method("flatMap", 1, copy::flat_map),
        method("map", 1, callbacks::map).fast(Form::SelfHosted(&self_hosted::MAP)),
        method("every", 1, callbacks::every).fast(Form::SelfHosted(&self_hosted::EVERY)),
        method("some", 1, callbacks::some).fast(Form::SelfHosted(&self_hosted::SOME)),
        method("reduce", 1, callbacks::reduce).fast(Form::SelfHosted(&self_hosted::REDUCE)),
        method("reduceRight", 1, callbacks::reduce_right).fast(Form::SelfHosted(&self_hosted::REDUCE_RIGHT)),
        method("toReversed", 0, copy::to_reversed),
        method("toSorted", 1, sort::to_sorted),
        method("toSpliced", 2, copy::to_spliced),
        method("with", 2, copy::with),
        method("toLocaleString", 0, join::to_locale_string),
        computed("toString", array_to_string),
        alias("@@iterator", "values"),
        computed("@@unscopables", unscopables).with(Attributes::CONFIGURABLE),
    ],
    ..Builtin::class(BuiltinId::Array, "Array", 1, construct::construct).intrinsic(Intrinsic::ArrayConstructor)
};

fn unscopables(cx: &Context) -> Value {
    const NAMES: &str = "at copyWithin entries fill find findIndex findLast findLastIndex flat flatMap includes keys \
                         toReversed toSorted toSpliced values";
    let object = Object::with_prototype(cx, None);
    NAMES.split(' ').for_each(|name| object.add_property(cx, cx.key(name), true, Attributes::DEFAULT));
    object.into()
}
