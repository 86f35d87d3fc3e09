//! The one table of effects. Passes ask it whether an op may move, merge, vanish or collect, and keep no lists of
//! their own.

use std::ops::{BitOr, BitOrAssign};

use super::*;

/// A set of alias classes. Field keys share bits, so the set may claim more than it was given, but never less.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Heaps(u128);

impl Heaps {
    pub const NONE: Heaps = Heaps(0);
    pub const ALL: Heaps = Heaps(!0);
    pub const SHAPES: Heaps = Heaps(1);
    const FIRST_FIELD_BIT: u32 = 10;

    pub const fn of(class: AliasClass) -> Heaps {
        Heaps(match class {
            AliasClass::Immutable => 0,
            AliasClass::SlotsPointer => 1 << 1,
            AliasClass::ElementsPointer => 1 << 2,
            AliasClass::Capacity => 1 << 3,
            AliasClass::ArrayLength => 1 << 4,
            AliasClass::Elements => 1 << 5,
            AliasClass::Buffer => 1 << 6,
            AliasClass::BufferPointer => 1 << 7,
            AliasClass::InternalSlots => 1 << 8,
            AliasClass::PendingException => 1 << 9,
            AliasClass::Field(key) | AliasClass::Variable(key) => {
                1 << (Self::FIRST_FIELD_BIT + key % (u128::BITS - Self::FIRST_FIELD_BIT))
            }
            AliasClass::AnyField => !0 << Self::FIRST_FIELD_BIT,
        })
    }

    pub fn overlaps(self, other: Heaps) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_empty(self) -> bool {
        self == Heaps::NONE
    }
}

impl BitOr for Heaps {
    type Output = Heaps;

    fn bitor(self, other: Heaps) -> Heaps {
        Heaps(self.0 | other.0)
    }
}

impl BitOrAssign for Heaps {
    fn bitor_assign(&mut self, other: Heaps) {
        self.0 |= other.0;
    }
}

bitflags::bitflags! {
    /// What an op may do besides reading and writing.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u8 {
        /// May leave through its exit before it has had any effect.
        const DEOPTIMIZES = 1;
        const THROWS = 1 << 1;
        /// The collector may run, if only on a slow path.
        const COLLECTS = 1 << 2;
        /// Each execution may yield a new cell.
        const ALLOCATES = 1 << 3;
        /// Safe only after the guards and branches that test its operands.
        const DEPENDENT = 1 << 4;
        /// Stays where it is, used or not.
        const FIXED = 1 << 5;
    }
}

/// What an op, or a whole loop, may do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    pub reads: Heaps,
    pub writes: Heaps,
    pub traits: Traits,
}

impl Effects {
    pub const NONE: Effects = Effects { reads: Heaps::NONE, writes: Heaps::NONE, traits: Traits::empty() };
    const GUARD: Effects = Effects::NONE.with(Traits::DEOPTIMIZES);
    const DEPENDENT: Effects = Effects::NONE.with(Traits::DEPENDENT);
    const FIXED: Effects = Effects::NONE.with(Traits::FIXED);
    const ALLOCATES: Effects = Effects::DEPENDENT.with(Traits::ALLOCATES).with(Traits::COLLECTS);
    const ANYTHING: Effects = Effects::ALLOCATES.reading(Heaps::ALL).writing(Heaps::ALL);

    const fn with(self, traits: Traits) -> Effects {
        Effects { traits: self.traits.union(traits), ..self }
    }

    const fn reading(self, reads: Heaps) -> Effects {
        Effects { reads, ..self }
    }

    const fn writing(self, writes: Heaps) -> Effects {
        Effects { writes, ..self }
    }

