//! Ed25519, Ed448, X25519 and X448, whose keys are plain strings of bytes, in the containers of RFC 8410.

use ed448_goldilocks as ed448;
use ed25519_dalek::{self as ed25519, Signer};
use pkcs8::der::asn1::{BitStringRef, OctetStringRef};
use pkcs8::der::{Decode, Encode};
use pkcs8::spki::SubjectPublicKeyInfoRef;
use pkcs8::{AlgorithmIdentifierRef, ObjectIdentifier, PrivateKeyInfoRef};
use x25519_dalek as x25519;

use crate::key::WRONG_KEY;
use crate::{Error, Format, Hash, Key, Kind, Result, are_equal, fill_random, invalid_key};

#[derive(Clone, Copy)]
pub enum Curve {
    Ed25519,
    Ed448,
    X25519,
    X448,
}

struct Pair {
    curve: Curve,
    public: Vec<u8>,
    secret: Option<Vec<u8>>,
}

fn exactly<const N: usize>(bytes: &[u8]) -> Result<[u8; N]> {
    bytes.try_into().map_err(invalid_key)
}

impl Curve {
    /// The bytes of either half of a key.
    fn key_length(self) -> usize {
        match self {
            Curve::Ed25519 | Curve::X25519 => 32,
            Curve::X448 => 56,
            Curve::Ed448 => 57,
        }
    }

    fn algorithm(self) -> AlgorithmIdentifierRef<'static> {
        let oid = match self {
            Curve::X25519 => const { ObjectIdentifier::new_unwrap("1.3.101.110") },
            Curve::X448 => const { ObjectIdentifier::new_unwrap("1.3.101.111") },
            Curve::Ed25519 => const { ObjectIdentifier::new_unwrap("1.3.101.112") },
            Curve::Ed448 => const { ObjectIdentifier::new_unwrap("1.3.101.113") },
        };
        AlgorithmIdentifierRef { oid, parameters: None }
    }

    fn check(self, algorithm: AlgorithmIdentifierRef) -> Result<()> {
        if algorithm == self.algorithm() { Ok(()) } else { Err(Error::Data("The key is for another algorithm")) }
    }

    fn public(self, bytes: &[u8]) -> Result<Box<dyn Key>> {
        if bytes.len() != self.key_length() {
            return Err(invalid_key(()));
        }
        Ok(Box::new(Pair { curve: self, public: bytes.to_vec(), secret: None }))
    }

    fn private(self, secret: &[u8]) -> Result<Box<dyn Key>> {
        let public = match self {
            Curve::Ed25519 => ed25519::SigningKey::from_bytes(&exactly(secret)?).verifying_key().to_bytes().to_vec(),
            Curve::Ed448 => ed448_key(secret)?.verifying_key().to_bytes().to_vec(),
            Curve::X25519 => x25519::x25519(exactly(secret)?, x25519::X25519_BASEPOINT_BYTES).to_vec(),
            Curve::X448 => x448::x448_unchecked(exactly(secret)?, x448::X448_BASEPOINT_BYTES).to_vec(),
        };
        Ok(Box::new(Pair { curve: self, public, secret: Some(secret.to_vec()) }))
    }
}

fn ed448_key(secret: &[u8]) -> Result<ed448::SigningKey> {
    Ok(ed448::SecretKey::from(exactly::<57>(secret)?).into())
}

impl Kind for Curve {
    fn generate(&self, _: usize, _: &[u8]) -> Result<Box<dyn Key>> {
        let mut secret = vec![0; self.key_length()];
        fill_random(&mut secret)?;
        self.private(&secret)
    }

