//! The SIMD kernel: finds where words start and end, 64 bytes at a time.
//!
//! A word byte is an ASCII letter or digit, `_`, `$`, or any byte of a longer character. The linker looks again at
//! the few words that hold one of the last two kinds.

use wide::{i8x16, i8x32};

const BLOCK: usize = 64;
/// Boundaries are collected for this many bytes at a time, so that they stay in the fastest cache.
const BATCH: usize = 32 * BLOCK;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Available),
    Portable,
    /// The plain statement of the rule, which the others are tested and measured against.
    Scalar,
}

impl Kernel {
    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(available) = avx2::Available::detect() {
            return Self::Avx2(available);
        }
        Self::Portable
    }

    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            Self::Portable => "portable",
            Self::Scalar => "scalar",
        }
    }

    /// Calls `word` with the start and end of each word, in order.
    #[inline]
    pub fn for_each_word(self, text: &[u8], mut word: impl FnMut(usize, usize)) {
        self.for_each_batch(text, |spans| {
            for &[start, end] in spans {
                word(start as usize, end as usize);
            }
        });
    }

    /// As [`Self::for_each_word`], with some hundreds of words at a time.
    #[inline]
    pub fn for_each_batch(self, text: &[u8], mut words: impl FnMut(&[[u32; 2]])) {
        let mut edges = Edges { at: [0; BATCH + BLOCK], count: 0, in_word: 0 };
        for (index, batch) in text.chunks(BATCH).enumerate() {
            let base = (index * BATCH) as u32;
            match self {
                #[cfg(target_arch = "x86_64")]
                Self::Avx2(available) => available.find(&mut edges, batch, base),
                Self::Portable => edges.find(batch, base, portable_mask),
                Self::Scalar => edges.find(batch, base, scalar_mask),
            }
            let (pairs, open) = edges.at[..edges.count].as_chunks::<2>();
            words(pairs);
            // A word that goes on in the next batch keeps its start.
            edges.count = open.len();
            edges.at[0] = open.first().copied().unwrap_or(0);
        }
        if edges.count == 1 {
            words(&[[edges.at[0], text.len() as u32]]);
        }
    }
}

/// Whether the word in the first `length` bytes is free of `$` and of bytes outside ASCII.
#[inline(always)]
pub fn starts_plainly(text: &[u8], length: usize) -> bool {
    // Taken as signed, those are the only word bytes below the digits.
    match text.first_chunk::<32>() {
        Some(bytes) if length <= 32 => {
            let below_digits = i8x32::splat(b'0' as i8).simd_gt(i8x32::from(bytes.map(|byte| byte as i8)));
            below_digits.to_bitmask().trailing_zeros() as usize >= length
        }
        _ => text[..length].iter().all(|&byte| byte as i8 >= b'0' as i8),
    }
}

/// Offsets at which words start and end, alternately.
pub struct Edges {
    at: [u32; BATCH + BLOCK],
    count: usize,
    /// 1 if the last byte seen was in a word.
    in_word: u64,
}

impl Edges {
    #[inline(always)]
    fn find(&mut self, batch: &[u8], mut base: u32, mask: impl Fn(&[u8; BLOCK]) -> u64) {
        let (blocks, rest) = batch.as_chunks::<BLOCK>();
        for block in blocks {
            self.add(mask(block), base);
            base += BLOCK as u32;
        }
        if !rest.is_empty() {
            let mut padded = [0; BLOCK];
            padded[..rest.len()].copy_from_slice(rest);
            self.add(mask(&padded), base);
        }
    }

    #[inline(always)]
    fn add(&mut self, mask: u64, base: u32) {
        let mut changes = mask ^ (mask << 1 | self.in_word);
        self.in_word = mask >> (BLOCK - 1);
        let mut next = self.count;
        self.count += changes.count_ones() as usize;
        // Writing eight at a time, needed or not, costs less than a mispredicted branch for each.
        while next < self.count {
            for slot in &mut self.at[next..next + 8] {
                *slot = base + changes.trailing_zeros();
                changes &= changes.wrapping_sub(1);
            }
            next += 8;
        }
    }
}

