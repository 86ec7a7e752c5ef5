//! Parses a file by recursive descent. It accepts more than Go does, since the compiler has the last word.

mod expressions;
mod statements;

use std::ops::Range;

use super::tree::{Expression, Function, Source};
use crate::ecosystems::go::syntax::lexer::{self, Kind, Lexed, Token};
use crate::scan::syntax::ParseFailure;

type Parsed<T> = Result<T, ParseFailure>;

struct Parser<'t> {
    text: &'t str,
    tokens: Vec<Token>,
    /// The position of the next token.
    at: usize,
    /// In the header of an `if`, `for` or `switch`, a brace after a name opens the block and no literal.
    is_in_header: bool,
    labels: Vec<u32>,
}

pub fn parse(text: &str) -> Parsed<Source> {
    let Lexed { tokens, comments } = lexer::lex(text)?;
    let mut parser = Parser { text, tokens, at: 0, is_in_header: false, labels: Vec::new() };
    parser.expect("package")?;
    let package_end = parser.advance().end;
    let (mut functions, mut values) = (Vec::new(), Vec::new());
    while parser.kind() != Kind::End {
        match parser.word() {
            _ if parser.kind().closes() => return Err(parser.failure("expected a declaration")),
            "func" => functions.extend(parser.declared_function()?),
            "var" | "const" => values.append(&mut parser.declared_values()?),
            _ => parser.skip_statement(),
        }
        parser.end_statement()?;
    }
    Ok(Source { package_end, functions, values, comments, labels: parser.labels })
}

impl<'t> Parser<'t> {
    fn token(&self) -> Token {
        self.tokens[self.at]
    }

    fn kind(&self) -> Kind {
        self.token().kind
    }

    fn word(&self) -> &'t str {
        self.token().text(self.text)
    }

    fn advance(&mut self) -> Token {
        let token = self.token();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    /// Passes over a token, or over a bracket with all that is in it.
    fn skip(&mut self) {
        if self.kind().opens() {
            self.at = self.token().partner as usize;
        }
        self.advance();
    }

    fn takes(&mut self, word: &str) -> bool {
        let is_next = self.word() == word;
        self.at += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, word: &str) -> Parsed<()> {
        if self.takes(word) { Ok(()) } else { Err(self.failure(&format!("expected `{word}`"))) }
    }

    fn failure(&self, message: &str) -> ParseFailure {
        lexer::failure(message, self.token().start)
    }

    /// From `start` to the end of the last token that was taken.
    fn since(&self, start: u32) -> Range<u32> {
        start..self.tokens[self.at - 1].end.max(start)
    }

    fn is_at_end_of_statement(&self) -> bool {
        matches!(self.kind(), Kind::Semicolon | Kind::End) || self.kind().closes()
    }

    fn skip_statement(&mut self) {
        while !self.is_at_end_of_statement() {
            self.skip();
        }
    }

    fn end_statement(&mut self) -> Parsed<()> {
        if !self.is_at_end_of_statement() {
            return Err(self.failure("expected the end of a statement"));
        }
        self.at += usize::from(self.kind() == Kind::Semicolon);
        Ok(())
    }

    fn with_header<T>(&mut self, is_in_header: bool, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let around = std::mem::replace(&mut self.is_in_header, is_in_header);
        let parsed = parse(self);
        self.is_in_header = around;
        parsed
    }

    /// The values of a `var` or `const`, or of a group of them.
    fn declared_values(&mut self) -> Parsed<Vec<Expression>> {
        self.advance();
        let (is_group, mut values) = (self.takes("("), Vec::new());
        loop {
            while !self.is_at_end_of_statement() && self.word() != "=" {
                self.skip();
            }
            if self.takes("=") {
                values.append(&mut self.expressions()?);
            }
            if !is_group || self.takes(")") {
                return Ok(values);
            }
            if self.advance().kind != Kind::Semicolon {
                return Err(self.failure("expected the end of a declaration"));
            }
        }
    }

    /// `None` if it has no body.
    fn declared_function(&mut self) -> Parsed<Option<Function>> {
        let keyword = self.at;
        self.advance();
        if self.kind() == Kind::OpenParen {
            self.skip();
        }
        self.advance();
        if self.kind() == Kind::OpenBracket {
            self.skip();
        }
        self.function(keyword)
    }

    /// From the parameters on. `keyword` is the position of the `func`. `None` if no body follows.
    fn function(&mut self, keyword: usize) -> Parsed<Option<Function>> {
        let (results, has_named_results) = self.signature()?;
        if self.kind() != Kind::OpenBrace {
            return Ok(None);
        }
        let (start, open) = (self.tokens[keyword].start, self.token().start);
        let body = self.block(keyword..self.at)?;
        Ok(Some(Function { start, results, has_named_results, braces: self.since(open), body }))
    }

    /// Returns the results, and whether they have names.
    fn signature(&mut self) -> Parsed<(Vec<Range<u32>>, bool)> {
        if self.kind() != Kind::OpenParen {
            return Err(self.failure("expected parameters"));
        }
        self.skip();
        let (mut results, mut are_named) = (Vec::new(), false);
        if self.takes("(") {
            while !self.takes(")") {
                let start = self.token().start;
                self.skip_type()?;
                // What looked like a type was a name.
                while !matches!(self.kind(), Kind::Comma | Kind::CloseParen | Kind::End) {
                    are_named = true;
                    self.skip();
                }
                results.push(self.since(start));
                self.takes(",");
            }
        } else if self.kind() == Kind::Name || self.starts_type() || matches!(self.word(), "*" | "<-" | "func") {
            let start = self.token().start;
            self.skip_type()?;
            results.push(self.since(start));
        }
        Ok((results, are_named))
    }

    /// Whether what follows can be nothing but a type.
    fn starts_type(&self) -> bool {
        matches!(self.word(), "[" | "map" | "chan" | "struct" | "interface")
    }

    fn skip_type(&mut self) -> Parsed<()> {
        loop {
            match self.word() {
                "*" | "<-" | "chan" | "map" | "[" => self.skip(),
                "func" => {
                    self.advance();
                    return self.signature().map(drop);
                }
                "struct" | "interface" => {
                    self.advance();
                    break;
                }
                "(" => break,
                _ if self.kind() == Kind::Name => {
                    self.advance();
                    if self.takes(".") {
                        self.advance();
                    }
                    if self.kind() != Kind::OpenBracket {
                        return Ok(());
                    }
                    break;
                }
                _ => return Err(self.failure("expected a type")),
            }
        }
        self.skip();
        Ok(())
    }
}
