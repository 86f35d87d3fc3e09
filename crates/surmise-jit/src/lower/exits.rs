//! What the deoptimizer is told about each exit, and how it reads the values of one that was taken.
//!
//! An exit names its innermost [`FrameRecord`], and each record names its parent. Records say which of the exit's
//! *live values* a slot holds, not where that is. Live values are numbered from the outermost frame inward, so one
//! record serves every exit that has its frame state, inlined callees included. Only the list of locations, at two
//! bytes a value, belongs to a single exit.

use rustc_hash::FxHashMap;
use surmise_codegen::Width::W32;
use surmise_codegen::lir::{self, ExitId, ExitTable, Timing};
use surmise_codegen::{Condition, Location, SavedRegisters};
use surmise_optimizer::{CellHeader, Constant, Flags, Id, Op, Origin, Recovery, Rep, StateId, Table, ValueId};

use super::{Lowering, layout};
use crate::builder::slot;

/// The exits of one compiled function.
#[derive(Debug, Default)]
pub struct Exits {
    table: ExitTable,
    infos: Vec<ExitInfo>,
    frames: Vec<FrameRecord>,
    objects: Vec<VirtualObject>,
    recoveries: Vec<(Recovery, Box<[ExitValue]>)>,
    constants: Vec<u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct ExitInfo {
    pub kind: ExitKind,
    /// From the op's [`Exit`](surmise_optimizer::Exit).
    pub reason: u32,
    pub origin: Origin,
    /// Whether the guard had [`Flags::HOISTED`].
    pub hoisted: bool,
    innermost: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitKind {
    /// A guard failed.
    Eager,
    /// A guard's turn had come in [`Helpers::countdowns`](super::Helpers::countdowns).
    Forced,
    /// A call has returned or thrown, and either the code was invalidated or the op leaves exceptions to the
    /// interpreter. See [`TakenExit::call_result`].
    Lazy { result: Rep, is_boolean: bool, may_throw: bool },
}

/// One frame for the interpreter to resume.
#[derive(Debug)]
pub struct FrameRecord {
    /// From the [`FrameState`](surmise_optimizer::FrameState).
    pub frame: u32,
    pub slots: Box<[(u32, ExitValue)]>,
    parent: Option<u32>,
}

/// A cell whose allocation was removed. It may refer to itself.
#[derive(Debug)]
pub struct VirtualObject {
    pub header: CellHeader,
    pub words: Box<[ExitValue]>,
}

/// Within one exit, equal ids mean the same cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId(u32);

/// How to obtain a value at an exit. Give it to [`TakenExit::slot`] or [`TakenExit::word`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExitValue(Recipe);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Recipe {
    Live(Rep, u32),
    Constant(Rep, u32),
    Object(ObjectId),
    Recovered(u32),
}

/// A value at an exit that was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restored {
    Bits(u64),
    /// The address of this cell, once it is built, plus the `result_offset` of its header.
    Object(ObjectId),
}

impl Exits {
    pub fn infos(&self) -> &[ExitInfo] {
        &self.infos
    }

    /// The bits of the constants that taking `exit` would put in the frames.
    pub fn constants_of(&self, exit: lir::ExitId) -> Vec<u64> {
        let innermost = &self.frames[self.infos[exit.index()].innermost as usize];
        let frames =
            std::iter::successors(Some(innermost), |frame| frame.parent.map(|parent| &self.frames[parent as usize]));
        let mut pending: Vec<ExitValue> = frames.flat_map(|frame| &frame.slots).map(|&(_, value)| value).collect();
        let (mut constants, mut objects) = (Vec::new(), rustc_hash::FxHashSet::default());
        while let Some(ExitValue(recipe)) = pending.pop() {
            match recipe {
                Recipe::Constant(_, index) => constants.push(self.constants[index as usize]),
                Recipe::Object(id) if objects.insert(id) => pending.extend(&self.objects[id.0 as usize].words),
                Recipe::Recovered(index) => pending.extend(&self.recoveries[index as usize].1),
                Recipe::Object(_) | Recipe::Live(..) => {}
            }
        }
        constants
    }

