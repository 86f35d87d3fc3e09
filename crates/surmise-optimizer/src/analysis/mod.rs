//! What the passes share: control-flow structure, alias analysis, and the flow engine.

pub(crate) mod cfg;
