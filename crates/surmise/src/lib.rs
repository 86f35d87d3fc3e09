//! A JavaScript engine in pure Rust, with a speculative JIT that explains its decisions.
