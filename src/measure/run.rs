//! `gapscan run`: runs the tests, and stores which test files ran which functions.

use std::time::Instant;

use anyhow::{Result, bail};
use serde::Serialize;

use super::Tally;
use super::trace::{Trace, add_probes};
use crate::error::Diagnostic;
use crate::evidence::measured::{self, Outcome};
use crate::evidence::store;
use crate::index::{FileId, Index};
use crate::lang::Language;
use crate::layout::suites::Runner;
use crate::model::Model;
use crate::progress::Progress;
use crate::query::affected::Filter;
use crate::query::{self, View};
use crate::runner::process::Ending;
use crate::runner::work::Work;
use crate::runner::{Job, Launcher};
use crate::{paths, session};

#[derive(Default)]
pub struct Options {
    pub command: Option<Launcher>,
    /// Send the runners' output to stderr.
    pub shows_output: bool,
    /// Stop by then, and skip the tests that have already run on this very code.
    pub deadline: Option<Instant>,
}

#[derive(Default, Serialize)]
pub struct Ran {
    pub passed: bool,
    pub packages: Vec<JobRun>,
    pub tests: Tally,
    /// Each as `FILE::CASE`.
    pub failures: Vec<String>,
    pub flaky: Vec<String>,
    /// The test files that the time budget left for the next call.
    pub remaining: usize,
    pub tested: f64,
    pub gaps: usize,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
pub struct JobRun {
    pub dir: String,
    pub runner: Option<Runner>,
    pub test_files: usize,
    pub passed: bool,
    pub seconds: f64,
    /// Why it could not be started.
    pub error: Option<String>,
    /// The end of a failed run's output, unless that was shown.
    pub output: Option<String>,
}

/// The tests in some files and folders; with none, all. Finding none is an error, unless the user has a command.
pub fn tests_in(index: &Index, within: &[String], filter: &Filter, has_command: bool) -> Result<Vec<FileId>> {
    let holds = |folder: &String, path: &str| paths::within(folder, path).is_some();
    if let Some(empty) = within.iter().find(|folder| !index.runnable().any(|(_, test)| holds(folder, &test.path))) {
        bail!("{empty} holds no test to run; `gapscan affected --run {empty}` runs the tests of a source");
    }
    let is_wanted = |path: &str| within.is_empty() || within.iter().any(|folder| holds(folder, path));
    let mut tests: Vec<_> = index.runnable().filter(|(_, test)| is_wanted(&test.path)).map(|(id, _)| id).collect();
    if tests.is_empty() && !has_command && index.config.test_command.is_none() {
        bail!(
            "found no tests to run in {}; see `gapscan doctor`, or give your test command after `--`",
            index.root.display()
        );
    }
    filter.apply(index, &mut tests);
    Ok(tests)
}

pub fn run(model: &Model, tests: &[FileId], options: &Options, progress: &Progress) -> Result<Ran> {
    let (index, state) = (&*model.index, measured::state(&model.index));
    // A store that cannot be written is found out before the tests take their time.
    store::read(&store::path(&index.root))?;
    let is_done = |&test: &FileId| {
        let (path, measured) = (&*index.file(test).path, model.measured());
        let has_failed =
            measured.results.get(path).is_some_and(|it| it.cases.values().any(|it| it.outcome == Outcome::Failed));
        options.deadline.is_some()
            && !has_failed
            && measured.tests.get(path).is_some_and(|it| it.is_complete && it.state == state)
    };
    let mut waiting: Vec<_> = tests.iter().copied().filter(|test| !is_done(test)).collect();
    if waiting.is_empty() {
        waiting = tests.to_vec();
    }
    let (jobs, work, mut ran) = (Job::plan(index, &waiting, options.command.clone()), Work::new()?, Ran::default());
    if jobs.iter().any(|job| job.may_run(Language::JavaScript)) {
        add_probes(index, &work)?;
    }
    for job in &jobs {
        progress.begin(if options.shows_output { "" } else { "running tests" }, 0);
        let started = Instant::now();
        let trace = Trace::of(job, &work, options, progress);
        progress.check()?;
        let mut report = JobRun {
            dir: paths::shown(job.dir).into(),
            runner: job.runner(),
            test_files: job.tests.len(),
            passed: false,
            seconds: started.elapsed().as_millis() as f64 / 1000.0,
            error: trace.as_ref().err().map(|error| format!("{error:#}")),
            output: None,
        };
        if let Ok(trace) = trace {
            let failures = trace.cases.iter().filter(|case| case.outcome == Outcome::Failed);
            report.passed = matches!(trace.ending, None | Some(Ending::TimedOut)) && failures.clone().next().is_none();
            report.output = (!report.passed && !options.shows_output).then(|| work.log_tail());
            ran.failures
                .extend(failures.map(|case| format!("{}::{}", case.file, case.name).trim_end_matches("::").into()));
            trace.cases.iter().for_each(|case| ran.tests.count(case.outcome));
            let complete = trace.complete_tests(job);
            ran.remaining +=
                if trace.ending == Some(Ending::TimedOut) { job.tests.len().saturating_sub(complete.len()) } else { 0 };
            if trace.loaded.is_empty() && trace.ending.is_none() {
                let cure = "install the project in editable mode, or have the tests import its sources and not a build";
                ran.diagnostics.push(Diagnostic::new(
                    &report.dir,
                    format!("has tests that loaded no source, so nothing was measured; {cure}"),
                ));
            }
            store::update(&index.root, |measured| {
                trace.record(measured, model, job, &complete);
                Ok(())
            })?;
        }
        ran.packages.push(report);
    }
    let summary = query::summary::summary(View::whole(&model.with(session::stored(&index.root, index.rules))));
    ran.diagnostics.extend(summary.diagnostics);
    Ok(Ran {
        passed: ran.packages.iter().all(|job| job.passed),
        flaky: summary.flaky,
        tested: summary.tested,
        gaps: summary.gaps,
        ..ran
    })
}
