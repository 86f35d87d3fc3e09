//! Public and private keys of every kind, behind one type.

use crate::{Error, Hash, Result, edwards, nist, rsa};

#[derive(Clone, Copy)]
pub enum Format {
    /// A curve's public point.
    Raw,
    Spki,
    Pkcs8,
}

/// The ways to a key of one curve, or of RSA.
pub trait Kind: Sync {
    /// Only RSA uses the parameters.
    fn generate(&self, bits: usize, exponent: &[u8]) -> Result<Box<dyn Key>>;

    fn read(&self, format: Format, bytes: &[u8]) -> Result<Box<dyn Key>>;

    /// The inverse of [`Key::numbers`].
    fn assemble(&self, numbers: &[Vec<u8>]) -> Result<Box<dyn Key>>;
}

impl dyn Kind {
    pub fn named(name: &str) -> Option<&'static dyn Kind> {
        match name {
            "P-256" => Some(&nist::p256::Curve),
            "P-384" => Some(&nist::p384::Curve),
            "P-521" => Some(&nist::p521::Curve),
            "Ed25519" => Some(&edwards::Curve::Ed25519),
            "Ed448" => Some(&edwards::Curve::Ed448),
            "X25519" => Some(&edwards::Curve::X25519),
            "X448" => Some(&edwards::Curve::X448),
            "RSA" => Some(&rsa::Rsa),
            _ => None,
        }
    }
}

pub(crate) const WRONG_KEY: Error = Error::Operation("The key is not one for this operation");

/// A public key, or a private one with its public half. What a kind cannot do, it refuses.
pub trait Key: Send + Sync {
    fn public_half(&self) -> Box<dyn Key>;

    fn write(&self, format: Format) -> Result<Vec<u8>>;

    /// The members of its JSON Web Key, the public ones first: `x y d`, `x d`, or `n e d p q dp dq qi`.
    fn numbers(&self) -> Vec<Vec<u8>>;

    /// Ed25519 and Ed448 have hashes of their own, and ignore this one.
    fn sign(&self, _hash: Hash, _data: &[u8]) -> Result<Vec<u8>> {
        Err(WRONG_KEY)
    }

    /// For RSA, a salt's length means PSS.
    fn verify(&self, _hash: Hash, _salt_length: Option<usize>, _signature: &[u8], _data: &[u8]) -> Result<bool> {
        Err(WRONG_KEY)
    }

    /// With OAEP.
    fn encrypt(&self, _hash: Hash, _label: &[u8], _data: &[u8]) -> Result<Vec<u8>> {
        Err(WRONG_KEY)
    }

    /// The secret shared with the owner of a public key in raw form.
    fn agree(&self, _public: &[u8]) -> Result<Vec<u8>> {
        Err(WRONG_KEY)
    }
}
