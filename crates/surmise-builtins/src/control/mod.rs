//! The objects that abstract over control: promises, generators, async functions, disposable stacks and modules.

mod async_function;
mod async_generator;
mod async_iterator;
mod awaiting;
mod coroutine;
mod disposable;
mod generator;
pub mod module;
pub mod promise;

pub use async_function::{await_in_function, settle_async, start_async};
pub use async_generator::start_async_generator;
pub use async_iterator::async_from_sync_iterator;
pub(crate) use awaiting::add_awaiting_frames;
pub use awaiting::is_rejection_handled;
pub use module::{dynamic_import, import_meta};
pub use promise::Promise;
use surmise_vm::member::builtin;
use surmise_vm::{Builtin, BuiltinId, Member};

pub static BUILTINS: &[&Builtin] = &[
    &promise::PROMISE,
    &generator::GENERATOR_FUNCTION,
    &generator::GENERATOR,
    &async_function::ASYNC_FUNCTION,
    &async_generator::ASYNC_GENERATOR_FUNCTION,
    &async_generator::ASYNC_GENERATOR,
    &async_iterator::ASYNC_ITERATOR,
    &async_iterator::ASYNC_FROM_SYNC_ITERATOR,
    &disposable::DISPOSABLE_STACK,
    &disposable::ASYNC_DISPOSABLE_STACK,
];

pub static GLOBALS: &[Member] = &[
    builtin("Promise", BuiltinId::Promise),
    builtin("DisposableStack", BuiltinId::DisposableStack),
    builtin("AsyncDisposableStack", BuiltinId::AsyncDisposableStack),
];
