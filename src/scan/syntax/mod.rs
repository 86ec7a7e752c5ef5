//! One file's text to plain [`Facts`]. No parser's type leaves this module.

pub mod builder;
mod comments;
pub mod mutants;
mod nesting;
pub mod patterns;
pub mod scopes;

use serde::{Deserialize, Serialize};

use super::facts::{Excluded, Facts};
use super::lines;
use crate::ecosystems::Language;
use crate::ecosystems::javascript::syntax as js;
use crate::ecosystems::python::syntax as python;
pub use nesting::STACK_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Source,
    /// A test file that no runner collects: a helper or a fixture.
    Helper,
    /// A test file that a runner collects.
    Runnable,
    /// Neither a source nor a test, but imports may lead through it: a component, or a file outside `include`.
    ImportOnly,
}

impl Role {
    pub fn is_test(self) -> bool {
        matches!(self, Self::Helper | Self::Runnable)
    }
}

pub enum ParseFailure {
    Syntax { message: String, offset: u32 },
    TooDeep,
}

impl ParseFailure {
    pub fn describe(&self, text: &str) -> String {
        match self {
            Self::Syntax { message, offset } => {
                let message: String = message.chars().take(120).collect();
                format!("does not parse (line {}: {message})", lines::Lines::new(text).line_of(*offset))
            }
            Self::TooDeep => "is nested too deeply to parse".into(),
        }
    }
}

/// Reads a file with its parser, or failing that with the line patterns.
pub fn extract(path: &str, text: &str, language: Language, role: Role) -> Facts {
    let mut facts = parse(path, text, language, role).unwrap_or_else(|failure| {
        if text.contains('\0') {
            let problem =
                "is binary, or UTF-16 without a byte order mark, and was skipped; save it as UTF-8 or exclude it";
            return Facts { problem: Some(problem.into()), ..Facts::default() };
        }
        let problem = format!("{}, so it was read by line patterns; fix it or exclude it", failure.describe(text));
        let imports = if language == Language::Python { python::rough_imports(text) } else { js::rough_imports(text) };
        Facts { problem: Some(problem.into()), imports, ..patterns::extract(text, language, role) }
    });
    if crate::workspace::paths::file_name(path).contains(".min.") {
        facts.functions.iter_mut().for_each(|function| function.excluded = Some(Excluded::Generated));
    }
    let inline_test = if language == Language::Python { ">>> " } else { "import.meta.vitest" };
    facts.has_inline_tests =
        role == Role::Source && memchr::memmem::find(text.as_bytes(), inline_test.as_bytes()).is_some();
    facts.digest = lines::digest(text);
    facts
}

fn parse(path: &str, text: &str, language: Language, role: Role) -> Result<Facts, ParseFailure> {
    if language == Language::JavaScript && role.is_test() && !js::test_needs_parsing(text) {
        return Ok(Facts::default());
    }
    guarded(text, || match language {
        Language::Python => python::extract(text, role),
        Language::JavaScript if Language::of_plain_code(path).is_none() => js::extract_component(text),
        Language::JavaScript => js::extract(path, text, role),
    })
}

/// Runs a parser over `text` so that neither its depth nor a bug in the parser ends the program.
pub fn guarded<T: Send>(text: &str, parse: impl FnOnce() -> Result<T, ParseFailure> + Send) -> Result<T, ParseFailure> {
    if nesting::is_too_deep(text) {
        return Err(ParseFailure::TooDeep);
    }
    // The pool's threads are the ones with a stack of `STACK_BYTES`.
    let outcome = rayon::scope(|_| std::panic::catch_unwind(std::panic::AssertUnwindSafe(parse)));
    outcome.unwrap_or_else(|_| Err(ParseFailure::Syntax { message: "the parser failed".into(), offset: 0 }))
}

/// The part of an [`Ecosystem`](crate::ecosystems::Ecosystem) that reads one file's text.
pub trait Syntax {}
