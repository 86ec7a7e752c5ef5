//! `gapscan run`: runs the tests, says whether they passed, and stores what they ran.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Instant, SystemTime};

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::record::{Circumstances, record};
use super::resume::{Note, Unfinished};
use super::trace::{self, Trace};
use crate::ecosystems::Runner;
use crate::evidence::lapse::is_current;
use crate::evidence::model::Model;
use crate::evidence::tally::Tally;
use crate::evidence::{self, store};
use crate::execution::job::{Job, Launcher};
use crate::execution::outcomes::Conclusion;
use crate::execution::plan;
use crate::execution::work::Work;
use crate::scan::index::{File, FileId};
use crate::scan::lines;
use crate::scan::syntax::Role;
use crate::workspace::error::Diagnostic;
use crate::workspace::progress::Progress;
use crate::workspace::{paths, read};

pub struct Options {
    pub choice: Choice,
    pub command: Option<Launcher>,
    /// By test file, the names of the cases that need not run.
    pub cases_left_out: BTreeMap<FileId, Vec<String>>,
    /// Send the runners' output to stderr.
    pub shows_output: bool,
    /// Stop by then, and leave the rest to the next call.
    pub deadline: Option<Instant>,
}

/// How the tests came to be chosen.
#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    /// The project's tests, or a shard of them. The runners have the last word on which files those are.
    All,
    /// The user named them, or their runner.
    Named,
    /// A change affects them.
    Affected { is_runner_named: bool },
}

#[derive(Default, Serialize)]
pub struct TestRun {
    /// Every test ran to its end, on the files as they are now, and none failed.
    pub passed: bool,
    pub packages: Vec<JobRun>,
    pub tests: Tally,
    /// Each as `FILE::CASE`.
    pub failures: Vec<String>,
    /// The test files that the time budget left for the next call.
    pub remaining: usize,
    /// The test files that lie outside the projects of a monorepo's test script, and were not run.
    pub left_out: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    /// The test files that ran to their end. A command may run more than it was given.
    #[serde(skip)]
    pub done: Vec<String>,
}

#[derive(Serialize)]
pub struct JobRun {
    pub dir: String,
    pub runner: Option<Runner>,
    /// The command that `gapscan run` was given for these tests earlier, if that was used.
    pub command: Option<Vec<String>>,
    pub test_files: usize,
    pub passed: bool,
    pub seconds: f64,
    /// Why it is not known whether its tests pass.
    pub error: Option<String>,
    /// The end of a failed run's output, unless that was shown.
    pub output: Option<String>,
    /// It failed, and its runner did not say in which case.
    #[serde(skip)]
    pub has_unnamed_failure: bool,
}

pub fn run(model: &Model, tests: &[FileId], options: &Options, progress: &Progress) -> Result<TestRun> {
    let index = &*model.index;
    // A store that cannot be written is found out before the tests take their time.
    if model.store_problem().is_some() {
        store::open(&store::path(&index.root))?;
    }
    let request = format!("{tests:?} {:?} {:?}", options.command, options.cases_left_out);
    let earlier: Unfinished =
        Note::OfRun.take(index, &request).filter(|_| options.deadline.is_some()).unwrap_or_default();
    let mut run = Run {
        model,
        options,
        progress,
        work: Work::new()?,
        started: SystemTime::now(),
        is_whole_project: tests.len() == index.runnable().count()
            && options.cases_left_out.is_empty()
            && earlier.done.is_empty(),
        ran: TestRun { tests: earlier.tests, failures: earlier.failures.clone(), ..TestRun::default() },
        so_far: earlier,
    };
    let mut jobs = run.plan(tests);
    trace::prepare(index, jobs.make_contiguous(), options, &run.work)?;
    // What was measured of code in which only comments changed passes to its new text at a write.
    if jobs.is_empty() && !model.lapse().rewordings.is_empty() {
        evidence::record::write(model, &[], |_| {})?;
    }
    while let Some(job) = jobs.pop_front() {
        jobs.extend(run.run_job(&job)?);
    }
    let Run { mut ran, so_far, .. } = run;
    ran.passed = ran.remaining == 0 && !so_far.has_failed && ran.packages.iter().all(|job| job.passed);
    if ran.remaining > 0 {
        Note::OfRun.leave(index, &request, &so_far)?;
    }
    ran.done = so_far.done;
    Ok(ran)
}

struct Run<'r> {
    model: &'r Model,
    options: &'r Options,
    progress: &'r Progress,
    work: Work,
    started: SystemTime,
    is_whole_project: bool,
    ran: TestRun,
    /// What this call and the earlier ones have finished.
    so_far: Unfinished,
}

