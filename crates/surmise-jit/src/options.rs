//! What the host can choose about the compilers.

use std::sync::Arc;

/// The highest tier to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Interpreter,
    Baseline,
    #[default]
    Optimizer,
}

/// When and where the optimizer runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Background,
    /// On the main thread, so that decisions repeat exactly.
    Sync,
    /// As `Sync`, with thresholds so low that nearly everything is optimized.
    Eager,
}

pub type DumpSink = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Clone, Default)]
pub struct Options {
    pub tier: Tier,
    pub mode: Mode,
    /// Some of [`crate::switch_names`].
    pub disabled: Vec<String>,
    pub deopts_to_disable: Option<u32>,
    pub force_deopt: Option<u32>,
    pub dump_ir: bool,
    pub dump_asm: bool,
    pub dump_function: Option<String>,
    pub dump: Option<DumpSink>,
    pub perf_map: bool,
}
