//! A Bloom filter of words. Each test file keeps one, so that a new function name has only a few files read again.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// About one file in 500 that lacks a word is taken to have it.
const BITS_PER_WORD: usize = 20;

#[derive(Clone, Default)]
pub struct WordFilter(Box<[[u8; 8]]>);

/// All of a word's bits are in one block.
fn position(hash: u64, blocks: usize) -> (usize, u64) {
    let hash = hash.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let bits = (0..5).fold(0, |bits, part| bits | 1 << (hash >> (2 + 6 * part) & 63));
    ((((hash >> 32) * blocks as u64) >> 32) as usize, bits)
}

impl WordFilter {
    pub fn new(hashes: impl ExactSizeIterator<Item = u64>) -> Self {
        let mut blocks = vec![[0; 8]; (hashes.len() * BITS_PER_WORD).div_ceil(64)];
        for hash in hashes {
            let (block, bits) = position(hash, blocks.len());
            blocks[block] = (u64::from_le_bytes(blocks[block]) | bits).to_le_bytes();
        }
        Self(blocks.into())
    }

    #[inline]
    pub fn may_have(&self, hash: u64) -> bool {
        let (block, bits) = position(hash, self.0.len());
        self.0.get(block).is_some_and(|block| u64::from_le_bytes(*block) & bits == bits)
    }
}

impl Serialize for WordFilter {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0.as_flattened())
    }
}

impl<'de> Deserialize<'de> for WordFilter {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(<&[u8]>::deserialize(deserializer)?.as_chunks().0.into()))
    }
}
