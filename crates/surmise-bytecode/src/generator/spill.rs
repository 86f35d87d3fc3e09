//! Keeps the number of live registers bounded, by giving the idlest ones a home in an environment.
//!
//! A suspension, a guard and a merge each cost in proportion to what is live. Without a bound, a function with ten times
//! the variables would cost a hundred times as much. A spilled register is loaded before each use and stored after each
//! definition, so it keeps its number and is live only for a moment.

use surmise_collections::sort_by;

use super::draft::Draft;
use crate::{Instr, Liveness, MAX_OPTIMIZED_INSTRUCTIONS, Reg, RegisterSet};

/// How many registers may be live at an average instruction, and at any.
const MAX_AVERAGE_LIVE: usize = 64;
const MAX_LIVE: usize = 128;
/// A register that is saved and restored more often than this, for each access, is better left in the coroutine's state.
const SUSPENSIONS_PER_ACCESS: f32 = 2.0;
/// Fewer are not worth the analysis.
const FEW_SUSPENSIONS: usize = 5;
/// The instructions at which to count live registers.
const SAMPLES: usize = 64;
/// Liveness may take a bit for each instruction and register. Only a coroutine is worth more.
const MAX_LIVENESS_BITS: usize = 1 << 30;
/// How many accesses one counts for, with each loop around it.
const LOOP_WEIGHT: f32 = 8.0;
const PINNED: f32 = f32::INFINITY;

pub(super) struct Spills {
    /// The register that holds the environment.
    pub area: Reg,
    /// One past the last slot in use.
    pub end: u32,
    slots: Vec<Option<u32>>,
}

impl Spills {
    /// Gives out the slots of `area` from `first_slot` on. Parameters and `pinned` get none, since they are written
    /// before there is an area. `resumptions` are in ascending order, and the draft's labels must be resolved.
    pub fn choose(
        draft: &Draft,
        register_count: u16,
        pinned: &[Reg],
        resumptions: &[u32],
        area: Reg,
        first_slot: u32,
    ) -> Self {
        let mut this = Self { area, end: first_slot, slots: Vec::new() };
        let (length, registers) = (draft.instrs.len(), usize::from(register_count));
        let may_be_optimized = length <= MAX_OPTIMIZED_INSTRUCTIONS && length * registers <= MAX_LIVENESS_BITS;
        let may_be_crowded = registers > MAX_AVERAGE_LIVE && (may_be_optimized || draft.coroutine.is_some());
        if !may_be_crowded && resumptions.len() < FEW_SUSPENSIONS {
            return this;
        }
        let samples: Vec<_> = (0..SAMPLES).map(|sample| ((2 * sample + 1) * length / (2 * SAMPLES)) as u32).collect();
        let wanted = [&samples, resumptions].concat();
        let liveness = Liveness::sparse(&draft.instrs, &draft.switch_tables, &draft.handlers, register_count, &wanted);
        let samples: Vec<_> = samples.iter().map(|&sample| liveness.before(sample)).collect();
        if resumptions.is_empty() && samples.iter().all(|sample| sample.iter().count() <= MAX_AVERAGE_LIVE) {
            return this;
        }

        let mut accesses = weigh_accesses(&draft.instrs, registers);
        (0..=draft.parameter_count)
            .map(Reg)
            .chain(pinned.iter().copied())
            .for_each(|reg| accesses[reg.index()] = PINNED);

        let mut suspensions = vec![0.0; registers];
        for (index, weight) in (0..).zip(weights(&draft.instrs)) {
            if resumptions.binary_search(&index).is_ok() {
                liveness.before(index).iter().for_each(|reg| suspensions[reg.index()] += weight);
            }
        }
        let mut is_spilled: Vec<_> =
            (0..registers).map(|reg| suspensions[reg] > accesses[reg] * SUSPENSIONS_PER_ACCESS).collect();
        relieve_crowding(&samples, &accesses, &mut is_spilled);

        if is_spilled.contains(&true) {
            let mut free = first_slot..;
            this.slots = is_spilled.into_iter().map(|is_spilled| if is_spilled { free.next() } else { None }).collect();
            this.end = free.start;
        }
        this
    }

    pub fn slot(&self, reg: Reg) -> Option<u32> {
        *self.slots.get(reg.index())?
    }

    /// Appends an instruction, with the loads and the store that it needs.
    pub fn surround(&self, instr: Instr, instrs: &mut Vec<Instr>) {
        if self.slots.is_empty() {
            return instrs.push(instr);
        }
        instr.for_each_use(|reg| instrs.extend(self.slot(reg).map(|slot| get_slot(reg, self.area, slot))));
        instrs.push(instr);
        instrs.extend(instr.def().and_then(|reg| Some(set_slot(self.area, self.slot(reg)?, reg))));
    }
}

pub(super) fn get_slot(dst: Reg, env: Reg, slot: u32) -> Instr {
    Instr::GetCaptured { written_once: false, dst, env, hops: 0, slot }
}

pub(super) fn set_slot(env: Reg, slot: u32, value: Reg) -> Instr {
    Instr::SetCaptured { env, hops: 0, value, slot }
}

/// Spills the idlest registers, until neither the average sample nor any one has too many.
fn relieve_crowding(samples: &[RegisterSet], accesses: &[f32], is_spilled: &mut [bool]) {
    let (mut lives, mut crowds) = (vec![0; accesses.len()], vec![0; samples.len()]);
    for (sample, crowd) in samples.iter().zip(&mut crowds) {
        for reg in sample.iter().filter(|reg| !is_spilled[reg.index()]) {
            lives[reg.index()] += 1;
            *crowd += 1;
        }
    }
    let idleness = |reg: usize| lives[reg] as f32 / accesses[reg];
    let mut idlest: Vec<_> = (0..accesses.len()).filter(|&reg| idleness(reg) > 0.0).collect();
    sort_by(&mut idlest, |&a, &b| idleness(b).total_cmp(&idleness(a)));
    for reg in idlest {
        let homes = (0..samples.len()).filter(|&sample| samples[sample].contains(Reg(reg as u16)));
        if crowds.iter().sum::<usize>() > MAX_AVERAGE_LIVE * samples.len()
            || homes.clone().any(|sample| crowds[sample] > MAX_LIVE)
        {
            is_spilled[reg] = true;
            homes.for_each(|sample| crowds[sample] -= 1);
        }
    }
}

/// How often each instruction is taken to run.
fn weights(instrs: &[Instr]) -> impl Iterator<Item = f32> {
    instrs.iter().scan(0, |depth, instr| {
        *depth += i32::from(matches!(instr, Instr::LoopHeader)) - i32::from(matches!(instr, Instr::LoopBack { .. }));
        Some(LOOP_WEIGHT.powi((*depth).min(8)))
    })
}

/// How busy each register is.
fn weigh_accesses(instrs: &[Instr], registers: usize) -> Vec<f32> {
    let mut accesses = vec![0.0; registers];
    for (instr, weight) in instrs.iter().zip(weights(instrs)) {
        // Nothing may come between this and its `CreateThis`.
        let is_construction = matches!(instr, Instr::Construct { .. } | Instr::ConstructForward { .. });
        let weight = if is_construction { PINNED } else { weight };
        instr.for_each_use(|reg| accesses[reg.index()] += weight);
        instr.def().inspect(|reg| accesses[reg.index()] += weight);
    }
    accesses
}