fn scalar_mask(block: &[u8; BLOCK]) -> u64 {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || byte >= 0x80;
    block.iter().rev().fold(0, |mask, &byte| mask << 1 | u64::from(is_word(byte)))
}

#[inline(always)]
fn portable_mask(block: &[u8; BLOCK]) -> u64 {
    let splat = |byte: u8| i8x16::splat(byte as i8);
    let within = |bytes: i8x16, low: u8, high: u8| bytes.simd_gt(splat(low - 1)) & splat(high + 1).simd_gt(bytes);
    block.as_chunks::<16>().0.iter().rev().fold(0, |mask, lane| {
        let bytes = i8x16::from_array(lane.map(|byte| byte as i8));
        let letters = within(bytes | splat(0x20), b'a', b'z');
        // The mask takes each byte's top bit, which `bytes` itself has outside ASCII.
        let word = letters | within(bytes, b'0', b'9') | within(bytes, b'_', b'_') | within(bytes, b'$', b'$') | bytes;
        mask << 16 | u64::from(word.to_bitmask())
    })
}

#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code, reason = "the SIMD kernel")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{BLOCK, Edges};

    /// Proof that this processor has the instructions.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Available(());

    impl Available {
        pub fn detect() -> Option<Self> {
            (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("popcnt"))
                .then_some(Self(()))
        }

        pub(super) fn find(self, edges: &mut Edges, batch: &[u8], base: u32) {
            // SAFETY: `self` exists only if the processor has these features.
            unsafe { find(edges, batch, base) }
        }
    }

    #[target_feature(enable = "avx2,bmi1,popcnt")]
    fn find(edges: &mut Edges, batch: &[u8], base: u32) {
        let splat = |byte: u8| _mm256_set1_epi8(byte as i8);
        let within = |bytes, low: u8, high: u8| {
            _mm256_and_si256(_mm256_cmpgt_epi8(bytes, splat(low - 1)), _mm256_cmpgt_epi8(splat(high + 1), bytes))
        };
        let half = |lane: &[u8; BLOCK / 2]| {
            // SAFETY: `lane` is 32 readable bytes, and this load needs no alignment.
            let bytes = unsafe { _mm256_loadu_si256(lane.as_ptr().cast()) };
            let letters = within(_mm256_or_si256(bytes, splat(0x20)), b'a', b'z');
            let signs = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, splat(b'_')), _mm256_cmpeq_epi8(bytes, splat(b'$')));
            let word =
                _mm256_or_si256(_mm256_or_si256(letters, within(bytes, b'0', b'9')), _mm256_or_si256(signs, bytes));
            u64::from(_mm256_movemask_epi8(word) as u32)
        };
        edges.find(batch, base, |block| {
            let lanes = block.as_chunks().0;
            half(&lanes[0]) | half(&lanes[1]) << 32
        });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn words(kernel: Kernel, text: &[u8]) -> Vec<&[u8]> {
        let mut found = Vec::new();
        kernel.for_each_word(text, |start, end| found.push(&text[start..end]));
        found
    }

    fn assert_kernels_agree(text: &[u8]) {
        let ends_word = |byte: &u8| !(byte.is_ascii_alphanumeric() || b"_$".contains(byte) || *byte >= 0x80);
        let expected: Vec<_> = text.split(ends_word).filter(|word| !word.is_empty()).collect();
        for kernel in [Kernel::best(), Kernel::Portable, Kernel::Scalar] {
            assert_eq!(words(kernel, text), expected, "{kernel:?}");
        }
    }

    #[test]
    fn words_may_end_on_or_run_across_any_boundary() {
        for length in [0, 1, 63, 64, 65, BATCH - 1, BATCH, BATCH + 1, 3 * BATCH] {
            assert_kernels_agree(&vec![b'a'; length]);
            assert_kernels_agree(&b"a ".repeat(length));
            assert_kernels_agree(&[vec![b'a'; length], b" b".repeat(BATCH)].concat());
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn every_kernel_splits_any_bytes_alike(text in prop::collection::vec(any::<u8>(), 0..5000)) {
            assert_kernels_agree(&text);
        }
    }
}
