//! The tests of one baseline.

use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::evidence::measured::Outcome;
use crate::execution::events::Case;
use crate::execution::job::Job;
use crate::scan::index::FileId;

/// A test's position within its baseline. Within a file, that is the order in which its runner ran it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestId(usize);

/// The least that can be run alone: a case, a file, or for a command that takes no files the whole of it.
pub struct Test {
    /// `FILE::CASE`, `FILE`, or empty.
    pub name: String,
    pub file: Option<FileId>,
    pub seconds: f64,
    /// It fails without any mutant.
    pub fails: bool,
}

#[derive(Default)]
pub struct Tests {
    all: Vec<Test>,
    by_name: FxHashMap<String, TestId>,
    by_file: FxHashMap<FileId, Vec<TestId>>,
}

impl Tests {
    pub fn new(job: &Job, cases: &[Case]) -> Self {
        let (mut tests, abilities) = (Self::default(), job.abilities());
        if !abilities.takes_files {
            tests.all.push(Test { name: String::new(), file: None, seconds: 0.0, fails: false });
            return tests;
        }
        for case in cases {
            let Some(file) = job.index.find(&case.file) else { continue };
            if abilities.runs_single_cases && case.outcome == Outcome::Skipped {
                continue;
            }
            let is_single = abilities.runs_single_cases && !case.name.is_empty();
            let test =
                tests.add(if is_single { format!("{}::{}", case.file, case.name) } else { case.file.clone() }, file);
            test.seconds += case.seconds;
            test.fails |= case.outcome == Outcome::Failed;
        }
        // A runner that reports no cases has still run its files.
        if !abilities.runs_single_cases {
            for &file in &job.tests {
                tests.add(job.index.file(file).path.to_string(), file);
            }
        }
        // A file that was dropped from the job cannot be run, so none of its cases is of use.
        for test in &mut tests.all {
            test.fails |= test.file.is_some_and(|file| job.tests.binary_search(&file).is_err());
        }
        tests
    }

    /// The test of this name. If there is none, it is made.
    fn add(&mut self, name: String, file: FileId) -> &mut Test {
        let id = *self.by_name.entry(name.clone()).or_insert(TestId(self.all.len()));
        if id.0 == self.all.len() {
            self.all.push(Test { name, file: Some(file), seconds: 0.0, fails: false });
            self.by_file.entry(file).or_default().push(id);
        }
        &mut self.all[id.0]
    }

    pub fn get(&self, id: TestId) -> &Test {
        &self.all[id.0]
    }

    pub fn ids(&self) -> impl Iterator<Item = TestId> + use<> {
        (0..self.all.len()).map(TestId)
    }

    pub fn failing(&self) -> impl Iterator<Item = TestId> {
        self.ids().filter(|&id| self.get(id).fails)
    }

    pub fn in_file(&self, file: FileId) -> &[TestId] {
        self.by_file.get(&file).map_or(&[], Vec::as_slice)
    }

    /// The case, or else its file if that is one test.
    pub fn named(&self, file: &str, case: &str) -> Option<TestId> {
        self.by_name.get(&format!("{file}::{case}")).or_else(|| self.by_name.get(file)).copied()
    }

    pub fn duration(&self, tests: impl IntoIterator<Item = TestId>) -> Duration {
        let seconds: f64 = tests.into_iter().map(|test| self.get(test).seconds).sum();
        Duration::from_secs_f64(seconds.clamp(0.0, 1e6))
    }
}
