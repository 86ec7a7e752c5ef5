//! Finds the ends of names and of white space, and tells keywords from names. The lexer spends most of its time here,
//! so none of it branches on single bytes.

use wide::u8x16;

use super::lexer::Kind::{self, *};

#[rustfmt::skip]
const KEYWORDS: &[(&str, Kind)] = &[
    ("as", As), ("async", Async), ("let", Binder), ("mut", Binder), ("ref", Binder), ("if", Branch),
    ("while", Branch), ("const", Const), ("crate", Crate), ("dyn", Dyn), ("enum", Enum), ("extern", Extern),
    ("fn", Fn), ("for", For), ("impl", Impl), ("mod", Mod), ("pub", Pub), ("Self", SelfType), ("self", SelfValue),
    ("static", Static), ("struct", Struct), ("super", Super), ("trait", Trait), ("type", Type), ("unsafe", Unsafe),
    ("use", Use), ("where", Where), ("_", Other), ("in", Other), ("else", Other), ("match", Other),
    ("return", Other), ("true", Other), ("false", Other), ("loop", Other), ("move", Other), ("break", Other),
];

/// Any odd number will do that gives each keyword a slot of its own, which the compiler checks.
const MULTIPLIER: u64 = 0xcd61_3e30_d8f1_6adf;

const fn slot(packed: u64) -> usize {
    (packed.wrapping_mul(MULTIPLIER) >> 56) as usize
}

/// The bytes of each keyword, packed into a number.
static SLOTS: [(u64, Kind); 256] = {
    let (mut slots, mut at) = ([(0, Name); 256], 0);
    while at < KEYWORDS.len() {
        let ((word, kind), mut bytes) = (KEYWORDS[at], [0; 8]);
        bytes.split_at_mut(word.len()).0.copy_from_slice(word.as_bytes());
        let packed = u64::from_le_bytes(bytes);
        assert!(slots[slot(packed)].0 == 0, "choose another MULTIPLIER");
        slots[slot(packed)] = (packed, kind);
        at += 1;
    }
    slots
};

/// The first bytes of `rest`, with `filler` beyond its end.
#[inline]
fn first<const N: usize>(rest: &[u8], filler: u8) -> [u8; N] {
    rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| rest.get(at).copied().unwrap_or(filler)))
}

/// `rest` starts with a word of this length.
#[inline]
pub fn kind_of_word(rest: &[u8], length: usize) -> Kind {
    let packed = u64::from_le_bytes(first(rest, 0)) & (u64::MAX >> (64 - 8 * length.min(8)));
    let (keyword, kind) = SLOTS[slot(packed)];
    if keyword == packed { kind } else { Name }
}

#[inline]
pub fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'_') | (byte >= 128)
}

#[inline]
fn within(block: u8x16, low: u8, high: u8) -> u8x16 {
    block.max(u8x16::splat(low)).min(u8x16::splat(high)).simd_eq(block)
}

/// Where a run of the bytes ends for which `belongs` holds. It must not hold for `!`.
#[inline]
fn end_of_run(bytes: &[u8], mut at: usize, belongs: impl std::ops::Fn(u8x16) -> u8x16) -> usize {
    loop {
        let length = belongs(u8x16::from(first::<16>(&bytes[at..], b'!'))).to_bitmask().trailing_ones() as usize;
        at += length;
        if length < 16 {
            return at;
        }
    }
}

#[inline]
pub fn end_of_name(bytes: &[u8], at: usize) -> usize {
    end_of_run(bytes, at, |block| {
        let is_letter = within(block | u8x16::splat(b' '), b'a', b'z') | within(block, 128, 255);
        is_letter | within(block, b'0', b'9') | block.simd_eq(u8x16::splat(b'_'))
    })
}

#[inline]
pub fn end_of_space(bytes: &[u8], at: usize) -> usize {
    end_of_run(bytes, at, |block| within(block, 0, b' '))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_ends_at_the_first_byte_that_is_in_none() {
        for byte in 0..=255 {
            let text = [&[b'a'; 20][..], &[byte]].concat();
            assert_eq!(end_of_name(&text, 0), 20 + usize::from(is_in_name(byte)), "{byte}");
        }
    }

    #[test]
    fn a_keyword_is_a_whole_word() {
        for &(word, kind) in KEYWORDS {
            assert_eq!(kind_of_word(format!("{word}(x, y)").as_bytes(), word.len()), kind);
            assert_eq!(kind_of_word(format!("{word}ly").as_bytes(), word.len() + 2), Name);
        }
    }
}
