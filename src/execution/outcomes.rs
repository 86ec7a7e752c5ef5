//! What a runner said about its tests, and whether that amounts to a pass. An exit status of 0 alone never does.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::events::{Case, Event};
use super::job::Job;
use super::process::Ending;
use crate::evidence::measured::Outcome;
use crate::scan::index::FileId;

#[derive(Default)]
pub struct Outcomes {
    pub cases: Vec<Case>,
    /// The command asked for only some cases of its files.
    pub is_partial: bool,
    /// The first ending of the job's commands that is no success.
    pub ending: Option<Ending>,
    files: FxHashMap<String, FileReport>,
    runners_started: usize,
    runners_finished: usize,
    /// The test file that ended the runner's process; empty if it is not known which.
    left_early: Option<String>,
}

#[derive(Default)]
struct FileReport {
    is_queued: bool,
    planned: Option<usize>,
    reported: FxHashSet<String>,
    has_ended: bool,
    is_left_alone: bool,
    has_failed: bool,
    /// Setting some of its cases up or tearing them down failed, so they may not have been reported.
    has_failed_around_cases: bool,
    /// It failed as a whole, so that its cases did not run.
    is_broken: bool,
}

impl FileReport {
    fn has_run_to_its_end(&self) -> bool {
        let has_all_cases = self.planned.is_some_and(|planned| self.reported.len() >= planned);
        let is_skipped_whole = self.planned.is_none() && (self.is_left_alone || self.reported.contains(""));
        !self.is_broken && (self.has_ended || has_all_cases || is_skipped_whole)
    }
}

#[derive(PartialEq)]
pub enum Conclusion {
    Passed,
    Failed,
    OutOfTime,
    /// The runner ended before its tests did, so nobody knows whether they pass. Says how.
    CutShort(String),
}

impl Outcomes {
    /// Takes an event that is about tests, and gives any other back.
    pub fn note(&mut self, event: Event) -> Option<Event> {
        match event {
            Event::Started {} => self.runners_started += 1,
            Event::Finished {} => self.runners_finished += 1,
            Event::Partial {} => self.is_partial = true,
            Event::Queued { file } => self.files.entry(file).or_default().is_queued = true,
            Event::Planned { file, cases } => {
                let report = self.files.entry(file).or_default();
                report.planned = report.planned.max(Some(cases));
            }
            Event::LeftAlone { file } => self.files.entry(file).or_default().is_left_alone = true,
            Event::Ended { file, passed } => {
                let report = self.files.entry(file).or_default();
                report.has_ended = true;
                report.has_failed |= !passed;
            }
            Event::LeftEarly { file } => {
                self.files.entry(file.clone()).or_default().is_broken = true;
                self.left_early = Some(file);
            }
            Event::Case(case) => self.add_case(case),
            Event::FailedAround { file, name } => {
                self.files.entry(file.clone()).or_default().has_failed_around_cases = true;
                if !self.files.get(&file).is_some_and(|report| report.reported.contains(&name) && report.has_failed) {
                    self.add_case(Case { file, name, outcome: Outcome::Failed, seconds: 0.0 });
                }
            }
            other => return Some(other),
        }
        None
    }

    fn add_case(&mut self, case: Case) {
        let report = self.files.entry(case.file.clone()).or_default();
        report.reported.insert(case.name.clone());
        report.has_failed |= case.outcome == Outcome::Failed;
        report.is_broken |= case.outcome == Outcome::Failed && case.name.is_empty();
        self.cases.push(case);
    }

    /// Notes how one of the job's commands ended.
    pub fn note_ending(&mut self, job: &Job, ending: Ending) {
        if ending == Ending::TimedOut {
            self.ending = Some(ending);
        } else if ending != Ending::Exit(0) && !job.found_no_tests(ending) {
            self.ending.get_or_insert(ending);
        }
    }

    pub fn failures(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(|case| case.outcome == Outcome::Failed)
    }

    pub fn has_failed(&self, path: &str) -> bool {
        self.files.get(path).is_some_and(|report| report.has_failed)
    }

    pub fn has_failed_around_cases(&self, path: &str) -> bool {
        self.files.get(path).is_some_and(|report| report.has_failed_around_cases)
    }

    /// Whether a runner that gapscan understands spoke at all. Others give only their exit status.
    pub fn has_reports(&self) -> bool {
        self.runners_started > 0 || !self.files.is_empty()
    }

    /// Whether a runner's process ended before the runner had finished, whatever its exit status.
    pub fn was_abandoned(&self) -> bool {
        self.left_early.is_some() || self.runners_started > self.runners_finished
    }

    pub fn has_finished(&self) -> bool {
        self.runners_finished > 0
    }

    /// The test files that ran to their end, passing or not. Sorted.
    pub fn complete_tests(&self, job: &Job) -> Vec<FileId> {
        let mut tests = BTreeSet::new();
        for (path, report) in &self.files {
            let lacks_its_failure = report.has_failed && self.ending == Some(Ending::TimedOut);
            if report.has_run_to_its_end() && !lacks_its_failure {
                tests.extend(job.index.find(path));
            }
        }
        tests.into_iter().collect()
    }

    /// The job's test files of which a runner that does report said nothing, or ran nothing though they have cases.
    pub fn silent_tests(&self, job: &Job) -> Vec<FileId> {
        if !job.abilities().reports_cases && !self.has_reports() {
            return Vec::new();
        }
        let is_silent = |test: &FileId| {
            let file = job.index.file(*test);
            match self.files.get(&*file.path) {
                None => true,
                Some(report) => report.reported.is_empty() && !report.is_left_alone && !file.facts.cases.is_empty(),
            }
        };
        job.tests.iter().copied().filter(is_silent).collect()
    }

    pub fn conclusion(&self, job: &Job) -> Conclusion {
        let status = match self.ending {
            Some(Ending::TimedOut) => return Conclusion::OutOfTime,
            Some(Ending::Exit(status)) => status,
            None => 0,
        };
        if self.failures().next().is_some() && self.left_early.is_none() {
            return Conclusion::Failed;
        }
        if let Some(place) = self.place_of_stop() {
            return Conclusion::CutShort(format!("ended with status {status} before its tests did{place}"));
        }
        let expects_reports = job.abilities().reports_cases || self.has_reports();
        match status {
            0 => Conclusion::Passed,
            _ if expects_reports && self.cases.is_empty() => {
                Conclusion::CutShort(format!("ended with status {status} before any test ran"))
            }
            _ => Conclusion::Failed,
        }
    }

    /// The first file of which the runner meant to run more cases than it did.
    fn first_unfinished_file(&self) -> Option<&String> {
        let is_unfinished =
            |it: &FileReport| (it.is_queued || it.planned.is_some()) && !it.has_run_to_its_end() && !it.is_broken;
        self.files.iter().filter(|(_, report)| is_unfinished(report)).map(|(path, _)| path).min()
    }

    pub fn has_unfinished_files(&self) -> bool {
        self.first_unfinished_file().is_some()
    }

    /// If the run stopped halfway, the end of a sentence that says where.
    fn place_of_stop(&self) -> Option<String> {
        match self.left_early.as_ref().filter(|path| !path.is_empty()).or(self.first_unfinished_file()) {
            Some(path) => Some(format!("; {path} did not run to its end")),
            None => self.was_abandoned().then(String::new),
        }
    }
}
