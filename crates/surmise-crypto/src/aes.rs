//! AES and its modes.
//!
//! The modes are generic over their cipher, and AES has three key sizes with several back ends each. [`Aes`] hides all
//! that behind one type, so that each mode is compiled once.

use aes::cipher::array::ArraySize;
use aes::cipher::block_padding::Pkcs7;
use aes::cipher::common::InnerInit;
use aes::cipher::consts::*;
use aes::cipher::{
    BlockCipherDecBackend, BlockCipherDecClosure, BlockCipherDecrypt, BlockCipherEncBackend, BlockCipherEncClosure,
    BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, BlockSizeUser, InOut, InOutBuf, InnerIvInit, KeyInit,
    ParBlocks, ParBlocksSizeUser, StreamCipherCore,
};
use aes::{Aes128, Aes192, Aes256, Block};
use aes_gcm::{AeadInOut, AesGcm};
use aes_kw::AesKw;

use crate::interrupt::checkpoint;
use crate::{Error, Result, are_equal};

const BLOCK: usize = 16;
/// It does not say why, since that would help an attacker.
const UNDECRYPTABLE: Error = Error::Operation("The data cannot be decrypted with this key and these parameters");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Encrypt,
    Decrypt,
}

trait Blocks {
    fn transform(&self, direction: Direction, blocks: InOutBuf<Block>);
}

impl<C: BlockCipherEncrypt<BlockSize = U16> + BlockCipherDecrypt> Blocks for C {
    fn transform(&self, direction: Direction, blocks: InOutBuf<Block>) {
        checkpoint();
        match direction {
            Direction::Encrypt => self.encrypt_blocks_inout(blocks),
            Direction::Decrypt => self.decrypt_blocks_inout(blocks),
        }
    }
}

pub struct Aes(Box<dyn Blocks>);

impl BlockSizeUser for Aes {
    type BlockSize = U16;
}

impl ParBlocksSizeUser for Aes {
    type ParBlocksSize = U64;
}

macro_rules! direction {
    ($direction:ident: $cipher:ident $closure:ident $backend:ident, $with:ident $one:ident $many:ident) => {
        impl $cipher for Aes {
            fn $with(&self, mode: impl $closure<BlockSize = U16>) {
                mode.call(self);
            }
        }

        impl $backend for Aes {
            fn $one(&self, mut block: InOut<Block>) {
                let mut copy = [block.clone_in()];
                self.0.transform(Direction::$direction, copy.as_mut_slice().into());
                *block.get_out() = copy[0];
            }

            fn $many(&self, blocks: InOut<ParBlocks<Aes>>) {
                self.0.transform(Direction::$direction, blocks.into_buf());
            }
        }
    };
}

direction! {
    Encrypt: BlockCipherEncrypt BlockCipherEncClosure BlockCipherEncBackend,
    encrypt_with_backend encrypt_block encrypt_par_blocks
}
direction! {
    Decrypt: BlockCipherDecrypt BlockCipherDecClosure BlockCipherDecBackend,
    decrypt_with_backend decrypt_block decrypt_par_blocks
}

/// A copy with room for a tag or for padding.
fn with_room(data: &[u8]) -> Vec<u8> {
    let mut copy = Vec::with_capacity(data.len() + BLOCK);
    copy.extend_from_slice(data);
    copy
}