    /// The exit that the exit handler was called for. `offset` is that of its `exit_address` in the code.
    pub fn taken<'a>(&'a self, offset: u32, registers: &'a SavedRegisters) -> TakenExit<'a> {
        self.with_id(self.table.exit_at(offset), registers)
    }

    pub fn with_id<'a>(&'a self, id: ExitId, registers: &'a SavedRegisters) -> TakenExit<'a> {
        TakenExit {
            index: id.index(),
            info: self.infos[id.index()],
            exits: self,
            locations: self.table.locations(id),
            registers,
        }
    }
}

/// An exit, with the registers and the frame as they were when it was taken.
pub struct TakenExit<'a> {
    /// Its place in [`Exits::infos`].
    pub index: usize,
    pub info: ExitInfo,
    exits: &'a Exits,
    locations: &'a [Location],
    registers: &'a SavedRegisters,
}

impl<'a> TakenExit<'a> {
    /// The frames to resume, innermost first.
    pub fn frames(&self) -> impl Iterator<Item = &'a FrameRecord> + use<'a> {
        let frames = &self.exits.frames;
        let innermost = &frames[self.info.innermost as usize];
        std::iter::successors(Some(innermost), |frame| frame.parent.map(|parent| &frames[parent as usize]))
    }

    /// Whether `value` can be had without the registers.
    pub fn survives_call(&self, ExitValue(recipe): ExitValue) -> bool {
        matches!(recipe, Recipe::Constant(..)) || self.locations.iter().all(|location| location.is_in_frame())
    }

    pub fn object(&self, id: ObjectId) -> &'a VirtualObject {
        &self.exits.objects[id.0 as usize]
    }

    /// At a lazy exit, the call's result: boxed if it is a number or a boolean, undefined if there is none, and 0
    /// for an exception.
    pub fn call_result(&self) -> Option<u64> {
        let ExitKind::Lazy { result, is_boolean, may_throw } = self.info.kind else { return None };
        Some(match result {
            _ if may_throw && self.registers.result() == 0 => 0,
            Rep::None => layout::UNDEFINED,
            Rep::Int32 if is_boolean => layout::bits(Constant::Boolean(self.registers.result() as u8 != 0)),
            Rep::Int32 => layout::bits(Constant::TaggedInt32(self.registers.result() as i32)),
            Rep::Float64 => box_number(self.registers.float_result()),
            Rep::Tagged | Rep::Word => self.registers.result(),
        })
    }

    /// The contents of a frame's slot, with numbers boxed.
    pub fn slot(&self, value: ExitValue) -> Restored {
        match self.raw(value) {
            Ok((Rep::Int32 | Rep::Float64, _)) => Restored::Bits(box_number(self.number(value))),
            Ok((_, bits)) => Restored::Bits(bits),
            Err(object) => Restored::Object(object),
        }
    }

    /// A word of a virtual object, as an allocation would have stored it.
    pub fn word(&self, value: ExitValue) -> Restored {
        match self.raw(value) {
            Ok((Rep::Float64, bits)) if bits != layout::DOUBLE_HOLE => {
                Restored::Bits(layout::bits(Constant::float64(f64::from_bits(bits))))
            }
            Ok((_, bits)) => Restored::Bits(bits),
            Err(object) => Restored::Object(object),
        }
    }

    fn raw(&self, ExitValue(recipe): ExitValue) -> Result<(Rep, u64), ObjectId> {
        match recipe {
            Recipe::Live(rep, index) => Ok((rep, self.registers.read(self.locations[index as usize]))),
            Recipe::Constant(rep, index) => Ok((rep, self.exits.constants[index as usize])),
            Recipe::Object(object) => Err(object),
            Recipe::Recovered(index) => Ok((Rep::Tagged, self.recover(index))),
        }
    }

    fn number(&self, value: ExitValue) -> f64 {
        match self.raw(value).expect("a number is no cell") {
            (Rep::Float64, bits) => f64::from_bits(bits),
            (Rep::Tagged, bits) if bits < layout::INT_TAG => f64::from_bits(bits.wrapping_sub(layout::DOUBLE_OFFSET)),
            (_, bits) => (bits as i32).into(),
        }
    }

    fn recover(&self, index: u32) -> u64 {
        let (how, operands) = &self.exits.recoveries[index as usize];
        let first = self.number(operands[0]);
        match how {
            Recovery::Int32 | Recovery::Number => box_number(first),
            Recovery::HoleyDouble if first.to_bits() == layout::DOUBLE_HOLE => layout::UNDEFINED,
            Recovery::Double | Recovery::HoleyDouble => layout::bits(Constant::tagged_double(first)),
            Recovery::Boolean => layout::bits(Constant::Boolean(first != 0.0)),
            Recovery::Uint32 => box_number((first as i32 as u32).into()),
            Recovery::Sum => box_number(first + self.number(operands[1])),
            Recovery::Difference => box_number(first - self.number(operands[1])),
            Recovery::Product => box_number(first * self.number(operands[1])),
        }
    }
}

