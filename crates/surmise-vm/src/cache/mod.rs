//! Inline caches and the feedback that the optimizer reads.
//!
//! A cache entry is data: a shape to compare, a watchpoint to test, and an action. The interpreter and
//! baseline code execute entries, and the graph builder translates them. Sites hold what they have seen
//! weakly, so an entry is gone once an object that it names has died.

mod allocation;
mod call;
mod element;
mod embedded;
mod entry;
mod global;
mod property;
mod resolve;
mod shared;
mod types;

pub use allocation::AllocationSites;
pub use call::{CallSite, Target};
pub use element::{ElementFlags, ElementSite};
pub use embedded::Embedded;
pub use entry::{Access, Action, CacheEntry, shape_of};
pub use global::GlobalSite;
pub use property::{InstanceOfProfile, PropertySite};
pub use resolve::{resolve_load, watch_absence};
pub(crate) use shared::define_shared;
pub use shared::{SharedCache, SharedEntry};
pub use types::Seen;
