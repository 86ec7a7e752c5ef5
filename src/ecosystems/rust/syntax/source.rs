//! A Rust file as tokens, and the ways to move among them.

use std::ops::Range;

use super::kinds::Kind;
use crate::scan::groups::{GROUP, positions_where};
use crate::scan::syntax::ParseFailure;

#[derive(Clone, Copy)]
pub struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
    /// For an opening bracket, the place of the closing one. Any other token has its own place.
    pub last: u32,
}

pub struct Source<'t> {
    pub text: &'t str,
    pub tokens: Vec<Token>,
    pub comments: Vec<Range<u32>>,
    /// The first thing that no Rust file can have.
    pub fault: Option<ParseFailure>,
}

impl<'t> Source<'t> {
    /// There is no token beyond either end, which saves every caller a check.
    #[inline]
    pub fn kind(&self, at: usize) -> Kind {
        self.tokens.get(at).map_or(Kind::Other, |token| token.kind)
    }

    #[inline]
    pub fn kind_before(&self, at: usize) -> Kind {
        self.kind(at.wrapping_sub(1))
    }

    #[inline]
    pub fn word(&self, at: usize) -> &'t str {
        self.tokens.get(at).map_or("", |token| &self.text[token.start as usize..token.end as usize])
    }

    /// The place after a token, or after all that it encloses.
    #[inline]
    pub fn after(&self, at: usize) -> usize {
        self.tokens.get(at).map_or(at, |token| token.last as usize) + 1
    }

    /// The tokens between a bracket and its partner.
    pub fn inside(&self, open: usize) -> Range<usize> {
        open + 1..self.after(open) - 1
    }

    /// The places of those of some tokens that no brackets among them enclose.
    pub fn outermost(&self, tokens: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(tokens.start), |&at| Some(self.after(at))).take_while(move |&at| at < tokens.end)
    }

    /// The bytes of some tokens, of which there is at least one.
    pub fn bytes(&self, tokens: &Range<usize>) -> Range<u32> {
        self.tokens[tokens.start].start..self.tokens[tokens.end - 1].end
    }

    /// What stands between a string's quotes.
    pub fn content(&self, at: usize) -> &'t str {
        let rest = self.word(at).split_once('"').map_or("", |(_, rest)| rest);
        rest.rsplit_once('"').map_or(rest, |(content, _)| content)
    }

    /// Whether a name is that of a macro which is invoked here.
    #[inline]
    pub fn is_invocation(&self, name: usize) -> bool {
        self.kind(name + 1) == Kind::Bang && self.kind(name + 2).opens()
    }

    /// The place of the last name of a path.
    pub fn end_of_path(&self, mut at: usize) -> usize {
        at += usize::from(self.kind(at) == Kind::Separator);
        while self.kind(at + 1) == Kind::Separator && matches!(self.kind(at + 2), Kind::Name | Kind::Super) {
            at += 2;
        }
        at
    }
}

/// The places of the tokens whose kinds pass a test. It is quicker than a branch on each.
#[inline]
pub fn places_where(tokens: &[Token], test: impl Fn(Kind) -> bool) -> impl Iterator<Item = usize> {
    let groups = (0..).step_by(GROUP).zip(tokens.chunks(GROUP));
    groups.flat_map(move |(first, group)| positions_where(group, |token| test(token.kind)).map(move |at| first + at))
}
