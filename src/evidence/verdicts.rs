//! Each function's evidence.

use serde::Serialize;

use super::links;
use super::model::Model;
use crate::analysis::imports::Why;
use crate::scan::index::{FileId, FunctionId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    None,
    Mentioned,
    Reached,
    NeverRan,
    Ran,
    Unchecked,
    Checked,
}

impl Evidence {
    pub const ALL: [Self; 7] =
        [Self::None, Self::Mentioned, Self::Reached, Self::NeverRan, Self::Ran, Self::Unchecked, Self::Checked];

    pub fn is_measured(self) -> bool {
        self >= Self::NeverRan
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Mentioned => "mentioned",
            Self::Reached => "reached",
            Self::NeverRan => "never_ran",
            Self::Ran => "ran",
            Self::Unchecked => "unchecked",
            Self::Checked => "checked",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::None => "no test names it or can reach it",
            Self::Mentioned => "a test has its name, but no calls lead to it",
            Self::Reached => "imports and calls lead to it from a test",
            Self::NeverRan => "its body did not run",
            Self::Ran => "its body ran",
            Self::Unchecked => "it ran, and a mutant in it survived",
            Self::Checked => "it ran, and the tests caught every mutant in it",
        }
    }
}

#[derive(Clone, Copy, Serialize)]
pub struct Verdict {
    pub linked: bool,
    pub proven: bool,
    pub evidence: Evidence,
    pub gap: bool,
}

/// Each is put together when it is asked for, since most questions are about a few functions.
#[derive(Clone, Copy)]
pub struct Verdicts<'m> {
    model: &'m Model,
    names_in_doubt: &'m [bool],
}

/// Works out, side by side, all that verdicts are made of. Returns the part that is theirs alone: the names in doubt.
pub(super) fn prepare(model: &Model) -> Vec<bool> {
    // What both halves need comes first: a thread that waits within one may take up the other.
    let (_, _) = (model.fresh(), model.has_graphs().then(|| model.calls()));
    let (_, (_, in_doubt)) = rayon::join(
        || model.has_graphs().then(|| model.reach()),
        || rayon::join(|| model.links(), || names_in_doubt(model)),
    );
    in_doubt
}

impl<'m> Verdicts<'m> {
    pub(super) fn new(model: &'m Model, names_in_doubt: &'m [bool]) -> Self {
        Self { model, names_in_doubt }
    }

    pub fn get(self, id: FunctionId) -> Verdict {
        let (model, index) = (self.model, &self.model.index);
        let name = index.name_of(id);
        let (linked, proven) = (model.links().is_linked(name), model.links().is_proven(name));
        let is_reached = || model.has_graphs() && model.calls().is_reached(index, model.reach(), id);
        let (evidence, gap) = match model.fresh().evidence(id) {
            Some(measured) => (measured, matches!(measured, Evidence::NeverRan | Evidence::Unchecked)),
            None if is_reached() => (Evidence::Reached, false),
            None if linked => (Evidence::Mentioned, !self.names_in_doubt[name.index()]),
            None => (Evidence::None, true),
        };
        Verdict { linked, proven, evidence, gap: gap && index.function(id).1.excluded.is_none() }
    }
}

/// By name: a test has it whose imports cannot be followed, and which may therefore run any function so named.
fn names_in_doubt(model: &Model) -> Vec<bool> {
    let mut in_doubt = vec![false; model.index.names.len()];
    for (_, test) in model.index.test_files().filter(|&(id, _)| is_opaque(model, id)) {
        links::mark(&mut in_doubt, &test.links);
    }
    in_doubt
}

/// Whether a test file may run code to which none of its imports leads.
pub fn is_opaque(model: &Model, test: FileId) -> bool {
    let file = model.index.file(test);
    let uses_globals = file.language.ecosystem().uses_globals(file);
    let is_blind = |why| matches!(why, Why::Unresolved | Why::Spawns);
    !model.has_graphs()
        || uses_globals
        || file.facts.problem.is_some()
        || model.imports().needs(test.into()).iter().any(|edge| is_blind(edge.why))
}
