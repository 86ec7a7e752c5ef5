//! What the lexers of gapscan's own share: finding names and telling keywords, without a branch on each byte.

use wide::u8x16;

/// The first bytes of `rest`, with `filler` beyond its end.
#[inline]
fn first<const N: usize>(rest: &[u8], filler: u8) -> [u8; N] {
    rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| rest.get(at).copied().unwrap_or(filler)))
}

#[inline]
fn within(bytes: u8x16, low: u8, high: u8) -> u8x16 {
    bytes.max(u8x16::splat(low)).min(u8x16::splat(high)).simd_eq(bytes)
}

/// Every byte outside ASCII counts as a letter.
#[inline]
fn in_names(bytes: u8x16) -> u8x16 {
    let is_letter = within(bytes | u8x16::splat(b' '), b'a', b'z') | within(bytes, 128, 255);
    is_letter | within(bytes, b'0', b'9') | bytes.simd_eq(u8x16::splat(b'_'))
}

#[inline]
pub fn end_of_name(bytes: &[u8], mut at: usize) -> usize {
    loop {
        let length = in_names(u8x16::from(first::<16>(&bytes[at..], b' '))).to_bitmask().trailing_ones() as usize;
        at += length;
        if length < 16 {
            return at;
        }
    }
}

/// Some bytes of a text. Each method returns one bit for each of them, the lowest for the first.
pub struct Window([u8x16; 4]);

impl Window {
    pub const BYTES: usize = 64;

    /// Beyond the end of the text there are spaces.
    #[inline]
    pub fn at_start_of(rest: &[u8]) -> Self {
        let bytes = first::<{ Self::BYTES }>(rest, b' ');
        let (parts, _) = bytes.as_chunks();
        Self([parts[0], parts[1], parts[2], parts[3]].map(u8x16::from))
    }

    #[inline]
    fn bits(&self, test: impl Fn(u8x16) -> u8x16) -> u64 {
        let of_part = |place: usize| u64::from(test(self.0[place]).to_bitmask()) << (16 * place);
        of_part(0) | of_part(1) | of_part(2) | of_part(3)
    }

    /// Letters, digits and underscores.
    #[inline]
    pub fn in_names(&self) -> u64 {
        self.bits(in_names)
    }

    /// White space and control characters.
    #[inline]
    pub fn spaces(&self) -> u64 {
        self.bits(|bytes| within(bytes, 0, b' '))
    }

    #[inline]
    pub fn equal_to(&self, byte: u8) -> u64 {
        self.bits(|bytes| bytes.simd_eq(u8x16::splat(byte)))
    }
}

/// A table of words of up to seven bytes, each with its kind of token.
pub struct Keywords<K> {
    multiplier: u64,
    /// The bytes of each word are packed into a number.
    slots: [(u64, K); 256],
}

impl<K: Copy> Keywords<K> {
    /// It tries one multiplier after another, until each word has a slot of its own.
    pub const fn new(words: &[(&str, K)]) -> Self {
        let empty = [(0, words[0].1); 256];
        let (mut table, mut placed) = (Self { multiplier: 0xcd61_3e30_d8f1_6adf, slots: empty }, 0);
        while placed < words.len() {
            let ((word, kind), mut bytes) = (words[placed], [0; 8]);
            bytes.split_at_mut(word.len()).0.copy_from_slice(word.as_bytes());
            assert!(word.len() < bytes.len(), "it would also stand for the longer words that start with it");
            let packed = u64::from_le_bytes(bytes);
            if table.slots[table.slot(packed)].0 == 0 {
                table.slots[table.slot(packed)] = (packed, kind);
                placed += 1;
            } else {
                (table, placed) = (Self { multiplier: table.multiplier.wrapping_mul(0x9e37_79b9), slots: empty }, 0);
            }
        }
        table
    }

    const fn slot(&self, packed: u64) -> usize {
        (packed.wrapping_mul(self.multiplier) >> 56) as usize
    }

    /// `rest` starts with a word of this length, which is not 0.
    #[inline]
    pub fn kind_or(&self, rest: &[u8], length: usize, other: K) -> K {
        let packed = u64::from_le_bytes(first(rest, 0)) & (u64::MAX >> (64 - 8 * length.min(8)));
        let (keyword, kind) = self.slots[self.slot(packed)];
        // An `if` would become a branch, which the processor often mispredicts.
        [other, kind][usize::from(keyword == packed)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_ends_at_the_first_byte_that_is_in_none() {
        for byte in 0..=255u8 {
            let is_in_name = byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 128;
            let text = [&[b'a'; 20][..], &[byte]].concat();
            let length = 20 + usize::from(is_in_name);
            assert_eq!(end_of_name(&text, 0), length, "{byte}");
            assert_eq!(Window::at_start_of(&text).in_names(), (1 << length) - 1, "{byte}");
        }
    }

    #[test]
    fn a_keyword_is_a_whole_word() {
        let keywords = Keywords::new(&[("if", 1), ("return", 2)]);
        let kind_of = |word: &str| keywords.kind_or(format!("{word}(x, y)").as_bytes(), word.len(), 0);
        assert_eq!(["if", "return", "i", "iffy", "returned_value"].map(kind_of), [1, 2, 0, 0, 0]);
    }
}
