//! Everything that is known about a project. It does no I/O, and works each part out when it is first asked for.

mod links;
pub mod verdicts;

use std::sync::OnceLock;

use anyhow::{Result, anyhow};

use crate::error::Diagnostic;
use crate::evidence::snapshot::{self, Run};
use crate::graph::calls::CallGraph;
use crate::graph::calls::search::Reach;
use crate::graph::imports::ImportGraph;
use crate::index::Index;
use crate::walk::Rules;
use links::Links;
use verdicts::Verdicts;

pub struct Model {
    pub index: Index,
    runs: Result<Vec<Run>, String>,
    links: OnceLock<Links>,
    imports: OnceLock<ImportGraph>,
    calls: OnceLock<CallGraph>,
    reach: OnceLock<Reach>,
    verdicts: OnceLock<Verdicts>,
}

impl Model {
    pub fn new(index: Index, runs: Result<Vec<Run>>) -> Self {
        Self {
            index,
            runs: runs.map_err(|error| format!("{error:#}")),
            links: OnceLock::new(),
            imports: OnceLock::new(),
            calls: OnceLock::new(),
            reach: OnceLock::new(),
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

    pub fn imports(&self) -> &ImportGraph {
        self.imports.get_or_init(|| ImportGraph::new(&self.index, &[]))
    }

    pub fn calls(&self) -> &CallGraph {
        self.calls.get_or_init(|| CallGraph::new(&self.index, self.imports()))
    }

    /// All that some test may run.
    pub fn reach(&self) -> &Reach {
        self.reach.get_or_init(|| self.calls().reach_of_all_tests(&self.index))
    }

    /// gapproof's rules know neither imports nor calls.
    pub fn has_graphs(&self) -> bool {
        self.index.rules == Rules::Native
    }

    pub fn verdicts(&self) -> &Verdicts {
        self.verdicts.get_or_init(|| Verdicts::of(self))
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let unreadable = self.runs.as_ref().err().map(|message| Diagnostic::new(snapshot::PATH, message));
        let of_imports = self.has_graphs().then(|| &self.imports().diagnostics).into_iter().flatten();
        of_imports.chain(&self.index.diagnostics).cloned().chain(unreadable).collect()
    }
}
