//! Values, objects, caches and the interpreter. Internal to Surmise, with no stable API.
//!
//! Everything hangs off one [`Context`], which is always passed by shared reference. The built-ins and
//! the JIT plug in through [`Library`] and [`Jit`]; this crate knows nothing else of them.
//!
//! Three rules keep the collector safe:
//!
//! - A handle in a local variable is a root. One in a `Vec`, `Box` or boxed closure is not: use a [`List`].
//! - A field of a cell that can come to hold a new reference is a [`GcCell`], a [`GcRefCell`] or a [`Tenured`].
//! - Any allocation may collect, but nothing moves.

// Derived code names this crate as every other does.
extern crate self as surmise_vm;

pub mod cache;
mod checkpoint;
mod collector;
mod function;
pub mod interpreter;
pub mod layout;
pub mod memory;
mod object;
pub mod operations;
mod realm;
mod runtime;
mod shape;
mod stack_trace;
pub mod string;
mod value;

pub use checkpoint::{Checkpoint, CheckpointError, Preparation, Restore, Saver, Undo};
pub use collector::{CellContents, HeapWalk, Link, MachineFrame};
pub use function::{
    Args, Body, BoundFunction, CallEntry, Closure, Code, Environment, FastPath, FloatFn, Form, ImportLink, Intrinsic,
    Leaf, LeafEffects, LeafFn, LeafResult, LeafStepFn, LeafValue, Method, NativeFn, NativeFunction, SelfHosted, Serves,
    StepFn, Stepped, WatchSpecies,
};
pub use memory::{
    Boxed, Forget, GcCell, GcRefCell, Kind, List, Marker, Progress, Root, Tenured, TenuredBox, TenuredMap, TenuredVec,
    Trace, Weak, keep_alive,
};
pub use object::{
    Accessor, Arguments, Array, ArrayBuffer, Attributes, Class, Copying, DOUBLE_HOLE, DataView, Dense, Descriptor,
    ElementType, ElementsKind, Enumerator, Exotic, Generator, Instance, NativeData, Object, Property, ReadOnly,
    SharedBytes, StringWrapper, TypedArray, Waiter, WaiterInbox, WaiterQueue, Wrapper, f16_from_f64, f16_to_f64,
    needs_more_slots,
};
pub use operations::{Hint, IteratorRecord};
pub use realm::{Builtin, BuiltinId, Extension, Member, Realm, RealmData, RecordLayout, joined, member};
pub use runtime::{
    Chore, Config, Context, DebugFrame, Debugger, ErrorData, Interrupter, Interruption, Jit, Job, JsResult, Library,
    Observer, Search, Termination, TextRole, Throw, Trampoline,
};
pub use shape::{Entry, Family, FieldType, Integrity, Layout, Location, Shape, ShapeFlags, ShapeId, Watchpoint};
pub use stack_trace::{
    CapturedStack, ForeignCode, ForeignFrame, ForeignWalk, FrameInfo, Manner, Running, SourceMapper, SourcePlace,
    StackFrame, TraceEntry, TraceStart,
};
pub use string::{Chars, JsString, StringBuilder};
pub use surmise_bytecode as bytecode;
pub use surmise_derive::{Root, Trace, jit_abi, jit_call};
pub use surmise_heap::{Footprint, Survivors};
pub use value::{JsBigInt, Key, Symbol, SymbolKind, Unpacked, Value, exact_int32};
