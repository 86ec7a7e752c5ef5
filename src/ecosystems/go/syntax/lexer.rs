//! Cuts Go's text into tokens. It is written by hand, as a general parser would take most of a scan's time.

use std::ops::Range;

use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::words::{Keywords, end_of_name, end_of_tabs};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An identifier. `nil`, `true` and `int` are names too.
    Name,
    Keyword,
    Number,
    Rune,
    /// Interpreted or raw, with its quotes.
    String,
    /// Any sign that has no kind of its own, such as `+`, `&&`, `:=`, `<-` and `...`.
    Operator,
    Dot,
    Comma,
    Colon,
    /// Written, or put at the end of a line by the language's rule. Then it is empty, and lies at the end of the token
    /// before it.
    Semicolon,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    /// The last token of every text. It is empty.
    End,
}

impl Kind {
    pub fn opens(self) -> bool {
        matches!(self, Self::OpenParen | Self::OpenBracket | Self::OpenBrace)
    }

    pub fn closes(self) -> bool {
        matches!(self, Self::CloseParen | Self::CloseBracket | Self::CloseBrace)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// Byte offsets.
    pub start: u32,
    pub end: u32,
    /// For a bracket of any shape, the position among the tokens of the one that pairs with it.
    pub partner: u32,
}

impl Token {
    pub fn range(self) -> Range<u32> {
        self.start..self.end
    }

    pub fn text(self, source: &str) -> &str {
        &source[self.start as usize..self.end as usize]
    }
}

pub struct Lexed {
    /// Their brackets are balanced.
    pub tokens: Vec<Token>,
    pub comments: Vec<Range<u32>>,
}

pub fn lex(text: &str) -> Result<Lexed, ParseFailure> {
    let tokens = Vec::with_capacity(text.len() / 4 + 2);
    let mut lexer = Lexer { bytes: text.as_bytes(), tokens, comments: Vec::new(), open: Vec::new(), may_end: false };
    lexer.run()?;
    Ok(Lexed { tokens: lexer.tokens, comments: lexer.comments })
}

pub fn failure(message: &str, offset: u32) -> ParseFailure {
    ParseFailure::Syntax { message: message.into(), offset }
}

struct Lexer<'t> {
    bytes: &'t [u8],
    tokens: Vec<Token>,
    comments: Vec<Range<u32>>,
    /// The positions of the brackets that are open.
    open: Vec<u32>,
    /// Whether the end of a line would end a statement here.
    may_end: bool,
}

