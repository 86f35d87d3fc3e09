//! The one table of passes, outcomes and codes.

use std::fmt;

/// Whether a decision was taken, refused, or merely observed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    /// The optimization was made.
    Applied,
    /// The optimization was considered and refused.
    Missed,
    /// Something happened that affects speed.
    Info,
}

impl Outcome {
    /// The spelling used in JSON and traces.
    pub const fn name(self) -> &'static str {
        match self {
            Outcome::Applied => "applied",
            Outcome::Missed => "missed",
            Outcome::Info => "info",
        }
    }
}

macro_rules! codes {
    ($($pass:ident $pass_name:literal { $($outcome:ident $code:ident $name:literal $meaning:literal,)* })*) => {
        /// The mechanism that a remark is about, whichever component made the decision.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Pass {
            $(#[doc = concat!("`", $pass_name, "`")] $pass,)*
        }

        impl Pass {
            /// Every pass, in table order.
            pub const ALL: &[Pass] = &[$(Pass::$pass,)*];

            /// The spelling used in JSON, traces and on the command line.
            pub const fn name(self) -> &'static str {
                match self { $(Pass::$pass => $pass_name,)* }
            }
        }

        /// What exactly was decided.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum RemarkCode {
            $($(#[doc = $meaning] $code,)*)*
        }

        impl RemarkCode {
            /// Every code, in table order.
            pub const ALL: &[RemarkCode] = &[$($(RemarkCode::$code,)*)*];

            /// The spelling used in JSON and traces. It is unique within the pass.
            pub const fn name(self) -> &'static str {
                match self { $($(RemarkCode::$code => $name,)*)* }
            }

            /// One sentence on what the code stands for.
            pub const fn meaning(self) -> &'static str {
                match self { $($(RemarkCode::$code => $meaning,)*)* }
            }

            /// The pass that reports this code.
            pub const fn pass(self) -> Pass {
                match self { $($(RemarkCode::$code => Pass::$pass,)*)* }
            }

            /// The outcome that this code implies.
            pub const fn outcome(self) -> Outcome {
                match self { $($(RemarkCode::$code => Outcome::$outcome,)*)* }
            }
        }
    };
}