    fn read(&self, format: Format, bytes: &[u8]) -> Result<Box<dyn Key>> {
        match format {
            Format::Raw => self.public(bytes),
            Format::Spki => {
                let info = SubjectPublicKeyInfoRef::from_der(bytes).map_err(invalid_key)?;
                self.check(info.algorithm)?;
                self.public(info.subject_public_key.as_bytes().unwrap_or_default())
            }
            Format::Pkcs8 => {
                let info = PrivateKeyInfoRef::from_der(bytes).map_err(invalid_key)?;
                self.check(info.algorithm)?;
                self.private(<&OctetStringRef>::from_der(info.private_key.as_bytes()).map_err(invalid_key)?.as_bytes())
            }
        }
    }

    fn assemble(&self, numbers: &[Vec<u8>]) -> Result<Box<dyn Key>> {
        let key = match numbers {
            [x] => self.public(x)?,
            [_, d] => self.private(d)?,
            _ => return Err(invalid_key(())),
        };
        if key.numbers() == numbers { Ok(key) } else { Err(Error::Data("The two halves of the key do not match")) }
    }
}

impl Pair {
    fn secret(&self) -> Result<&[u8]> {
        self.secret.as_deref().ok_or(WRONG_KEY)
    }

    fn spki(&self) -> pkcs8::der::Result<Vec<u8>> {
        let subject_public_key = BitStringRef::from_bytes(&self.public)?;
        SubjectPublicKeyInfoRef { algorithm: self.curve.algorithm(), subject_public_key }.to_der()
    }

    fn pkcs8(&self, secret: &[u8]) -> pkcs8::der::Result<Vec<u8>> {
        let inner = OctetStringRef::new(secret)?.to_der()?;
        PrivateKeyInfoRef::new(self.curve.algorithm(), OctetStringRef::new(&inner)?).to_der()
    }
}

impl Key for Pair {
    fn public_half(&self) -> Box<dyn Key> {
        Box::new(Pair { curve: self.curve, public: self.public.clone(), secret: None })
    }

    fn write(&self, format: Format) -> Result<Vec<u8>> {
        match format {
            Format::Raw => Ok(self.public.clone()),
            Format::Spki => self.spki().map_err(invalid_key),
            Format::Pkcs8 => self.pkcs8(self.secret()?).map_err(invalid_key),
        }
    }

    fn numbers(&self) -> Vec<Vec<u8>> {
        [Some(self.public.clone()), self.secret.clone()].into_iter().flatten().collect()
    }

    fn sign(&self, _: Hash, data: &[u8]) -> Result<Vec<u8>> {
        match self.curve {
            Curve::Ed25519 => {
                Ok(ed25519::SigningKey::from_bytes(&exactly(self.secret()?)?).sign(data).to_bytes().to_vec())
            }
            Curve::Ed448 => Ok(ed448_key(self.secret()?)?.sign_raw(data).to_bytes().to_vec()),
            Curve::X25519 | Curve::X448 => Err(WRONG_KEY),
        }
    }

    fn verify(&self, _: Hash, _: Option<usize>, signature: &[u8], data: &[u8]) -> Result<bool> {
        let outcome = match self.curve {
            Curve::Ed25519 => ed25519::VerifyingKey::from_bytes(&exactly(&self.public)?)
                .and_then(|key| key.verify_strict(data, &signature.try_into()?)),
            Curve::Ed448 => ed448::VerifyingKey::from_bytes(&exactly(&self.public)?)
                .and_then(|key| key.verify_raw(&signature.try_into()?, data)),
            Curve::X25519 | Curve::X448 => return Err(WRONG_KEY),
        };
        Ok(outcome.is_ok())
    }

    fn agree(&self, public: &[u8]) -> Result<Vec<u8>> {
        let shared = match self.curve {
            Curve::X25519 => x25519::x25519(exactly(self.secret()?)?, exactly(public)?).to_vec(),
            Curve::X448 => x448::x448_unchecked(exactly(self.secret()?)?, exactly(public)?).to_vec(),
            Curve::Ed25519 | Curve::Ed448 => return Err(WRONG_KEY),
        };
        if are_equal(&shared, &vec![0; shared.len()]) {
            return Err(Error::Operation("The public key has a small order"));
        }
        Ok(shared)
    }
}