impl Lexer<'_> {
    fn run(&mut self) -> Result<(), ParseFailure> {
        let bytes = self.bytes;
        let mut at = if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        while let Some(&byte) = bytes.get(at) {
            at = match byte {
                b' ' | b'\t' | b'\r' => at + 1,
                b'\n' => {
                    self.end_line();
                    end_of_tabs(bytes, at + 1)
                }
                b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.. => self.word(at),
                b'0'..=b'9' => self.add(Kind::Number, at..number_end(bytes, at), true),
                b'"' => self.add(Kind::String, at..quoted_end(bytes, at)?, true),
                b'\'' => self.add(Kind::Rune, at..quoted_end(bytes, at)?, true),
                b'`' => self.add(Kind::String, at..end_after(bytes, at, 1, b"`")?, true),
                b',' => self.add(Kind::Comma, at..at + 1, false),
                b';' => self.add(Kind::Semicolon, at..at + 1, false),
                b'(' => self.open(Kind::OpenParen, at),
                b'[' => self.open(Kind::OpenBracket, at),
                b'{' => self.open(Kind::OpenBrace, at),
                b')' => self.close(Kind::OpenParen, Kind::CloseParen, at)?,
                b']' => self.close(Kind::OpenBracket, Kind::CloseBracket, at)?,
                b'}' => self.close(Kind::OpenBrace, Kind::CloseBrace, at)?,
                _ => self.sign_or_comment(at)?,
            };
            // This spares a turn of the loop, whose branch the processor often mispredicts.
            at += usize::from(bytes.get(at) == Some(&b' '));
        }
        if let Some(&bracket) = self.open.last() {
            return Err(failure("this bracket is not closed", self.tokens[bracket as usize].start));
        }
        self.end_line();
        self.add(Kind::End, at..at, false);
        Ok(())
    }

    /// Returns where the token ends, as the methods below do.
    #[inline]
    fn add(&mut self, kind: Kind, range: Range<usize>, may_end: bool) -> usize {
        self.tokens.push(Token { kind, start: range.start as u32, end: range.end as u32, partner: 0 });
        self.may_end = may_end;
        range.end
    }

    #[inline]
    fn end_line(&mut self) {
        if self.may_end {
            let end = self.tokens.last().map_or(0, |token| token.end as usize);
            self.add(Kind::Semicolon, end..end, false);
        }
    }

    #[inline]
    fn word(&mut self, at: usize) -> usize {
        let end = end_of_name(self.bytes, at);
        let (kind, may_end) = match &self.bytes[at..end] {
            // These are too long for the table.
            b"interface" => (Kind::Keyword, false),
            b"continue" | b"fallthrough" => (Kind::Keyword, true),
            _ => KEYWORDS.kind(&self.bytes[at..], end - at),
        };
        self.add(kind, at..end, may_end)
    }

    #[inline]
    fn open(&mut self, kind: Kind, at: usize) -> usize {
        self.open.push(self.tokens.len() as u32);
        self.add(kind, at..at + 1, false)
    }

    #[inline]
    fn close(&mut self, opening: Kind, kind: Kind, at: usize) -> Result<usize, ParseFailure> {
        let partner = self.open.pop().filter(|&partner| self.tokens[partner as usize].kind == opening);
        let partner = partner.ok_or_else(|| failure("this bracket closes nothing", at as u32))?;
        self.tokens[partner as usize].partner = self.tokens.len() as u32;
        self.tokens.push(Token { kind, start: at as u32, end: at as u32 + 1, partner });
        self.may_end = true;
        Ok(at + 1)
    }

    #[inline]
    fn sign_or_comment(&mut self, at: usize) -> Result<usize, ParseFailure> {
        let bytes = self.bytes;
        let length = match bytes[at..] {
            [b'/', b'/', ..] => {
                let end = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
                self.comments.push(at as u32..(end - usize::from(bytes[end - 1] == b'\r')) as u32);
                return Ok(end);
            }
            [b'/', b'*', ..] => {
                let end = end_after(bytes, at, 2, b"*/")?;
                self.comments.push(at as u32..end as u32);
                if bytes[at..end].contains(&b'\n') {
                    self.end_line();
                }
                return Ok(end);
            }
            [b'.', b'0'..=b'9', ..] => return Ok(self.add(Kind::Number, at..number_end(bytes, at), true)),
            [b'.', b'.', b'.', ..] => 3,
            [b'.', ..] => return Ok(self.add(Kind::Dot, at..at + 1, false)),
            [b':', b'=', ..] => 2,
            [b':', ..] => return Ok(self.add(Kind::Colon, at..at + 1, false)),
            [b'+', b'+', ..] | [b'-', b'-', ..] => return Ok(self.add(Kind::Operator, at..at + 2, true)),
            [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] | [b'&', b'^', b'=', ..] => 3,
            [b'<', b'<' | b'-', ..] | [b'>', b'>', ..] | [b'&', b'&' | b'^', ..] | [b'|', b'|', ..] => 2,
            [b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=' | b'!', ..] => {
                1 + usize::from(bytes.get(at + 1) == Some(&b'='))
            }
            [b'~', ..] => 1,
            _ => return Err(failure("this character cannot stand here", at as u32)),
        };
        Ok(self.add(Kind::Operator, at..at + length, false))
    }
}

