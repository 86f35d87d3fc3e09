//! Tiering, graph building, lowering and deoptimization. Internal to Surmise, with no stable API.

pub mod builder;
pub mod function;
pub mod lower;
pub mod speculation;
