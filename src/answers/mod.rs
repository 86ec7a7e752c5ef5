//! The questions that commands, tools and reports ask of the model. Each answer serialises to its command's JSON.

pub mod affected;
pub mod ask;
pub mod changed;
pub mod collection;
pub mod doctor;
pub mod explain;
pub mod functions;
pub mod gaps;
pub mod gate;
pub mod graph;
pub mod requirements;
pub mod run;
pub mod session;
pub mod summary;
pub mod survivors;

use crate::evidence::model::Model;
use crate::scan::index::{FileId, FunctionId};
use crate::workspace::error::Diagnostic;
use crate::workspace::paths;

/// A model, and the folder or file to which listings are narrowed. The analysis is always of the whole project.
#[derive(Clone, Copy)]
pub struct View<'m> {
    pub model: &'m Model,
    pub within: &'m str,
}

impl<'m> View<'m> {
    pub fn whole(model: &'m Model) -> Self {
        Self { model, within: "" }
    }

    pub fn shows(&self, path: &str) -> bool {
        paths::within(self.within, path).is_some()
    }

    pub fn sources(self) -> impl Iterator<Item = FileId> {
        self.model.index.sources().filter(move |(_, file)| self.shows(&file.path)).map(|(id, _)| id)
    }

    pub fn functions(self) -> impl Iterator<Item = FunctionId> {
        self.sources().flat_map(move |file| self.model.index.functions_of(file))
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut all = self.model.diagnostics();
        all.retain(|diagnostic| {
            self.shows(&diagnostic.file) || crate::ecosystems::Language::of(&diagnostic.file).is_none()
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
