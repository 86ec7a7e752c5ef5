//! Cuts a Rust file into tokens, and pairs its brackets. It goes on after a fault, so that a broken file can be salvaged.
//!
//! The starts and ends of names and signs are found for a whole window of bytes at once. A comment or a literal ends the
//! window, and the next one starts behind it.

use super::kinds::Kind;
use super::source::{Source, Token, places_where};
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::words::{Window, end_of_name};

impl<'t> Source<'t> {
    pub fn new(text: &'t str) -> Self {
        let mut source = Self { text, tokens: Vec::with_capacity(text.len() / 4), comments: Vec::new(), fault: None };
        let mut at = start_of_code(text);
        while at < text.len() {
            at = source.cut_window(at);
        }
        source.pair_brackets();
        source
    }

    /// Returns where the next window starts.
    #[inline]
    fn cut_window(&mut self, base: usize) -> usize {
        let bytes = self.text.as_bytes();
        let (mut starts, mut ends) = starts_and_ends(&Window::at_start_of(&bytes[base..]));
        while ends != 0 {
            let (start, end) = (base + starts.trailing_zeros() as usize, base + ends.trailing_zeros() as usize);
            (starts, ends) = (starts & (starts - 1), ends & (ends - 1));
            let kind = Kind::of(&bytes[start..], end - start);
            if kind.is_among([Kind::Text, Kind::Character, Kind::Slash, Kind::Hash])
                && let Some(end) = self.comment_or_literal(start)
            {
                return end;
            }
            self.push(kind, start, end);
        }
        // The last token may go on in the next window. If it is the first one too, it is a long name.
        match starts.trailing_zeros() as usize {
            0 => self.push(Kind::Name, base, end_of_name(bytes, base + 1)),
            offset => base + offset,
        }
    }

    /// Returns `end`.
    #[inline]
    fn push(&mut self, kind: Kind, start: usize, end: usize) -> usize {
        self.tokens.push(Token { kind, start: start as u32, end: end as u32, last: self.tokens.len() as u32 });
        end
    }

    /// Returns the end of the text.
    fn note_fault(&mut self, message: &str, offset: usize) -> usize {
        self.fault.get_or_insert_with(|| ParseFailure::Syntax { message: message.into(), offset: offset as u32 });
        self.text.len()
    }

    /// Returns its end, or `None` if the byte at `at` is a sign like any other.
    fn comment_or_literal(&mut self, at: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let prefix = self.tokens.last().filter(|it| it.end as usize == at).map_or(at, |it| it.start as usize);
        match (&bytes[prefix..at], &bytes[at..]) {
            (_, [b'/', b'/' | b'*', ..]) => Some(self.comments_in_a_row(at)),
            (b"r" | b"br" | b"cr", [b'"' | b'#', ..]) => {
                self.tokens.pop();
                Some(self.raw(prefix, at))
            }
            (b"b" | b"c", [b'"', ..]) => {
                self.tokens.pop();
                Some(self.string(prefix, at + 1))
            }
            (_, [b'"', ..]) => Some(self.string(at, at + 1)),
            (_, [b'\'', ..]) => Some(self.character_or_lifetime(at)),
            _ => None,
        }
    }

    fn comments_in_a_row(&mut self, mut start: usize) -> usize {
        let bytes = self.text.as_bytes();
        while let [b'/', second @ (b'/' | b'*'), ..] = bytes[start..] {
            let end = self.end_of_comment(start, second);
            self.comments.push(start as u32..end as u32);
            start = end + Window::at_start_of(&bytes[end..]).spaces().trailing_ones() as usize;
            start = start.min(bytes.len());
        }
        start
    }

