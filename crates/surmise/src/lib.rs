//! A JavaScript engine in pure Rust, with a speculative JIT that explains its decisions.

#![warn(missing_docs)]

mod convert;
mod error;
mod inspect;
mod remark;
mod runtime;
mod script;
#[cfg(feature = "test262")]
mod test262;
mod value;
mod web;

pub use convert::{FromJs, IntoJs};
pub use error::{Error, ErrorKind, Position, Result};
pub use remark::Remark;
pub use runtime::{Builder, CompileMode, Context, Dump, InterruptHandle, Runtime, Tier};
pub use script::Script;
pub use value::{Type, Value};
pub use web::LogLevel;
