//! The run without mutants: it must pass, and it tells which tests run which mutant's code, and for how long.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rustc_hash::FxHashMap;

use super::probes::Probes;
use crate::evidence::measured::Outcome;
use crate::execution::events::{self, Case, Event};
use crate::execution::job::{Job, Purpose};
use crate::execution::outcomes::{Conclusion, Outcomes};
use crate::execution::process::{self, Group};
use crate::execution::work::Work;
use crate::scan::index::FileId;
use crate::scan::syntax::mutants::Watch;
use crate::workspace::progress::Progress;

/// A baseline's position among those of a run. There is one for each job.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BaselineId(pub usize);

/// A test's position within its baseline, which is the order in which its runner ran it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestId(usize);

/// A test of any baseline.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TestRef {
    pub baseline: BaselineId,
    pub test: TestId,
}

/// The least that can be run alone: a case, a file, or for a command that takes no files the whole of it.
pub struct Test {
    pub name: String,
    pub file: Option<FileId>,
    pub seconds: f64,
}

/// The tests of one baseline that run some piece of code.
#[derive(Clone)]
pub struct Cover {
    pub baseline: BaselineId,
    pub tests: BTreeSet<TestId>,
    /// It ran on import, in a long-lived fixture or in an unknown test, so that any test may depend on it.
    pub is_shared: bool,
}

/// A piece of code of which the shims tell when it runs.
#[derive(PartialEq, Eq, Hash)]
enum Watched {
    Line { file: FileId, line: u32, in_function: bool },
    Probe(u32),
}

pub struct Baseline<'i> {
    pub id: BaselineId,
    pub job: Job<'i>,
    /// The time that was spent outside tests.
    pub overhead: Duration,
    /// The mutated files that were loaded at all, each with the tests that ran any of it.
    pub loaded: FxHashMap<FileId, BTreeSet<TestId>>,
    /// The test files that were left out because they fail.
    pub failing: BTreeSet<String>,
    /// The test files of which the runner said nothing.
    pub silent: Vec<FileId>,
    /// The files of data that the tests opened.
    pub read: BTreeSet<String>,
    tests: Vec<Test>,
    ids_by_name: FxHashMap<String, TestId>,
    covers: FxHashMap<Watched, Cover>,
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
        let _stage = tracing::info_span!("baseline", job = job.name()).entered();
        let (index, started) = (job.index, Instant::now());
        let (mut outcomes, mut events) = (Outcomes::default(), Vec::new());
        for mut command in job.commands(Some(&job.tests), Purpose::Baseline, work)? {
            process::redirect(&mut command, Some(work))?;
            let limit = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let ending = Group::spawn(&mut command)?.wait(limit, progress)?;
            events::take(work, &index.root, |event| events.extend(outcomes.note(event)));
            outcomes.note_ending(&job, ending);
        }
        let failing = failing_bystanders(&job, &outcomes, &events, work)?;
        let silent = outcomes.silent_tests(&job);
        job.tests.retain(|&test| !failing.contains(&*index.file(test).path) && silent.binary_search(&test).is_err());
        outcomes.cases.retain(|case| !failing.contains(&case.file));
        let mut baseline = Self {
            id,
            job,
            overhead: started.elapsed(),
            loaded: FxHashMap::default(),
            failing,
            silent,
            read: BTreeSet::new(),
            tests: Vec::new(),
            ids_by_name: FxHashMap::default(),
            covers: FxHashMap::default(),
        };
        baseline.list_tests(&outcomes.cases);
        for event in events {
            baseline.add_event(event, probes);
        }
        Ok(baseline)
    }

    /// Whether its tests are single cases, and not whole files.
    pub fn has_single_cases(&self) -> bool {
        self.job.abilities().runs_single_cases
    }

    pub fn test(&self, id: TestId) -> &Test {
        &self.tests[id.0]
    }

    pub fn test_ids(&self) -> impl Iterator<Item = TestId> + use<> {
        (0..self.tests.len()).map(TestId)
    }

    /// The test that a name in an event stands for: `FILE::CASE`, or `FILE`.
    pub fn test_named(&self, name: &str) -> Option<TestId> {
        self.ids_by_name.get(name).or_else(|| self.ids_by_name.get(name.split("::").next()?)).copied()
    }

    fn list_tests(&mut self, cases: &[Case]) {
        let index = self.job.index;
        if !self.job.abilities().takes_files {
            self.tests.push(Test { name: String::new(), file: None, seconds: 0.0 });
            return;
        }
        for case in cases {
            let Some(file) = index.find(&case.file) else { continue };
            if !self.has_single_cases() {
                self.add_test(case.file.clone(), file, case.seconds);
            } else if case.outcome != Outcome::Skipped {
                self.add_test(format!("{}::{}", case.file, case.name), file, case.seconds);
            }
        }
        // A runner that reports no cases has still run its files.
        if !self.has_single_cases() {
            for file in self.job.tests.clone() {
                self.add_test(index.file(file).path.to_string(), file, 0.0);
            }
        }
    }

    /// Adds a test, or more time to the one of this name.
    fn add_test(&mut self, name: String, file: FileId, seconds: f64) {
        let id = *self.ids_by_name.entry(name.clone()).or_insert(TestId(self.tests.len()));
        if id.0 == self.tests.len() {
            self.tests.push(Test { name, file: Some(file), seconds: 0.0 });
        }
        self.tests[id.0].seconds += seconds;
        self.overhead = self.overhead.saturating_sub(Duration::from_secs_f64(seconds.clamp(0.0, 1e6)));
    }

    fn add_event(&mut self, event: Event, probes: &Probes) {
        match event {
            Event::Line { file, line, in_function, test, shared } => {
                if let Some(file) = self.job.index.find(&file) {
                    self.add_hit(Watched::Line { file, line, in_function }, Some(file), &test, shared);
                }
            }
            Event::Probe { probe, test, case, shared } => {
                self.add_hit(Watched::Probe(probe), probes.file_of(probe), &format!("{test}::{case}"), shared);
            }
            Event::Outside { test, case, what } => tracing::debug!("{test}::{case} uses {what}"),
            Event::Escaped { probe } => self.add_hit(Watched::Probe(probe), probes.file_of(probe), "", true),
            Event::Read { file, .. } if self.job.index.others.contains(&file) => {
                self.read.insert(file);
            }
            _ => {}
        }
    }

    fn add_hit(&mut self, watched: Watched, file: Option<FileId>, test: &str, is_shared: bool) {
        let test = self.test_named(test);
        if let Some(file) = file {
            self.loaded.entry(file).or_default().extend(test);
        }
        let empty = Cover { baseline: self.id, tests: BTreeSet::new(), is_shared: false };
        let cover = self.covers.entry(watched).or_insert(empty);
        cover.tests.extend(test);
        cover.is_shared |= is_shared || test.is_none();
    }

    /// `None` if no test runs the mutant's code.
    pub fn cover(&self, file: FileId, watch: &Watch, probes: &Probes) -> Option<Cover> {
        let mut watched = Vec::new();
        match watch {
            Watch::Probe(site) => watched.push(Watched::Probe(probes.number_of(file, site)?)),
            Watch::Lines { lines, in_function } => {
                for line in lines.clone() {
                    watched.push(Watched::Line { file, line, in_function: true });
                    if !in_function {
                        watched.push(Watched::Line { file, line, in_function: false });
                    }
                }
            }
        }
        let mut covers = watched.iter().filter_map(|watched| self.covers.get(watched));
        let mut all = covers.next()?.clone();
        for cover in covers {
            all.tests.extend(&cover.tests);
            all.is_shared |= cover.is_shared;
        }
        Some(all)
    }
}

