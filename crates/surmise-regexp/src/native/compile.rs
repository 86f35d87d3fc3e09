//! One pass of templates over a program.
//!
//! A frame's owner is the address of the code that handles it, so backtracking is a pop and an
//! indirect jump. The bottom frame moves on to the next starting position.

use std::mem::offset_of;

use surmise_codegen::Condition::{Above, AboveOrEqual, Below, Equal, GreaterOrEqual, Less, NotEqual};
use surmise_codegen::Width::{W8, W16, W32, W64};
use surmise_codegen::{Address, Assembly, Label, MacroAssembler, Operand, Reg, RegSet, Width, regs};

use super::sets::SetTester;
use super::{Exit, MAX_GROUPS_CLEARED_BY_CODE, State};
use crate::program::{Check, ClassId, Filter, Inst, Key, Program, Register, Run, Step, UNSET};
use crate::scratch::Frame;
use crate::syntax::UNBOUNDED;
use crate::text::{ASTRAL_START, LEAD_START, SURROGATE_SPAN, TRAIL_START, combine};
use crate::unicode::{CharSet, MAX_CODE_POINT, case::Folding};

const MAX_INSTRUCTIONS: usize = 1 << 15;
const MAX_SEARCHED_RANGES: usize = 1 << 15;

const STATE: Reg = regs::ARG0;
const TEXT: Reg = regs::TEMP6;
const LENGTH: Reg = regs::TEMP5;
const AT: Reg = regs::TEMP4;
/// Just above the topmost frame; so, in a handler, the frame being handled.
const TOP: Reg = regs::TEMP3;
const REGISTERS: Reg = regs::TEMP2;
pub(super) const TEMP: Reg = regs::TEMP1;
pub(super) const CHAR: Reg = regs::TEMP0;
pub(super) const TABLES: Reg = regs::SAVED0;
const FUEL: Reg = regs::SAVED1;
/// These two hold values within one instruction only.
const MARK: Reg = regs::SAVED2;
const COUNT: Reg = regs::SAVED3;

const FRAME_SIZE: usize = size_of::<Frame>();
const FRAME_OWNER: Address = TOP.at(offset_of!(Frame, owner) as i32);
const FRAME_VALUES: [Address; 2] = [TOP.at(offset_of!(Frame, a) as i32), TOP.at(offset_of!(Frame, b) as i32)];

macro_rules! state {
    ($field:ident) => {
        STATE.at(offset_of!(State, $field) as i32)
    };
}

fn register(number: Register) -> Address {
    REGISTERS.at(4 * number as i32)
}

struct Compiler<'a> {
    program: &'a Program,
    masm: MacroAssembler,
    sets: SetTester,
    unit: Width,
    labels: Vec<Label>,
    jump_targets: Vec<bool>,
    backtrack: Label,
    /// Where failure leads: straight to the next starting position until a frame may have been pushed.
    fail: Label,
    out_of_stack: Label,
    exit: Label,
}

/// Gives the code, and the tables that it expects.
pub(super) fn compile(program: &Program, wide: bool) -> Option<(Assembly, Vec<u8>)> {
    if program.insts.len() > MAX_INSTRUCTIONS || !program.insts.iter().all(is_supported) {
        return None;
    }
    let mut masm = MacroAssembler::new();
    let labels = program.insts.iter().map(|_| masm.label()).collect();
    let [backtrack, fail, out_of_stack, exit] = [(); 4].map(|()| masm.label());
    let (sets, jump_targets, unit) = (SetTester::default(), program.jump_targets(), if wide { W16 } else { W8 });
    let mut compiler =
        Compiler { program, masm, sets, unit, labels, jump_targets, backtrack, fail, out_of_stack, exit };
    compiler.driver();
    let mut pc = 0;
    while pc < program.insts.len() {
        pc += compiler.instruction(pc);
        if compiler.sets.searched_ranges > MAX_SEARCHED_RANGES {
            return None;
        }
    }
    Some((compiler.masm.finish(), compiler.sets.tables))
}

