//! The usual case of the methods in [`callbacks`](super::callbacks), in the form that the optimizer can inline.
//!
//! Unlike those of arrays they skip no index: an element that is gone reads as undefined.

use surmise_vm::{SelfHosted, Serves};

use crate::collections::array::self_hosted as array;

const fn visiting(source: &'static str, argument_count: usize) -> SelfHosted {
    SelfHosted { source, argument_count, serves: Serves::TypedArray, alternative: None }
}

pub static FIND: SelfHosted = visiting(array::FIND.source, 1);
pub static FIND_INDEX: SelfHosted = visiting(array::FIND_INDEX.source, 1);
pub static FIND_LAST: SelfHosted = visiting(array::FIND_LAST.source, 1);
pub static FIND_LAST_INDEX: SelfHosted = visiting(array::FIND_LAST_INDEX.source, 1);

pub static FOR_EACH: SelfHosted = visiting(
    "function forEach(visit) {
        for (let i = 0, end = this.length; i < end; i++) visit(this[i], i, this);
    }",
    1,
);

pub static SOME: SelfHosted = visiting(
    "function some(test) {
        for (let i = 0, end = this.length; i < end; i++) if (test(this[i], i, this)) return true;
        return false;
    }",
    1,
);

pub static EVERY: SelfHosted = visiting(
    "function every(test) {
        for (let i = 0, end = this.length; i < end; i++) if (!test(this[i], i, this)) return false;
        return true;
    }",
    1,
);

pub static REDUCE: SelfHosted = SelfHosted {
    alternative: Some(&visiting(
        "function reduce(combine) {
            let total = this[0];
            for (let i = 1, end = this.length; i < end; i++) total = combine(total, this[i], i, this);
            return total;
        }",
        1,
    )),
    ..visiting(
        "function reduce(combine, total) {
            for (let i = 0, end = this.length; i < end; i++) total = combine(total, this[i], i, this);
            return total;
        }",
        2,
    )
};
