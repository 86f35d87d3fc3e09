//! Where cells live: chunks from the system are carved into blocks, a pool sorts the blocks by how much room they
//! have, and bump allocators run through their holes. Large cells stay out of all that.

pub(crate) mod block;
mod chunk;
pub(crate) mod large;
mod pool;
pub(crate) mod small;
