//! Digests, and what is built on them: HMAC, HKDF and PBKDF2.

use ctutils::CtEq;
use hkdf::GenericHkdf;
use hmac::Hmac;
use sha2::digest::common::KeySizeUser;
use sha2::digest::{FixedOutput, InvalidLength, Key, KeyInit, Output, OutputSizeUser, Update};

use crate::interrupt::{checkpoint, in_parts};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub enum Hash {
    Sha1,
    Sha256,
    Sha384,
    Sha512,
}

/// Evaluates `$body` with `$digest` as the type of a [`Hash`].
macro_rules! with_digest {
    ($hash:expr, $digest:ident => $body:expr) => {
        with_digest!($hash, $digest, $body, Sha1 sha1, Sha256 sha2, Sha384 sha2, Sha512 sha2)
    };
    ($hash:expr, $digest:ident, $body:expr, $($name:ident $home:ident),*) => {
        match $hash {
            $(Hash::$name => {
                type $digest = $home::$name;
                $body
            })*
        }
    };
}
pub(crate) use with_digest;

/// Compares in a time that depends on the lengths alone.
pub fn are_equal(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len() && left.ct_eq(right).into()
}

fn absorb(mut state: impl FixedOutput, data: &[u8]) -> Vec<u8> {
    in_parts(data, |part| state.update(part));
    state.finalize_fixed().to_vec()
}

impl Hash {
    pub fn named(name: &str) -> Option<Hash> {
        match name {
            "SHA-1" => Some(Hash::Sha1),
            "SHA-256" => Some(Hash::Sha256),
            "SHA-384" => Some(Hash::Sha384),
            "SHA-512" => Some(Hash::Sha512),
            _ => None,
        }
    }

    pub fn digest(self, data: &[u8]) -> Vec<u8> {
        with_digest!(self, D => absorb(D::default(), data))
    }

    pub fn hmac(self, key: &[u8], data: &[u8]) -> Vec<u8> {
        with_digest!(self, D => absorb(Hmac::<D>::new_from_slice(key).expect("HMAC takes any key"), data))
    }

    pub fn hkdf(self, key: &[u8], salt: &[u8], info: &[u8], length: usize) -> Result<Vec<u8>> {
        let mut out = vec![0; length];
        with_digest!(self, D => GenericHkdf::<Stoppable<Hmac<D>>>::new(Some(salt), key).expand(info, &mut out))
            .or(Err(Error::Operation("HKDF gives no more than 255 times the length of its hash")))?;
        Ok(out)
    }

    pub fn pbkdf2(self, password: &[u8], salt: &[u8], rounds: u32, length: usize) -> Vec<u8> {
        let mut out = vec![0; length];
        with_digest!(self, D => pbkdf2::pbkdf2::<Stoppable<Hmac<D>>>(password, salt, rounds, &mut out))
            .expect("HMAC takes any key");
        out
    }
}

/// A MAC with a checkpoint in each use.
#[derive(Clone)]
struct Stoppable<M>(M);

impl<M: KeySizeUser> KeySizeUser for Stoppable<M> {
    type KeySize = M::KeySize;
}

impl<M: KeyInit> KeyInit for Stoppable<M> {
    fn new(key: &Key<Self>) -> Self {
        Stoppable(M::new(key))
    }

    fn new_from_slice(key: &[u8]) -> std::result::Result<Self, InvalidLength> {
        M::new_from_slice(key).map(Stoppable)
    }
}

impl<M: Update> Update for Stoppable<M> {
    fn update(&mut self, data: &[u8]) {
        checkpoint();
        self.0.update(data);
    }
}

impl<M: OutputSizeUser> OutputSizeUser for Stoppable<M> {
    type OutputSize = M::OutputSize;
}

impl<M: FixedOutput> FixedOutput for Stoppable<M> {
    fn finalize_into(self, out: &mut Output<Self>) {
        self.0.finalize_into(out);
    }
}

impl<M: hkdf::HmacImpl> hkdf::HmacImpl for Stoppable<M> {
    fn new_from_slice(key: &[u8]) -> Self {
        Stoppable(M::new_from_slice(key))
    }

    fn update(&mut self, data: &[u8]) {
        in_parts(data, |part| self.0.update(part));
    }

    fn finalize(self) -> Output<Self> {
        self.0.finalize()
    }
}
