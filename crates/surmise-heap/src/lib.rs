//! A generational, incremental, non-moving garbage collector that knows nothing of JavaScript.
//! Internal to Surmise, with no stable API.
//!
//! Small cells are bump-allocated into the holes between the survivors in a block, as in Nofl; large ones come from the
//! system allocator. Generations are *sticky marks*: a cell that survives one collection stays marked, and so old.
//!
//! - A *young collection* visits only the roots, the old cells that the write barrier remembered, and the survivors.
//! - A *major collection* frees old cells. It goes in short steps between the program's allocations.
//!
//! The heap is traced precisely, through a [`Client`]. A word on a stack need not be a reference: any that points into a
//! cell keeps that cell alive. A young collection reads all of them, and a major one those that the client calls live.
//!
//! The client owes the collector three things:
//!
//! - A new cell has its header and every field written before the next allocation.
//! - A store of a reference into a cell comes with [`Heap::write_barrier`], [`Heap::mark_card`] or [`Heap::tenure`],
//!   with no collection point between the two.
//! - A [`Gc`] is used only while its cell is reachable from the stack or the client's roots.
//!
//! Stress mode ([`Config::stress`]) checks all three.

mod address_space;
mod barrier;
mod cell;
mod client;
mod collect;
mod edges;
mod footprint;
mod heap;
pub mod mappings;
mod policy;
mod processor;
mod ring;
mod space;
mod stack;
mod stress;
mod tracer;
mod work_list;

pub use address_space::address_room;
pub use cell::{Gc, Header, MAX_SMALL_BYTES, MIN_CELL_BYTES};
pub use client::{Client, Contents, Survivors};
pub use collect::{Collection, Walk};
pub use footprint::Footprint;
pub use heap::{Config, Heap, Pause, Stats};
pub use processor::{prefetch, stack_pointer};
pub use space::pages::{Errand, Helper};
pub use space::return_free_memory;
pub use stack::{NativeStack, stack_bounds, with_stack_bounds};
pub use tracer::{Clearing, References, Tracer};

const _: () = assert!(usize::BITS == 64, "Surmise needs a 64-bit target");
