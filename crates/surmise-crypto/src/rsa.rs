//! RSA keys, and the operations of the public one.
//!
//! Signing and decrypting are left out. RUSTSEC-2023-0071, on how their timing can reveal the private key, lists no
//! patched version of the `rsa` crate.

use std::num::NonZeroU32;

use crypto_primes::hazmat::SmallFactorsSieve;
use crypto_primes::{Flavor, is_prime};
use getrandom::SysRng;
use pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey};
use rsa::traits::{PrivateKeyParts, PublicKeyParts};
use rsa::{BoxedUint, Oaep, Pkcs1v15Sign, PrivateKey, Pss, PublicKey};

use crate::hash::with_digest;
use crate::interrupt::checkpoint;
use crate::key::WRONG_KEY;
use crate::{Error, Format, Hash, Key, Kind, Result, fill_random, invalid_key};

/// A number of the largest key, with a leading zero.
const MAX_NUMBER_BYTES: usize = PublicKey::MAX_SIZE / 8 + 1;
/// A private key has five and a half such numbers. Checking a longer one would take long, and then fail.
const MAX_KEY_BYTES: usize = 6 * MAX_NUMBER_BYTES;

pub struct Rsa;

struct Pair {
    public: PublicKey,
    secret: Option<PrivateKey>,
}

fn public(public: PublicKey) -> Box<dyn Key> {
    Box::new(Pair { public, secret: None })
}

fn private(secret: PrivateKey) -> Box<dyn Key> {
    Box::new(Pair { public: secret.to_public_key(), secret: Some(secret) })
}

fn number(bytes: &[u8]) -> BoxedUint {
    let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
    if zeros == bytes.len() { BoxedUint::zero() } else { BoxedUint::from_be_slice_vartime(&bytes[zeros..]) }
}

/// The `rsa` crate's own search for a prime has no place for a checkpoint, and can take many seconds.
fn random_prime(bytes: usize) -> Result<BoxedUint> {
    let bits = NonZeroU32::new(8 * bytes as u32).expect("the modulus has a least size");
    let mut start = vec![0; bytes];
    loop {
        fill_random(&mut start)?;
        // With both top bits set, the product of two such numbers has twice their length.
        start[0] |= 0xC0;
        let sieve = SmallFactorsSieve::new(number(&start), bits, false).expect("the start has this many bits");
        for candidate in sieve {
            checkpoint();
            if is_prime(Flavor::Any, &candidate) {
                return Ok(candidate);
            }
        }
    }
}

impl Kind for Rsa {
    fn generate(&self, bits: usize, exponent: &[u8]) -> Result<Box<dyn Key>> {
        let zeros = exponent.iter().take_while(|&&byte| byte == 0).count();
        if !matches!(exponent[zeros..], [3] | [1, 0, 1]) {
            return Err(Error::Operation("The public exponent must be 3 or 65537"));
        }
        if !(PublicKey::MIN_SIZE..=PublicKey::MAX_SIZE).contains(&bits) || !bits.is_multiple_of(16) {
            return Err(Error::Operation("The modulus must have from 1024 to 8192 bits, and a multiple of 16"));
        }
        // A pair fails if the exponent divides one less than either prime. With an exponent of 3, three in four do.
        const MAX_PAIRS: usize = 256;
        for _ in 0..MAX_PAIRS {
            if let Ok(secret) =
                PrivateKey::from_p_q(random_prime(bits / 16)?, random_prime(bits / 16)?, number(exponent))
            {
                return Ok(private(secret));
            }
        }
        Err(Error::Operation("No key could be generated"))
    }

    fn read(&self, format: Format, bytes: &[u8]) -> Result<Box<dyn Key>> {
        match format {
            _ if bytes.len() > MAX_KEY_BYTES => Err(invalid_key(())),
            Format::Raw => Err(WRONG_KEY),
            Format::Spki => PublicKey::from_public_key_der(bytes).map(public).map_err(invalid_key),
            Format::Pkcs8 => PrivateKey::from_pkcs8_der(bytes).map(private).map_err(invalid_key),
        }
    }

    fn assemble(&self, numbers: &[Vec<u8>]) -> Result<Box<dyn Key>> {
        let key = match numbers {
            _ if numbers.iter().any(|number| number.len() > MAX_NUMBER_BYTES) => return Err(invalid_key(())),
            [n, e] => PublicKey::new(number(n), number(e)).map(public),
            // The rest follows from these.
            [n, e, d, p, q, _, _, _] => {
                PrivateKey::from_components(number(n), number(e), number(d), vec![number(p), number(q)]).map(private)
            }
            _ => return Err(invalid_key(())),
        };
        key.map_err(invalid_key)
    }
}

impl Key for Pair {
    fn public_half(&self) -> Box<dyn Key> {
        public(self.public.clone())
    }

    fn write(&self, format: Format) -> Result<Vec<u8>> {
        match (format, &self.secret) {
            (Format::Spki, _) => Ok(self.public.to_public_key_der().map_err(invalid_key)?.into_vec()),
            (Format::Pkcs8, Some(secret)) => Ok(secret.to_pkcs8_der().map_err(invalid_key)?.as_bytes().to_vec()),
            _ => Err(WRONG_KEY),
        }
    }

    fn numbers(&self) -> Vec<Vec<u8>> {
        let mut numbers = vec![self.public.n().as_ref().clone(), self.public.e().clone()];
        if let Some(secret) = &self.secret {
            numbers.push(secret.d().clone());
            numbers.extend(secret.primes().iter().map(|prime| prime.as_ref().clone()));
            numbers
                .extend([secret.dp().cloned(), secret.dq().cloned(), secret.crt_coefficient()].into_iter().flatten());
        }
        numbers.iter().map(|number| number.to_be_bytes_trimmed_vartime().into()).collect()
    }

    fn verify(&self, hash: Hash, salt_length: Option<usize>, signature: &[u8], data: &[u8]) -> Result<bool> {
        let digest = hash.digest(data);
        let outcome = match salt_length {
            Some(length) if length > self.public.size() => return Ok(false),
            Some(length) => {
                with_digest!(hash, D => self.public.verify(Pss::<D>::new_with_salt(length), &digest, signature))
            }
            None => self.public.verify(with_digest!(hash, D => Pkcs1v15Sign::new::<D>()), &digest, signature),
        };
        Ok(outcome.is_ok())
    }

    fn encrypt(&self, hash: Hash, label: &[u8], data: &[u8]) -> Result<Vec<u8>> {
        with_digest!(hash, D => self.public.encrypt(&mut SysRng, Oaep::<D>::new_with_label(label), data))
            .or(Err(Error::Operation("The data is too long for this key")))
    }
}
