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

/// Where a run of the bytes ends for which `belongs` holds. It must not hold for a space.
#[inline]
fn end_of_run(bytes: &[u8], mut at: usize, belongs: impl Fn(u8x16) -> u8x16) -> usize {
    loop {
        let length = belongs(u8x16::from(first::<16>(&bytes[at..], b' '))).to_bitmask().trailing_ones() as usize;
        at += length;
        if length < 16 {
            return at;
        }
    }
}

#[inline]
pub fn end_of_name(bytes: &[u8], at: usize) -> usize {
    end_of_run(bytes, at, in_names)
}

#[inline]
pub fn end_of_tabs(bytes: &[u8], at: usize) -> usize {
    end_of_run(bytes, at, |bytes| bytes.simd_eq(u8x16::splat(b'\t')))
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

/// Tells the kind of a token: that of a keyword of up to seven bytes, or else the one that its first byte gives.
pub struct Keywords<K> {
    multiplier: u64,
    /// By slot, the bytes of a keyword, packed into a number.
    words: [u64; SLOTS],
    /// By slot, and then by first byte.
    kinds: [K; SLOTS + 256],
}

const SLOTS: usize = 256;

impl<K: Copy> Keywords<K> {
    /// It tries one multiplier after another, until each keyword has a slot of its own.
    pub const fn new(keywords: &[(&str, K)], by_first_byte: [K; 256]) -> Self {
        let kinds = [by_first_byte[0]; SLOTS + 256];
        let mut table = Self { multiplier: 0xcd61_3e30_d8f1_6adf, words: [0; SLOTS], kinds };
        table.kinds.split_at_mut(SLOTS).1.copy_from_slice(&by_first_byte);
        let mut placed = 0;
        while placed < keywords.len() {
            let ((word, kind), mut bytes) = (keywords[placed], [0; 8]);
            assert!(word.len() < bytes.len(), "it would also stand for the longer words that start with it");
            bytes.split_at_mut(word.len()).0.copy_from_slice(word.as_bytes());
            let packed = u64::from_le_bytes(bytes);
            let slot = table.slot(packed);
            if table.words[slot] == 0 {
                (table.words[slot], table.kinds[slot]) = (packed, kind);
                placed += 1;
            } else {
                (table.multiplier, table.words, placed) = (table.multiplier.wrapping_mul(0x9e37_79b9), [0; SLOTS], 0);
            }
        }
        table
    }

    const fn slot(&self, packed: u64) -> usize {
        (packed.wrapping_mul(self.multiplier) >> 56) as usize
    }

    /// `rest` starts with a token of this length, which is not 0.
    #[inline]
    pub fn kind(&self, rest: &[u8], length: usize) -> K {
        let packed = u64::from_le_bytes(first(rest, 0)) & (u64::MAX >> (64 - 8 * length.min(8)));
        let (slot, first_byte) = (self.slot(packed), usize::from(packed as u8));
        self.kinds[std::hint::select_unpredictable(self.words[slot] == packed, slot, SLOTS + first_byte)]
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
        let keywords = Keywords::new(&[("if", 1), ("return", 2)], [0; 256]);
        let kind_of = |word: &str| keywords.kind(format!("{word}(x, y)").as_bytes(), word.len());
        assert_eq!(["if", "return", "i", "iffy", "returned_value"].map(kind_of), [1, 2, 0, 0, 0]);
    }
}
