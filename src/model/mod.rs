//! Everything that is known about a project. It does no I/O, and works each part out when it is first asked for.

mod links;
pub mod verdicts;

use std::sync::OnceLock;

use anyhow::{Result, anyhow};

use crate::error::Diagnostic;
use crate::evidence::snapshot::{self, Run};
use crate::index::Index;
use links::Links;
use verdicts::Verdicts;

pub struct Model {
    pub index: Index,
    runs: Result<Vec<Run>, String>,
    links: OnceLock<Links>,
    verdicts: OnceLock<Verdicts>,
}

impl Model {
    pub fn new(index: Index, runs: Result<Vec<Run>>) -> Self {
        Self {
            index,
            runs: runs.map_err(|error| format!("{error:#}")),
            links: OnceLock::new(),
            verdicts: OnceLock::new(),
        }
    }

    /// The runs recorded in gapproof's snapshot.
    pub fn runs(&self) -> Result<&[Run]> {
        self.runs.as_deref().map_err(|message| anyhow!("{message}"))
    }

    pub fn links(&self) -> &Links {
        self.links.get_or_init(|| Links::of(self))
    }

    pub fn verdicts(&self) -> &Verdicts {
        self.verdicts.get_or_init(|| Verdicts::of(self))
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let unreadable = self.runs.as_ref().err().map(|message| Diagnostic::new(snapshot::PATH, message));
        self.index.diagnostics.iter().cloned().chain(unreadable).collect()
    }
}
