//! Ed25519 and X25519, whose keys are both 32 bytes, in the containers of RFC 8410.

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use pkcs8::der::asn1::{BitStringRef, OctetStringRef};
use pkcs8::der::{Decode, Encode};
use pkcs8::spki::SubjectPublicKeyInfoRef;
use pkcs8::{AlgorithmIdentifierRef, ObjectIdentifier, PrivateKeyInfoRef};
use x25519_dalek::{PublicKey, StaticSecret};

use crate::key::WRONG_KEY;
use crate::{Error, Format, Hash, Key, Kind, Result, fill_random, invalid_key};

#[derive(Clone, Copy)]
pub enum Curve {
    Ed25519,
    X25519,
}

struct Pair {
    curve: Curve,
    public: [u8; 32],
    secret: Option<[u8; 32]>,
}

impl Curve {
    fn algorithm(self) -> AlgorithmIdentifierRef<'static> {
        let oid = match self {
            Curve::Ed25519 => const { ObjectIdentifier::new_unwrap("1.3.101.112") },
            Curve::X25519 => const { ObjectIdentifier::new_unwrap("1.3.101.110") },
        };
        AlgorithmIdentifierRef { oid, parameters: None }
    }

    fn check(self, algorithm: AlgorithmIdentifierRef) -> Result<()> {
        if algorithm == self.algorithm() { Ok(()) } else { Err(Error::Data("The key is for another algorithm")) }
    }

    fn public(self, bytes: &[u8]) -> Result<Box<dyn Key>> {
        Ok(Box::new(Pair { curve: self, public: bytes.try_into().map_err(invalid_key)?, secret: None }))
    }

    fn private(self, bytes: &[u8]) -> Result<Box<dyn Key>> {
        let secret: [u8; 32] = bytes.try_into().map_err(invalid_key)?;
        let public = match self {
            Curve::Ed25519 => SigningKey::from_bytes(&secret).verifying_key().to_bytes(),
            Curve::X25519 => PublicKey::from(&StaticSecret::from(secret)).to_bytes(),
        };
        Ok(Box::new(Pair { curve: self, public, secret: Some(secret) }))
    }
}

impl Kind for Curve {
    fn generate(&self, _: usize, _: &[u8]) -> Result<Box<dyn Key>> {
        let mut secret = [0; 32];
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
        Box::new(Pair { secret: None, ..*self })
    }

    fn write(&self, format: Format) -> Result<Vec<u8>> {
        match format {
            Format::Raw => Ok(self.public.to_vec()),
            Format::Spki => self.spki().map_err(invalid_key),
            Format::Pkcs8 => self.pkcs8(&self.secret.ok_or(WRONG_KEY)?).map_err(invalid_key),
        }
    }

    fn numbers(&self) -> Vec<Vec<u8>> {
        [Some(self.public), self.secret].into_iter().flatten().map(Vec::from).collect()
    }

    fn sign(&self, _: Hash, data: &[u8]) -> Result<Vec<u8>> {
        Ok(SigningKey::from_bytes(&self.secret.ok_or(WRONG_KEY)?).sign(data).to_bytes().to_vec())
    }

    fn verify(&self, _: Hash, _: Option<usize>, signature: &[u8], data: &[u8]) -> Result<bool> {
        let (Ok(key), Ok(signature)) = (VerifyingKey::from_bytes(&self.public), Signature::from_slice(signature))
        else {
            return Ok(false);
        };
        Ok(key.verify_strict(data, &signature).is_ok())
    }

    fn agree(&self, public: &[u8]) -> Result<Vec<u8>> {
        let public: [u8; 32] = public.try_into().map_err(invalid_key)?;
        let shared = StaticSecret::from(self.secret.ok_or(WRONG_KEY)?).diffie_hellman(&public.into());
        if !shared.was_contributory() {
            return Err(Error::Operation("The public key has a small order"));
        }
        Ok(shared.to_bytes().to_vec())
    }
}