/// The test files that fail, if the verdicts can do without them because none of them runs a mutated file. Any other
/// way of not passing is an error.
fn failing_bystanders(job: &Job, outcomes: &Outcomes, events: &[Event], work: &Work) -> Result<BTreeSet<String>> {
    let how = match outcomes.conclusion(job) {
        Conclusion::Passed => return Ok(BTreeSet::new()),
        Conclusion::OutOfTime => bail!(
            "the tests take longer than the time budget even without mutants; raise `time_budget`, or use `gapscan mutate` in a shell"
        ),
        Conclusion::CutShort(how) => format!("{} {how}", job.name()),
        Conclusion::Failed => {
            let failing: BTreeSet<_> = outcomes.failures().map(|case| case.file.clone()).collect();
            let is_by_failing_test = |event: &Event| match event {
                Event::Line { test, .. } | Event::Probe { test, .. } => {
                    failing.contains(test.split("::").next().unwrap_or(test))
                }
                _ => false,
            };
            let has_run_the_rest = !outcomes.was_abandoned() && !outcomes.has_unfinished_files();
            let can_leave_out =
                job.abilities().takes_files && failing.iter().all(|path| job.index.find(path).is_some());
            let has_others = outcomes.cases.iter().any(|case| !failing.contains(&case.file));
            if !failing.is_empty()
                && has_others
                && has_run_the_rest
                && can_leave_out
                && !events.iter().any(is_by_failing_test)
            {
                return Ok(failing);
            }
            job.name()
        }
    };
    job.check_installed()?;
    bail!("the tests fail without any mutant ({how}); make them pass first. Their output ends:\n{}", work.log_tail())
}
