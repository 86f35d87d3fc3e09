//! The opcode table.
//!
//! An instruction writes at most one register, after it has read all its inputs, and not at all if it throws.
//! The *hole* is a value that scripts never see. Only these may be given one: `Move`, `JumpIfHole`, the other
//! identity tests (`JumpIfUndefined`, `JumpIfNull`), `CheckInitialized`, `SetCaptured`, `NewArray`, `ArrayAppend`,
//! the `this` of `Construct` and `ConstructResult`, and the runtime operations that say so.
//!
//! Fields are laid out in the order written, which is why one-byte fields come first.

use super::RuntimeOp;
use super::operand::*;

macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident $({ $($field:ident: $kind:ident),* })?,)*) => {
        /// One instruction.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Instr {
            $($(#[$doc])* $name $({ $($field: $kind),* })?,)*
        }

        impl Instr {
            /// The name of every opcode.
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            /// The name of the opcode.
            pub const fn name(&self) -> &'static str {
                match self {
                    $(Self::$name { .. } => stringify!($name),)*
                }
            }

            /// Shows `visit` each field, with its name, in order.
            #[inline]
            pub(crate) fn visit_operands(&mut self, mut visit: impl FnMut(&'static str, Operand)) {
                match self {
                    $(Self::$name $({ $($field),* })? => {
                        $($(visit(stringify!($field), Operand::$kind($field));)*)?
                    })*
                }
            }
        }
    };
}

const _: () = assert!(size_of::<Instr>() == 16);

