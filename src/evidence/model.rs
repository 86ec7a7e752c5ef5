//! Everything that is known about a project. It works each part out when it is first asked for.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};

use super::cases::{CaseMap, Overview};
use super::fresh::{self, Fresh};
use super::lapse::Lapse;
use super::lines::FreshLines;
use super::links::{self, Links};
use super::measured::{Key, Measured};
use super::selection::{self, Reliability};
use super::snapshot::{self, Run};
use super::store::{self, Details, Opened};
use super::verdicts::Verdicts;
use crate::analysis::calls::CallGraph;
use crate::analysis::calls::search::Reach;
use crate::analysis::imports::ImportGraph;
use crate::analysis::select::{Changed, Selection};
use crate::analysis::{Analysis, Kept};
use crate::scan::index::update::Update;
use crate::scan::index::{FunctionId, Index};
use crate::workspace::error::Diagnostic;
use crate::workspace::rules::Rules;

pub struct Model {
    pub index: Arc<Index>,
    stored: Arc<Stored>,
    /// What follows from the code alone. It is shared with the models of the same code and other evidence.
    pub analysis: Arc<Analysis>,
    keys: Arc<OnceLock<Vec<Key>>>,
    behind_caches: Arc<OnceLock<Reach>>,
    proven_names: OnceLock<Vec<bool>>,
    reliability: OnceLock<Reliability>,
    lines: OnceLock<FreshLines>,
    case_map: OnceLock<CaseMap>,
    lapse: OnceLock<Lapse>,
    fresh: OnceLock<Fresh>,
}

/// What the project's two stores hold.
pub struct Stored {
    pub runs: Result<Vec<Run>, String>,
    pub evidence: Opened,
    /// Why the evidence store cannot be read.
    pub problem: Option<String>,
}

impl Stored {
    /// A store that cannot be read becomes a diagnostic, and the answer is inferred.
    pub fn read(root: &Path, rules: Rules) -> Self {
        let opened = if rules.policy().uses_store { store::open(&store::path(root)) } else { Ok(Default::default()) };
        let problem = opened.as_ref().err().map(|error| format!("is not used: {error:#}"));
        Self {
            runs: snapshot::runs(root).map_err(|error| format!("{error:#}")),
            evidence: opened.unwrap_or_default(),
            problem,
        }
    }

    /// The files of which a run reported cases.
    pub fn files_with_cases(&self) -> impl Iterator<Item = &str> {
        let has_cases = |path: &&String| self.evidence.results.get(*path).is_some_and(|it| it.tally.total() > 0);
        self.evidence.measured.tests.keys().filter(has_cases).map(String::as_str)
    }
}

impl Model {
    pub fn new(index: Arc<Index>, stored: impl Into<Arc<Stored>>) -> Self {
        Self {
            analysis: Arc::new(Analysis::new(Arc::clone(&index))),
            index,
            stored: stored.into(),
            keys: Arc::default(),
            behind_caches: Arc::default(),
            proven_names: OnceLock::new(),
            reliability: OnceLock::new(),
            lines: OnceLock::new(),
            case_map: OnceLock::new(),
            lapse: OnceLock::new(),
            fresh: OnceLock::new(),
        }
    }

    /// The index, to be updated, and what is worth keeping of the analysis. `None` if either is still shared.
    pub fn into_parts(self) -> Option<(Index, Kept)> {
        let kept = Arc::into_inner(self.analysis)?.into_kept();
        Some((Arc::into_inner(self.index)?, kept))
    }

    /// The model of an index that [`Self::into_parts`] gave, and that has had `update` since.
    pub fn resume(index: Arc<Index>, stored: Arc<Stored>, kept: Kept, update: Update) -> Self {
        Self { analysis: Arc::new(Analysis::resume(Arc::clone(&index), kept, &update)), ..Self::new(index, stored) }
    }

    /// The same code, with other evidence.
    pub fn with(&self, stored: impl Into<Arc<Stored>>) -> Self {
        Self {
            analysis: Arc::clone(&self.analysis),
            keys: Arc::clone(&self.keys),
            behind_caches: Arc::clone(&self.behind_caches),
            ..Self::new(Arc::clone(&self.index), stored)
        }
    }

    /// The tests that a change must run, by the code and by all that was measured.
    pub fn select(&self, changed: &Changed) -> Selection<'_> {
        Selection::new(&self.analysis, self, changed)
    }

    pub fn lapse(&self) -> &Lapse {
        self.lapse.get_or_init(|| Lapse::since(self.measured(), &|| self.details().texts().unwrap_or_default(), self))
    }

    pub fn measured(&self) -> &Measured {
        &self.stored.evidence.measured
    }

    /// By path, empty if unknown.
    pub fn results(&self) -> &BTreeMap<String, Overview> {
        &self.stored.evidence.results
    }

    pub fn details(&self) -> &Details {
        &self.stored.evidence.details
    }

    pub fn lines(&self) -> &FreshLines {
        self.lines.get_or_init(|| FreshLines::of(self))
    }

    pub fn case_map(&self) -> &CaseMap {
        self.case_map.get_or_init(|| CaseMap::read(self))
    }

    pub fn reliability(&self) -> &Reliability {
        self.reliability.get_or_init(|| Reliability::of(self.measured()))
    }

    /// Whether it may run within a function that keeps its result, so that only the first test to ask runs it.
    pub fn is_behind_cache(&self, function: FunctionId) -> bool {
        let reach = self.behind_caches.get_or_init(|| selection::behind_caches(self));
        self.calls().is_reached(&self.index, reach, function)
    }

    pub fn store_problem(&self) -> Option<&str> {
        self.stored.problem.as_deref()
    }

    pub fn fresh(&self) -> &Fresh {
        self.fresh.get_or_init(|| Fresh::of(self))
    }

    /// By function, what its measured evidence is kept under.
    pub fn keys(&self) -> &[Key] {
        self.keys.get_or_init(|| fresh::keys(&self.index))
    }

    /// The runs recorded in gapproof's snapshot.
    pub fn runs(&self) -> Result<&[Run]> {
        self.stored.runs.as_deref().map_err(|message| anyhow!("{message}"))
    }

    pub fn links(&self) -> Links<'_> {
        Links {
            mentions: self.analysis.mentions(),
            proven: self.proven_names.get_or_init(|| links::proven_names(self)),
        }
    }

    pub fn imports(&self) -> &ImportGraph {
        self.analysis.imports()
    }

    pub fn calls(&self) -> &CallGraph {
        self.analysis.calls()
    }

    /// All that some test may run.
    pub fn reach(&self) -> &Reach {
        self.analysis.reach()
    }

    /// gapproof's rules know neither imports nor calls.
    pub fn has_graphs(&self) -> bool {
        self.index.rules.policy().has_graphs
    }

    pub fn verdicts(&self) -> Verdicts<'_> {
        Verdicts::of(self)
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let unreadable = self.stored.runs.as_ref().err().map(|message| Diagnostic::new(snapshot::PATH, message));
        let damaged = self.stored.problem.as_ref().map(|message| Diagnostic::new(store::PATH, message));
        let of_imports = self.has_graphs().then(|| &self.imports().diagnostics).into_iter().flatten();
        of_imports.chain(&self.index.diagnostics).cloned().chain(unreadable).chain(damaged).collect()
    }
}
