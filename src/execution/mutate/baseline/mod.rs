//! The run without mutants. It tells which tests pass, which run which mutant's code, and for how long.

mod covers;
mod run;
mod tests;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::probes::Probes;
use crate::execution::events::Event;
use crate::execution::job::Job;
use crate::execution::work::Work;
use crate::scan::index::FileId;
use crate::workspace::error::Diagnostic;
use crate::workspace::progress::Progress;
pub use covers::{Cover, Covers};
use covers::{Hit, Watched};
use run::Run;
pub use run::failing_tests;
pub use tests::{TestId, Tests};

/// A baseline's position among those of a run. There is one for each job of each wave.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BaselineId(pub usize);

/// A test of any baseline.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TestRef {
    pub baseline: BaselineId,
    pub test: TestId,
}

pub struct Baseline<'i> {
    pub id: BaselineId,
    pub job: Job<'i>,
    pub tests: Tests,
    pub covers: Covers,
    /// The time that was spent outside tests.
    pub overhead: Duration,
    /// The test files of which the runner said nothing.
    pub silent: Vec<FileId>,
    /// The files of data that the tests opened.
    pub read: BTreeSet<String>,
    /// The tests that use a file, port or database which another run could use at the same time.
    pub outside_users: BTreeSet<TestId>,
    /// What the run as a whole uses in that way, if anything.
    pub shared_resource: Option<String>,
    /// The end of the runner's output, if some tests failed.
    pub failure_output: Option<String>,
    /// The probes whose code other settings would have built.
    pub unbuilt: BTreeSet<u32>,
    pub notices: Vec<Diagnostic>,
}

impl<'i> Baseline<'i> {
    pub fn run(
        id: BaselineId,
        mut job: Job<'i>,
        probes: &Probes,
        work: &Work,
        deadline: Option<Instant>,
        progress: &Progress,
    ) -> Result<Self> {
        let _stage = tracing::info_span!("baseline", job = job.name(), files = job.tests.len()).entered();
        let run = Run::to_its_end(&mut job, work, deadline, progress)?;
        let tests = Tests::new(&job, &run.cases);
        let mut baseline = Self {
            id,
            overhead: run.duration.saturating_sub(tests.duration(tests.ids())),
            job,
            tests,
            covers: Covers::default(),
            silent: run.silent,
            read: BTreeSet::new(),
            outside_users: BTreeSet::new(),
            shared_resource: None,
            failure_output: run.failure_output,
            unbuilt: BTreeSet::new(),
            notices: Vec::new(),
        };
        for event in run.events {
            baseline.add_event(event, probes);
        }
        Ok(baseline)
    }

    /// Whether its tests are single cases, and not whole files.
    pub fn has_single_cases(&self) -> bool {
        self.job.abilities().runs_single_cases
    }

    /// Whether its test files share one process and its loaded modules.
    pub fn shares_modules(&self) -> bool {
        self.job.shares_modules()
    }

    pub fn reference(&self, test: TestId) -> TestRef {
        TestRef { baseline: self.id, test }
    }

    fn add_event(&mut self, event: Event, probes: &Probes) {
        match event {
            Event::Line { file, line, in_function, test, shared } => {
                if let Some(file) = self.job.index.find(&file) {
                    let (test, case) = test.split_once("::").unwrap_or((&test, ""));
                    let hit = self.hit(test, case, shared);
                    self.covers.add(self.id, Watched::Line { file, line, in_function }, Some(file), hit);
                }
            }
            Event::Probe { probe, test, case, shared } => {
                let hit = self.hit(&test, &case, shared);
                self.covers.add(self.id, Watched::Probe(probe), probes.file_of(probe), hit);
            }
            Event::Escaped { probe } => {
                let hit = self.hit("", "", true);
                self.covers.add(self.id, Watched::Probe(probe), probes.file_of(probe), hit);
            }
            Event::Unbuilt { probe } => _ = self.unbuilt.insert(probe),
            Event::Notice { file, message } => self.notices.push(Diagnostic::new(file, message)),
            Event::Outside { test, case, what } => {
                tracing::debug!("{test}::{case} uses {what}");
                let users = self.hit(&test, &case, false).tests;
                if users.is_empty() {
                    self.shared_resource.get_or_insert(what);
                }
                self.outside_users.extend(users);
            }
            Event::Read { file, .. } if self.job.index.others.contains(&file) => {
                self.read.insert(file);
            }
            _ => {}
        }
    }

    /// Whose doing it is that some code ran. What a file ran outside its cases belongs to all of them.
    fn hit(&self, test_file: &str, case: &str, is_shared: bool) -> Hit {
        let file = self.job.index.find(test_file);
        let tests = match self.tests.named(test_file, case) {
            Some(test) => vec![test],
            None if is_shared => Vec::new(),
            None => file.map(|file| self.tests.in_file(file).to_vec()).unwrap_or_default(),
        };
        Hit { is_shared: is_shared || tests.is_empty(), tests, file }
    }
}
