//! The usual case of the methods in [`callbacks`](super::callbacks), in the form that the optimizer can inline.

use surmise_vm::SelfHosted;

use super::output::watch_species;

const fn visiting(source: &'static str, argument_count: usize) -> SelfHosted {
    SelfHosted { source, argument_count, watch_species: None }
}

const fn collecting(source: &'static str) -> SelfHosted {
    SelfHosted { source, argument_count: 1, watch_species: Some(watch_species) }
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

pub static REDUCE: SelfHosted = visiting(
    "function reduce(combine, total) {
        for (let i = 0, end = this.length; i < end; i++) if (i in this) total = combine(total, this[i], i, this);
        return total;
    }",
    2,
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

pub static REDUCE_RIGHT: SelfHosted = visiting(
    "function reduceRight(combine, total) {
        for (let i = this.length - 1; i >= 0; i--) if (i in this) total = combine(total, this[i], i, this);
        return total;
    }",
    2,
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