    fn end_of_comment(&mut self, start: usize, second: u8) -> usize {
        let bytes = self.text.as_bytes();
        if second == b'/' {
            return memchr::memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |length| start + length);
        }
        // Block comments nest.
        let (mut at, mut depth) = (start + 2, 1);
        while depth > 0 {
            match bytes.get(at..at + 2) {
                Some(b"/*") => (at, depth) = (at + 2, depth + 1),
                Some(b"*/") => (at, depth) = (at + 2, depth - 1),
                Some(_) => at += 1,
                None => return self.note_fault("this comment never ends", start),
            }
        }
        at
    }

    /// `at` is just after the opening quote.
    fn string(&mut self, start: usize, mut at: usize) -> usize {
        let bytes = self.text.as_bytes();
        let end = loop {
            match bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
                Some(length) if bytes[at + length] == b'"' => break at + length + 1,
                Some(length) => at += length + 2,
                None => break self.note_fault("this string never ends", start),
            }
        };
        self.push(Kind::Text, start, end)
    }

    /// `r#"text"#`, or the name `r#type`, whose token starts after the `#`. `at` is just after the `r`.
    fn raw(&mut self, start: usize, at: usize) -> usize {
        let bytes = self.text.as_bytes();
        let hashes = bytes[at..].iter().take_while(|&&byte| byte == b'#').count();
        if bytes.get(at + hashes) != Some(&b'"') {
            return self.push(Kind::Name, at + 1, end_of_name(bytes, at + 1));
        }
        let (marks, content) = (&bytes[at..at + hashes], at + hashes + 1);
        let mut ends = memchr::memchr_iter(b'"', &bytes[content..]).map(|quote| content + quote + 1);
        let end = match ends.find(|&end| bytes[end..].starts_with(marks)) {
            Some(end) => end + hashes,
            None => self.note_fault("this string never ends", start),
        };
        self.push(Kind::Text, start, end)
    }

    fn character_or_lifetime(&mut self, start: usize) -> usize {
        let mut characters = self.text[start + 1..].char_indices();
        let quote = match (characters.next(), characters.next()) {
            (Some((_, '\\')), _) => characters.take(10).find(|&(_, it)| it == '\'').map(|(quote, _)| quote),
            (_, Some((quote, '\''))) => Some(quote),
            _ => None,
        };
        match quote {
            Some(quote) => self.push(Kind::Character, start, start + quote + 2),
            None => self.push(Kind::Other, start, end_of_name(self.text.as_bytes(), start + 1)),
        }
    }

    fn pair_brackets(&mut self) {
        let mut open = Vec::new();
        for at in places_where(&self.tokens, |kind| kind.opens() | kind.closes()).collect::<Vec<_>>() {
            if self.tokens[at].kind.opens() {
                open.push(at);
            } else {
                self.close(open.pop(), at);
            }
        }
        while let Some(bracket) = open.pop() {
            self.note_fault("this bracket is never closed", self.tokens[bracket].start as usize);
            self.tokens[bracket].last = self.tokens.len() as u32;
            self.push(Kind::CloseBrace, self.text.len(), self.text.len());
        }
    }

    #[inline]
    fn close(&mut self, opening: Option<usize>, closing: usize) {
        let Token { kind, start, .. } = self.tokens[closing];
        let Some(opening) = opening else {
            self.note_fault("this bracket closes nothing", start as usize);
            self.tokens[closing].kind = Kind::Other;
            return;
        };
        // The kinds of both sides are declared in the same order.
        if self.tokens[opening].kind as u8 - Kind::OpenParen as u8 != kind as u8 - Kind::CloseParen as u8 {
            self.note_fault("this bracket closes one of another kind", start as usize);
        }
        self.tokens[opening].last = closing as u32;
    }
}

/// One bit for the first byte of each token, and one for the byte after its last. A token that reaches the end of the
/// window lacks the second.
#[inline]
fn starts_and_ends(window: &Window) -> (u64, u64) {
    let (in_names, in_tokens) = (window.in_names(), !window.spaces());
    let [colons, dots] = [window.equal_to(b':'), window.equal_to(b'.')];
    let arrow_heads = window.equal_to(b'>') & (window.equal_to(b'=') | window.equal_to(b'-')) << 1;
    let goes_on = (in_names & in_names << 1) | (colons & colons << 1) | (dots & dots << 1) | arrow_heads;
    (in_tokens & !goes_on, in_tokens << 1 & !goes_on)
}

/// A script starts with the name of its interpreter.
fn start_of_code(text: &str) -> usize {
    match text.strip_prefix("#!") {
        Some(rest) if !rest.trim_start().starts_with('[') => text.find('\n').unwrap_or(text.len()),
        _ => text.len() - text.trim_start_matches('\u{feff}').len(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[rustfmt::skip]
    const TOKENS: &[&str] = &[
        "a", "größe", "fn", "0x1f", "::", "=>", "->", "..", ".", "#", "/", "'a", "'\\''", "'\"'", "b\"\\\"//\"",
        "r#\"\"\"#", "a_name_that_is_longer_than_the_window_in_which_the_lexer_looks_for_its_end",
    ];
    const GAPS: &[&str] = &[" ", "\r\n\t", " // \"\n", " /* /* ' */ */ /**/ ", "                                   "];

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn a_token_is_whole_wherever_a_window_ends(
            parts in prop::collection::vec((prop::sample::select(GAPS), prop::sample::select(TOKENS)), 0..60),
        ) {
            let text: String = parts.iter().flat_map(|&(gap, token)| [gap, token]).collect();
            let source = Source::new(&text);
            let found: Vec<_> = (0..source.tokens.len()).map(|at| source.word(at)).collect();
            prop_assert_eq!(found, parts.iter().map(|&(_, token)| token).collect::<Vec<_>>());
        }
    }
}
