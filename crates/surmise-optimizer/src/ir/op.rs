//! The one table of ops: name, immediates, operands and result.
//!
//! A row reads `Variant { immediates } "text name" [operands; further operands] -> result`. The enum, the signatures
//! that the verifier checks, and the text form all derive from it. What an op may do is in [`effects`](super::effects).
//!
//! Ops whose name starts with `Check` are guards: they carry an [`Exit`](super::Exit), and deoptimize unless their
//! condition holds. Most yield nothing, and what follows them relies on their position.

use super::*;
use crate::text::{Immediate, ImmediateReader};

/// What an operand must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Is(Rep),
    /// Tagged, or a word.
    Pointer,
    Any,
}

const T: Operand = Operand::Is(Rep::Tagged);
const I: Operand = Operand::Is(Rep::Int32);
const F: Operand = Operand::Is(Rep::Float64);
const W: Operand = Operand::Is(Rep::Word);
use Operand::{Any, Is, Pointer};
use Rep::{Float64, Int32, None as Void, Tagged, Word};

macro_rules! ops {
    (|$graph:ident| $(
        $(#[$doc:meta])*
        $variant:ident $({ $($field:ident: $type:ty),* })? $name:literal [$($operand:expr),* $(; $rest:expr)?] -> $result:expr;
    )*) => {
        /// What an instruction does.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[$doc])* $variant $({ $($field: $type),* })?,)*
        }

        impl Op {
            /// The name in the text form.
            pub fn name(self) -> &'static str {
                match self { $(Op::$variant { .. } => $name,)* }
            }

            /// The representation of the result.
            pub fn result(self, $graph: &Graph) -> Rep {
                match self {
                    $(Op::$variant $({ $($field),* })? => {
                        $($(let _ = $field;)*)?
                        $result
                    })*
                }
            }

            /// The required operands, and what any further ones must be.
            pub fn operands(self) -> (smallvec::SmallVec<[Operand; 4]>, Option<Operand>) {
                match self {
                    $(Op::$variant $({ $($field),* })? => {
                        $($(let _ = $field;)*)?
                        (smallvec::SmallVec::from_slice(&[$($operand),*]), None$(.or(Some($rest)))?)
                    })*
                }
            }

            pub(crate) fn print_immediates(self, graph: &Graph) -> Vec<String> {
                match self {
                    $(Op::$variant $({ $($field),* })? => vec![$($($field.print(graph)),*)?],)*
                }
            }

            pub(crate) fn parse(name: &str, reader: &mut ImmediateReader) -> Result<Op, String> {
                match name {
                    $($name => Ok(Op::$variant $({ $($field: reader.next()?),* })?),)*
                    _ => Err(format!("unknown op `{name}`")),
                }
            }
        }
    };
}

