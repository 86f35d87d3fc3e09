//! The algorithms of Web Crypto, on plain bytes. Internal to Surmise, with no stable API.
//!
//! Every primitive comes from a RustCrypto or dalek crate. This one chooses among them at run time, and lets a long
//! computation be stopped.

#![forbid(unsafe_code)]

mod aes;
mod edwards;
mod hash;
mod interrupt;
mod key;
mod nist;
mod rsa;

pub use self::aes::{Aes, Direction};
pub use hash::{Hash, are_equal};
pub use interrupt::interruptible;
pub use key::{Format, Key, Kind};

#[derive(Debug, PartialEq, Eq)]
pub enum Error {
    /// The bytes are not a key of this kind.
    Data(&'static str),
    /// The operation fails for this input.
    Operation(&'static str),
    Unsupported(&'static str),
}

pub type Result<T> = std::result::Result<T, Error>;

const NO_RANDOMNESS: Error = Error::Operation("The system gives no random bytes");

/// Fills `bytes` from the system's generator.
pub fn fill_random(bytes: &mut [u8]) -> Result<()> {
    getrandom::fill(bytes).or(Err(NO_RANDOMNESS))
}

fn invalid_key<E>(_: E) -> Error {
    Error::Data("The data is not a valid key of this algorithm")
}