    /// Whether the op has any of these traits.
    pub fn has(self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    /// Whether the op may go once its result is unused. A guard may not: code may have been built on its passing.
    pub fn is_removable(self) -> bool {
        self.writes.is_empty() && !self.has(Traits::DEOPTIMIZES | Traits::THROWS | Traits::FIXED)
    }

    /// Whether running the op again, on the same operands and memory, would add nothing.
    pub fn is_repeatable(self) -> bool {
        self.writes.is_empty() && !self.has(Traits::THROWS | Traits::ALLOCATES | Traits::FIXED)
    }
}

impl BitOrAssign for Effects {
    fn bitor_assign(&mut self, other: Effects) {
        self.reads |= other.reads;
        self.writes |= other.writes;
        self.traits |= other.traits;
    }
}

impl Function {
    fn call_effects(&self) -> Effects {
        let effects = match self.effects {
            CallEffects::Pure => Effects::DEPENDENT,
            CallEffects::Reads => Effects::DEPENDENT.reading(Heaps::ALL),
            CallEffects::Allocates => Effects::ALLOCATES.reading(Heaps::ALL),
            CallEffects::Writes(class) => {
                Effects::ALLOCATES.reading(Heaps::ALL).writing(Heaps::of(class)).with(Traits::FIXED)
            }
            CallEffects::Anything => Effects::ANYTHING,
        };
        // Throwing allocates the error.
        if self.may_throw { effects.with(Traits::THROWS | Traits::COLLECTS) } else { effects }
    }
}

impl Op {
    pub fn effects(self, graph: &Graph) -> Effects {
        use Op::*;
        let elements_storage = || Heaps::of(AliasClass::ElementsPointer) | Heaps::of(AliasClass::Capacity);
        // No wildcard arm: a new op must not compile until it is classified.
        match self {
            Constant { .. } | VirtualObject { .. } | Recover { .. } | Phi { .. } | Select { .. } => Effects::NONE,
            Callee | This | NewTarget | ArgumentCount | ArgumentVector | Parameter { .. } | OsrValue { .. } => {
                Effects::NONE
            }
            BoxInt32 | BoxFloat64 | BoxNumber | BoxBoolean => Effects::NONE,
            TruncateFloat64 | Int32ToFloat64 | Uint32ToFloat64 | CanonicalizeNan | ClampInt32 | ClampFloat64 => {
                Effects::NONE
            }
            Int32Add | Int32Sub | Int32Mul | Int32Div | Int32Mod | Uint32Div | Uint32Mod | Int32Neg | Int32Abs => {
                Effects::NONE
            }
            Int32And | Int32Or | Int32Xor | Int32Shl | Int32Sar | Int32Shr | Int32Min | Int32Max | Machine { .. } => {
                Effects::NONE
            }
            Float64Add | Float64Sub | Float64Mul | Float64Div | Float64Mod | Float64Min | Float64Max => Effects::NONE,
            Float64Neg | Float64Abs | Float64Sqrt | Float64Floor | Float64Ceil | Float64Trunc | Float64Round => {
                Effects::NONE
            }
            Float64Fround | Float64Call { .. } | WordAdd | Uint32ToWord | WordToInt32 => Effects::NONE,
            Int32Compare { .. } | Float64Compare { .. } | WordEqual | ToBoolean | Float64ToBoolean => Effects::NONE,
            TestType { .. } | IsFloat64Hole | IsException => Effects::NONE,
            CheckHole { mode: HoleMode::TaggedToUndefined | HoleMode::Float64ToUndefined } => Effects::NONE,

            UnboxInt32 | UnboxFloat64 | UnboxNumber | UnboxBoolean | StringLength => Effects::DEPENDENT,
            // Flattening a rope allocates, but changes nothing that the IR can see.
            StringEqual | CharCodeAt => Effects::DEPENDENT.with(Traits::COLLECTS),
            StrictEqual | StringFromCharCode => Effects::NONE.with(Traits::COLLECTS),

            CheckedToInt32 | CheckedToFloat64 { .. } | CheckedTruncate { .. } => Effects::GUARD,
            CheckedFloat64ToInt32 { .. } | CheckedUint32ToInt32 => Effects::GUARD,
            CheckedAdd | CheckedSub | CheckedMul { .. } | CheckedDiv | CheckedMod | CheckedNeg | CheckedAbs => {
                Effects::GUARD
            }
            Guard { .. } | CheckType { .. } | CheckValue | CheckBounds => Effects::GUARD,
            CheckHole { mode: HoleMode::Tagged | HoleMode::Float64 } => Effects::GUARD,

            CheckShape { .. } => Effects::GUARD.reading(Heaps::SHAPES),
            CompareShape { .. } => Effects::NONE.reading(Heaps::SHAPES),
            AssumeShape { .. } | AssumeType { .. } => Effects::FIXED,
            LoadShape => Effects::DEPENDENT.reading(Heaps::SHAPES),
            StoreShape { .. } => Effects::DEPENDENT.writing(Heaps::SHAPES),
            TransitionElements { migration: Migration::InPlace, .. } => {
                Effects::NONE.reading(Heaps::SHAPES).writing(Heaps::SHAPES)
            }
            TransitionElements { migration: Migration::ByCall, .. } => {
                let touched = Heaps::SHAPES | elements_storage() | Heaps::of(AliasClass::Elements);
                Effects::NONE.reading(touched).writing(touched).with(Traits::COLLECTS)
            }

            LoadField { class, .. } | LoadElement { class, .. } => Effects::DEPENDENT.reading(Heaps::of(class)),
            StoreField { class, .. } | StoreElement { class, .. } => Effects::FIXED.writing(Heaps::of(class)),
            ProbeCache { .. } => Effects::FIXED.reading(Heaps::ALL),
            GrowElements => {
                Effects::ALLOCATES.reading(Heaps::ALL).writing(elements_storage()).with(Traits::DEOPTIMIZES)
            }
            GrowSlots { .. } => Effects::ALLOCATES
                .reading(Heaps::ALL)
                .writing(Heaps::of(AliasClass::SlotsPointer) | Heaps::of(AliasClass::Capacity)),

            Allocate { reserve: 0, .. } => Effects::FIXED.with(Traits::ALLOCATES),
            Allocate { .. } => Effects::ALLOCATES,
            AllocateByCall { function, .. } => {
                graph.function(function).call_effects().with(Traits::ALLOCATES | Traits::COLLECTS)
            }
            CallRuntime { function, .. } => graph.function(function).call_effects(),
            Call { entry, .. } => {
                let writes = entry.and_then(|entry| graph.summary_of(entry)).unwrap_or(Heaps::ALL);
                Effects::ANYTHING.writing(writes).with(Traits::THROWS)
            }

            OsrEntry => Effects::ANYTHING,
            LoopAnchor | EntryAnchor | Deoptimize => Effects::FIXED.with(Traits::DEOPTIMIZES),
            KeepAlive | Poll | SpendFuel => Effects::FIXED,
            Jump | Branch | Switch { .. } | Return | Unwind | Unreachable => Effects::FIXED,
        }
    }

    /// Whether an instruction with this op must have an [`Exit`]. Any call may have one.
    pub fn needs_exit(self, graph: &Graph) -> bool {
        match self {
            Op::Call { .. } | Op::CallRuntime { on_throw: OnThrow::Deoptimize, .. } => true,
            Op::CallRuntime { function, .. } => graph.function(function).effects == CallEffects::Anything,
            _ => self.effects(graph).has(Traits::DEOPTIMIZES),
        }
    }
}
