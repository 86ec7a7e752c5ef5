//! Each function's evidence.

use serde::Serialize;

use super::links::Links;
use super::model::Model;
use crate::scan::index::FunctionId;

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
    links: Links<'m>,
}

impl<'m> Verdicts<'m> {
    /// All that they are made of is worked out here, so that [`Self::get`] never has to wait.
    pub(super) fn of(model: &'m Model) -> Self {
        if model.has_graphs() {
            model.analysis.prepare_reach_and_mentions();
        }
        Self { model, links: model.links() }
    }

    pub fn get(self, id: FunctionId) -> Verdict {
        let (model, index) = (self.model, &self.model.index);
        let name = index.name_of(id);
        let (linked, proven) = (self.links.is_linked(name), self.links.is_proven(name));
        let is_reached = || model.has_graphs() && model.calls().is_reached(index, model.reach(), id);
        let (evidence, gap) = match model.fresh().evidence(id) {
            Some(measured) => (measured, matches!(measured, Evidence::NeverRan | Evidence::Unchecked)),
            None if is_reached() => (Evidence::Reached, false),
            None if linked => (Evidence::Mentioned, !self.links.mentions.is_in_doubt(name)),
            None => (Evidence::None, true),
        };
        Verdict { linked, proven, evidence, gap: gap && index.function(id).1.excluded.is_none() }
    }
}
