//! Line numbers and hashes that are the same for every kind of line ending.

use xxhash_rust::xxh3::xxh3_64;

pub struct Lines {
    starts: Vec<u32>,
}

impl Lines {
    pub fn new(text: &str) -> Self {
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        let mut starts = Vec::with_capacity(bytes.len() / 32 + 1);
        starts.push(0);
        starts.extend(ends.map(|at| at as u32 + 1));
        Self { starts }
    }

    /// Lines count from 1.
    pub fn line_of(&self, offset: u32) -> u32 {
        self.starts.partition_point(|&start| start <= offset) as u32
    }

    pub fn start_of(&self, line: u32) -> Option<u32> {
        self.starts.get(line.checked_sub(1)? as usize).copied()
    }

    /// A hash of the text outside some sorted spans of lines. Adding or moving such a span makes no difference.
    pub fn digest_without(&self, text: &str, spans: impl Iterator<Item = (u32, u32)>) -> u64 {
        let start_of = |line| self.start_of(line).map_or(text.len(), |at| at as usize);
        let (mut hash, mut done) = (0u64, 0);
        for (first, last) in spans.chain([(u32::MAX, 0)]) {
            for line in text.get(done..start_of(first)).unwrap_or_default().lines().filter(|line| !line.is_empty()) {
                hash = xxhash_rust::xxh3::xxh3_64_with_seed(line.as_bytes(), hash);
            }
            done = done.max(start_of(last + 1));
        }
        hash
    }

    pub fn count(&self) -> u32 {
        self.starts.len() as u32
    }
}

pub fn digest(text: &str) -> u64 {
    match memchr::memchr(b'\r', text.as_bytes()) {
        None => xxh3_64(text.as_bytes()),
        Some(_) => xxh3_64(text.replace("\r\n", "\n").as_bytes()),
    }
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
}
