//! Register bytecode and its generator. Internal to Surmise, with no stable API.
//!
//! [`compile_script`] and its siblings turn source text into a [`FunctionTemplate`], whose [`FunctionBytecode`] holds
//! the templates of the functions inside it. Those compile when they are first called. [`Instr`] and [`RuntimeOp`]
//! define what each instruction means, and [`coroutine`] how generators and async functions suspend.

#![forbid(unsafe_code)]

mod bytecode;
pub mod case_hash;
mod compile;
pub mod coroutine;
mod debug;
mod disassemble;
mod generator;
mod instr;
mod liveness;
mod metering;
mod template;
mod verify;

pub use bytecode::{
    Callee, Constant, ConstantArray, FunctionBytecode, Handler, Literal, Loop, ObjectLiteral, PropertyName,
    RegExpLiteral, SwitchTable, TemplateStrings, WellKnownSymbol,
};
/// A longer function stays in the lower tiers.
pub const MAX_OPTIMIZED_INSTRUCTIONS: usize = 60_000;

pub use compile::{
    CompiledModule, compile_async_script, compile_built_in, compile_common_js, compile_dynamic_function, compile_eval,
    compile_module, compile_script,
};
pub use debug::{DebugInfo, DebugPoint, PointKind};
pub use instr::*;
pub use liveness::{Liveness, RegisterSet};
pub use surmise_syntax::{
    Error, ErrorKind, EvalContext, FunctionFlags, FunctionKind, IndirectExport, Language, LocalExport, ModuleInfo,
    Options, STAND_IN_PROCESS, Source, Text, Units, Watch,
};
pub use template::{CodeKind, FunctionTemplate, Home};

const _: () = {
    const fn can_be_shared<T: Send + Sync>() {}
    can_be_shared::<FunctionBytecode>();
};
