//! The kinds of Rust's tokens.

use crate::scan::syntax::words::Keywords;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    /// A string of any kind, with its quotes.
    Text,
    Character,
    OpenParen,
    OpenBracket,
    OpenBrace,
    CloseParen,
    CloseBracket,
    CloseBrace,
    Ampersand,
    Bang,
    Colon,
    Comma,
    Dollar,
    Dot,
    Greater,
    Hash,
    Less,
    Question,
    Semicolon,
    Slash,
    Star,
    /// `::`
    Separator,
    /// `=>`
    FatArrow,
    /// A number, a lifetime, or a sign or keyword that tells nothing here.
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

use Kind::*;

#[rustfmt::skip]
static KEYWORDS: Keywords<Kind> = Keywords::new(&[
    ("as", As), ("async", Async), ("let", Binder), ("mut", Binder), ("ref", Binder), ("if", Branch),
    ("while", Branch), ("const", Const), ("crate", Crate), ("dyn", Dyn), ("enum", Enum), ("extern", Extern),
    ("fn", Fn), ("for", For), ("impl", Impl), ("mod", Mod), ("pub", Pub), ("Self", SelfType), ("self", SelfValue),
    ("static", Static), ("struct", Struct), ("super", Super), ("trait", Trait), ("type", Type), ("unsafe", Unsafe),
    ("use", Use), ("where", Where), ("_", Other), ("in", Other), ("else", Other), ("match", Other),
    ("return", Other), ("true", Other), ("false", Other), ("loop", Other), ("move", Other), ("break", Other),
    ("::", Separator), ("=>", FatArrow), ("..", Other), ("...", Other),
], BY_FIRST_BYTE);

const BY_FIRST_BYTE: [Kind; 256] = {
    let (mut kinds, mut byte) = ([Other; 256], 0);
    while byte < 256 {
        kinds[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | 128.. => Name,
            b'"' => Text,
            b'\'' => Character,
            b'(' => OpenParen,
            b'[' => OpenBracket,
            b'{' => OpenBrace,
            b')' => CloseParen,
            b']' => CloseBracket,
            b'}' => CloseBrace,
            b'&' => Ampersand,
            b'!' => Bang,
            b':' => Colon,
            b',' => Comma,
            b'$' => Dollar,
            b'.' => Dot,
            b'>' => Greater,
            b'#' => Hash,
            b'<' => Less,
            b'?' => Question,
            b';' => Semicolon,
            b'/' => Slash,
            b'*' => Star,
            _ => Other,
        };
        byte += 1;
    }
    kinds
};

impl Kind {
    /// `rest` starts with a name, a number or a sign of this length.
    #[inline]
    pub fn of(rest: &[u8], length: usize) -> Self {
        KEYWORDS.kind(rest, length)
    }

    /// It takes no branch, which the processor would often mispredict.
    #[inline]
    pub fn is_among<const N: usize>(self, kinds: [Self; N]) -> bool {
        let set = kinds.iter().fold(0u64, |set, &kind| set | 1 << kind as u8);
        set >> self as u8 & 1 == 1
    }

    #[inline]
    pub fn opens(self) -> bool {
        matches!(self, OpenParen | OpenBracket | OpenBrace)
    }

    #[inline]
    pub fn closes(self) -> bool {
        matches!(self, CloseParen | CloseBracket | CloseBrace)
    }
}
