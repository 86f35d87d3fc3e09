//! What the graph builder is asked, and what it gives: a graph, and the meaning of its opaque numbers.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use surmise_optimizer::Graph;
use surmise_vm::interpreter::FrameRef;
use surmise_vm::{Closure, Code, ShapeId, Value, Watchpoint};

use crate::speculation::{Optimism, Reason};

bitflags::bitflags! {
    /// The builder's own optional work.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Features: u16 {
        const EXACT_INLINING = 1;
        const ASSUMPTION_INLINING = 1 << 1;
        const MONOMORPHIC_INLINING = 1 << 2;
        const POLYMORPHIC_INLINING = 1 << 3;
        const MEGAMORPHIC_INLINING = 1 << 4;
        const INLINING = 0b11111;
        const ELEMENTS_KINDS = 1 << 5;
        const INTRINSICS = 1 << 6;
        const EFFECT_SUMMARIES = 1 << 7;
        const FIELD_TYPES = 1 << 8;
    }
}

impl Features {
    pub const SWITCHES: [(&str, Features); 10] = [
        ("inlining", Features::INLINING),
        ("exact", Features::EXACT_INLINING),
        ("assumption", Features::ASSUMPTION_INLINING),
        ("type-checked", Features::MONOMORPHIC_INLINING),
        ("polymorphic", Features::POLYMORPHIC_INLINING),
        ("megamorphic", Features::MEGAMORPHIC_INLINING),
        ("elements-kinds", Features::ELEMENTS_KINDS),
        ("intrinsics", Features::INTRINSICS),
        ("effect-summaries", Features::EFFECT_SUMMARIES),
        ("field-types", Features::FIELD_TYPES),
    ];
}

pub struct Request<'a> {
    pub closure: Closure,
    /// A frame that stands on a loop header, to be entered there. The code takes that frame's callee, `this`
    /// and `new_target` as usual, and its registers in place of `argv`. It is good for any frame at that header.
    pub osr: Option<FrameRef>,
    pub features: Features,
    /// How many pieces of optimized code the runtime has.
    pub rivals: u32,
    /// What `--disable` leaves. The builder takes away what the function has lost, and reports that.
    pub optimism: Optimism,
    /// `None` if shapes need no names.
    pub shape_names: Option<&'a ShapeNames>,
}

/// The descriptions of shapes so far. They hold until a major collection, which may free an id.
pub type ShapeNames = RefCell<FxHashMap<ShapeId, Arc<str>>>;

/// One instruction, in one copy of its function. An `Origin` and the `frame` of a frame state both index
/// [`Built::places`].
#[derive(Clone, Copy)]
pub struct Place {
    pub code: Code,
    pub index: u32,
    /// The call that this copy was inlined at.
    pub caller: Option<u32>,
}

/// The `reason` of an exit: which bet, at which place. A call's lazy exit has `HandlerNotCompiled`, which
/// is the reason only if the call threw while its code was still valid.
#[derive(Clone, Copy)]
pub struct Bet {
    pub place: u32,
    pub reason: Reason,
}

impl Bet {
    /// The reason takes the low bits, and the place the rest.
    const REASON_BITS: u32 = Reason::ALL.len().next_power_of_two().ilog2();

    pub fn encode(self) -> u32 {
        self.place << Bet::REASON_BITS | self.reason as u32
    }

    pub fn decode(bits: u32) -> Bet {
        let reason = bits % (1 << Bet::REASON_BITS);
        Bet { place: bits >> Bet::REASON_BITS, reason: Reason::ALL[reason as usize] }
    }
}

/// The slots of a frame state, beyond those that are register numbers. Only the callee is always there.
pub mod slot {
    pub const CALLEE: u32 = 1 << 16;
    /// Undefined if absent.
    pub const NEW_TARGET: u32 = CALLEE + 1;
    /// With [`ARGUMENT_VECTOR`], the outermost frame's arguments, if its function reads them.
    pub const ARGUMENT_COUNT: u32 = CALLEE + 2;
    pub const ARGUMENT_VECTOR: u32 = CALLEE + 3;
    /// The arguments of an inlined frame that reads them: one slot each, from here up.
    pub const FIRST_ARGUMENT: u32 = CALLEE + 4;
}

/// An eager exit resumes at its innermost frame's instruction. A lazy one resumes after it, with the
/// call's result, and outer frames always do.
pub struct Built {
    pub graph: Graph,
    pub places: Vec<Place>,
    /// Every cell and shape that the graph mentions. Collections must stay paused until they have a root.
    pub roots: Vec<Value>,
    /// The code is right only while these hold. The passes add the stable shapes that they rely on.
    pub watchpoints: Vec<Watchpoint>,
}
