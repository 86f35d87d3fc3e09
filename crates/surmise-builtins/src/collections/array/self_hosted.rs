//! The usual case of `Array.from` and of the methods in [`callbacks`](super::callbacks), in the form that the optimizer can inline.

use surmise_vm::{SelfHosted, Serves};

use super::output::watch_species;

const fn visiting(source: &'static str, argument_count: usize) -> SelfHosted {
    let serves = Serves::Array { watch_species: None, needs_element: false };
    SelfHosted { source, argument_count, serves, alternative: None }
}

const fn collecting(source: &'static str) -> SelfHosted {
    SelfHosted {
        serves: Serves::Array { watch_species: Some(watch_species), needs_element: false },
        ..visiting(source, 1)
    }
}

/// `without_total` is the form for a call with no initial value.
const fn reducing(source: &'static str, without_total: &'static SelfHosted) -> SelfHosted {
    SelfHosted { alternative: Some(without_total), ..visiting(source, 2) }
}

const fn starting_from_element(source: &'static str) -> SelfHosted {
    SelfHosted { serves: Serves::Array { watch_species: None, needs_element: true }, ..visiting(source, 1) }
}

pub static FOR_EACH: SelfHosted = visiting(
    "function forEach(visit) {
        for (let i = 0, end = this.length; i < end; i++) if (i in this) visit(this[i], i, this);
    }",
    1,
);

pub static SOME: SelfHosted = visiting(
    "function some(test) {
        for (let i = 0, end = this.length; i < end; i++) if (i in this && test(this[i], i, this)) return true;
        return false;
    }",
    1,
);

pub static EVERY: SelfHosted = visiting(
    "function every(test) {
        for (let i = 0, end = this.length; i < end; i++) if (i in this && !test(this[i], i, this)) return false;
        return true;
    }",
    1,
);

pub static FIND: SelfHosted = visiting(
    "function find(test) {
        for (let i = 0, end = this.length; i < end; i++) {
            const item = this[i];
            if (test(item, i, this)) return item;
        }
    }",
    1,
);

pub static FIND_INDEX: SelfHosted = visiting(
    "function findIndex(test) {
        for (let i = 0, end = this.length; i < end; i++) if (test(this[i], i, this)) return i;
        return -1;
    }",
    1,
);

pub static REDUCE: SelfHosted = reducing(
    "function reduce(combine, total) {
        for (let i = 0, end = this.length; i < end; i++) if (i in this) total = combine(total, this[i], i, this);
        return total;
    }",
    &starting_from_element(
        "function reduce(combine) {
            let total = this[0];
            for (let i = 1, end = this.length; i < end; i++) if (i in this) total = combine(total, this[i], i, this);
            return total;
        }",
    ),
);

pub static FIND_LAST: SelfHosted = visiting(
    "function findLast(test) {
        for (let i = this.length - 1; i >= 0; i--) {
            const item = this[i];
            if (test(item, i, this)) return item;
        }
    }",
    1,
);

pub static FIND_LAST_INDEX: SelfHosted = visiting(
    "function findLastIndex(test) {
        for (let i = this.length - 1; i >= 0; i--) if (test(this[i], i, this)) return i;
        return -1;
    }",
    1,
);

pub static REDUCE_RIGHT: SelfHosted = reducing(
    "function reduceRight(combine, total) {
        for (let i = this.length - 1; i >= 0; i--) if (i in this) total = combine(total, this[i], i, this);
        return total;
    }",
    &starting_from_element(
        "function reduceRight(combine) {
            let total = this[this.length - 1];
            for (let i = this.length - 2; i >= 0; i--) if (i in this) total = combine(total, this[i], i, this);
            return total;
        }",
    ),
);

pub static MAP: SelfHosted = collecting(
    "function map(convert) {
        const end = this.length, result = [];
        for (let i = 0; i < end; i++) if (i in this) result[i] = convert(this[i], i, this);
        if (result.length < end) result.length = end;
        return result;
    }",
);

pub static FILTER: SelfHosted = collecting(
    "function filter(test) {
        const result = [];
        for (let i = 0, kept = 0, end = this.length; i < end; i++) {
            if (!(i in this)) continue;
            const item = this[i];
            if (test(item, i, this)) result[kept++] = item;
        }
        return result;
    }",
);

/// A length with a fraction is rounded down by the loop's test, and one that is too large is refused by the assignment.
pub static FROM: SelfHosted = SelfHosted {
    serves: Serves::ArrayLike,
    ..visiting(
        "function from(items, convert) {
            const end = +items.length, result = [];
            if (end >= 2 ** 32) result.length = 2 ** 32;
            for (let i = 0; i + 1 <= end; i++) result[i] = convert(items[i], i);
            return result;
        }",
        2,
    )
};
