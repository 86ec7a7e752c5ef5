//! Runs a job's tests without mutants. A failing test is left out; if it kept others from running, they are run again.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::evidence::measured::Outcome;
use crate::execution::events::{self, Case, Event};
use crate::execution::job::{Job, Purpose};
use crate::execution::outcomes::{Conclusion, Outcomes};
use crate::execution::process::{self, Group};
use crate::execution::work::Work;
use crate::scan::index::FileId;
use crate::workspace::progress::Progress;

/// A runner that is set to stop at the first failure needs a run for each.
const MAX_RUNS: usize = 5;

#[derive(Default)]
pub struct Run {
    /// Those of the last run, and the failures of earlier ones. Likewise the events.
    pub cases: Vec<Case>,
    pub events: Vec<Event>,
    pub duration: Duration,
    pub silent: Vec<FileId>,
    pub failure_output: Option<String>,
}

impl Run {
    /// Takes the files that cannot be run, and those of which the runner says nothing, out of the job.
    pub fn to_its_end(job: &mut Job, work: &Work, deadline: Option<Instant>, progress: &Progress) -> Result<Self> {
        let mut run = Self::default();
        for _ in 0..MAX_RUNS {
            work.list("cases_left_out", run.cases.iter().map(|case| format!("{}::{}", case.file, case.name)))?;
            let started = Instant::now();
            let (outcomes, mut events) = once(job, work, deadline, progress)?;
            run.duration = started.elapsed();
            let silent = outcomes.silent_tests(job);
            let has_failed = has_failures_to_leave_out(job, &outcomes, work)?;
            let files_before = job.tests.len();
            if has_failed {
                run.failure_output.get_or_insert_with(|| work.log_tail());
                drop_failing_files(job, &outcomes);
            }
            let has_run_all = !outcomes.has_unfinished_files() && !outcomes.was_abandoned() && silent.is_empty();
            // A module runs only for the first file that imports it, and that may have been a dropped one.
            let hides_imports = job.tests.len() < files_before && job.shares_modules();
            if !has_failed || (has_run_all && !hides_imports) || job.tests.is_empty() {
                job.tests.retain(|test| silent.binary_search(test).is_err());
                run.silent = silent;
                run.events.append(&mut events);
                run.cases.extend(outcomes.cases);
                return Ok(run);
            }
            run.keep_failures(outcomes, events);
        }
        bail!(failing_tests(&format!("{} stops at each of them", job.name()), &work.log_tail()))
    }

    /// Keeps what the failing tests ran, to tell the mutants that only they cover. It concerns no other test.
    fn keep_failures(&mut self, outcomes: Outcomes, events: Vec<Event>) {
        let name_of = |file: &str, case: &str| if case.is_empty() { file.into() } else { format!("{file}::{case}") };
        let names: BTreeSet<String> = outcomes.failures().map(|case| name_of(&case.file, &case.name)).collect();
        for mut event in events {
            let (name, shared) = match &mut event {
                Event::Line { test, shared, .. } => (test.clone(), shared),
                Event::Probe { test, case, shared, .. } => (name_of(test, case), shared),
                _ => continue,
            };
            if names.contains(&name) {
                *shared = false;
                self.events.push(event);
            }
        }
        self.cases.extend(outcomes.cases.into_iter().filter(|case| case.outcome == Outcome::Failed));
    }
}

fn once(job: &Job, work: &Work, deadline: Option<Instant>, progress: &Progress) -> Result<(Outcomes, Vec<Event>)> {
    let (mut outcomes, mut events) = (Outcomes::default(), Vec::new());
    for mut command in job.commands(Some(&job.tests), Purpose::Baseline, work)? {
        process::redirect(&mut command, Some(work))?;
        let limit = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let ending = Group::spawn(&mut command)?.wait(limit, progress)?;
        events::take(work, &job.index.root, |event| events.extend(outcomes.note(event)));
        outcomes.note_ending(job, ending);
    }
    Ok((outcomes, events))
}

/// Whether tests failed that can be named and left out. Any other way of not passing is an error.
fn has_failures_to_leave_out(job: &Job, outcomes: &Outcomes, work: &Work) -> Result<bool> {
    let how = match outcomes.conclusion(job) {
        Conclusion::Passed => return Ok(false),
        Conclusion::OutOfTime => bail!(
            "the tests take longer than the time budget even without mutants; raise `time_budget`, or use `gapscan mutate` in a shell"
        ),
        Conclusion::CutShort(how) => format!("{} {how}", job.name()),
        Conclusion::Failed => {
            let is_known = |case: &Case| job.index.find(&case.file).is_some();
            if job.abilities().takes_files && outcomes.failures().next().is_some() && outcomes.failures().all(is_known)
            {
                return Ok(true);
            }
            job.name()
        }
    };
    job.check_installed()?;
    bail!(failing_tests(&how, &work.log_tail()))
}

/// Drops the files that fail as a whole, and those with a failing case that cannot be left out alone.
fn drop_failing_files(job: &mut Job, outcomes: &Outcomes) {
    let takes_cases = job.abilities().runs_single_cases;
    let whole = outcomes.failures().filter(|case| !takes_cases || case.name.is_empty());
    let files: BTreeSet<_> = whole.filter_map(|case| job.index.find(&case.file)).collect();
    job.tests.retain(|test| !files.contains(test));
}

/// The error for tests that leave nothing to judge by.
pub fn failing_tests(how: &str, output: &str) -> String {
    format!("the tests fail without any mutant ({how}); make them pass first. Their output ends:\n{output}")
}
