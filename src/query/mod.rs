//! The questions that commands, tools and reports ask of the model. Each answer serialises to its command's JSON.

pub mod affected;
pub mod doctor;
pub mod explain;
pub mod functions;
pub mod gaps;
pub mod graph;
pub mod requirements;
pub mod summary;
pub mod survivors;

use crate::error::Diagnostic;
use crate::index::{FileId, FunctionId};
use crate::model::Model;
use crate::paths;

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
        all.retain(|diagnostic| self.shows(&diagnostic.file) || crate::lang::Language::of(&diagnostic.file).is_none());
        all
    }
}

/// `part / whole`, rounded half up to a multiple of `1 / scale`, as JavaScript's `Math.round` does. 0 of nothing is 0.
pub fn ratio(part: usize, whole: usize, scale: f64) -> f64 {
    (part as f64 / whole.max(1) as f64 * scale + 0.5).floor() / scale
}

/// To one decimal.
pub fn percentage(part: usize, whole: usize) -> f64 {
    (part as f64 / whole.max(1) as f64 * 1000.0 + 0.5).floor() / 10.0
}