ops! { |graph|
    // Floating values belong to no block. The lowering materializes a constant at each use; the other two appear only
    // in frame states, or in one another.

    Constant { value: Constant } "constant" [] -> value.rep();
    /// An allocation that was removed, as it stands at one exit. The deoptimizer builds it once per exit, however often
    /// it is mentioned, and it may contain itself. The operands are its words, stored as for `Allocate`.
    VirtualObject { header: CellHeader } "virtual_object" [; Any] -> header.rep();
    Recover { how: Recovery } "recover" [Any; Any] -> Tagged;

    /// One operand for each predecessor of its block, in their order.
    Phi { rep: Rep } "phi" [; Is(rep)] -> rep;
    /// The second operand if the first is not 0, or else the third.
    Select { rep: Rep } "select" [I, Is(rep), Is(rep)] -> rep;

    // The function's inputs.

    Callee "callee" [] -> Tagged;
    This "this" [] -> Tagged;
    NewTarget "new_target" [] -> Tagged;
    ArgumentCount "argument_count" [] -> Int32;
    ArgumentVector "argument_vector" [] -> Word;
    /// `undefined` if too few arguments were passed.
    Parameter { index: u32 } "parameter" [] -> Tagged;
    /// A slot of the frame that on-stack replacement leaves.
    OsrValue { index: u32 } "osr_value" [] -> Tagged;
    /// Marks where a running frame enters: nothing is known past it. It emits no code.
    OsrEntry "osr_entry" [] -> Void;
    /// Allows guards and loads to be hoisted out of the loop whose header it begins; leave it out to forbid that. Its frame state
    /// resumes at the header, and must be written in terms of the header's phis. Its reason goes to the guards that
    /// speculate on the loop's entry values. The pipeline removes it.
    LoopAnchor "loop_anchor" [] -> Void;
    /// The same for the function's start. It stands in the entry block, before anything but the function's inputs.
    EntryAnchor "entry_anchor" [] -> Void;
    /// Keeps a cell from being collected up to here, and later loads from it from being hoisted above. It emits no code.
    KeepAlive "keep_alive" [T] -> Void;

    // Boxing, and unboxing where the type is known.

    BoxInt32 "box_int32" [I] -> Tagged;
    /// Always gives a double. A NaN must be canonical.
    BoxFloat64 "box_float64" [F] -> Tagged;
    /// Gives an int32 if the value is one, and else a double.
    BoxNumber "box_number" [F] -> Tagged;
    /// The operand is 0 or 1.
    BoxBoolean "box_boolean" [I] -> Tagged;
    UnboxInt32 "unbox_int32" [T] -> Int32;
    UnboxFloat64 "unbox_float64" [T] -> Float64;
    /// The operand is an int32 or a double.
    UnboxNumber "unbox_number" [T] -> Float64;
    UnboxBoolean "unbox_boolean" [T] -> Int32;

    // Conversions.

    /// Accepts an int32 and, on a slow path, a double that is one (so not -0).
    CheckedToInt32 "checked_to_int32" [T] -> Int32;
    CheckedToFloat64 { accept: Accept } "checked_to_float64" [T] -> Float64;
    /// ToInt32.
    CheckedTruncate { accept: Accept } "checked_truncate" [T] -> Int32;
    CheckedFloat64ToInt32 { minus_zero: MinusZero } "checked_float64_to_int32" [F] -> Int32;
    /// Deoptimizes if the top bit is set.
    CheckedUint32ToInt32 "checked_uint32_to_int32" [I] -> Int32;
    /// ToInt32.
    TruncateFloat64 "truncate_float64" [F] -> Int32;
    Int32ToFloat64 "int32_to_float64" [I] -> Float64;
    Uint32ToFloat64 "uint32_to_float64" [I] -> Float64;
    /// Makes a float from a buffer fit for boxing and for double arrays.
    CanonicalizeNan "canonicalize_nan" [F] -> Float64;
    ClampInt32 "clamp_int32" [I] -> Int32;
    /// To 0..=255, with ties to even and NaN to 0.
    ClampFloat64 "clamp_float64" [F] -> Int32;

    // Arithmetic that deoptimizes unless the JavaScript result is an int32. The truncation pass may drop the check,
    // judging by the uses of the result. So a builder must emit `x | 0` and `x + 0` even for an int32 `x`, and may
    // not answer `Object.is(x, -0)` without using `x`.

    CheckedAdd "checked_add" [I, I] -> Int32;
    CheckedSub "checked_sub" [I, I] -> Int32;
    CheckedMul { minus_zero: MinusZero } "checked_mul" [I, I] -> Int32;
    CheckedDiv "checked_div" [I, I] -> Int32;
    CheckedMod "checked_mod" [I, I] -> Int32;
    CheckedNeg "checked_neg" [I] -> Int32;
    CheckedAbs "checked_abs" [I] -> Int32;

    // Wrapping arithmetic. It never traps: a divisor of 0 gives 0, and `MIN / -1` gives `MIN`. Shifts take their count
    // modulo 32.

    Int32Add "int32_add" [I, I] -> Int32;
    Int32Sub "int32_sub" [I, I] -> Int32;
    Int32Mul "int32_mul" [I, I] -> Int32;
    Int32Div "int32_div" [I, I] -> Int32;
    Int32Mod "int32_mod" [I, I] -> Int32;
    Uint32Div "uint32_div" [I, I] -> Int32;
    Uint32Mod "uint32_mod" [I, I] -> Int32;
    Int32Neg "int32_neg" [I] -> Int32;
    Int32Abs "int32_abs" [I] -> Int32;
    Int32And "int32_and" [I, I] -> Int32;
    Int32Or "int32_or" [I, I] -> Int32;
    Int32Xor "int32_xor" [I, I] -> Int32;
    Int32Shl "int32_shl" [I, I] -> Int32;
    Int32Sar "int32_sar" [I, I] -> Int32;
    /// Yields uint32 bits.
    Int32Shr "int32_shr" [I, I] -> Int32;
    Int32Min "int32_min" [I, I] -> Int32;
    Int32Max "int32_max" [I, I] -> Int32;

    // Floats, each as JavaScript's operator or `Math` function has it.

    Float64Add "float64_add" [F, F] -> Float64;
    Float64Sub "float64_sub" [F, F] -> Float64;
    Float64Mul "float64_mul" [F, F] -> Float64;
    Float64Div "float64_div" [F, F] -> Float64;
    Float64Mod "float64_mod" [F, F] -> Float64;
    Float64Min "float64_min" [F, F] -> Float64;
    Float64Max "float64_max" [F, F] -> Float64;
    Float64Neg "float64_neg" [F] -> Float64;
    Float64Abs "float64_abs" [F] -> Float64;
    Float64Sqrt "float64_sqrt" [F] -> Float64;
    Float64Floor "float64_floor" [F] -> Float64;
    Float64Ceil "float64_ceil" [F] -> Float64;
    Float64Trunc "float64_trunc" [F] -> Float64;
    Float64Round "float64_round" [F] -> Float64;
    Float64Fround "float64_fround" [F] -> Float64;
    /// A pure C function from doubles to a double, which takes no context.
    Float64Call { function: FunctionId } "float64_call" [; F] -> Float64;

    // Raw words, for addresses and hashing.

    WordAdd "word_add" [W, W] -> Word;
    Uint32ToWord "uint32_to_word" [I] -> Word;
    /// The low half of the bits.
    WordToInt32 "word_to_int32" [Pointer] -> Int32;

    /// A pure function, which only the lowering knows by its name.
    Machine { name: NameId, rep: Rep } "machine" [; Any] -> rep;

    // Tests, which yield 0 or 1. For "not", compare with 0.

    Int32Compare { condition: Condition } "int32_compare" [I, I] -> Int32;
    Float64Compare { condition: Condition } "float64_compare" [F, F] -> Int32;
    /// Whether the two have the same bits.
    WordEqual "word_equal" [Pointer, Pointer] -> Int32;
    /// Both operands are strings.
    StringEqual "string_equal" [T, T] -> Int32;
    StrictEqual "strict_equal" [T, T] -> Int32;
    /// Truthiness. The passes take every object to be true.
    ToBoolean "to_boolean" [T] -> Int32;
    Float64ToBoolean "float64_to_boolean" [F] -> Int32;
    TestType { ty: Type } "test_type" [T] -> Int32;
    IsFloat64Hole "is_float64_hole" [F] -> Int32;
    /// Whether a call with [`OnThrow::Handler`] threw.
    IsException "is_exception" [Any] -> Int32;

    // Guards.

    /// Deoptimizes unless `operand != 0` is as expected.
    Guard { expect: bool } "guard" [I] -> Void;
    CheckType { ty: Type } "check_type" [T] -> Void;
    /// Deoptimizes unless the first operand has the bits of the second, which is normally a constant.
    CheckValue "check_value" [Any, Any] -> Void;
    /// `(index, length)`, compared as unsigned; the length is never negative. Yields the index: access through the
    /// result, which ties the access to the check.
    CheckBounds "check_bounds" [I, I] -> Int32;
    CheckHole { mode: HoleMode } "check_hole" [Is(mode.operand())] -> if mode == HoleMode::Float64 { Float64 } else { Tagged };

    // Shapes. `CheckShape`, `CompareShape` and `TransitionElements` first test for a cell, unless the instruction has
    // the flag `KNOWN_CELL`.

    CheckShape { shapes: ShapeSetId } "check_shape" [T] -> Void;
    CompareShape { shapes: ShapeSetId } "compare_shape" [T] -> Int32;
    /// States that the operand is a cell, and has one of the shapes for as long as they are stable. Only the last round of
    /// check elimination believes this, since hoisting needs to see the guards that a load depends on. It emits no code.
    AssumeShape { shapes: ShapeSetId } "assume_shape" [T] -> Void;
    /// The same for a type.
    AssumeType { ty: Type } "assume_type" [T] -> Void;
    /// The shape id of a cell.
    LoadShape "load_shape" [T] -> Int32;
    StoreShape { shape: ShapeId, barrier: Barrier } "store_shape" [T] -> Void;
    /// Gives an object of shape `from` the shape `to`, and leaves any other value alone.
    TransitionElements { from: ShapeId, to: ShapeId, from_kind: NameId, to_kind: NameId, migration: Migration }
        "transition_elements" [T] -> Void;

    // Memory. Where the base is not itself the object, the owner follows as the last operand: it is kept alive, and it
    // is what a barrier runs on.

    /// `(base, owner?)`
    LoadField { offset: i32, width: Width, class: AliasClass } "load_field" [Pointer; T] -> width.rep();
    /// `(base, value, owner?)`
    StoreField { offset: i32, width: Width, class: AliasClass, barrier: Barrier }
        "store_field" [Pointer, Is(width.rep()); T] -> Void;
    /// `(base, index, owner?)`, at `base + index * width`. The index is never negative.
    LoadElement { width: Width, class: AliasClass } "load_element" [Pointer, I; T] -> width.rep();
    /// `(base, index, value, owner?)`
    StoreElement { width: Width, class: AliasClass, barrier: Barrier }
        "store_element" [Pointer, I, Is(width.rep()); T] -> Void;
    /// `(object, elements, index, capacity)`: yields the elements if the index is below the capacity, and otherwise has
    /// the runtime grow them. Deoptimizes if the runtime declines.
    GrowElements "grow_elements" [T, W, I, I] -> Word;
    /// Yields the object's out-of-line slots, grown by the runtime if they hold fewer than `count`.
    GrowSlots { count: u32 } "grow_slots" [T] -> Word;

    /// `(receiver, key, table)`: what the engine's hash cache of property loads gives, or the hole. `mix` is the key's part of
    /// the hash, and `actions` has a bit for each kind of entry to serve. Only the lowering knows what those mean.
    ProbeCache { mix: u32, actions: u32 } "probe_cache" [T, T, W] -> Tagged;

    // Strings.

    StringLength "string_length" [T] -> Int32;
    /// `(string, index)`, with the index in bounds. Flattens a rope on a slow path.
    CharCodeAt "char_code_at" [T, I] -> Int32;
    /// The string of the one code unit in the operand's low 16 bits.
    StringFromCharCode "string_from_char_code" [I] -> Tagged;

    // Allocation.

    /// A cell with one operand for each word after its header; an int32 is zero-extended. It first makes sure of
    /// `reserve` free bytes, which cover the allocations folded into it; those have a `reserve` of 0, and only bump
    /// the cursor. Build it with [`Builder::allocate`].
    Allocate { header: CellHeader, reserve: u32 } "allocate" [; Any] -> header.rep();
    /// A runtime call that yields a fresh cell, of this shape if one is given. An exception propagates.
    AllocateByCall { function: FunctionId, shape: Option<ShapeId>, bulk: Bulk }
        "allocate_by_call" [; Any] -> graph.function(function).result;

    // Calls. The frame state is the lazy one: it resumes after the call, if the code was invalidated meanwhile.

    /// `(callee, this, new_target, arguments…)`. `entry` is the address of a known callee's entry cell.
    Call { entry: Option<u64>, on_throw: OnThrow } "call" [T, T, T; T] -> Tagged;
    CallRuntime { function: FunctionId, on_throw: OnThrow } "call_runtime" [; Any] -> graph.function(function).result;
    /// Tests for an interrupt, which may end the function but neither collects nor changes anything.
    Poll "poll" [] -> Void;
    /// Takes one unit of fuel, and ends the function if there was none. Unlike a poll, it must run exactly as often as
    /// the program says.
    SpendFuel "spend_fuel" [] -> Void;

    // Terminators. Their targets are the block's successors, which are all different.

    Jump "jump" [] -> Void;
    /// To the first successor if the operand is not 0, or else the second.
    Branch "branch" [I] -> Void;
    /// The first successor is the default. See [`Graph::switch_cases`].
    Switch { cases: CasesId } "switch" [I] -> Void;
    Return "return" [T] -> Void;
    Deoptimize "deoptimize" [] -> Void;
    /// Returns the exception sentinel.
    Unwind "unwind" [] -> Void;
    Unreachable "unreachable" [] -> Void;
}

