//! Bracketed classes: the classic grammar, and the set expressions of the `v` flag.

use super::parser::{Parsed, Parser};
use crate::unicode::{CharSet, ClassSet, case::Folding};
use crate::{Flags, SyntaxError};

/// Nested classes are the only recursion in the crate; this keeps it to a few kilobytes of stack.
const MAX_CLASS_DEPTH: u32 = 32;

enum Operand {
    Char(u32),
    Set(ClassSet),
}

impl Parser<'_> {
    /// Parses from `[` to `]`. The result already allows for case.
    pub fn class(&mut self) -> Parsed<ClassSet> {
        let set = self.nested_class(0);
        self.loose_ranges = 0;
        set
    }

    fn nested_class(&mut self, depth: u32) -> Parsed<ClassSet> {
        if depth > MAX_CLASS_DEPTH {
            return Err(SyntaxError::TooLarge);
        }
        self.at += 1;
        let negated = self.eat("^");
        let mut set =
            if self.flags.contains(Flags::UNICODE_SETS) { self.set_expression(depth)? } else { self.class_ranges()? };
        if negated {
            if set.may_have_strings {
                return Err(SyntaxError::NegatedStrings);
            }
            set.chars = set.chars.complement();
        }
        Ok(set)
    }

    /// Closes the characters under case, and gives each string its canonical spelling.
    pub fn fold_class(&self, mut set: ClassSet) -> ClassSet {
        let folding = self.folding();
        if folding != Folding::Exact {
            set.chars = folding.close(set.chars);
            let fold = |string: &Vec<u32>| string.iter().map(|&c| folding.canonical(c)).collect();
            set.strings = set.strings.iter().map(fold).collect();
        }
        set
    }

    fn class_ranges(&mut self) -> Parsed<ClassSet> {
        let mut ranges = Vec::new();
        let include = |ranges: &mut Vec<_>, operand| match operand {
            Operand::Char(c) => ranges.push((c, c)),
            Operand::Set(set) => ranges.extend(set.chars.ranges()),
        };
        while !self.eat("]") {
            self.loose_ranges = ranges.len();
            self.poll()?;
            let first = self.class_atom()?;
            if self.sees("-]") || !self.eat("-") {
                include(&mut ranges, first);
                continue;
            }
            match (first, self.class_atom()?) {
                (Operand::Char(first), Operand::Char(last)) => ranges.push(range(first, last)?),
                _ if self.is_unicode() => return Err(SyntaxError::InvalidClassRange),
                (first, last) => {
                    for operand in [first, Operand::Char(b'-'.into()), last] {
                        include(&mut ranges, operand);
                    }
                }
            }
        }
        Ok(self.fold_class(CharSet::new(ranges).into()))
    }

    fn class_atom(&mut self) -> Parsed<Operand> {
        if !self.eat("\\") {
            return self.take(self.is_unicode()).map(Operand::Char).ok_or(SyntaxError::UnterminatedClass);
        }
        match self.class_escape(SyntaxError::InvalidClassPropertyName)? {
            Some(set) => Ok(Operand::Set(set)),
            None => self.character_escape(true).map(Operand::Char),
        }
    }

    fn set_expression(&mut self, depth: u32) -> Parsed<ClassSet> {
        if self.eat("]") {
            return Ok(ClassSet::default());
        }
        let first = self.set_operand(depth)?;
        let (operator, apply): (_, fn(&mut ClassSet, ClassSet)) = if self.sees("&&") {
            ("&&", ClassSet::intersect)
        } else if self.sees("--") {
            ("--", ClassSet::subtract)
        } else {
            return self.set_union(first, depth);
        };
        let mut set = self.operand_set(first);
        while !self.eat("]") {
            self.peek().ok_or(SyntaxError::UnterminatedClass)?;
            if !self.eat(operator) {
                return Err(SyntaxError::InvalidSetOperation);
            }
            if operator == "&&" && self.sees("&") {
                return Err(SyntaxError::InvalidClassCharacter);
            }
            let operand = self.set_operand(depth)?;
            apply(&mut set, self.operand_set(operand));
            self.charge_for(&set)?;
        }
        Ok(set)
    }

    fn set_union(&mut self, mut operand: Operand, depth: u32) -> Parsed<ClassSet> {
        let (mut set, mut ranges) = (ClassSet::default(), Vec::new());
        loop {
            if self.sees("--") {
                return Err(SyntaxError::InvalidSetOperation);
            }
            let last = if self.eat("-") { Some(self.set_operand(depth)?) } else { None };
            match (operand, last) {
                (Operand::Char(c), None) => ranges.push((c, c)),
                (Operand::Char(first), Some(Operand::Char(last))) => ranges.push(range(first, last)?),
                (Operand::Set(mut other), None) => {
                    self.loose_ranges += other.chars.ranges().len();
                    ranges.extend(std::mem::take(&mut other.chars).ranges());
                    set.unite(other);
                }
                _ => return Err(SyntaxError::InvalidClassRange),
            }
            if self.eat("]") {
                set.chars = self.folding().close(CharSet::new(ranges));
                return Ok(set);
            }
            operand = self.set_operand(depth)?;
        }
    }

    fn operand_set(&self, operand: Operand) -> ClassSet {
        match operand {
            Operand::Char(c) => self.fold_class(CharSet::of(c).into()),
            Operand::Set(set) => set,
        }
    }

    fn set_operand(&mut self, depth: u32) -> Parsed<Operand> {
        self.poll()?;
        if self.sees("[") {
            return self.nested_class(depth + 1).map(Operand::Set);
        }
        if self.eat("\\q{") {
            return self.class_strings().map(Operand::Set);
        }
        if self.eat("\\") {
            if let Some(set) = self.class_escape(SyntaxError::InvalidClassPropertyName)? {
                return Ok(Operand::Set(set));
            }
            self.at -= 1;
        }
        self.set_character().map(Operand::Char)
    }

    /// What follows `\q{`.
    fn class_strings(&mut self) -> Parsed<ClassSet> {
        let (mut set, mut singles) = (ClassSet::default(), Vec::new());
        loop {
            self.poll()?;
            let mut string = Vec::new();
            while !self.sees("|") && !self.sees("}") {
                string.push(self.set_character()?);
            }
            match string[..] {
                [c] => singles.push((c, c)),
                _ => set.insert_string(string),
            }
            if !self.eat("|") {
                self.at += 1;
                set.chars = CharSet::new(singles);
                return Ok(self.fold_class(set));
            }
        }
    }

    fn set_character(&mut self) -> Parsed<u32> {
        if self.eat("\\") {
            if !self.peek().is_some_and(|byte| b"&-!#%,:;<=>@`~".contains(&byte)) {
                return self.character_escape(true);
            }
        } else if let Some(byte) = self.peek() {
            if b"()[]{}/-|".contains(&byte) {
                return Err(SyntaxError::InvalidClassCharacter);
            }
            if self.peek_at(1) == Some(byte) && b"&!#$%*+,.:;<=>?@^`~".contains(&byte) {
                return Err(SyntaxError::InvalidSetOperation);
            }
        }
        self.take(true).ok_or(SyntaxError::UnterminatedClass)
    }
}

fn range(first: u32, last: u32) -> Parsed<(u32, u32)> {
    if first <= last { Ok((first, last)) } else { Err(SyntaxError::RangeOutOfOrder) }
}