impl<'r> Run<'r> {
    fn plan(&mut self, tests: &[FileId]) -> VecDeque<Job<'r>> {
        let (index, choice) = (&*self.model.index, self.options.choice);
        let done: BTreeSet<_> = self.so_far.done.iter().filter_map(|path| index.find(path)).collect();
        let mut waiting: Vec<_> = tests.iter().copied().filter(|test| !done.contains(test)).collect();
        if self.options.command.is_none() && matches!(choice, Choice::All | Choice::Affected { is_runner_named: false })
        {
            let outside = plan::outside_test_script(index);
            let left_out = waiting.extract_if(.., |test| outside.binary_search(test).is_ok());
            self.ran.left_out = left_out.map(|test| index.file(test).path.to_string()).collect();
        }
        let command = match &self.options.command {
            Some(command) if !done.is_empty() => Some(command.narrowable()),
            command => command.clone(),
        };
        match choice {
            Choice::Affected { .. } => Job::plan_as_last_run(index, &waiting, command, self.model.measured()).into(),
            Choice::All | Choice::Named => Job::plan(index, &waiting, command).into(),
        }
    }

    /// Returns the jobs for the tests that a remembered command turned out not to run.
    fn run_job(&mut self, job: &Job<'r>) -> Result<Vec<Job<'r>>> {
        self.progress.begin(if self.options.shows_output { "" } else { "running tests" }, 0);
        let _stage = tracing::info_span!("run tests", job = job.name()).entered();
        let started = Instant::now();
        let trace = Trace::of(job, &self.work, self.options, self.progress);
        self.progress.check()?;
        let mut report = JobRun {
            dir: paths::shown(job.home).into(),
            runner: job.runner(),
            command: job.remembered_command().map(Vec::from),
            test_files: job.tests.len(),
            passed: false,
            seconds: started.elapsed().as_millis() as f64 / 1000.0,
            error: None,
            output: None,
            has_unnamed_failure: false,
        };
        let mut more = Vec::new();
        match (trace, self.edited_meanwhile()) {
            (Err(error), _) => report.error = Some(format!("{error:#}")),
            (_, Some(path)) => report.error = Some(format!("{path} changed while the tests ran; run them again")),
            (Ok(trace), None) => more = self.judge(job, &trace, &mut report)?,
        }
        if !report.passed && !self.options.shows_output {
            report.output = Some(self.work.log_tail());
        }
        self.ran.packages.push(report);
        Ok(more)
    }

    /// Fills in `report`, and stores the evidence.
    fn judge(&mut self, job: &Job<'r>, trace: &Trace, report: &mut JobRun) -> Result<Vec<Job<'r>>> {
        let (conclusion, complete) = (trace.outcomes.conclusion(job), trace.complete_tests(job));
        self.count(trace, &conclusion, job, &complete);
        let has_finished = matches!(conclusion, Conclusion::Passed | Conclusion::Failed)
            && !trace.outcomes.was_abandoned()
            && !trace.outcomes.has_unfinished_files();
        let mut silent = trace.outcomes.silent_tests(job);
        silent.retain(|&test| has_finished && !self.may_be_silent(test) && self.options.command.is_none());
        let mut more = Vec::new();
        if job.remembered_command().is_some() {
            more = Job::detect(job.index, &std::mem::take(&mut silent));
        }
        let is_believed = !job.has_chosen_files() && !job.abilities().reports_cases
            || (self.options.choice == Choice::All && !trace.outcomes.cases.is_empty());
        match conclusion {
            Conclusion::CutShort(how) => {
                report.error =
                    Some(format!("{} {how}, so it is not known whether they pass; see its output", job.name()));
            }
            Conclusion::OutOfTime => self.ran.remaining += job.tests.len().saturating_sub(complete.len()).max(1),
            Conclusion::Passed if !silent.is_empty() && !is_believed => report.error = Some(silence(job, &silent)),
            Conclusion::Passed => report.passed = true,
            Conclusion::Failed => {
                self.so_far.has_failed = true;
                report.has_unnamed_failure = trace.outcomes.failures().next().is_none();
            }
        }
        for notice in &trace.notices {
            if !self.ran.diagnostics.contains(notice) {
                self.ran.diagnostics.push(notice.clone());
            }
        }
        let uncollected = if is_believed { silent } else { Vec::new() };
        for &test in &uncollected {
            let message = format!("looks like a test, but {} runs nothing in it", job.name());
            self.ran.diagnostics.push(Diagnostic::new(&*job.index.file(test).path, message));
        }
        if trace.loaded.is_empty() && report.passed && (!complete.is_empty() || !trace.outcomes.has_reports()) {
            let cure = if job.tests.first().is_some_and(|&test| job.index.file(test).language.ecosystem().is_compiled())
            {
                "have the command build the tests itself, with the toolchain that it finds on the PATH"
            } else {
                "install the project in editable mode, or have the tests import its sources and not a build"
            };
            let message = format!("has tests that loaded no source, so nothing was measured; {cure}");
            self.ran.diagnostics.push(Diagnostic::new(&report.dir, message));
        }
        let replaces_all = self.is_whole_project && has_finished;
        let outside_the_run = if replaces_all { self.tests_outside_the_run(job, trace) } else { Vec::new() };
        record(trace, self.model, job, Circumstances { replaces_all, uncollected, outside_the_run })?;
        Ok(more)
    }

    /// The tests that the project's own way of running all of them leaves out, such as those for another database.
    fn tests_outside_the_run(&self, job: &Job, trace: &Trace) -> Vec<FileId> {
        let mut tests: Vec<_> = self.ran.left_out.iter().filter_map(|path| job.index.find(path)).collect();
        if self.options.command.is_some() && !trace.outcomes.is_partial {
            let silent = trace.outcomes.silent_tests(job);
            // A command that leaves out more than a third was presumably meant to run only a part.
            if silent.len() * 3 < job.tests.len() {
                tests.extend(silent);
            }
        }
        tests
    }

    fn count(&mut self, trace: &Trace, conclusion: &Conclusion, job: &Job, complete: &[FileId]) {
        let mut done: BTreeSet<_> = complete.iter().map(|&test| &*job.index.file(test).path).collect();
        if matches!(conclusion, Conclusion::Passed | Conclusion::Failed) {
            done.extend(job.tests.iter().map(|&test| &*job.index.file(test).path));
        }
        for case in &trace.outcomes.cases {
            self.ran.tests.count(case.outcome);
            if done.contains(case.file.as_str()) {
                self.so_far.tests.count(case.outcome);
            }
        }
        for case in trace.outcomes.failures() {
            let name = format!("{}::{}", case.file, case.name).trim_matches(':').to_owned();
            if done.contains(case.file.as_str()) {
                self.so_far.failures.push(name.clone());
                self.so_far.has_failed = true;
            }
            self.ran.failures.push(name);
        }
        self.so_far.done.extend(done.into_iter().map(String::from));
    }

    /// A file that only lends its cases to others reports none, and neither does one that a whole run found its runner
    /// not to collect.
    fn may_be_silent(&self, test: FileId) -> bool {
        let (index, path) = (&*self.model.index, &*self.model.index.file(test).path);
        let traced = self.model.measured().tests.get(path).filter(|_| self.options.choice != Choice::All);
        traced.is_some_and(|traced| traced.is_uncollected && is_current(index, path, traced.digest).is_some())
            || self.model.imports().importers(test.into()).iter().any(|importer| importer.as_test(index).is_some())
    }

    /// A source or test that no longer has the text that the run began with.
    fn edited_meanwhile(&self) -> Option<&'r str> {
        let index = &*self.model.index;
        let is_edited = |file: &&File| {
            let path = index.root.join(&*file.path);
            // File systems round their times down by up to two seconds, and reading the project took its time too.
            let age = path.metadata().and_then(|it| it.modified()).map(|at| self.started.duration_since(at));
            let may_be_edited = !matches!(age, Ok(Ok(age)) if age.as_secs() > 60);
            may_be_edited && !read::read_text(&path).is_ok_and(|text| lines::digest(&text) == file.facts.digest)
        };
        let is_watched =
            |file: &&File| matches!(file.role, Role::Source | Role::Runnable) && file.facts.problem.is_none();
        index.files.par_iter().filter(is_watched).find_first(is_edited).map(|file| &*file.path)
    }
}

fn silence(job: &Job, silent: &[FileId]) -> String {
    let first = &job.index.file(silent[0]).path;
    let others = if silent.len() > 1 { format!(" or in {} more files", silent.len() - 1) } else { String::new() };
    format!(
        "{} ran no test in {first}{others}, so it is not known whether they pass. If they are tests, give the command \
         that runs them to `gapscan run -- COMMAND`; if not, a whole `gapscan run` notes that",
        job.name()
    )
}