fn box_number(number: f64) -> u64 {
    layout::bits(Constant::tagged_number(number))
}

impl VirtualObject {
    /// The header word of the cell, if it is built young.
    pub fn header_word(&self) -> u64 {
        super::memory::header_word(self.header, self.words.len())
    }
}

/// Builds the [`Exits`] of a function.
#[derive(Default)]
pub(super) struct Recorder {
    exits: Exits,
    records: FxHashMap<StateId, u32>,
    /// For each record, its live values, those of its parents first.
    live: Vec<Vec<lir::Value>>,
    /// For each record, what it was the first to mention.
    mentions: Vec<Vec<(ValueId, ExitValue)>>,
    /// For each value, the last record that had it or inherited it.
    known: Table<ValueId, Option<(u32, ExitValue)>>,
    constants: FxHashMap<u64, u32>,
}

impl Recorder {
    pub fn finish(self, table: ExitTable) -> Exits {
        Exits { table, ..self.exits }
    }

    /// Starts a record. It must be complete before the next one starts.
    fn begin(&mut self, frame: u32, parent: Option<u32>, capacity: usize) -> u32 {
        let record = self.live.len() as u32;
        let inherited = parent.map_or(&[][..], |parent| &self.live[parent as usize]);
        let mut live = Vec::with_capacity(inherited.len() + capacity);
        live.extend_from_slice(inherited);
        self.live.push(live);
        self.mentions.push(Vec::with_capacity(capacity));
        for outer in std::iter::successors(parent, |&outer| self.exits.frames[outer as usize].parent) {
            for &(value, recipe) in &self.mentions[outer as usize] {
                self.known[value] = Some((record, recipe));
            }
        }
        self.exits.frames.push(FrameRecord { frame, slots: Box::default(), parent });
        record
    }

    fn constant(&mut self, constant: Constant) -> ExitValue {
        let (bits, constants) = (layout::bits(constant), &mut self.exits.constants);
        let index = *self.constants.entry(bits).or_insert_with(|| {
            constants.push(bits);
            constants.len() as u32 - 1
        });
        ExitValue(Recipe::Constant(constant.rep(), index))
    }
}