codes! {
    Inlining "inlining" {
        Applied Exact "exact" "The target is known, and nothing guards the inlined body.",
        Applied TypeChecked "type-checked" "One guard on the receiver's shape or the target protects the body.",
        Applied Polymorphic "polymorphic" "Several targets are inlined, and any other deoptimizes.",
        Applied Megamorphic "megamorphic" "The frequent targets are inlined, and any other is called.",
        Applied Assumption "assumption" "A watchpoint alone protects the inlined body.",
        Missed UnresolvedTarget "unresolved-target" "Neither the code nor the profile names a target.",
        Missed NativeFunction "native-function" "The target is not written in JavaScript.",
        Missed NoBody "no-body" "The target, such as a proxy, has no body to inline.",
        Missed CalleeNeverRan "callee-never-ran" "The target has no profile.",
        Missed MarkedNeverInline "marked-never-inline" "The target starts with the directive \"never inline\".",
        Missed RecursionDepth "recursion-depth" "The target is already inlined into itself as often as allowed.",
        Missed CalleeLessOptimistic "callee-less-optimistic" "The target has lost an optimism that its caller has.",
        Missed OptimismDisabled "optimism-disabled" "This kind of inlining is switched off or lost.",
        Missed TooLarge "too-large" "The target's bytecode exceeds the size limit.",
        Missed OverBudget "over-budget" "Better candidates used up the budget.",
        Missed TooManyTargets "too-many-targets" "No target is frequent enough.",
    }
    Optimism "optimism" {
        Missed RemoveNeverExecutedCode "remove-never-executed-code" "Code that never ran is compiled too.",
        Missed TypeCheckedInlining "type-checked-inlining" "No call is inlined behind a guard.",
        Missed TypeCheckHints "type-check-hints" "Type tests are not replaced by shape guards.",
        Missed ExceptionProbability "exception-probability" "Handlers that never ran are compiled too.",
    }
    Deopt "deopt" {
        Info UnreachedCode "unreached-code" "Execution reached code that was left out.",
        Info InliningGuardFailed "inlining-guard-failed" "A call had a target other than the inlined ones.",
        Info TypeHintFailed "type-hint-failed" "A type test met a shape that it had not seen.",
        Info HandlerNotCompiled "handler-not-compiled" "An exception reached a handler that was left out.",
        Info AssumptionInvalidated "assumption-invalidated" "A watchpoint that the code relied on fired.",
        Info WrongShape "wrong-shape" "An object had an unexpected shape.",
        Info WrongType "wrong-type" "A value had an unexpected type.",
        Info Overflow "overflow" "A result did not fit an int32.",
        Info Hole "hole" "A load found a hole.",
        Info OutOfBounds "out-of-bounds" "An index was outside its array.",
        Info SharedElements "shared-elements" "A store met an array that still shared its literal's elements.",
    }
    CheckElimination "check-elimination" {
        Applied Redundant "redundant" "An earlier check on every path to this one implies it.",
        Applied Removed "removed" "Stores, allocations, comparisons or merged paths imply the check.",
        Applied Narrowed "narrowed" "The check now tests only the shapes that are still possible.",
        Applied ShapeLoadFolded "shape-load-folded" "A load of a known shape became a constant.",
        Applied CompareTrue "compare-true" "A shape comparison always holds.",
        Applied CompareFalse "compare-false" "A shape comparison never holds.",
        Applied TransitionRemoved "transition-removed" "The object cannot have the transition's source shape.",
        Missed MayAlias "may-alias" "A shape change may have hit the same object.",
        Missed UnknownEffects "unknown-effects" "A call may have changed the shape.",
        Missed EmptyIntersection "empty-intersection" "The check can only fail, and is left alone.",
    }
    AllocationFolding "allocation-folding" {
        Applied Folded "folded" "The allocation shares an earlier one's limit check.",
        Missed CollectionPointBetween "collection-point-between" "The collector may run since the last allocation.",
        Missed SizeNotConstant "size-not-constant" "The size is known only at run time.",
        Missed NotInYoungSpace "not-in-young-space" "The object is large, or goes straight to the old generation.",
        Missed GroupTooLarge "group-too-large" "The group would outgrow what one limit check may reserve.",
    }
    ElementsKinds "elements-kinds" {
        Applied PackedLoad "packed-load" "The load needs no hole check.",
        Applied ForInIndex "for-in-index" "The key of a for-in loop loads its field by a cached index.",
        Missed HoleCheck "hole-check" "The array may have holes, so the load checks for one.",
        Info Transition "transition" "An array moved to a more general elements kind.",
    }
    Tiering "tiering" {
        Info Baseline "baseline" "The baseline compiler compiled the function.",
        Info Optimized "optimized" "The optimizer compiled the function.",
        Info Osr "osr" "The optimizer compiled an entry into a running loop.",
    }
    LoadElimination "load-elimination" {
        Applied LoadReused "reused" "The value is known from an earlier load, store or allocation.",
    }
    LoopPeeling "loop-peeling" {
        Applied Peeled "peeled" "The first iteration runs ahead of the loop, and does its invariant work.",
    }
    Hoisting "hoisting" {
        Applied Hoisted "hoisted" "A guard, load or transition moved out of its loop, or out of many branches.",
    }
    Truncation "truncation" {
        Applied Truncated "truncated" "Only the low 32 bits are used, so the arithmetic wraps.",
    }
    RangeAnalysis "range-analysis" {
        Applied BoundsCheckRemoved "bounds-check-removed" "The index is always in bounds.",
        Applied OverflowCheckRemoved "overflow-check-removed" "The result is always an int32.",
    }
    EscapeAnalysis "escape-analysis" {
        Applied AllocationRemoved "allocation-removed" "The object never escapes, so its fields live in registers.",
        Applied AllocationSunk "allocation-sunk" "The object is allocated only on the paths where it escapes.",
        Missed UsedAfterEscape "used-after-escape" "The object seldom escapes, but is used again after it has.",
    }
    EffectSummaries "effect-summaries" {
        Applied EffectsKnown "effects-known" "What the callee cannot write stays known across the call, under a watchpoint.",
        Missed EffectsUnknown "effects-unknown" "The callee may do anything, so the call in this loop kills what is known.",
    }
}

impl Pass {
    /// The pass with this spelling.
    pub fn from_name(name: &str) -> Option<Pass> {
        Pass::ALL.iter().copied().find(|pass| pass.name() == name)
    }

    /// The codes that this pass reports.
    pub fn codes(self) -> impl Iterator<Item = RemarkCode> {
        RemarkCode::ALL.iter().copied().filter(move |code| code.pass() == self)
    }
}

macro_rules! display_by_name {
    ($($type:ty),*) => {$(
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    )*};
}

display_by_name!(Pass, Outcome, RemarkCode);
