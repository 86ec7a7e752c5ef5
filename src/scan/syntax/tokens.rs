//! A file's code without its comments and layout.
//!
//! Brackets that only group, commas and semicolons are left out too, as formatters add and remove them. What they say
//! about structure is in the tokens that stand for the nodes of the syntax tree.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::builder::is_name_byte;

/// What a parser must tell about a text, in any order, so that the rest can be cut into words and signs.
#[derive(Default)]
pub struct Spelling {
    /// Comments, and other text that nothing reads.
    pub prose: Vec<Range<u32>>,
    /// Comments that a tool obeys when it runs the file.
    pub directives: Vec<Range<u32>>,
    /// What does not run, and only a tool or a test that asks for it reads: types, or docstrings.
    pub types: Vec<Range<u32>>,
    pub literals: Vec<Literal>,
    pub nodes: Vec<Token>,
}

/// Text in which white space matters, with a hash of its value.
pub struct Literal {
    pub range: Range<u32>,
    pub hash: u64,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub offset: u32,
    pub hash: u64,
}

/// Both are in order.
pub struct Tokens {
    pub code: Vec<Token>,
    pub types: Vec<Token>,
}

impl Spelling {
    pub fn add_literal(&mut self, range: Range<u32>, value: &[u8]) {
        self.literals.push(Literal { range, hash: xxh3_64(value) });
    }

    /// A parent must be added before its children.
    pub fn add_node(&mut self, offset: u32, kind: u32, depth: u32) {
        self.nodes.push(Token { offset, hash: u64::from(kind) << 32 | u64::from(depth) });
    }

    pub fn tokens(&self, text: &str) -> Tokens {
        let literals = self.literals.iter().map(|literal| Token { offset: literal.range.start, hash: literal.hash });
        let mut all: Vec<_> = self.nodes.iter().copied().chain(literals).collect();
        let prose = union(self.prose.iter().cloned());
        all.retain(|token| !holds(&prose, token.offset));
        let mut done = 0;
        let end = text.len() as u32;
        let taken = prose.iter().cloned().chain(self.literals.iter().map(|literal| literal.range.clone()));
        for hole in union(taken).into_iter().chain(std::iter::once(end..end)) {
            add_words_and_signs(text.as_bytes(), done..hole.start as usize, &mut all);
            done = hole.end as usize;
        }
        all.sort_by_key(|token| token.offset);
        let of_types = union(self.types.iter().cloned());
        let (types, code) = all.into_iter().partition(|token| holds(&of_types, token.offset));
        Tokens { code, types }
    }
}

/// Sorted, and without overlaps.
fn union(ranges: impl Iterator<Item = Range<u32>>) -> Vec<Range<u32>> {
    let mut sorted: Vec<_> = ranges.collect();
    sorted.sort_unstable_by_key(|range| range.start);
    let mut union: Vec<Range<u32>> = Vec::new();
    for range in sorted {
        match union.last_mut().filter(|last| range.start <= last.end) {
            Some(last) => last.end = last.end.max(range.end),
            None => union.push(range),
        }
    }
    union
}

fn holds(union: &[Range<u32>], offset: u32) -> bool {
    union.get(union.partition_point(|range| range.end <= offset)).is_some_and(|range| range.contains(&offset))
}

fn add_words_and_signs(text: &[u8], Range { start: mut at, end }: Range<usize>, tokens: &mut Vec<Token>) {
    while at < end {
        let length = text[at..end].iter().take_while(|&&byte| is_name_byte(byte)).count().max(1);
        if !text[at].is_ascii_whitespace() && !b"(),;\\".contains(&text[at]) {
            tokens.push(Token { offset: at as u32, hash: xxh3_64(&text[at..at + length]) });
        }
        at += length;
    }
}
