//! Line numbers and hashes that are the same for every kind of line ending.

use std::ops::Range;

use wide::u8x32;
use xxhash_rust::xxh3::xxh3_64;

pub struct Lines {
    starts: Vec<u32>,
}

impl Lines {
    pub fn new(text: &str) -> Self {
        let bytes = text.as_bytes();
        let mut starts = Vec::with_capacity(bytes.len() / 32 + 1);
        starts.push(0);
        if memchr::memchr(b'\r', bytes).is_some() {
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            starts.extend(ends.map(|at| at as u32 + 1));
            return Self { starts };
        }
        // Lines are so short that one search for each would take several times as long as this.
        for (start, block) in (0..).step_by(64).zip(bytes.chunks(64)) {
            let mut feeds = line_feeds(block);
            while feeds != 0 {
                starts.push(start + feeds.trailing_zeros() + 1);
                feeds &= feeds - 1;
            }
        }
        Self { starts }
    }

    /// Lines count from 1.
    pub fn line_of(&self, offset: u32) -> u32 {
        self.starts.partition_point(|&start| start <= offset) as u32
    }

    pub fn start_of(&self, line: u32) -> Option<u32> {
        self.starts.get(line.checked_sub(1)? as usize).copied()
    }

    pub fn count(&self) -> u32 {
        self.starts.len() as u32
    }
}

/// One bit for each of up to 64 bytes.
fn line_feeds(block: &[u8]) -> u64 {
    let of_half = |half: &[u8; 32]| u64::from(u8x32::from(*half).simd_eq(u8x32::splat(b'\n')).to_bitmask());
    match block.as_chunks().0 {
        [low, high] => of_half(low) | of_half(high) << 32,
        _ => block.iter().rev().fold(0, |bits, &byte| bits << 1 | u64::from(byte == b'\n')),
    }
}

pub fn digest(text: &str) -> u64 {
    match memchr::memchr(b'\r', text.as_bytes()) {
        None => xxh3_64(text.as_bytes()),
        Some(_) => xxh3_64(text.replace("\r\n", "\n").as_bytes()),
    }
}

/// A hash of the text outside some spans of bytes. Adding or moving such a span makes no difference, and neither
/// do the keywords and punctuation that stand around a function.
pub fn digest_without(text: &str, mut spans: Vec<Range<u32>>) -> u64 {
    spans.sort_unstable_by_key(|span| span.start);
    spans.push(text.len() as u32..text.len() as u32);
    let (mut hash, mut done) = (0u64, 0);
    for span in spans {
        let mut rest = text.get(done..span.start as usize).unwrap_or_default();
        while !rest.is_empty() {
            let length = memchr::memchr(b'\n', rest.as_bytes()).map_or(rest.len(), |feed| feed + 1);
            let line;
            (line, rest) = rest.split_at(length);
            if !only_frames_code(line.as_bytes()) {
                hash = xxhash_rust::xxh3::xxh3_64_with_seed(line.trim_end().as_bytes(), hash);
            }
        }
        done = done.max(span.end as usize);
    }
    hash
}

fn only_frames_code(line: &[u8]) -> bool {
    let line = line.strip_suffix(b"\n").map_or(line, |line| line.strip_suffix(b"\r").unwrap_or(line));
    let is_code = |byte: &u8| !matches!(byte, b' ' | b'\t' | b';' | b',');
    let Some(last) = line.iter().rposition(is_code) else { return true };
    // Few lines end as those words do, which spares the search for the start of the others.
    line[last] == b't'
        && line
            .iter()
            .position(is_code)
            .is_some_and(|first| matches!(&line[first..=last], b"export" | b"const" | b"export const"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_ending_counts_once() {
        let lines = Lines::new("a\nb\r\nc\rd");
        assert_eq!([0, 2, 4, 5, 7].map(|offset| lines.line_of(offset)), [1, 2, 2, 3, 4]);
        assert_eq!(digest("a\r\nb"), digest("a\nb"));
    }

    #[test]
    fn a_line_may_end_anywhere_in_a_block() {
        let text: String = (0..140).map(|length| "a".repeat(length) + "\n").collect();
        let expected: Vec<_> = text.match_indices('\n').map(|(at, _)| at as u32 + 1).collect();
        assert_eq!(Lines::new(&text).starts[1..], expected);
    }
}
