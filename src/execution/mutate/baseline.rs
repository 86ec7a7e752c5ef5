//! The run without mutants: it must pass, and it tells which tests run which mutant's code, and for how long.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rustc_hash::FxHashMap;

use super::plan::Plan;
use crate::ecosystems::Runner;
use crate::ecosystems::javascript::syntax::probes::{Site, with_probes};
use crate::evidence::measured::Outcome;
use crate::execution::events::{self, Case, Event};
use crate::execution::job::{Job, Purpose};
use crate::execution::outcomes::{Conclusion, Outcomes};
use crate::execution::process::{self, Group};
use crate::execution::work::Work;
use crate::scan::index::{FileId, Index};
use crate::scan::syntax::mutants::Watch;
use crate::workspace::progress::Progress;

/// An index into [`Baseline::tests`].
pub type TestId = usize;

/// What can be run alone: a case under pytest, else a file, and for a command that takes no files the whole of it.
pub struct Test {
    pub name: String,
    pub file: Option<FileId>,
    pub seconds: f64,
}

#[derive(Clone, Default)]
pub struct Cover {
    pub tests: BTreeSet<TestId>,
    /// It ran on import, in a long-lived fixture or in an unknown test, so that any test may depend on it.
    pub is_shared: bool,
}

pub struct Baseline<'i> {
    pub job: Job<'i>,
    /// In the runner's order.
    pub tests: Vec<Test>,
    /// The time that was spent outside tests.
    pub overhead: Duration,
    /// The mutated files that were loaded at all, each with the tests that ran any of it.
    pub loaded: FxHashMap<FileId, BTreeSet<TestId>>,
    /// The test files that were left out because they fail, and those of which the runner said nothing.
    pub failing: Vec<String>,
    pub silent: Vec<FileId>,
    /// The files of data that the tests opened.
    pub read: BTreeSet<String>,
    ids: FxHashMap<String, TestId>,
    lines: FxHashMap<(FileId, u32, bool), Cover>,
    probes: FxHashMap<u32, Cover>,
}

/// The number of each probe in the copies of JavaScript files.
pub struct Probes {
    numbers: FxHashMap<(FileId, Site), u32>,
    files: Vec<FileId>,
}

impl Probes {
    /// Puts the copies in place.
    pub fn add(index: &Index, plan: &Plan, work: &Work) -> Result<Self> {
        let mut probes = Self { numbers: FxHashMap::default(), files: Vec::new() };
        for mutants in plan.mutants.chunk_by(|a, b| a.file == b.file) {
            let (file, text) = (mutants[0].file, &plan.sources[&mutants[0].file].text);
            let sites = mutants
                .iter()
                .filter_map(|it| if let Watch::Probe(site) = &it.mutant.watch { Some(site.clone()) } else { None });
            let mut sites: Vec<_> = sites.collect();
            if sites.is_empty() {
                continue;
            }
            sites.push(Site::of_file(text));
            let numbered = sites.into_iter().filter_map(|site| {
                let number = probes.files.len() as u32;
                let is_new = *probes.numbers.entry((file, site.clone())).or_insert(number) == number;
                probes.files.extend(is_new.then_some(file));
                is_new.then_some((site, number.into()))
            });
            work.swap(&index.file(file).path, &with_probes(&index.file(file).path, text, numbered))?;
        }
        Ok(probes)
    }
}

impl<'i> Baseline<'i> {
    pub fn run(
        job: Job<'i>,
        probes: &Probes,
        work: &Work,
        deadline: Option<Instant>,
        progress: &Progress,
    ) -> Result<Self> {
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
        let mut job = job;
        job.tests.retain(|&test| !failing.contains(&*index.file(test).path) && silent.binary_search(&test).is_err());
        outcomes.cases.retain(|case| !failing.contains(case.file.as_str()));
        let (tests, loaded, read, ids, lines, by_probe) = Default::default();
        let (overhead, failing) = (started.elapsed(), failing.into_iter().collect());
        let mut baseline = Self { job, tests, overhead, loaded, failing, silent, read, ids, lines, probes: by_probe };
        baseline.list_tests(&outcomes.cases);
        for event in events {
            baseline.add(event, probes);
        }
        Ok(baseline)
    }

    pub fn has_cases(&self) -> bool {
        self.job.runner() == Some(Runner::Pytest)
    }

    fn list_tests(&mut self, cases: &[Case]) {
        let index = self.job.index;
        if !self.job.takes_files() {
            return self.tests.push(Test { name: String::new(), file: None, seconds: 0.0 });
        }
        let has_cases = self.has_cases();
        let cases = cases.iter().filter(|case| case.outcome != Outcome::Skipped || !has_cases).map(|case| {
            (
                if has_cases { format!("{}::{}", case.file, case.name) } else { case.file.clone() },
                index.find(&case.file),
                case.seconds,
            )
        });
        let files = self
            .job
            .tests
            .iter()
            .filter(|_| !has_cases)
            .map(|&test| (index.file(test).path.to_string(), Some(test), 0.0));
        for (name, file, seconds) in cases.chain(files).filter(|(_, file, _)| file.is_some()) {
            let id = *self.ids.entry(name.clone()).or_insert_with(|| {
                self.tests.push(Test { name, file, seconds: 0.0 });
                self.tests.len() - 1
            });
            self.tests[id].seconds += seconds;
            self.overhead = self.overhead.saturating_sub(Duration::from_secs_f64(seconds.clamp(0.0, 1e6)));
        }
    }

    /// The test that a name in an event stands for.
    pub fn test_named(&self, name: &str) -> Option<TestId> {
        self.ids.get(name).or_else(|| self.ids.get(name.split("::").next()?)).copied()
    }

    fn add(&mut self, event: Event, probes: &Probes) {
        let (test, is_shared) = match &event {
            Event::Line { test, shared, .. } | Event::Probe { test, shared, .. } => (self.test_named(test), *shared),
            Event::Escaped { .. } => (None, true),
            Event::Read { file, .. } => {
                return self.read.extend(self.job.index.others.contains(file).then(|| file.clone()));
            }
            _ => return,
        };
        let (file, cover) = match event {
            Event::Line { file, line, in_function, .. } => {
                let Some(file) = self.job.index.find(&file) else { return };
                (Some(file), self.lines.entry((file, line, in_function)).or_default())
            }
            Event::Probe { probe, .. } | Event::Escaped { probe } => {
                (probes.files.get(probe as usize).copied(), self.probes.entry(probe).or_default())
            }
            _ => return,
        };
        file.into_iter().for_each(|file| self.loaded.entry(file).or_default().extend(test));
        cover.tests.extend(test);
        cover.is_shared |= is_shared || test.is_none();
    }

    /// `None` if no test runs the mutant's code.
    pub fn cover(&self, file: FileId, watch: &Watch, probes: &Probes) -> Option<Cover> {
        let (lines, in_function) = match watch {
            Watch::Probe(site) => return self.probes.get(probes.numbers.get(&(file, site.clone()))?).cloned(),
            Watch::Lines { lines, in_function } => (lines.clone(), *in_function),
        };
        let keys = lines.flat_map(|line| [(file, line, true), (file, line, in_function)]);
        keys.filter_map(|key| self.lines.get(&key)).cloned().reduce(|mut all, cover| {
            all.tests.extend(cover.tests);
            Cover { is_shared: all.is_shared || cover.is_shared, ..all }
        })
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
            let can_leave_out = job.takes_files() && failing.iter().all(|path| job.index.find(path).is_some());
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
