//! What is inside functions: their statements and expressions. A scan needs none of it, so it has a parser of its own.

pub mod mutants;
mod parser;
pub mod statements;
pub mod tree;

use super::syntax::lexer::{self, Kind};
use crate::scan::syntax::{ParseFailure, guarded};
use tree::Source;

/// Parses `text` and uses its tree, both on a stack that is deep enough.
pub fn with_source<T: Send>(text: &str, use_it: impl FnOnce(&Source) -> T + Send) -> Result<T, ParseFailure> {
    guarded(text, || Ok(use_it(&parser::parse(text)?)))
}

/// The names of a file's functions that are no methods. There are none if its brackets do not pair.
pub fn function_names(text: &str) -> Vec<&str> {
    let tokens = lexer::lex(text).map(|lexed| lexed.tokens).unwrap_or_default();
    let (mut names, mut at) = (Vec::new(), 0);
    while let [token, keyword, name, ..] = tokens[at..] {
        if token.kind == Kind::Semicolon && keyword.text(text) == "func" && name.kind == Kind::Name {
            names.push(name.text(text));
        }
        at = if token.kind.opens() { token.partner as usize } else { at + 1 };
    }
    names
}
