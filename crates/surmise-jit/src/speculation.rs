//! Bets, and the memory of those that were lost.
//!
//! A lost bet is first withdrawn at its site. A function that keeps losing one kind of bet loses the
//! matching optimism altogether, and one that keeps losing at all is compiled with no bets. So no
//! program can deoptimize forever.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use surmise_remarks::RemarkCode;

/// Why compiled code gave up.
#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Reason {
    UnreachedCode,
    InliningGuardFailed,
    TypeHintFailed,
    HandlerNotCompiled,
    AssumptionInvalidated,
    WrongShape,
    WrongType,
    Overflow,
    Hole,
    OutOfBounds,
    SharedElements,
    /// A guard that was moved ahead of a loop, or a bet on the values that enter it. It is recorded at
    /// the loop's header.
    Hoisted,
}

impl Reason {
    pub const ALL: [Reason; 12] = [
        Reason::UnreachedCode,
        Reason::InliningGuardFailed,
        Reason::TypeHintFailed,
        Reason::HandlerNotCompiled,
        Reason::AssumptionInvalidated,
        Reason::WrongShape,
        Reason::WrongType,
        Reason::Overflow,
        Reason::Hole,
        Reason::OutOfBounds,
        Reason::SharedElements,
        Reason::Hoisted,
    ];

    pub fn remark_code(self) -> RemarkCode {
        match self {
            Reason::UnreachedCode => RemarkCode::UnreachedCode,
            Reason::InliningGuardFailed => RemarkCode::InliningGuardFailed,
            Reason::TypeHintFailed => RemarkCode::TypeHintFailed,
            Reason::HandlerNotCompiled => RemarkCode::HandlerNotCompiled,
            Reason::AssumptionInvalidated => RemarkCode::AssumptionInvalidated,
            Reason::WrongShape => RemarkCode::WrongShape,
            Reason::WrongType | Reason::Hoisted => RemarkCode::WrongType,
            Reason::Overflow => RemarkCode::Overflow,
            Reason::Hole => RemarkCode::Hole,
            Reason::OutOfBounds => RemarkCode::OutOfBounds,
            Reason::SharedElements => RemarkCode::SharedElements,
        }
    }

    /// The optimism that is lost by too many exits for this reason.
    pub fn optimism(self) -> Optimism {
        match self {
            Reason::UnreachedCode => Optimism::REMOVE_NEVER_EXECUTED_CODE,
            Reason::InliningGuardFailed => Optimism::TYPE_CHECKED_INLINING,
            Reason::TypeHintFailed => Optimism::TYPE_CHECK_HINTS,
            Reason::HandlerNotCompiled => Optimism::EXCEPTION_PROBABILITY,
            _ => Optimism::empty(),
        }
    }
}

bitflags::bitflags! {
    /// The optimistic optimizations of one compilation.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Optimism: u8 {
        const REMOVE_NEVER_EXECUTED_CODE = 1;
        const TYPE_CHECKED_INLINING = 1 << 1;
        const TYPE_CHECK_HINTS = 1 << 2;
        const EXCEPTION_PROBABILITY = 1 << 3;
    }
}

impl Optimism {
    /// Each one with the remark that reports its loss, whose name is also its `--disable` switch.
    pub const NAMED: [(Optimism, RemarkCode); 4] = [
        (Optimism::REMOVE_NEVER_EXECUTED_CODE, RemarkCode::RemoveNeverExecutedCode),
        (Optimism::TYPE_CHECKED_INLINING, RemarkCode::TypeCheckedInlining),
        (Optimism::TYPE_CHECK_HINTS, RemarkCode::TypeCheckHints),
        (Optimism::EXCEPTION_PROBABILITY, RemarkCode::ExceptionProbability),
    ];
}

/// What one function has learned from its deoptimizations, wherever it was inlined.
#[derive(Default)]
pub struct History {
    /// By site: how many, and how many compilations had begun at the latest.
    losses: RefCell<FxHashMap<(u32, Reason), (u8, u32)>>,
    counts: [Cell<u32>; Reason::ALL.len()],
    /// Bets lost in the functions that this one had inlined.
    inlined_losses: Cell<u32>,
    lost_optimism: Cell<Optimism>,
}

impl History {
    /// After this many invalidations, a function stops treating changeable things as constants.
    const MAX_INVALIDATIONS: u32 = 8;
    /// After this many deoptimizations of any kind, a function makes no more bets.
    const MAX_DEOPTIMIZATIONS: u32 = 100;

    /// Records that compilation `number` lost a bet at the instruction `index`, when `begun` of them had begun. All the
    /// code that was compiled before one loss made the same bet, so its losses count as that one.
    pub fn record_site(&self, index: u32, reason: Reason, number: u32, begun: u32) {
        let mut losses = self.losses.borrow_mut();
        let (count, known_from) = losses.entry((index, reason)).or_default();
        if number >= *known_from {
            (*count, *known_from) = (count.saturating_add(1), begun);
        }
    }

    /// Records a loss of code.
    pub fn record(&self, reason: Reason, deopts_to_disable: u32) {
        self.counts[reason as usize].set(self.count(reason) + 1);
        if self.count(reason) >= deopts_to_disable {
            self.lost_optimism.set(self.lost_optimism.get() | reason.optimism());
        }
    }

    pub fn record_inlined_loss(&self) {
        self.inlined_losses.set(self.inlined_losses.get() + 1);
    }

    pub fn losses(&self, index: u32, reason: Reason) -> u8 {
        self.losses.borrow().get(&(index, reason)).map_or(0, |&(count, _)| count)
    }

    pub fn count(&self, reason: Reason) -> u32 {
        self.counts[reason as usize].get()
    }

    pub fn total(&self) -> u32 {
        self.counts.iter().map(Cell::get).sum::<u32>() + self.inlined_losses.get()
    }

    pub fn optimism(&self) -> Optimism {
        if self.makes_bets() { Optimism::all() - self.lost_optimism.get() } else { Optimism::empty() }
    }

    pub fn makes_bets(&self) -> bool {
        self.total() < History::MAX_DEOPTIMIZATIONS
    }

    pub fn trusts_watchpoints(&self) -> bool {
        self.makes_bets() && self.count(Reason::AssumptionInvalidated) < History::MAX_INVALIDATIONS
    }
}
