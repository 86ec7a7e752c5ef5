//! The questions that gapscan answers. Each has a module with a `Request`, which the command line and the MCP tools
//! both fill, and a function `answer`, which puts it to a [`Project`]. A result serialises to its command's JSON.
//!
//! | module | answers |
//! | --- | --- |
//! | [`scan`] | How well is this tested? |
//! | [`gaps`] | What should get a test first? |
//! | [`functions`] | What is known of each function? |
//! | [`coverage`] | Which lines did no test run? |
//! | [`affected`] | Which tests must a change run? |
//! | [`explain`] | Why does a test reach this, or why does none? |
//! | [`graph`] | What imports what? |
//! | [`run`] | Do the tests pass, and what do they run? |
//! | [`watch`] | After each save: what is untested, and which tests must run? |
//! | [`ingest`] | What did other tools measure? |
//! | [`mutate`] | Would the tests notice a bug? |
//! | [`check`] | Does a project or a change meet its conditions? |
//! | [`doctor`] | What was detected and skipped, and what is to be done? |
//! | [`report`] | All of it, for one page. |
//! | [`requirements`] | Which requirements have tested functions? |
//!
//! Where a request derives `JsonSchema`, an MCP tool takes its fields as arguments, and clients see the fields' doc
//! comments. The other modules hold what several answers share.

pub mod affected;
pub mod changed;
pub mod check;
mod collection;
pub mod coverage;
pub mod doctor;
pub mod explain;
pub mod filter;
pub mod functions;
pub mod gaps;
pub mod graph;
pub mod ingest;
pub mod mutate;
mod project;
pub mod report;
pub mod requirements;
mod resident;
pub mod run;
pub mod scan;
pub mod session;
pub mod summary;
pub mod survivors;
pub mod verify;
pub mod watch;
pub mod wideners;

pub use project::{Origin, Project};

use crate::evidence::model::Model;
use crate::scan::index::{FileId, FunctionId};
use crate::workspace::error::Diagnostic;
use crate::workspace::paths;

/// A model, and the folder or file to which listings are narrowed. The analysis is always of the whole project.
pub struct View<'m> {
    pub model: &'m Model,
    pub within: String,
}

impl<'m> View<'m> {
    pub fn whole(model: &'m Model) -> Self {
        Self { model, within: String::new() }
    }

    pub fn shows(&self, path: &str) -> bool {
        paths::within(&self.within, path).is_some()
    }

    pub fn sources(&self) -> impl Iterator<Item = FileId> {
        self.model.index.sources().filter(move |(_, file)| self.shows(&file.path)).map(|(id, _)| id)
    }

    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        self.sources().flat_map(move |file| self.model.index.functions_of(file))
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut all = self.model.diagnostics();
        all.retain(|diagnostic| {
            self.shows(&diagnostic.file) || self.model.index.languages().of(&diagnostic.file).is_none()
        });
        all
    }
}

/// `part / whole`, rounded half up to a multiple of `1 / scale`, as JavaScript's `Math.round` does. 0 of nothing is 0.
pub fn ratio(part: usize, whole: usize, scale: f64) -> f64 {
    (part as f64 / whole.max(1) as f64 * scale + 0.5).floor() / scale
}

/// As [`ratio`], but 1 only for all and 0 only for none.
pub fn share(part: usize, whole: usize, scale: f64) -> f64 {
    steps(part, whole, scale) / scale
}

/// To one decimal. It never rounds up to 100 or down to 0.
pub fn percentage(part: usize, whole: usize) -> f64 {
    steps(part, whole, 1000.0) / 10.0
}

/// How many of `scale` equal steps `part` is of `whole`.
fn steps(part: usize, whole: usize, scale: f64) -> f64 {
    let rounded = (part as f64 / whole.max(1) as f64 * scale + 0.5).floor();
    if 0 < part && part < whole { rounded.clamp(1.0, scale - 1.0) } else { rounded }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_all_is_a_hundred_and_only_none_is_zero() {
        assert_eq!([0, 1, 3333, 9999, 10_000].map(|part| percentage(part, 10_000)), [0.0, 0.1, 33.3, 99.9, 100.0]);
        assert_eq!([1, 999].map(|part| share(part, 1000, 100.0)), [0.01, 0.99]);
    }
}