impl Lowering<'_> {
    /// Gives the instruction being built the exit of the current op.
    pub(super) fn add_exit(&mut self, kind: ExitKind, timing: Timing) {
        let inst = &self.graph[self.current];
        let exit = inst.exit.expect("the op needs an exit");
        let innermost = self.frame_record(exit.state);
        self.function.add_exit(&mut self.pending, &self.exits.live[innermost as usize], timing);
        let hoisted = inst.flags.contains(Flags::HOISTED);
        self.exits.exits.infos.push(ExitInfo { kind, reason: exit.reason, origin: inst.origin, hoisted, innermost });
    }

    /// Whether the current op's exit has a frame whose callee is no constant.
    pub(super) fn has_variable_callee(&self) -> bool {
        let innermost = self.graph[self.current].exit.map(|exit| exit.state);
        let states = std::iter::successors(innermost, |&state| self.graph[state].parent);
        let mut values = states.flat_map(|state| &self.graph[state].values);
        values.any(|&(slot, value)| slot == slot::CALLEE && self.graph.as_constant(self.underlying(value)).is_none())
    }

    pub(super) fn count_down_to_forced_exit(&mut self) {
        let inst = &self.graph[self.current];
        let is_guard = inst.exit.is_some()
            && !inst.flags.contains(Flags::PREDICATED)
            && !matches!(
                inst.op,
                Op::Call { .. }
                    | Op::CallRuntime { .. }
                    | Op::AllocateByCall { .. }
                    | Op::LoopAnchor
                    | Op::EntryAnchor
                    | Op::OsrEntry
            );
        let Some(countdowns) = self.helpers.countdowns.filter(|_| is_guard) else { return };
        let countdown = countdowns + size_of::<u32>() * self.current.index();
        let temporaries = (self.pending.temporary(), self.pending.temporary());
        self.add_exit(ExitKind::Forced, Timing::Anytime);
        self.emit(move |m, at| {
            let (address, count) = at.get(temporaries);
            m.mov(address, countdown);
            m.zero_extend(W32, count, address.at(0));
            m.sub(W32, count, count, 1);
            m.store(W32, address.at(0), count);
            m.branch(Condition::Equal, W32, count, 0, at.exit());
        });
    }

    fn frame_record(&mut self, id: StateId) -> u32 {
        if let Some(&record) = self.exits.records.get(&id) {
            return record;
        }
        let state = &self.graph[id];
        let parent = state.parent.map(|parent| self.frame_record(parent));
        let record = self.exits.begin(state.frame, parent, state.values.len());
        self.exits.records.insert(id, record);
        let mut unfinished = Vec::new();
        let slots = state.values.iter().map(|&(slot, value)| (slot, self.exit_value(record, value, &mut unfinished)));
        self.exits.exits.frames[record as usize].slots = slots.collect();
        while let Some((value, recipe)) = unfinished.pop() {
            let operands =
                self.graph[value].args.iter().map(|&operand| self.exit_value(record, operand, &mut unfinished));
            let operands = operands.collect();
            match recipe {
                Recipe::Object(ObjectId(index)) => self.exits.exits.objects[index as usize].words = operands,
                Recipe::Recovered(index) => self.exits.exits.recoveries[index as usize].1 = operands,
                Recipe::Live(..) | Recipe::Constant(..) => unreachable!("these have no operands"),
            }
        }
        record
    }

    /// A value with operands of its own is added to `unfinished`, since they may lead back to it.
    fn exit_value(&mut self, record: u32, value: ValueId, unfinished: &mut Vec<(ValueId, Recipe)>) -> ExitValue {
        if let Some(constant) = self.graph.as_constant(self.underlying(value)) {
            return self.exits.constant(constant);
        }
        if let Some((_, known)) = self.exits.known.entry(value).filter(|&(owner, _)| owner == record) {
            return known;
        }
        let exits = &mut self.exits.exits;
        let recipe = match self.graph[value].op {
            Op::VirtualObject { header } => {
                exits.objects.push(VirtualObject { header, words: Box::default() });
                Recipe::Object(ObjectId(exits.objects.len() as u32 - 1))
            }
            Op::Recover { how } => {
                exits.recoveries.push((how, Box::default()));
                Recipe::Recovered(exits.recoveries.len() as u32 - 1)
            }
            _ => {
                let register = self.register(value);
                let live = &mut self.exits.live[record as usize];
                live.push(register);
                Recipe::Live(self.graph[value].rep, live.len() as u32 - 1)
            }
        };
        unfinished.extend(self.graph[value].op.is_floating().then_some((value, recipe)));
        self.exits.known[value] = Some((record, ExitValue(recipe)));
        self.exits.mentions[record as usize].push((value, ExitValue(recipe)));
        ExitValue(recipe)
    }
}
