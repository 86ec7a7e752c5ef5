//! Divides a file's tokens among its top-level declarations. What lies within brackets is not parsed.

use std::ops::Range;

use smallvec::SmallVec;

use super::lexer::{Kind, Token, failure};
use crate::scan::syntax::ParseFailure;

/// A file's text with its tokens. Other types refer to tokens by their positions here.
#[derive(Clone, Copy)]
pub struct Code<'c> {
    pub text: &'c str,
    pub tokens: &'c [Token],
}

pub struct Declaration {
    pub what: What,
    /// Without the final semicolon. Of a group of imports, types or variables, each is a declaration.
    pub tokens: Range<usize>,
}

pub type Names = SmallVec<[usize; 2]>;

pub enum What {
    Package {
        name: usize,
    },
    Import {
        alias: Option<usize>,
        path: usize,
    },
    Function(Function),
    Type {
        name: usize,
    },
    Variables(Names),
    /// A whole group, since a constant may repeat the type and the expression of the one before it.
    Constants(Names),
}

#[derive(Clone, Copy)]
pub struct Function {
    /// The name of a method's type.
    pub receiver: Option<usize>,
    pub name: usize,
    /// Its opening brace. A function that is written in assembly has none.
    pub body: Option<usize>,
}

/// These run none of the project's code.
const INERT_CALLS: &[&str] = &["make", "new", "len", "cap", "append", "string", "byte"];

