//! The scopes that outlive a parse, for the lazy functions and evals inside them.

/// The scopes around a function or a direct eval. Immutable, and cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct ScopeChain {}