/// Each with whether a statement may end after it.
#[rustfmt::skip]
static KEYWORDS: Keywords<(Kind, bool)> = {
    let (last, inner) = ((Kind::Keyword, true), (Kind::Keyword, false));
    Keywords::new(&[
        ("break", last), ("return", last), ("case", inner), ("chan", inner), ("const", inner), ("default", inner),
        ("defer", inner), ("else", inner), ("for", inner), ("func", inner), ("go", inner), ("goto", inner),
        ("if", inner), ("import", inner), ("map", inner), ("package", inner), ("range", inner), ("select", inner),
        ("struct", inner), ("switch", inner), ("type", inner), ("var", inner),
    ], [(Kind::Name, true); 256])
};

fn number_end(bytes: &[u8], start: usize) -> usize {
    let exponent = if matches!(bytes[start..], [b'0', b'x' | b'X', ..]) { b'p' } else { b'e' };
    let mut at = start;
    loop {
        at = end_of_name(bytes, at + 1);
        match bytes.get(at) {
            Some(b'.') => {}
            Some(b'+' | b'-') if bytes[at - 1].to_ascii_lowercase() == exponent => {}
            _ => return at,
        }
    }
}

/// The end of a string or rune with escapes, which starts with its quote.
fn quoted_end(bytes: &[u8], start: usize) -> Result<usize, ParseFailure> {
    let mut at = start + 1;
    loop {
        let rest = bytes.get(at..).unwrap_or_default();
        at += memchr::memchr3(bytes[start], b'\\', b'\n', rest).unwrap_or(rest.len());
        match bytes.get(at) {
            Some(b'\\') => at += 2,
            None | Some(b'\n') => return Err(failure("this quote is not closed", start as u32)),
            Some(_) => return Ok(at + 1),
        }
    }
}

/// The end of a raw string or a comment, whose opening mark has `opening` bytes.
fn end_after(bytes: &[u8], start: usize, opening: usize, closing: &[u8]) -> Result<usize, ParseFailure> {
    let length = memchr::memmem::find(&bytes[start + opening..], closing);
    let length = length.ok_or_else(|| failure("this string or comment is not closed", start as u32))?;
    Ok(start + opening + length + closing.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The tokens with spaces between them, and `$` for each semicolon that is not written.
    fn spelled(text: &str) -> Option<String> {
        let tokens = lex(text).ok()?.tokens;
        let words = tokens.iter().filter(|token| token.kind != Kind::End).map(|token| token.text(text));
        Some(words.map(|word| if word.is_empty() { "$" } else { word }).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn lines_end_statements_by_the_languages_rule() {
        assert_eq!(spelled("a++ // b\nreturn\nc +\nd /*\n*/ if\n{}").unwrap(), "a ++ $ return $ c + d $ if { } $");
    }

    #[test]
    fn the_longest_sign_and_whole_literals_are_taken() {
        assert_eq!(spelled("a&^=b<-c...").unwrap(), "a &^= b <- c ...");
        assert_eq!(spelled("0xe+1e+2-.5+0x1p-2").unwrap(), "0xe + 1e+2 - .5 + 0x1p-2 $");
        assert_eq!(spelled(r#"'\''"\"//"`\`é"#).unwrap(), r#"'\'' "\"//" `\` é $"#);
    }

    #[test]
    fn what_is_not_closed_is_refused() {
        for text in ["(", "(]", "}", "\"a\n\"", "`", "/*/", "'\\", "#"] {
            assert_eq!(spelled(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn tokens_are_in_order_and_brackets_pair(text in "[ a1é.e+/*\"`'\\\\\n(){}<=]{0,12}") {
            let Ok(Lexed { tokens, .. }) = lex(&text) else { return Ok(()) };
            prop_assert!(tokens.is_sorted_by(|a, b| a.end <= b.start));
            for (at, token) in tokens.iter().enumerate() {
                prop_assert!(text.get(token.start as usize..token.end as usize).is_some());
                prop_assert!(!token.kind.opens() || tokens[token.partner as usize].partner as usize == at);
            }
        }
    }
}