/// The pattern of the ops that answer a question with 0 or 1.
#[macro_export]
macro_rules! predicate {
    () => {
        $crate::Op::Int32Compare { .. }
            | $crate::Op::Float64Compare { .. }
            | $crate::Op::WordEqual
            | $crate::Op::StringEqual
            | $crate::Op::StrictEqual
            | $crate::Op::ToBoolean
            | $crate::Op::Float64ToBoolean
            | $crate::Op::TestType { .. }
            | $crate::Op::IsFloat64Hole
            | $crate::Op::IsException
            | $crate::Op::CompareShape { .. }
    };
}

impl Op {
    pub fn is_terminator(self) -> bool {
        matches!(
            self,
            Op::Jump | Op::Branch | Op::Switch { .. } | Op::Return | Op::Deoptimize | Op::Unwind | Op::Unreachable
        )
    }

    /// Whether the op belongs to no block.
    pub fn is_floating(self) -> bool {
        matches!(self, Op::Constant { .. } | Op::VirtualObject { .. } | Op::Recover { .. })
    }

    pub fn is_phi(self) -> bool {
        matches!(self, Op::Phi { .. })
    }

    /// The type of the result, whatever the operands.
    pub fn result_type(self, graph: &Graph) -> Type {
        match self {
            Op::Constant { value } => value.ty(),
            Op::BoxInt32 => Type::INT32,
            Op::BoxFloat64 => Type::DOUBLE,
            Op::BoxNumber => Type::NUMBER,
            Op::BoxBoolean | Op::UnboxBoolean | predicate!() => Type::BOOLEAN,
            Op::Callee => Type::CALLABLE,
            Op::StringFromCharCode => Type::STRING,
            Op::CheckHole { mode: HoleMode::Tagged | HoleMode::TaggedToUndefined } | Op::Call { .. } => {
                Type::ANY - Type::HOLE
            }
            Op::CheckHole { mode: HoleMode::Float64ToUndefined } => Type::DOUBLE | Type::UNDEFINED,
            Op::LoadElement { width: Width::Float64, class: AliasClass::Elements } => Type::DOUBLE | Type::HOLE,
            Op::Phi { rep: Float64 } | Op::Select { rep: Float64 } => Type::DOUBLE | Type::HOLE,
            Op::Allocate { header: CellHeader { shape, result_offset: 0, .. }, .. }
            | Op::VirtualObject { header: CellHeader { shape, result_offset: 0, .. } } => {
                shape.map_or(Type::CELL, |shape| graph.shape_type(shape))
            }
            Op::CallRuntime { function, .. } | Op::AllocateByCall { function, .. } => match graph.function(function) {
                Function { result: Tagged, result_type, .. } => *result_type,
                Function { result: Int32, result_type: Type::BOOLEAN, .. } => Type::BOOLEAN,
                other => other.result.widest_type(),
            },
            _ => self.result(graph).widest_type(),
        }
    }
}

impl Rep {
    fn widest_type(self) -> Type {
        match self {
            Void => Type::empty(),
            Tagged => Type::ANY,
            Int32 => Type::INT32,
            Float64 => Type::DOUBLE,
            Word => Type::INTERNAL,
        }
    }
}
