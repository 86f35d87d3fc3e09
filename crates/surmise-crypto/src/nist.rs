//! ECDSA and ECDH on the NIST curves. The three crates have the same interface, and a macro spares naming its bounds.

macro_rules! curve {
    ($name:ident) => {
        pub mod $name {
            use ::$name::ecdsa::signature::hazmat::{PrehashSigner, PrehashVerifier};
            use ::$name::ecdsa::{Signature, SigningKey, VerifyingKey};
            use ::$name::elliptic_curve::Generate;
            use ::$name::elliptic_curve::sec1::ToSec1Point;
            use ::$name::{PublicKey, SecretKey};
            use pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey};

            use crate::key::WRONG_KEY;
            use crate::{Format, Hash, Key, Kind, NO_RANDOMNESS, Result, invalid_key};

            /// The first byte of a point that is given by both its coordinates.
            const UNCOMPRESSED: &[u8] = &[4];

            pub struct Curve;

            struct Pair {
                public: PublicKey,
                secret: Option<SecretKey>,
            }

            fn public(public: PublicKey) -> Box<dyn Key> {
                Box::new(Pair { public, secret: None })
            }

            fn private(secret: SecretKey) -> Box<dyn Key> {
                Box::new(Pair { public: secret.public_key(), secret: Some(secret) })
            }

            impl Kind for Curve {
                fn generate(&self, _: usize, _: &[u8]) -> Result<Box<dyn Key>> {
                    SecretKey::try_generate_from_rng(&mut getrandom::SysRng).map(private).or(Err(NO_RANDOMNESS))
                }

                fn read(&self, format: Format, bytes: &[u8]) -> Result<Box<dyn Key>> {
                    match format {
                        Format::Raw => PublicKey::from_sec1_bytes(bytes).map(public).map_err(invalid_key),
                        Format::Spki => PublicKey::from_public_key_der(bytes).map(public).map_err(invalid_key),
                        Format::Pkcs8 => SecretKey::from_pkcs8_der(bytes).map(private).map_err(invalid_key),
                    }
                }

                fn assemble(&self, numbers: &[Vec<u8>]) -> Result<Box<dyn Key>> {
                    let key = match numbers {
                        [x, y] => self.read(Format::Raw, &[UNCOMPRESSED, x, y].concat())?,
                        [_, _, d] => private(SecretKey::from_slice(d).map_err(invalid_key)?),
                        _ => return Err(invalid_key(())),
                    };
                    if key.numbers() == numbers { Ok(key) } else { Err(invalid_key(())) }
                }
            }

            impl Pair {
                fn point(&self) -> Vec<u8> {
                    self.public.to_sec1_point(false).as_bytes().to_vec()
                }

                fn secret(&self) -> Result<&SecretKey> {
                    self.secret.as_ref().ok_or(WRONG_KEY)
                }
            }

            impl Key for Pair {
                fn public_half(&self) -> Box<dyn Key> {
                    public(self.public)
                }

                fn write(&self, format: Format) -> Result<Vec<u8>> {
                    Ok(match format {
                        Format::Raw => self.point(),
                        Format::Spki => self.public.to_public_key_der().map_err(invalid_key)?.into_vec(),
                        Format::Pkcs8 => self.secret()?.to_pkcs8_der().map_err(invalid_key)?.as_bytes().to_vec(),
                    })
                }

                fn numbers(&self) -> Vec<Vec<u8>> {
                    let point = self.point();
                    let coordinates = point[1..].chunks(point.len() / 2).map(<[u8]>::to_vec);
                    coordinates.chain(self.secret.as_ref().map(|secret| secret.to_bytes().to_vec())).collect()
                }

                fn sign(&self, hash: Hash, data: &[u8]) -> Result<Vec<u8>> {
                    let signature = SigningKey::from(self.secret()?).sign_prehash(&hash.digest(data));
                    signature.map(|signature: Signature| signature.to_bytes().to_vec()).or(Err(WRONG_KEY))
                }

                fn verify(&self, hash: Hash, _: Option<usize>, signature: &[u8], data: &[u8]) -> Result<bool> {
                    let Ok(signature) = Signature::from_slice(signature) else { return Ok(false) };
                    Ok(VerifyingKey::from(self.public).verify_prehash(&hash.digest(data), &signature).is_ok())
                }

                fn agree(&self, public: &[u8]) -> Result<Vec<u8>> {
                    let public = PublicKey::from_sec1_bytes(public).map_err(invalid_key)?;
                    Ok(self.secret()?.diffie_hellman(&public).raw_secret_bytes().to_vec())
                }
            }
        }
    };
}

curve!(p256);
curve!(p384);
curve!(p521);
