//! One file's text to plain [`Facts`]. No parser's type leaves this module.

pub mod builder;
pub mod comments;
pub mod equivalents;
pub mod mutants;
mod nesting;
pub mod patterns;
pub mod requirements;
pub mod scopes;
pub mod statements;
mod strings;
pub mod tokens;
pub mod top_level;
pub mod words;

use serde::{Deserialize, Serialize};

use super::facts::{Excluded, Facts, Import};
use super::lines;
use super::link::WordRule;
use crate::ecosystems::{Language, Runner};
use crate::workspace::layout::packages::Package;
use crate::workspace::paths;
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
    let syntax = language.ecosystem();
    let mut facts = if role.is_test() && !syntax.test_needs_parsing(text) {
        Facts::default()
    } else {
        // The guard against deep nesting looks at the text that it is given.
        let nested = if syntax.bounds_its_depth() { "" } else { text };
        guarded(nested, || syntax.parse(path, text, role))
            .unwrap_or_else(|failure| salvage(text, language, role, &failure))
    };
    if paths::file_name(path).contains(".min.") {
        facts.exclude(Excluded::Generated);
    }
    facts.has_inline_tests |= role == Role::Source && syntax.has_inline_tests(text);
    facts.digest = lines::digest(text);
    facts
}

/// What can still be said of a file that does not parse.
fn salvage(text: &str, language: Language, role: Role, failure: &ParseFailure) -> Facts {
    if text.contains('\0') {
        let problem = "is binary, or UTF-16 without a byte order mark, and was skipped; save it as UTF-8 or exclude it";
        return Facts { problem: Some(problem.into()), ..Facts::default() };
    }
    let syntax = language.ecosystem();
    let problem = format!("{}, so it was read by line patterns; fix it or exclude it", failure.describe(text));
    Facts { problem: Some(problem.into()), imports: syntax.rough_imports(text), ..syntax.rough_facts(text, role) }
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
pub trait Syntax {
    /// A file's facts, mostly by walking its syntax tree with a [`builder::Builder`]. They must depend on nothing but
    /// the arguments, since they are cached. The caller guards against deep nesting and panics.
    fn parse(&self, path: &str, text: &str, role: Role) -> Result<Facts, ParseFailure>;

    /// Whether [`Self::parse`] needs little stack however deeply a text nests, which spares a pass over it.
    fn bounds_its_depth(&self) -> bool {
        false
    }

    /// Whether its files are built together, so that any change to one may keep them all from being tested.
    fn is_compiled(&self) -> bool {
        false
    }

    /// A source's statements, in any order. The caller guards against deep nesting and panics.
    fn statements(&self, path: &str, text: &str) -> Result<Vec<statements::Statement>, ParseFailure>;

    /// A file's declarations. Without them, any change counts for the whole file.
    fn top_level(&self, path: &str, text: &str) -> Result<Option<top_level::TopLevel>, ParseFailure>;

    /// A source's functions or a test's cases, by line patterns. It serves any file that does not parse.
    fn rough_facts(&self, text: &str, role: Role) -> Facts;

    /// The imports of a file that does not parse. One too many does less harm than one too few.
    fn rough_imports(&self, text: &str) -> Vec<Import>;

    /// A quick look at a test file: `false` if it surely has no imports, exports or cases.
    fn test_needs_parsing(&self, _text: &str) -> bool {
        true
    }

    /// Which characters make up a name, for linking a test's words to functions.
    fn word_rule(&self) -> WordRule {
        WordRule::Letters
    }

    /// Whether a source has tests written inside it, which a suite's `inline` patterns may have run. A parser may
    /// say so in the facts instead, of any file.
    fn has_inline_tests(&self, _text: &str) -> bool {
        false
    }

    /// The code of the examples in a page of prose, each on the line where it stands. `None` if there are none. It is
    /// asked of the pages that a suite's `documents` patterns match.
    fn examples_in(&self, _page: &str) -> Option<String> {
        None
    }

    /// The runner of a test file in `package`. `configured` is that of the suite which collects it, if any does.
    fn runner_of(&self, facts: &Facts, configured: Option<Runner>, package: &Package) -> Runner;

    /// The runner that a file imports, if that runner needs no config and so may run a file which no suite collects.
    fn standalone_runner(&self, _facts: &Facts) -> Option<Runner> {
        None
    }
}
