//! The hash of a word. Nearly all words are short, and those are hashed without a branch on their length.

const SHORT_WORD: usize = 32;

/// From `SHORT_WORD - n` on, this is a mask that keeps the first `n` bytes.
const MASKS: [[u8; SHORT_WORD]; 2] = [[0xFF; SHORT_WORD], [0; SHORT_WORD]];

pub fn word_hash(word: &[u8]) -> u64 {
    let mut padded = [0; SHORT_WORD];
    match padded.get_mut(..word.len()) {
        Some(start) => start.copy_from_slice(word),
        None => return xxhash_rust::xxh3::xxh3_64(word),
    }
    hash_of_start(&padded, word.len())
}

/// [`word_hash`] of the first `length` bytes.
#[inline(always)]
pub fn hash_of_start(text: &[u8], length: usize) -> u64 {
    let Some(bytes) = text.first_chunk::<SHORT_WORD>().filter(|_| length <= SHORT_WORD) else {
        return word_hash(&text[..length]);
    };
    let mask = &MASKS.as_flattened()[SHORT_WORD - length..][..SHORT_WORD];
    let part = |at: usize| u64::from_le_bytes(bytes.as_chunks().0[at]) & u64::from_le_bytes(mask.as_chunks().0[at]);
    mix(part(0) ^ 0x9E37_79B9_7F4A_7C15, part(1) ^ 0xBF58_476D_1CE4_E5B9)
        ^ mix(part(2) ^ 0x94D0_49BB_1331_11EB, part(3) ^ 0xD6E8_FEB8_6659_FD93)
}

#[inline(always)]
fn mix(left: u64, right: u64) -> u64 {
    let product = u128::from(left) * u128::from(right);
    product as u64 ^ (product >> 64) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_has_its_own_hash_whatever_follows_it() {
        let text = b"abcdefghij".repeat(8);
        let mut hashes = std::collections::BTreeSet::new();
        for length in 0..=text.len() {
            assert_eq!(hash_of_start(&text, length), word_hash(&text[..length]));
            assert!(hashes.insert(word_hash(&text[..length])));
        }
    }
}
