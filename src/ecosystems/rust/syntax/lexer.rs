//! Cuts a Rust file into tokens, and pairs its brackets. It goes on after a fault, so that a broken file can be salvaged.

use std::ops::Range;

use super::words::{end_of_name, end_of_space, is_in_name, kind_of_word};
use crate::scan::syntax::ParseFailure;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    /// A string of any kind, with its quotes.
    Text,
    Character,
    Open(u8),
    Close(u8),
    Sign(u8),
    /// `::`
    Separator,
    /// `=>`
    FatArrow,
    /// A number, a lifetime, `->`, `..`, or a keyword that tells nothing here.
    Other,
    As,
    Async,
    /// `let`, `mut` or `ref`
    Binder,
    /// `if` or `while`
    Branch,
    Const,
    Crate,
    Dyn,
    Enum,
    Extern,
    Fn,
    For,
    Impl,
    Mod,
    Pub,
    SelfType,
    SelfValue,
    Static,
    Struct,
    Super,
    Trait,
    Type,
    Unsafe,
    Use,
    Where,
}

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
    pub fn new(text: &'t str) -> Self {
        let mut source = Self { text, tokens: Vec::with_capacity(text.len() / 5), comments: Vec::new(), fault: None };
        source.cut();
        source
    }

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
        self.kind(name + 1) == Kind::Sign(b'!') && matches!(self.kind(name + 2), Kind::Open(_))
    }

    /// The place of the last name of a path.
    pub fn end_of_path(&self, mut at: usize) -> usize {
        at += usize::from(self.kind(at) == Kind::Separator);
        while self.kind(at + 1) == Kind::Separator && matches!(self.kind(at + 2), Kind::Name | Kind::Super) {
            at += 2;
        }
        at
    }

    fn cut(&mut self) {
        let bytes = self.text.as_bytes();
        let mut open = Vec::new();
        let mut at = start_of_code(self.text);
        loop {
            at = end_of_space(bytes, at);
            let Some(&byte) = bytes.get(at) else { break };
            let mut start = at;
            at += 1;
            let next = bytes.get(at).copied().unwrap_or(0);
            let kind = if is_in_name(byte) {
                at = end_of_name(bytes, at);
                match (bytes.get(at), &bytes[start..at]) {
                    (Some(b'"' | b'#'), b"r" | b"br" | b"cr") => self.raw(&mut start, &mut at),
                    (Some(b'"'), b"b" | b"c") => self.string(start, at + 1, &mut at),
                    _ if byte.is_ascii_digit() => Kind::Other,
                    _ => kind_of_word(&bytes[start..], at - start),
                }
            } else {
                match (byte, next) {
                    (b'/', b'/' | b'*') => {
                        at = self.end_of_comment(start, next);
                        self.comments.push(start as u32..at as u32);
                        continue;
                    }
                    (b'"', _) => self.string(start, at, &mut at),
                    (b'\'', _) => self.character_or_lifetime(&mut at),
                    (b':', b':') | (b'=' | b'-', b'>') | (b'.', b'.') => {
                        at += 1;
                        match byte {
                            b':' => Kind::Separator,
                            b'=' => Kind::FatArrow,
                            _ => Kind::Other,
                        }
                    }
                    (b'(' | b'[' | b'{', _) => {
                        open.push(self.tokens.len());
                        Kind::Open(byte)
                    }
                    (b')' | b']' | b'}', _) => self.close(&mut open, start, byte),
                    _ => Kind::Sign(byte),
                }
            };
            self.push(kind, start, at);
        }
        while let Some(bracket) = open.pop() {
            self.note_fault("this bracket is never closed", self.tokens[bracket].start as usize);
            self.tokens[bracket].last = self.tokens.len() as u32;
            self.push(Kind::Close(b'}'), bytes.len(), bytes.len());
        }
    }

    #[inline]
    fn push(&mut self, kind: Kind, start: usize, end: usize) {
        self.tokens.push(Token { kind, start: start as u32, end: end as u32, last: self.tokens.len() as u32 });
    }

    /// Returns the end of the text.
    fn note_fault(&mut self, message: &str, offset: usize) -> usize {
        self.fault.get_or_insert_with(|| ParseFailure::Syntax { message: message.into(), offset: offset as u32 });
        self.text.len()
    }

    fn close(&mut self, open: &mut Vec<usize>, offset: usize, byte: u8) -> Kind {
        let wanted = Kind::Open(if byte == b')' { b'(' } else { byte - 2 });
        let Some(bracket) = open.pop() else {
            self.note_fault("this bracket closes nothing", offset);
            return Kind::Other;
        };
        if self.tokens[bracket].kind != wanted {
            self.note_fault("this bracket closes one of another kind", offset);
        }
        self.tokens[bracket].last = self.tokens.len() as u32;
        Kind::Close(byte)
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

    fn string(&mut self, start: usize, mut at: usize, end: &mut usize) -> Kind {
        let bytes = self.text.as_bytes();
        *end = loop {
            match bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
                Some(length) if bytes[at + length] == b'"' => break at + length + 1,
                Some(length) => at += length + 2,
                None => break self.note_fault("this string never ends", start),
            }
        };
        Kind::Text
    }

    /// `r#"text"#`, or the name `r#type`, whose token starts after the `#`.
    fn raw(&mut self, start: &mut usize, at: &mut usize) -> Kind {
        let bytes = self.text.as_bytes();
        let hashes = bytes[*at..].iter().take_while(|&&byte| byte == b'#').count();
        if bytes.get(*at + hashes) != Some(&b'"') {
            *start = *at + 1;
            *at = end_of_name(bytes, *start);
            return Kind::Name;
        }
        let (marks, content) = (&bytes[*at..*at + hashes], *at + hashes + 1);
        let mut ends = memchr::memchr_iter(b'"', &bytes[content..]).map(|quote| content + quote + 1);
        *at = match ends.find(|&end| bytes[end..].starts_with(marks)) {
            Some(end) => end + hashes,
            None => self.note_fault("this string never ends", *start),
        };
        Kind::Text
    }

    /// `at` is just after the quote.
    fn character_or_lifetime(&self, at: &mut usize) -> Kind {
        let rest = &self.text[*at..];
        let mut characters = rest.char_indices();
        let quote = match (characters.next(), characters.next()) {
            (Some((_, '\\')), _) => characters.take(10).find(|&(_, it)| it == '\'').map(|(quote, _)| quote),
            (_, Some((quote, '\''))) => Some(quote),
            _ => None,
        };
        *at = quote.map_or_else(|| end_of_name(self.text.as_bytes(), *at), |quote| *at + quote + 1);
        if quote.is_some() { Kind::Character } else { Kind::Other }
    }
}

/// A script starts with the name of its interpreter.
fn start_of_code(text: &str) -> usize {
    match text.strip_prefix("#!") {
        Some(rest) if !rest.trim_start().starts_with('[') => text.find('\n').unwrap_or(text.len()),
        _ => text.len() - text.trim_start_matches('\u{feff}').len(),
    }
}
