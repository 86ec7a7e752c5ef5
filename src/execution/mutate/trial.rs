//! A trial is one run of some tests. This decides which tests a mutant meets, and for how long.

use std::collections::BTreeSet;
use std::time::Duration;

use rustc_hash::FxHashSet;

use super::baseline::{Baseline, BaselineId, Cover, TestId};
use super::experience::Experience;
use super::plan::Planned;
use super::ranking;
use crate::execution::server::StartMode;
use crate::scan::index::FileId;
use crate::workspace::paths;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Trial {
    pub baseline: BaselineId,
    pub start: StartMode,
    /// In the order in which they run.
    pub tests: Vec<TestId>,
}

impl Trial {
    /// The tests that run a mutant or may depend on it, likeliest killer first, started in the fastest way that
    /// loads it.
    pub fn first(
        planned: &Planned,
        baseline: &Baseline,
        cover: &Cover,
        fastest: StartMode,
        known: &Experience,
    ) -> Self {
        let takes_all = cover.is_shared || fastest == StartMode::NewProcess;
        let mut tests: Vec<_> =
            if takes_all { baseline.tests.ids().collect() } else { cover.tests.iter().copied().collect() };
        ranking::sort(&mut tests, planned, baseline, cover, known);
        let start = fastest.max(fastest_start(planned, baseline, cover));
        let mut trial = Self { baseline: baseline.id, start, tests };
        trial.adjust(baseline, known);
        trial
    }

    /// Applies what is known of the tests: files that depend on their order run whole, and unreliable tests not at all.
    pub fn adjust(&mut self, baseline: &Baseline, known: &Experience) {
        let mut ordered_files = self.files(baseline);
        ordered_files.retain(|file| known.ordered_files.contains(file));
        let present: FxHashSet<_> = self.tests.iter().copied().collect();
        for &file in &ordered_files {
            self.tests.extend(baseline.tests.in_file(file).iter().filter(|test| !present.contains(test)));
        }
        // A runner that loads each file by itself also keeps to the order of its cases.
        if !ordered_files.is_empty() || !(baseline.shares_modules() || baseline.job.abilities().isolates_cases) {
            ranking::group_by_file(&mut self.tests, baseline);
        }
        self.tests.retain(|&test| known.is_reliable(baseline, test));
    }

    /// Its test files, in the order in which they first come.
    pub fn files(&self, baseline: &Baseline) -> Vec<FileId> {
        let mut seen = FxHashSet::default();
        self.tests.iter().filter_map(|&test| baseline.tests.get(test).file).filter(|&file| seen.insert(file)).collect()
    }

    fn folder_count(&self, baseline: &Baseline) -> u32 {
        let folder_of = |file| paths::parent(&baseline.job.index.file(file).path);
        self.files(baseline).into_iter().map(folder_of).collect::<BTreeSet<_>>().len() as u32
    }

    pub fn with_tests(&self, tests: Vec<TestId>) -> Self {
        Self { tests, ..*self }
    }

    pub fn with_start(&self, start: StartMode) -> Self {
        Self { start, ..self.clone() }
    }

    /// Only those of its tests that are in the same file as `test`.
    pub fn in_file_of(&self, test: TestId, baseline: &Baseline) -> Self {
        let file = baseline.tests.get(test).file;
        self.with_tests(self.tests.iter().copied().filter(|&other| baseline.tests.get(other).file == file).collect())
    }

    /// Whether an earlier trial may have left something behind that this one meets: in a server, a file or a database.
    pub fn may_meet_leftovers(&self, baseline: &Baseline) -> bool {
        self.is_on_lasting_server(baseline) || self.uses_outside(baseline)
    }

    pub fn is_on_lasting_server(&self, baseline: &Baseline) -> bool {
        self.start == StartMode::SharedImports && baseline.job.abilities().server_keeps_state
    }

    pub fn uses_outside(&self, baseline: &Baseline) -> bool {
        baseline.shared_resource.is_some() || self.tests.iter().any(|test| baseline.outside_users.contains(test))
    }

    /// It is generous, since the baseline ran under a tracer and a time-out is confirmed anyway.
    pub fn time_limit(&self, baseline: &Baseline) -> Duration {
        let share_of_files = self.files(baseline).len() as f64 / baseline.job.tests.len().max(1) as f64;
        let overhead = match self.start {
            // Each case was timed with the start of its process.
            _ if baseline.job.abilities().isolates_cases => Duration::ZERO,
            // Most of the baseline's overhead went into building, which the limit does not cover. Each folder's
            // tests are one program.
            _ if baseline.job.abilities().compiles => Duration::from_millis(200) * self.folder_count(baseline),
            // The worker adds the time that files take the first time that a server runs them.
            _ if self.is_on_lasting_server(baseline) => Duration::from_millis(200) * self.files(baseline).len() as u32,
            StartMode::SharedImports if baseline.shares_modules() => Duration::ZERO,
            StartMode::SharedImports | StartMode::FreshImports => baseline.overhead.mul_f64(share_of_files),
            StartMode::NewProcess => baseline.overhead,
        };
        Duration::from_secs(1) + 3 * overhead + time_for_tests(baseline, &self.tests)
    }
}

/// The part of a trial's time limit that is for these tests themselves.
pub fn time_for_tests(baseline: &Baseline, tests: &[TestId]) -> Duration {
    3 * (baseline.tests.duration(tests.iter().copied()) + Duration::from_millis(tests.len() as u64))
}

/// The fastest way to start tests that loads a mutant at all.
pub fn fastest_start(planned: &Planned, baseline: &Baseline, cover: &Cover) -> StartMode {
    let runs_only_on_import =
        planned.function.is_none() || planned.is_in_signature || (cover.is_shared && cover.tests.is_empty());
    if baseline.shares_modules() && runs_only_on_import { StartMode::FreshImports } else { StartMode::SharedImports }
}

/// The tests that may get from a mutated module what another test computed with the mutant, and those others.
pub fn tests_within_reach(source: FileId, baseline: &Baseline, cover: &Cover) -> BTreeSet<TestId> {
    if baseline.shares_modules() {
        return baseline.covers.of_source(source).cloned().unwrap_or_default();
    }
    cover.files.iter().flat_map(|&file| baseline.tests.in_file(file)).copied().collect()
}