fn is_supported(inst: &Inst) -> bool {
    match *inst {
        Inst::Step(step) | Inst::Run(Run { step, .. }) | Inst::LazyRun(step) => !(step.pairs && step.backward),
        Inst::Backreference { folding, backward, .. } => folding == Folding::Exact && !backward,
        _ => true,
    }
}

/// The lead surrogate of all members, if they have the same, and their trail surrogates. Such a set needs no decoding.
fn shared_lead(set: &CharSet) -> Option<(u32, CharSet)> {
    let (first, last) = (set.ranges().first()?.0, set.ranges().last()?.1);
    let block = first.checked_sub(ASTRAL_START)? / SURROGATE_SPAN;
    let trail = |c: u32| TRAIL_START + c % SURROGATE_SPAN;
    let trails = || set.ranges().iter().map(|&(first, last)| (trail(first), trail(last))).collect::<Vec<_>>();
    ((last - ASTRAL_START) / SURROGATE_SPAN == block).then(|| (LEAD_START + block, CharSet::new(trails())))
}

impl Compiler<'_> {
    /// Entry, exits, backtracking, and the loop over starting positions, which falls into the program.
    fn driver(&mut self) {
        let [begin, out_of_fuel, failed, advance, candidate] = [(); 5].map(|()| self.masm.label());
        let masm = &mut self.masm;
        masm.enter_frame(0);
        masm.push_registers(RegSet::of(&regs::SAVED));
        masm.mov(TEXT, state!(text));
        masm.mov(LENGTH, state!(length));
        masm.mov(TABLES, state!(tables));
        masm.mov(REGISTERS, state!(registers));
        masm.mov(FUEL, state!(fuel));
        masm.mov(TOP, state!(stack_top));
        masm.branch(Equal, W64, TOP, 0, begin);

        masm.bind(self.backtrack);
        masm.sub(W64, FUEL, FUEL, 1);
        masm.branch(Less, W64, FUEL, 0, out_of_fuel);
        masm.sub(W64, TOP, TOP, FRAME_SIZE);
        masm.jump_to(FRAME_OWNER);

        masm.bind(out_of_fuel);
        masm.store(W64, state!(stack_top), TOP);
        self.leave(Exit::OutOfFuel);
        self.masm.bind(self.out_of_stack);
        self.leave(Exit::OutOfStack);
        let masm = &mut self.masm;
        masm.bind(failed);
        masm.store(W64, state!(failed_through), AT);
        masm.mov(regs::RESULT, Exit::Failed as u32);
        masm.bind(self.exit);
        masm.store(W64, state!(fuel), FUEL);
        masm.pop_registers(RegSet::of(&regs::SAVED));
        masm.leave_frame();
        masm.ret();

        let bottom = masm.label();
        masm.bind(begin);
        if self.program.group_count <= MAX_GROUPS_CLEARED_BY_CODE {
            (2..2 * self.program.group_count).for_each(|number| masm.store(W32, register(number), UNSET));
        }
        masm.mov(TOP, state!(stack_base));
        masm.load_label_address(TEMP, bottom);
        masm.store(W64, FRAME_OWNER, TEMP);
        masm.add(W64, TOP, TOP, FRAME_SIZE);
        masm.mov(AT, state!(start));
        masm.jump(candidate);

        masm.bind(bottom);
        masm.add(W64, TOP, TOP, FRAME_SIZE);
        masm.bind(self.fail);
        masm.sub(W64, FUEL, FUEL, 1);
        masm.branch(Less, W64, FUEL, 0, self.backtrack);
        masm.mov(AT, state!(failed_through));
        masm.bind(advance);
        masm.branch(AboveOrEqual, W64, AT, state!(last), failed);
        masm.add(W64, AT, AT, 1);
        masm.bind(candidate);
        self.require(self.program.filters[0], advance);
        self.masm.store(W64, state!(start), AT);
        self.masm.store(W64, state!(failed_through), AT);
    }

    fn leave(&mut self, exit: Exit) {
        self.masm.mov(regs::RESULT, exit as u32);
        self.masm.jump(self.exit);
    }

    /// Emits the instruction at `pc`, and returns how many it covered.
    fn instruction(&mut self, pc: usize) -> usize {
        if self.jump_targets[pc] {
            self.fail = self.backtrack;
        }
        self.masm.bind(self.labels[pc]);
        let fail = self.fail;
        let plain = self.plain_steps(pc, fail);
        if plain > 0 {
            self.masm.add(W64, AT, AT, plain);
            return plain;
        }
        match self.program.insts[pc] {
            Inst::Unit(_) => unreachable!("a unit is a plain step"),
            Inst::Step(step) => self.step(step, fail),
            Inst::Run(run) => self.run(pc, run),
            Inst::LazyRun(step) => self.lazy_run(pc, step),
            Inst::Check(check) => self.check(check),
            Inst::Backreference { group, pairs, .. } => self.backreference(group, pairs),
            Inst::Jump(target) => {
                if target as usize <= pc {
                    self.masm.sub(W64, FUEL, FUEL, 1);
                }
                self.masm.jump(self.labels[target as usize]);
            }
            Inst::Fork { first, second } => return self.fork(pc, first as usize, second as usize),
            Inst::Dispatch { table } => self.dispatch(table),
            Inst::Save { register: number, undo } => {
                if undo {
                    self.preserve(&[number]);
                }
                self.masm.store(W32, register(number), AT);
            }
            Inst::ClearGroup(group) => {
                self.preserve(&[2 * group, 2 * group + 1]);
                self.masm.store(W32, register(2 * group), UNSET);
                self.masm.store(W32, register(2 * group + 1), UNSET);
            }
            Inst::ResetCounter(counter) => {
                self.preserve(&[counter]);
                self.masm.store(W32, register(counter), 0);
            }
            Inst::Increment(counter) => {
                self.preserve(&[counter]);
                self.masm.add_to_memory(W32, register(counter), 1);
            }
            Inst::JumpIfBelow { counter, bound, target } => {
                self.masm.branch(Below, W32, register(counter), bound, self.labels[target as usize]);
            }
            Inst::EnterLook { registers, .. } => {
                self.masm.sub(W64, TEMP, TOP, state!(stack_base));
                self.masm.store(W32, register(registers), TEMP);
                self.masm.store(W32, register(registers + 1), AT);
            }
            Inst::LeaveLook { registers } => self.leave_look(pc, registers),
            Inst::Fail => self.masm.jump(fail),
            Inst::Match => {
                // The caller loads both ends at once, and would have to wait for two stores.
                self.masm.shift_left(W64, AT, AT, 32);
                self.masm.or(W64, AT, AT, state!(start));
                self.masm.store(W64, register(0), AT);
                self.leave(Exit::Matched);
            }
        }
        1
    }

    fn unit_at(&self, position: Reg, offset: i32) -> Address {
        TEXT.indexed(position, self.unit.bytes(), offset * i32::from(self.unit.bytes()))
    }

    fn load_unit(&mut self, offset: i32) {
        self.masm.load(self.unit, CHAR, self.unit_at(AT, offset));
    }

    fn max_unit(&self) -> u32 {
        if self.unit == W8 { 0xFF } else { 0xFFFF }
    }

    /// Jumps if the membership of the unit at `AT + offset`, which must exist, equals `wanted`.
    fn branch_on_unit(&mut self, offset: i32, set: &CharSet, wanted: bool, target: Label) {
        self.load_unit(offset);
        let limit = self.max_unit();
        self.sets.branch(&mut self.masm, set, limit, wanted, target);
    }

    fn branch_on_class(&mut self, offset: i32, class: ClassId, wanted: bool, target: Label) {
        self.branch_on_unit(offset, &self.program.class(class).set, wanted, target);
    }

    /// Jumps to `otherwise` unless the filter admits what comes next.
    fn require(&mut self, filter: Filter, otherwise: Label) {
        if filter == Filter::ALL {
            return;
        }
        let done = self.masm.label();
        self.masm.branch(AboveOrEqual, W64, AT, LENGTH, if filter.admits(Key::END) { done } else { otherwise });
        self.branch_on_unit(0, &filter.characters(), false, otherwise);
        self.masm.bind(done);
    }

    /// Jumps to `otherwise` unless the unit at `AT + offset` is a surrogate of the given half.
    /// Leaves its distance from the first of that half in `TEMP`.
    fn require_surrogate(&mut self, offset: i32, half: u32, otherwise: Label) {
        self.masm.load(W16, TEMP, self.unit_at(AT, offset));
        self.masm.sub(W32, TEMP, TEMP, half);
        self.masm.branch(AboveOrEqual, W32, TEMP, SURROGATE_SPAN, otherwise);
    }

    fn require_inside_pair(&mut self, otherwise: Label) {
        self.masm.branch(AboveOrEqual, W64, AT, LENGTH, otherwise);
        self.require_surrogate(0, TRAIL_START, otherwise);
        self.masm.branch(Equal, W64, AT, 0, otherwise);
        self.require_surrogate(-1, LEAD_START, otherwise);
    }

    fn push(&mut self, handler: Label, values: &[Operand]) {
        self.masm.branch(AboveOrEqual, W64, TOP, state!(stack_limit), self.out_of_stack);
        self.masm.load_label_address(TEMP, handler);
        self.masm.store(W64, FRAME_OWNER, TEMP);
        for (slot, &value) in FRAME_VALUES.into_iter().zip(values) {
            self.masm.store(W32, slot, value);
        }
        self.masm.add(W64, TOP, TOP, FRAME_SIZE);
        self.fail = self.backtrack;
    }

    /// Pushes a frame that returns to this position, and to `target`.
    fn push_choice(&mut self, target: Label) {
        let handler = self.masm.out_of_line(|masm| {
            masm.load(W32, AT, FRAME_VALUES[0]);
            masm.jump(target);
        });
        self.push(handler, &[AT.into()]);
    }

    /// Pushes a frame that restores one or two registers.
    fn preserve(&mut self, numbers: &[Register]) {
        let handler = self.masm.out_of_line(|masm| {
            numbers.iter().zip(FRAME_VALUES).for_each(|(&number, slot)| masm.store(W32, register(number), slot));
            masm.jump(self.backtrack);
        });
        self.push(handler, &numbers.iter().map(|&number| register(number).into()).collect::<Vec<_>>());
    }

    /// Tests the plain steps that start at `pc` under one bounds check, without moving, and returns
    /// their number. Neighbouring literal units are compared a word at a time.
    fn plain_steps(&mut self, pc: usize, fail: Label) -> usize {
        let insts = &self.program.insts[pc..];
        let is_plain =
            |inst: &Inst| matches!(inst, Inst::Unit(_)) || matches!(inst, Inst::Step(step) if step.is_plain());
        let joins = |offset: usize| offset == 0 || !self.jump_targets[pc + offset];
        let count = insts.iter().enumerate().take_while(|&(offset, inst)| is_plain(inst) && joins(offset)).count();
        match count {
            0 => return 0,
            1 => self.masm.branch(AboveOrEqual, W64, AT, LENGTH, fail),
            _ => {
                self.masm.add(W64, TEMP, AT, count);
                self.masm.branch(Above, W64, TEMP, LENGTH, fail);
            }
        }
        let (mut offset, unit_size) = (0, usize::from(self.unit.bytes()));
        while offset < count {
            if let Inst::Step(step) = insts[offset] {
                self.branch_on_class(offset as i32, step.class, false, fail);
                offset += 1;
                continue;
            }
            let literal = |inst: &Inst| if let Inst::Unit(unit) = *inst { Some(u32::from(unit)) } else { None };
            let units: Vec<_> = insts[offset..count].iter().map_while(literal).take(4 / unit_size).collect();
            let (width, length) = match units.len() * unit_size {
                4 => (W32, units.len()),
                2 | 3 => (W16, 2 / unit_size),
                _ => (W8, 1),
            };
            let word = units[..length].iter().rev().fold(0, |word, unit| word << (8 * unit_size) | unit);
            self.masm.load(width, CHAR, self.unit_at(AT, offset as i32));
            self.masm.branch(NotEqual, W32, CHAR, word, fail);
            offset += length;
        }
        count
    }

    /// Takes a step, or jumps to `fail` without having moved.
    fn step(&mut self, step: Step, fail: Label) {
        if step.backward {
            self.masm.branch(Equal, W64, AT, 0, fail);
            self.branch_on_class(-1, step.class, false, fail);
            return self.masm.sub(W64, AT, AT, 1);
        }
        if let Some((lead, trails)) = shared_lead(&self.program.class(step.class).set).filter(|_| step.pairs) {
            self.masm.add(W64, TEMP, AT, 2);
            self.masm.branch(Above, W64, TEMP, LENGTH, fail);
            self.load_unit(0);
            self.masm.branch(NotEqual, W32, CHAR, lead, fail);
            self.branch_on_unit(1, &trails, false, fail);
            return self.masm.add(W64, AT, AT, 2);
        }
        self.masm.branch(AboveOrEqual, W64, AT, LENGTH, fail);
        let done = self.masm.label();
        if step.pairs {
            let single = self.masm.label();
            self.require_surrogate(0, LEAD_START, single);
            self.masm.mul(W32, CHAR, TEMP, SURROGATE_SPAN);
            self.masm.add(W64, TEMP, AT, 1);
            self.masm.branch(AboveOrEqual, W64, TEMP, LENGTH, single);
            self.require_surrogate(1, TRAIL_START, single);
            self.masm.add(W32, CHAR, CHAR, TEMP);
            self.masm.add(W32, CHAR, CHAR, combine(LEAD_START, TRAIL_START));
            self.sets.branch(&mut self.masm, &self.program.class(step.class).set, MAX_CODE_POINT, false, fail);
            self.masm.add(W64, AT, AT, 2);
            self.masm.jump(done);
            self.masm.bind(single);
        }
        self.branch_on_class(0, step.class, false, fail);
        self.masm.add(W64, AT, AT, 1);
        self.masm.bind(done);
    }

    fn run(&mut self, pc: usize, run: Run) {
        if run.step.is_plain() {
            self.plain_run(run);
        } else {
            self.counted_run(run);
        }
        if run.possessive {
            return;
        }
        let [handler, give_back, test] = [(); 3].map(|()| self.masm.label());
        self.masm.jump(test);
        self.masm.bind(handler);
        self.masm.load(W32, AT, FRAME_VALUES[0]);
        self.masm.load(W32, MARK, FRAME_VALUES[1]);
        self.masm.bind(give_back);
        self.masm.add(W64, AT, AT, if run.step.backward { 1 } else { -1 });
        if run.step.pairs {
            self.require_inside_pair(test);
            self.masm.sub(W64, AT, AT, 1);
        }
        self.masm.bind(test);
        self.masm.branch(Equal, W64, AT, MARK, self.labels[pc + 1]);
        self.require(self.program.filters[pc + 1], give_back);
        self.push(handler, &[AT.into(), MARK.into()]);
    }

    /// Moves to the end of the run, and leaves its shortest allowed end in `MARK`.
    fn plain_run(&mut self, run: Run) {
        let limit = if run.max == UNBOUNDED { LENGTH } else { COUNT };
        if limit == COUNT {
            self.masm.add(W64, COUNT, AT, run.max);
            self.masm.move_if(Above, W64, COUNT, LENGTH, COUNT, LENGTH);
        }
        self.masm.mov(MARK, AT);
        if self.program.class(run.step.class).set.complement().overlaps(0, self.max_unit()) {
            let done = self.masm.label();
            self.masm.sub(W64, AT, AT, 1);
            let next = self.masm.here();
            self.masm.add(W64, AT, AT, 1);
            self.masm.branch(AboveOrEqual, W64, AT, limit, done);
            self.branch_on_class(0, run.step.class, true, next);
            self.masm.bind(done);
        } else {
            self.masm.mov(AT, limit);
        }
        self.masm.add(W64, FUEL, FUEL, MARK);
        self.masm.sub(W64, FUEL, FUEL, AT);
        if run.leading {
            self.masm.store(W64, state!(failed_through), AT);
        }
        if run.min > 0 {
            self.masm.add(W64, MARK, MARK, run.min);
            self.masm.branch(Below, W64, AT, MARK, self.fail);
        }
    }

    /// [`Self::plain_run`] for steps that go backwards or vary in length.
    fn counted_run(&mut self, run: Run) {
        let done = self.masm.label();
        self.masm.mov(COUNT, 0);
        let next = self.masm.here();
        self.masm.move_if(Equal, W32, COUNT, run.min, MARK, AT);
        self.masm.branch(Equal, W32, COUNT, run.max, done);
        self.step(run.step, done);
        self.masm.add(W64, COUNT, COUNT, 1);
        self.masm.jump(next);
        self.masm.bind(done);
        self.masm.sub(W64, FUEL, FUEL, COUNT);
        self.masm.branch(Below, W32, COUNT, run.min, self.fail);
    }

    fn lazy_run(&mut self, pc: usize, step: Step) {
        let [handler, extend, test] = [(); 3].map(|()| self.masm.label());
        self.masm.jump(test);
        self.masm.bind(handler);
        self.masm.load(W32, AT, FRAME_VALUES[0]);
        self.masm.bind(extend);
        self.masm.sub(W64, FUEL, FUEL, 1);
        self.step(step, self.fail);
        self.masm.bind(test);
        self.require(self.program.filters[pc + 1], extend);
        self.push(handler, &[AT.into()]);
    }

    /// The plain steps that open the first branch are tested before the frame is pushed, so that
    /// most failing alternatives never touch the stack.
    fn fork(&mut self, pc: usize, first: usize, second: usize) -> usize {
        let (first_filter, second_filter) = (self.program.filters[first], self.program.filters[second]);
        let (other, pushed) = (self.labels[second], self.masm.label());
        let falls_in = first == pc + 1 && !self.jump_targets[first];
        let tested = if falls_in { self.plain_steps(first, other) } else { 0 };
        if tested == 0 {
            self.require(first_filter, other);
            self.peek_beyond_latin1(first, other);
        }
        if first_filter & second_filter != Filter::NONE {
            if first_filter.without(second_filter) != Filter::NONE {
                self.require(second_filter, pushed);
            }
            self.push_choice(other);
        }
        self.masm.bind(pushed);
        if tested > 0 {
            self.masm.add(W64, AT, AT, tested);
        } else if first != pc + 1 {
            self.masm.jump(self.labels[first]);
        }
        1 + tested
    }

    /// A filter tells no two characters beyond Latin-1 apart. So where those open a branch, its first step is tried out.
    fn peek_beyond_latin1(&mut self, pc: usize, otherwise: Label) {
        let first =
            self.program.insts[pc..].iter().find(|inst| !matches!(inst, Inst::Save { .. } | Inst::ClearGroup(_)));
        let (Some(&Inst::Step(step)) | Some(&Inst::Run(Run { step, min: 1.., .. }))) = first else { return };
        let has_only_those = !self.program.class(step.class).set.overlaps(0, 0xFF);
        if self.unit == W16 && has_only_those && !step.backward {
            self.masm.mov(MARK, AT);
            self.step(step, otherwise);
            self.masm.mov(AT, MARK);
        }
    }

    fn dispatch(&mut self, table: u32) {
        let targets = self.program.tables[table as usize].map(|pc| self.labels[pc as usize]);
        self.masm.branch(AboveOrEqual, W64, AT, LENGTH, targets[Key::END.index()]);
        self.load_unit(0);
        if self.unit == W16 {
            self.masm.branch(Above, W32, CHAR, 0xFF, targets[Key::HIGH.index()]);
        }
        self.masm.jump_table(CHAR, &targets[..Key::HIGH.index()]);
    }

    fn check(&mut self, check: Check) {
        let (fail, holds) = (self.fail, self.masm.label());
        match check {
            Check::Start => self.masm.branch(NotEqual, W64, AT, 0, fail),
            Check::End => self.masm.branch(NotEqual, W64, AT, LENGTH, fail),
            Check::StartOrAfter(class) => {
                self.masm.branch(Equal, W64, AT, 0, holds);
                self.branch_on_class(-1, class, false, fail);
            }
            Check::EndOrBefore(class) => {
                self.masm.branch(Equal, W64, AT, LENGTH, holds);
                self.branch_on_class(0, class, false, fail);
            }
            Check::Boundary { class, negated } => {
                let (differ, agree) = if negated { (fail, holds) } else { (holds, fail) };
                let after_other = self.masm.label();
                self.masm.branch(Equal, W64, AT, 0, after_other);
                self.branch_on_class(-1, class, false, after_other);
                self.masm.branch(Equal, W64, AT, LENGTH, differ);
                self.branch_on_class(0, class, false, differ);
                self.masm.jump(agree);
                self.masm.bind(after_other);
                self.masm.branch(Equal, W64, AT, LENGTH, agree);
                self.branch_on_class(0, class, negated, fail);
            }
            Check::WholeCharacter => {
                self.require_inside_pair(holds);
                self.masm.jump(fail);
            }
            Check::Moved(number) => self.masm.branch(Equal, W32, AT, register(number), fail),
        }
        self.masm.bind(holds);
    }

    fn backreference(&mut self, group: u32, pairs: bool) {
        let done = self.masm.label();
        self.masm.load(W32, MARK, register(2 * group));
        self.masm.load(W32, COUNT, register(2 * group + 1));
        // An unset start is above every end.
        self.masm.branch(Equal, W32, COUNT, UNSET, done);
        let next = self.masm.here();
        self.masm.branch(AboveOrEqual, W64, MARK, COUNT, done);
        self.masm.branch(AboveOrEqual, W64, AT, LENGTH, self.fail);
        self.load_unit(0);
        self.masm.branch(NotEqual, self.unit, self.unit_at(MARK, 0), CHAR, self.fail);
        self.masm.add(W64, MARK, MARK, 1);
        self.masm.add(W64, AT, AT, 1);
        self.masm.sub(W64, FUEL, FUEL, 1);
        self.masm.jump(next);
        self.masm.bind(done);
        if pairs {
            self.check(Check::WholeCharacter);
        }
    }

    fn leave_look(&mut self, pc: usize, registers: Register) {
        self.masm.load(W32, TOP, register(registers));
        self.masm.add(W64, TOP, TOP, state!(stack_base));
        self.masm.load(W32, AT, register(registers + 1));
        // Work that is thrown away without failing must lead to a poll too.
        let next = self.labels[pc + 1];
        self.masm.sub(W64, FUEL, FUEL, 1);
        self.masm.branch(GreaterOrEqual, W64, FUEL, 0, next);
        self.push_choice(next);
        self.masm.jump(self.backtrack);
    }
}