impl<'c> Code<'c> {
    pub fn word(self, at: usize) -> &'c str {
        self.tokens[at].text(self.text)
    }

    pub fn kind(self, at: usize) -> Kind {
        self.tokens.get(at).map_or(Kind::End, |token| token.kind)
    }

    /// A string's text between its quotes, with any escapes as they are written.
    pub fn unquoted(self, at: usize) -> &'c str {
        let quoted = self.word(at);
        &quoted[1..quoted.len() - 1]
    }

    pub fn bytes_of(self, tokens: &Range<usize>) -> Range<u32> {
        self.tokens[tokens.start].start..self.tokens[tokens.end - 1].end
    }

    /// The first is the package clause.
    pub fn declarations(self) -> Result<Vec<Declaration>, ParseFailure> {
        if self.word(0) != "package" {
            return Err(self.expected("a package clause", 0));
        }
        let mut all = Vec::new();
        for tokens in self.statements(0..self.tokens.len() - 1) {
            let first = tokens.start;
            match self.word(first) {
                "package" => all.push(Declaration { what: What::Package { name: self.name(first + 1)? }, tokens }),
                "func" => all.push(Declaration { what: What::Function(self.function(&tokens)?), tokens }),
                "const" => {
                    let names = self.specs(&tokens).flat_map(|spec| self.names(spec.start)).collect();
                    all.push(Declaration { what: What::Constants(names), tokens });
                }
                keyword @ ("import" | "type" | "var") => {
                    for spec in self.specs(&tokens) {
                        all.push(Declaration { what: self.spec(keyword, &spec)?, tokens: spec });
                    }
                }
                _ => return Err(self.expected("a declaration", first)),
            }
        }
        Ok(all)
    }

    fn expected(self, what: &str, at: usize) -> ParseFailure {
        failure(&format!("expected {what}"), self.tokens.get(at).map_or(0, |token| token.start))
    }

    fn name(self, at: usize) -> Result<usize, ParseFailure> {
        if self.kind(at) == Kind::Name { Ok(at) } else { Err(self.expected("a name", at)) }
    }

    /// The token after this one, or after all that it opens.
    pub fn skip(self, at: usize) -> usize {
        if self.kind(at).opens() { self.tokens[at].partner as usize + 1 } else { at + 1 }
    }

    /// The tokens from this one to the end of the brackets around it, without those in further brackets.
    pub fn onward(self, first: usize) -> impl Iterator<Item = usize> {
        let is_within = move |&at: &usize| !self.kind(at).closes() && self.kind(at) != Kind::End;
        std::iter::successors(Some(first), move |&at| Some(self.skip(at))).take_while(is_within)
    }

    /// Cuts some tokens at the semicolons that are in none of their brackets.
    fn statements(self, Range { start: mut at, end }: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            while at < end && self.kind(at) == Kind::Semicolon {
                at += 1;
            }
            let start = at;
            while at < end && self.kind(at) != Kind::Semicolon {
                at = self.skip(at);
            }
            (start < at).then_some(start..at)
        })
    }

    /// What follows the keyword: one specification, or a group of them.
    fn specs(self, declaration: &Range<usize>) -> impl Iterator<Item = Range<usize>> + use<'c> {
        let first = declaration.start + 1;
        let is_group = self.kind(first) == Kind::OpenParen;
        self.statements(if is_group { first + 1..self.skip(first) - 1 } else { first..declaration.end })
    }

    fn spec(self, keyword: &str, spec: &Range<usize>) -> Result<What, ParseFailure> {
        match keyword {
            "type" => Ok(What::Type { name: self.name(spec.start)? }),
            "var" => Ok(What::Variables(self.names(self.name(spec.start)?))),
            _ if spec.len() <= 2 && self.kind(spec.end - 1) == Kind::String => {
                Ok(What::Import { alias: (spec.len() == 2).then_some(spec.start), path: spec.end - 1 })
            }
            _ => Err(self.expected("an import path", spec.start)),
        }
    }

    /// `a, b, c`
    fn names(self, first: usize) -> Names {
        let next = |&name: &usize| (self.kind(name + 1) == Kind::Comma).then_some(name + 2);
        std::iter::successors(Some(first), next).take_while(|&at| self.kind(at) == Kind::Name).collect()
    }

    fn function(self, tokens: &Range<usize>) -> Result<Function, ParseFailure> {
        let (mut name, mut receiver) = (tokens.start + 1, None);
        if self.kind(name) == Kind::OpenParen {
            // In `(s *Set[K, V])`, it is the last name before any type parameters.
            let before_parameters = (name..self.skip(name)).take_while(|&at| self.kind(at) != Kind::OpenBracket);
            let last_name = before_parameters.filter(|&at| self.kind(at) == Kind::Name).last();
            receiver = Some(last_name.ok_or_else(|| self.expected("a receiver", name))?);
            name = self.skip(name);
        }
        let last = self.tokens[tokens.end - 1];
        let brace = (last.kind == Kind::CloseBrace).then_some(last.partner as usize);
        Ok(Function { receiver, name: self.name(name)?, body: brace.filter(|&brace| !self.opens_type(brace)) })
    }

    fn opens_type(self, brace: usize) -> bool {
        matches!(self.word(brace - 1), "struct" | "interface")
    }

    /// Whether declaring these variables may call a function of the project, and so run code when the program starts.
    pub fn has_call(self, Range { start: mut at, end }: Range<usize>) -> bool {
        while at < end {
            if self.kind(at) == Kind::Keyword && self.word(at) == "func" {
                at = self.end_of_function_value(at);
                continue;
            }
            if self.kind(at) == Kind::OpenParen && self.is_call(at) {
                return true;
            }
            at += 1;
        }
        false
    }

    /// The token after a function literal's body, or after the parameters of a function's type.
    fn end_of_function_value(self, keyword: usize) -> usize {
        let after_parameters = self.skip(keyword + 1);
        let mut at = after_parameters;
        loop {
            match self.kind(at) {
                // In `[]func(){f()}` the braces hold values.
                Kind::OpenBrace if self.kind(keyword - 1) == Kind::CloseBracket => return at,
                Kind::OpenBrace if !self.opens_type(at) => return self.skip(at),
                Kind::Name | Kind::Dot => at += 1,
                Kind::Operator if self.word(at) == "*" => at += 1,
                kind if kind.opens() => at = self.skip(at),
                _ => return after_parameters,
            }
        }
    }

    fn is_call(self, paren: usize) -> bool {
        match self.kind(paren - 1) {
            Kind::Name => !INERT_CALLS.contains(&self.word(paren - 1)),
            // `(*T)(nil)` only converts.
            Kind::CloseParen => {
                self.word(self.tokens[paren - 1].partner as usize + 1) != "*" || self.word(paren + 1) != "nil"
            }
            Kind::CloseBracket | Kind::CloseBrace => true,
            _ => false,
        }
    }
}
