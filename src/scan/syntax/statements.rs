//! The statements of a source, by which its lines are counted. They are found when needed, and are no part of its facts.

use std::ops::Range;

use super::{ParseFailure, guarded};
use crate::ecosystems::Language;

/// A statement that runs. Docstrings, types and what a comment excludes are none.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    /// The byte at which it starts.
    pub offset: u32,
    /// The line on which it starts.
    pub line: u32,
    /// The further lines that stand for it: those of its own text, without the blocks and bodies within it.
    pub more_lines: Vec<Range<u32>>,
}

/// In the order of their offsets.
pub fn find(path: &str, text: &str, language: Language) -> Result<Vec<Statement>, ParseFailure> {
    let mut statements = guarded(text, || language.ecosystem().statements(path, text))?;
    statements.sort_by_key(|statement| statement.offset);
    Ok(statements)
}
