//! Everything that is known about a project. It works each part out when it is first asked for.

pub mod changes;
pub mod fresh;
pub mod lapse;
mod links;
pub mod verdicts;

use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};

use crate::error::Diagnostic;
use crate::evidence::measured::{Key, Measured};
use crate::evidence::snapshot::{self, Run};
use crate::evidence::store;
use crate::graph::calls::CallGraph;
use crate::graph::calls::search::Reach;
use crate::graph::imports::ImportGraph;
use crate::index::Index;
use crate::walk::Rules;
use fresh::Fresh;
use lapse::Lapse;
use links::Links;
use verdicts::Verdicts;

pub struct Model {
    pub index: Arc<Index>,
    stored: Stored,
    /// What follows from the code alone. It is shared with the models of the same code and other evidence.
    inferred: Arc<Inferred>,
    links: OnceLock<Links>,
    lapse: OnceLock<Lapse>,
    fresh: OnceLock<Fresh>,
    verdicts: OnceLock<Verdicts>,
}

/// What the project's two stores hold.
pub struct Stored {
    pub runs: Result<Vec<Run>, String>,
    pub measured: Measured,
    /// Why the evidence store cannot be read.
    pub problem: Option<String>,
}

#[derive(Default)]
struct Inferred {
    imports: OnceLock<ImportGraph>,
    calls: OnceLock<CallGraph>,
    reach: OnceLock<Reach>,
    keys: OnceLock<Vec<Key>>,
}

impl Model {
    pub fn new(index: Arc<Index>, stored: Stored) -> Self {
        let (links, lapse, fresh, verdicts) = Default::default();
        Self { index, stored, inferred: Arc::default(), links, lapse, fresh, verdicts }
    }

    /// The same code, with other evidence.
    pub fn with(&self, stored: Stored) -> Self {
        Self { inferred: Arc::clone(&self.inferred), ..Self::new(Arc::clone(&self.index), stored) }
    }

    pub fn without_evidence(&self) -> Self {
        self.with(Stored { runs: Ok(Vec::new()), measured: Measured::default(), problem: None })
    }

    pub fn lapse(&self) -> &Lapse {
        self.lapse.get_or_init(|| Lapse::since(self.measured(), self))
    }

    pub fn measured(&self) -> &Measured {
        &self.stored.measured
    }

    pub fn store_problem(&self) -> Option<&str> {
        self.stored.problem.as_deref()
    }

    pub fn fresh(&self) -> &Fresh {
        self.fresh.get_or_init(|| Fresh::of(self))
    }

    /// By function, what its measured evidence is kept under.
    pub fn keys(&self) -> &[Key] {
        self.inferred.keys.get_or_init(|| fresh::keys(&self.index))
    }

    /// The runs recorded in gapproof's snapshot.
    pub fn runs(&self) -> Result<&[Run]> {
        self.stored.runs.as_deref().map_err(|message| anyhow!("{message}"))
    }

    pub fn links(&self) -> &Links {
        self.links.get_or_init(|| Links::of(self))
    }

    pub fn imports(&self) -> &ImportGraph {
        self.inferred.imports.get_or_init(|| ImportGraph::new(&self.index, &[]))
    }

    pub fn calls(&self) -> &CallGraph {
        self.inferred.calls.get_or_init(|| CallGraph::new(&self.index, self.imports()))
    }

    /// All that some test may run.
    pub fn reach(&self) -> &Reach {
        self.inferred.reach.get_or_init(|| self.calls().reach_of_all_tests(&self.index))
    }

    /// gapproof's rules know neither imports nor calls.
    pub fn has_graphs(&self) -> bool {
        self.index.rules == Rules::Native
    }

    pub fn verdicts(&self) -> &Verdicts {
        self.verdicts.get_or_init(|| Verdicts::of(self))
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let unreadable = self.stored.runs.as_ref().err().map(|message| Diagnostic::new(snapshot::PATH, message));
        let damaged = self.stored.problem.as_ref().map(|message| Diagnostic::new(store::PATH, message));
        let of_imports = self.has_graphs().then(|| &self.imports().diagnostics).into_iter().flatten();
        of_imports.chain(&self.index.diagnostics).cloned().chain(unreadable).chain(damaged).collect()
    }
}