impl Aes {
    pub fn new(key: &[u8]) -> Result<Aes> {
        fn boxed<C: Blocks + KeyInit + 'static>(key: &[u8]) -> Option<Box<dyn Blocks>> {
            Some(Box::new(C::new_from_slice(key).ok()?))
        }
        let cipher = boxed::<Aes128>(key).or_else(|| boxed::<Aes192>(key)).or_else(|| boxed::<Aes256>(key));
        cipher.map(Aes).ok_or(Error::Data("An AES key has 128, 192 or 256 bits"))
    }

    pub fn cbc(&self, direction: Direction, iv: &[u8], data: &[u8]) -> Result<Vec<u8>> {
        let iv = Block::try_from(iv).or(Err(Error::Operation("The iv must have 16 bytes")))?;
        let mut out = with_room(data);
        let length = if direction == Direction::Encrypt {
            out.resize(data.len() + BLOCK, 0);
            let padded = cbc::Encryptor::inner_iv_init(self, &iv).encrypt_padded::<Pkcs7>(&mut out, data.len());
            padded.expect("there is room for the padding").len()
        } else {
            cbc::Decryptor::inner_iv_init(self, &iv).decrypt_padded::<Pkcs7>(&mut out).or(Err(UNDECRYPTABLE))?.len()
        };
        out.truncate(length);
        Ok(out)
    }

    /// Only the last `counter_bits` of the first block count up, and they wrap around.
    pub fn ctr(&self, first_block: &[u8], counter_bits: usize, data: &[u8]) -> Result<Vec<u8>> {
        let first =
            u128::from_be_bytes(first_block.try_into().or(Err(Error::Operation("The counter must have 16 bytes")))?);
        if !(1..=128).contains(&counter_bits) {
            return Err(Error::Operation("The counter's length must be from 1 to 128 bits"));
        }
        let greatest = u128::MAX >> (128 - counter_bits);
        if data.len().div_ceil(BLOCK) as u128 > greatest.saturating_add(1) {
            return Err(Error::Operation("The counter is too short for this much data"));
        }
        let blocks_before_wrap = (greatest - (first & greatest)).saturating_add(1);
        let mut out = data.to_vec();
        let wrap = blocks_before_wrap.saturating_mul(BLOCK as u128).min(data.len() as u128) as usize;
        let (before, after) = out.split_at_mut(wrap);
        for (start, part) in [(first, before), (first & !greatest, after)] {
            let stream = ctr::CtrCore::<_, ctr::flavors::Ctr128BE>::inner_iv_init(self, &start.to_be_bytes().into());
            stream.apply_keystream_partial(part.into());
        }
        Ok(out)
    }

    /// The tag follows the ciphertext.
    pub fn gcm(&self, direction: Direction, iv: &[u8], extra: &[u8], tag_bits: usize, data: &[u8]) -> Result<Vec<u8>> {
        if ![32, 64, 96, 104, 112, 120, 128].contains(&tag_bits) {
            return Err(Error::Operation("The tag's length must be 32, 64, 96, 104, 112, 120 or 128 bits"));
        }
        let tag_length = tag_bits / 8;
        if direction == Direction::Encrypt {
            let mut out = with_room(data);
            let tag = self.seal(iv, extra, &mut out)?;
            out.extend_from_slice(&tag[..tag_length]);
            return Ok(out);
        }
        // The crate needs a type for each pair of lengths of iv and tag. But encryption undoes itself: the first pass
        // gives the plaintext, and the second the tag that it must have had.
        let (ciphertext, tag) = data.split_at(data.len().checked_sub(tag_length).ok_or(UNDECRYPTABLE)?);
        let mut plaintext = ciphertext.to_vec();
        self.seal(iv, &[], &mut plaintext)?;
        let expected = self.seal(iv, extra, &mut plaintext.clone())?;
        if are_equal(&expected[..tag_length], tag) { Ok(plaintext) } else { Err(UNDECRYPTABLE) }
    }

    /// Encrypts in place, and gives the whole tag.
    fn seal(&self, iv: &[u8], extra: &[u8], data: &mut [u8]) -> Result<Block> {
        fn seal_with<N: ArraySize>(aes: &Aes, iv: &[u8], extra: &[u8], data: &mut [u8]) -> Option<Result<Block>> {
            let iv = iv.try_into().ok()?;
            let tag = AesGcm::<_, N>::from(aes).encrypt_inout_detached(iv, extra, data.into());
            Some(tag.or(Err(Error::Operation("The data is too long"))))
        }
        macro_rules! sizes {
            ($($size:ident)*) => { [$(seal_with::<$size>),*] };
        }
        let sealed = sizes!(U12 U16 U8 U10 U20 U24 U32 U48 U64 U96 U128 U256)
            .iter()
            .find_map(|seal| seal(self, iv, extra, data));
        sealed.unwrap_or(Err(match iv {
            [] => Error::Operation("The iv is empty"),
            _ => Error::Unsupported("AES-GCM takes an iv of 8, 10, 12, 16, 20, 24, 32, 48, 64, 96, 128 or 256 bytes"),
        }))
    }

    pub fn key_wrap(&self, direction: Direction, data: &[u8]) -> Result<Vec<u8>> {
        let (wrapper, mut out) = (AesKw::inner_init(self), vec![0; data.len() + 8]);
        let length = match direction {
            Direction::Encrypt if data.len() < BLOCK => None,
            Direction::Encrypt => wrapper.wrap_key(data, &mut out).ok().map(<[u8]>::len),
            Direction::Decrypt if data.len() < BLOCK + 8 => return Err(UNDECRYPTABLE),
            Direction::Decrypt => Some(wrapper.unwrap_key(data, &mut out).or(Err(UNDECRYPTABLE))?.len()),
        };
        out.truncate(length.ok_or(Error::Operation("AES-KW wraps a multiple of 8 bytes, and at least 16"))?);
        Ok(out)
    }
}
