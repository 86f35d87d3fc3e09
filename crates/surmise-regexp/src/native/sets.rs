//! Branching on whether a character is in a set: by comparisons where one or two suffice, through
//! a table for Latin-1 or for any other narrow span of characters, and else by a binary search.

use rustc_hash::FxHashMap;
use surmise_codegen::Condition::{Above, AnyBits, Below, BelowOrEqual, Equal, NoBits};
use surmise_codegen::Width::{W8, W32};
use surmise_codegen::{Condition, Label, MacroAssembler};

use super::compile::{CHAR, TABLES, TEMP};
use crate::unicode::CharSet;

const TABLE_SIZE: usize = 256;

/// Byte tables indexed by character. Each holds eight sets, one in each bit.
#[derive(Default)]
pub(super) struct SetTester {
    pub tables: Vec<u8>,
    numbers: FxHashMap<Vec<(u32, u32)>, usize>,
    /// How many ranges have been spelled out as code.
    pub searched_ranges: usize,
}

impl SetTester {
    /// Jumps to `target` if the membership of `CHAR`, which is at most `limit`, equals `wanted`.
    /// Overwrites `TEMP`.
    pub fn branch(&mut self, masm: &mut MacroAssembler, set: &CharSet, limit: u32, wanted: bool, target: Label) {
        let (inside, outside) = (set.clipped(limit), set.complement().clipped(limit));
        let (taken, untaken) = if wanted { (inside, outside) } else { (outside, inside) };
        match (taken.ranges(), untaken.ranges()) {
            ([], _) => {}
            (_, []) => masm.jump(target),
            (&[range], _) => branch_on_range(masm, range, true, target),
            (_, &[range]) => branch_on_range(masm, range, false, target),
            (ranges, _) if is_narrow_and_high(ranges) => self.branch_by_span(masm, ranges, true, target),
            (_, ranges) if is_narrow_and_high(ranges) => self.branch_by_span(masm, ranges, false, target),
            _ => self.branch_by_table(masm, &taken, limit, target),
        }
    }

    /// The letters of one script, say. A search among them would take branches that cannot be predicted.
    fn branch_by_span(&mut self, masm: &mut MacroAssembler, ranges: &[(u32, u32)], inside: bool, target: Label) {
        let (start, done) = (ranges[0].0, masm.label());
        let (table, bit) = self.table_for(ranges.iter().map(|&(first, last)| (first - start, last - start)).collect());
        masm.sub(W32, TEMP, CHAR, start);
        masm.branch(Above, W32, TEMP, 0xFF, if inside { done } else { target });
        masm.branch(if inside { AnyBits } else { NoBits }, W8, TABLES.indexed(TEMP, 1, table), bit, target);
        masm.bind(done);
    }

    /// The offset of the table that holds these ranges of bytes, and their bit in it.
    fn table_for(&mut self, ranges: Vec<(u32, u32)>) -> (i32, u8) {
        let next_number = self.numbers.len();
        let number = *self.numbers.entry(ranges).or_insert_with_key(|ranges| {
            let offset = next_number / 8 * TABLE_SIZE;
            self.tables.resize(offset + TABLE_SIZE, 0);
            for c in ranges.iter().flat_map(|&(first, last)| first..=last) {
                self.tables[offset + c as usize] |= 1 << (next_number % 8);
            }
            next_number
        });
        ((number / 8 * TABLE_SIZE) as i32, 1 << (number % 8))
    }

    fn branch_by_table(&mut self, masm: &mut MacroAssembler, set: &CharSet, limit: u32, target: Label) {
        let done = masm.label();
        if limit > 0xFF {
            let high = &set.ranges()[set.ranges().partition_point(|range| range.1 <= 0xFF)..];
            let destination = match *high {
                [] => done,
                [(first, last)] if first <= 0x100 && last == limit => target,
                _ => masm.out_of_line(|masm| search(masm, high, target, done)),
            };
            self.searched_ranges += high.len();
            masm.branch(Above, W32, CHAR, 0xFF, destination);
        }
        let (table, bit) = self.table_for(set.clipped(0xFF).ranges().to_vec());
        masm.branch(AnyBits, W8, TABLES.indexed(CHAR, 1, table), bit, target);
        masm.bind(done);
    }
}

fn is_narrow_and_high(ranges: &[(u32, u32)]) -> bool {
    matches!(*ranges, [(first, _), .., (_, last)] if first > 0xFF && last - first <= 0xFF)
}

fn branch_on_range(masm: &mut MacroAssembler, (first, last): (u32, u32), inside: bool, target: Label) {
    let sense = |condition: Condition| if inside { condition } else { condition.negated() };
    if first == last {
        masm.branch(sense(Equal), W32, CHAR, first, target);
    } else {
        masm.sub(W32, TEMP, CHAR, first);
        masm.branch(sense(BelowOrEqual), W32, TEMP, last - first, target);
    }
}

fn search(masm: &mut MacroAssembler, ranges: &[(u32, u32)], found: Label, missing: Label) {
    if ranges.len() <= 3 {
        ranges.iter().for_each(|&range| branch_on_range(masm, range, true, found));
        return masm.jump(missing);
    }
    let ((lower, upper), below) = (ranges.split_at(ranges.len() / 2), masm.label());
    masm.branch(Below, W32, CHAR, upper[0].0, below);
    search(masm, upper, found, missing);
    masm.bind(below);
    search(masm, lower, found, missing);
}
