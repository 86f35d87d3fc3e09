//! Tiering, graph building, lowering and deoptimization. Internal to Surmise, with no stable API.

pub mod lower;
