//! Each test parses a graph, lowers it, and runs the code against the small runtime in `machine`.

mod arithmetic;
mod control;
mod heap;
mod machine;
mod values;
