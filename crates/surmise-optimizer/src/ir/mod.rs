//! The intermediate representation: a control-flow graph in SSA form.
//!
//! An instruction yields at most one value, and shares its id with it. Blocks hold phis and a body; constants float
//! outside all blocks. A guard is an ordinary instruction with an [`Exit`], and does not end its block.
//!
//! The IR knows JavaScript's numbers and types, but nothing of the heap: shapes, cells, field keys, frames and exit
//! reasons are opaque numbers, and an allocation lists every word that it writes. So a graph can be optimized on any
//! thread.

mod builder;
mod edit;
pub mod effects;
mod graph;
mod ids;
mod immediates;
mod op;
mod states;
mod types;

pub use builder::Builder;
pub use effects::{Effects, Heaps, Traits};
pub use graph::*;
pub use ids::*;
pub use immediates::*;
pub use op::*;
pub(crate) use states::StateMapper;
pub use types::*;

/// Declares enums whose variants each have a word in the text form.
macro_rules! keywords {
    ($($(#[$doc:meta])* pub enum $name:ident { $($(#[$variant_doc:meta])* $variant:ident $word:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $crate::text::Immediate for $name {
            fn print(&self, _: &$crate::Graph) -> String {
                match self { $($name::$variant => $word,)* }.to_owned()
            }

            fn parse(word: &str, _: &mut $crate::text::Scope) -> Option<Self> {
                match word {
                    $($word => Some($name::$variant),)*
                    _ => None,
                }
            }
        }
    )*};
}
use keywords;