instructions! {
    Move { dst: Dst, src: Reg },
    LoadInt { dst: Dst, value: i32 },
    LoadConstant { dst: Dst, constant: ConstantId },
    LoadUndefined { dst: Dst },
    LoadNull { dst: Dst },
    LoadTrue { dst: Dst },
    LoadFalse { dst: Dst },
    LoadHole { dst: Dst },
    /// The running closure. Scripts, modules and eval code run as closures too.
    LoadCallee { dst: Dst },
    /// The frame's `new_target`: undefined in a call, and the state environment when a coroutine is resumed.
    LoadNewTarget { dst: Dst },
    /// The environment of the running closure, or undefined if it has none.
    LoadEnvironment { dst: Dst },
    /// The sloppy receiver: the global `this` of the function's realm if `src` is nullish, else ToObject(`src`).
    CoerceThis { dst: Dst, src: Reg },

    Add { dst: Dst, lhs: Reg, rhs: Reg },
    Sub { dst: Dst, lhs: Reg, rhs: Reg },
    Mul { dst: Dst, lhs: Reg, rhs: Reg },
    Div { dst: Dst, lhs: Reg, rhs: Reg },
    Mod { dst: Dst, lhs: Reg, rhs: Reg },
    Pow { dst: Dst, lhs: Reg, rhs: Reg },
    BitAnd { dst: Dst, lhs: Reg, rhs: Reg },
    BitOr { dst: Dst, lhs: Reg, rhs: Reg },
    BitXor { dst: Dst, lhs: Reg, rhs: Reg },
    /// `<<`
    Shl { dst: Dst, lhs: Reg, rhs: Reg },
    /// `>>`
    Sar { dst: Dst, lhs: Reg, rhs: Reg },
    /// `>>>`
    Shr { dst: Dst, lhs: Reg, rhs: Reg },
    /// Like every `…Int` form, the general operator with the number `imm` on its right: `lhs` may be anything, and a
    /// shift count is not yet masked.
    AddInt { dst: Dst, lhs: Reg, imm: i32 },
    SubInt { dst: Dst, lhs: Reg, imm: i32 },
    MulInt { dst: Dst, lhs: Reg, imm: i32 },
    BitAndInt { dst: Dst, lhs: Reg, imm: i32 },
    BitOrInt { dst: Dst, lhs: Reg, imm: i32 },
    BitXorInt { dst: Dst, lhs: Reg, imm: i32 },
    ShlInt { dst: Dst, lhs: Reg, imm: i32 },
    SarInt { dst: Dst, lhs: Reg, imm: i32 },
    ShrInt { dst: Dst, lhs: Reg, imm: i32 },

    Negate { dst: Dst, src: Reg },
    BitNot { dst: Dst, src: Reg },
    /// ToNumeric(`src`) plus one.
    Increment { dst: Dst, src: Reg },
    /// ToNumeric(`src`) minus one.
    Decrement { dst: Dst, src: Reg },
    ToNumber { dst: Dst, src: Reg },
    ToNumeric { dst: Dst, src: Reg },
    Not { dst: Dst, src: Reg },
    TypeOf { dst: Dst, src: Reg },
    /// Whether `typeof src` is `kind`.
    TypeOfIs { kind: TypeName, dst: Dst, src: Reg },

    Less { dst: Dst, lhs: Reg, rhs: Reg },
    LessEq { dst: Dst, lhs: Reg, rhs: Reg },
    Greater { dst: Dst, lhs: Reg, rhs: Reg },
    GreaterEq { dst: Dst, lhs: Reg, rhs: Reg },
    Equal { dst: Dst, lhs: Reg, rhs: Reg },
    StrictEqual { dst: Dst, lhs: Reg, rhs: Reg },

    /// Like every conditional jump, goes forward to `target` if the outcome of its test equals `sense`.
    JumpIfLess { sense: bool, lhs: Reg, rhs: Reg, target: Target, site: BranchSite },
    JumpIfLessEq { sense: bool, lhs: Reg, rhs: Reg, target: Target, site: BranchSite },
    JumpIfGreater { sense: bool, lhs: Reg, rhs: Reg, target: Target, site: BranchSite },
    JumpIfGreaterEq { sense: bool, lhs: Reg, rhs: Reg, target: Target, site: BranchSite },
    JumpIfEqual { sense: bool, lhs: Reg, rhs: Reg, target: Target, site: BranchSite },
    JumpIfStrictEqual { sense: bool, lhs: Reg, rhs: Reg, target: Target, site: BranchSite },
    JumpIfLessInt { sense: bool, lhs: Reg, rhs: i16, target: Target, site: BranchSite },
    JumpIfLessEqInt { sense: bool, lhs: Reg, rhs: i16, target: Target, site: BranchSite },
    JumpIfGreaterInt { sense: bool, lhs: Reg, rhs: i16, target: Target, site: BranchSite },
    JumpIfGreaterEqInt { sense: bool, lhs: Reg, rhs: i16, target: Target, site: BranchSite },
    JumpIfEqualInt { sense: bool, lhs: Reg, rhs: i16, target: Target, site: BranchSite },
    JumpIfStrictEqualInt { sense: bool, lhs: Reg, rhs: i16, target: Target, site: BranchSite },
    JumpIfTruthy { sense: bool, src: Reg, target: Target, site: BranchSite },
    JumpIfNullish { sense: bool, src: Reg, target: Target, site: BranchSite },
    JumpIfUndefined { sense: bool, src: Reg, target: Target, site: BranchSite },
    JumpIfNull { sense: bool, src: Reg, target: Target, site: BranchSite },
    JumpIfHole { sense: bool, src: Reg, target: Target, site: BranchSite },
    /// Tests for any object, functions included.
    JumpIfObject { sense: bool, src: Reg, target: Target, site: BranchSite },
    /// Always forward.
    Jump { target: Target },
    /// Goes forward to the table's case for `src`, if that is a number equal to one (−0 equals 0); else falls through.
    Switch { src: Reg, table: SwitchId },
    /// Does nothing. It is the only way into a loop, and exactly one `LoopBack` names it.
    LoopHeader,
    /// The last instruction of a loop, and the only backward jump.
    LoopBack { target: Target },
    /// Takes one unit of fuel, or ends the run if none is left. Only [metered](crate::FunctionBytecode::metered) code has it.
    SpendFuel,
    Return { src: Reg },
    Throw { src: Reg },
    /// Takes the pending exception. It starts every handler, and only an exception reaches it.
    Catch { dst: Dst },

    /// `parent` holds an environment or undefined.
    NewEnvironment { fill: Fill, dst: Dst, parent: Reg, slots: u32 },
    /// A new environment with the parent and the contents of `src`, which has `slots` slots.
    CopyEnvironment { dst: Dst, src: Reg, slots: u32 },
    /// Reads `slot` of the environment `hops` parents above `env`. The result may be the hole.
    /// With `written_once`, a slot that holds neither the hole nor undefined never changes again.
    GetCaptured { written_once: bool, dst: Dst, env: Reg, hops: u16, slot: u32 },
    SetCaptured { env: Reg, hops: u16, value: Reg, slot: u32 },
    /// Throws a ReferenceError about the variable `name` if `src` is the hole. The name `this` stands for the
    /// receiver of a derived constructor that has not called `super()`.
    CheckInitialized { src: Reg, name: ConstantId },
    /// Follows the link that the slot holds to the exported binding, and checks that as `CheckInitialized` would.
    GetImport { dst: Dst, env: Reg, hops: u16, slot: u32, name: ConstantId },
    /// Reads a global lexical binding (a ReferenceError if uninitialized), or else a property of the global object.
    /// If there is neither, gives undefined `in_typeof`, and otherwise throws a ReferenceError.
    GetGlobal { in_typeof: bool, dst: Dst, site: GlobalSite },
    /// Whether there is a global lexical binding of that name, or else a property of the global object.
    HasGlobal { dst: Dst, site: GlobalSite },
    /// Assigns to a global lexical binding (checking initialization, then constness), or else to the global object.
    /// If `strict`, a missing property is a ReferenceError and a refused store a TypeError.
    SetGlobal { strict: bool, value: Reg, site: GlobalSite },
    /// Initializes a binding made by [`RuntimeOp::DeclareGlobalLexical`].
    InitGlobalLexical { value: Reg, site: GlobalSite },

    /// `object.name`, for any value of `object`.
    GetProperty { dst: Dst, object: Reg, site: PropertySite },
    SetProperty { strict: bool, object: Reg, value: Reg, site: PropertySite },
    /// CreateDataPropertyOrThrow. `object` is an object, but with class fields it may be any object.
    DefineProperty { object: Reg, value: Reg, site: PropertySite },
    /// `object[key]`. A nullish `object` throws before `key` is converted.
    GetElement { dst: Dst, object: Reg, key: Reg, site: ElementSite },
    /// A nullish `object` throws before `key` is converted.
    SetElement { strict: bool, object: Reg, key: Reg, value: Reg, site: ElementSite },
    /// `DefineProperty` with ToPropertyKey(`key`).
    DefineElement { object: Reg, key: Reg, value: Reg, site: ElementSite },
    /// Reads the own private element whose private symbol is in `key`, past any proxy trap.
    /// A TypeError if `object` is a primitive or lacks it.
    GetPrivate { dst: Dst, object: Reg, key: Reg, site: ElementSite },
    /// Overwrites a private element, even on a frozen object. Throws as `GetPrivate` does.
    SetPrivate { object: Reg, key: Reg, value: Reg, site: ElementSite },
    /// Adds a private element to an object. A TypeError if it is already there.
    DefinePrivate { object: Reg, key: Reg, value: Reg, site: ElementSite },
    /// `key in object`
    In { dst: Dst, key: Reg, object: Reg, site: ElementSite },
    /// `value instanceof constructor`. The site's name is `Symbol.hasInstance`.
    InstanceOf { dst: Dst, value: Reg, constructor: Reg, site: PropertySite },

    /// A plain object whose keys are the literal's, and whose values are the `count` registers: at most 64, maybe none.
    NewObject { dst: Dst, first: First, count: Count, literal: LiteralId },
    /// An array of the `count` registers: at most 64, maybe none, and some may hold the hole.
    NewArray { dst: Dst, first: First, count: Count, site: AllocationSite },
    /// An array literal of numbers and strings.
    NewConstantArray { dst: Dst, array: ConstantArrayId, site: AllocationSite },
    /// Appends `value`, which may be the hole, to an array that no script has seen yet.
    ArrayAppend { array: Reg, value: Reg },
    /// `env` holds an environment or undefined.
    NewClosure { dst: Dst, env: Reg, function: FunctionId },
    NewRegExp { dst: Dst, regexp: RegExpId },

    Call { dst: Dst, callee: Reg, this: Reg, first: First, count: Count, site: CallSite },
    /// A call whose receiver is undefined.
    CallPlain { dst: Dst, callee: Reg, first: First, count: Count, site: CallSite },
    /// A call with the arguments that this frame was given.
    CallForward { dst: Dst, callee: Reg, this: Reg, site: CallSite },
    /// The first step of `new`: a TypeError unless `callee` is a constructor. For a closure that is not a derived
    /// constructor, makes the receiver from `new_target`'s `prototype`. For any other constructor, gives the hole.
    CreateThis { dst: Dst, callee: Reg, new_target: Reg, site: CallSite },
    /// The second step: runs `callee` with the result of `CreateThis` in `this` and `new_target` in the register
    /// after it, and gives whatever that returns. It shares its site with its `CreateThis`.
    Construct { dst: Dst, callee: Reg, this: Pair, first: First, count: Count, site: CallSite },
    /// `Construct` with the arguments that this frame was given.
    ConstructForward { dst: Dst, callee: Reg, this: Pair, site: CallSite },
    /// The last step: `result` if that is an object, else `this`.
    ConstructResult { dst: Dst, result: Reg, this: Reg },

    /// The arguments object. A `mapped` one has a `callee`, and aliases the slots of `env` that `parameter_map`
    /// lists. If it lists none, `env` may hold anything.
    ///
    /// Whenever an instruction reads the frame's arguments, no parameter register has been overwritten yet.
    CreateArguments { mapped: bool, dst: Dst, env: Reg },
    /// An array of the frame's arguments, without the first `skip`.
    CreateRest { dst: Dst, skip: u16 },
    /// How many arguments the frame was given.
    ArgumentCount { dst: Dst },
    /// The frame's argument number `key`, or the hole unless `key` is an int32 in range.
    GetArgument { dst: Dst, key: Reg },

    /// An opaque enumerator over the keys that `for`-`in` visits. `object` is an object.
    ForInPrepare { dst: Dst, object: Reg },
    /// The key at the int32 `index`: a string, the hole if the object has lost that key, or undefined past the end.
    ForInNext { dst: Dst, object: Reg, enumerator: Reg, index: Reg },
    /// `GetElement`, with a hint that `key` is probably the one at `index` of `enumerator`.
    /// `object` may be any value, and `key` may have been reassigned.
    GetElementForIn { dst: Dst, object: Reg, key: Reg, enumerator: Reg, index: Reg, site: ElementSite },

    /// An operation with no opcode of its own. Registers that `op` neither reads nor writes are given as r0.
    Runtime { op: RuntimeOp, dst: Output, a: Input, b: Input, c: Input, d: Input, imm: u32 },
}
