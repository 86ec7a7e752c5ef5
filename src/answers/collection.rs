//! Where the scan's idea of the test files differs from that of the installed runners.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::ecosystems::Runner;
use crate::execution::job::Job;
use crate::execution::plan;
use crate::scan::index::Index;
use crate::workspace::paths;
use crate::workspace::progress::Progress;

#[derive(Serialize)]
pub struct Collection {
    pub dir: String,
    pub runner: Runner,
    /// How many files the runner collects.
    pub test_files: usize,
    pub only_in_scan: Vec<String>,
    pub only_in_runner: Vec<String>,
    /// Why the runner could not be asked.
    pub error: Option<String>,
}

/// Asks each runner that has tests in `within`. This loads the project's configs, and for some runners its tests.
pub fn compare(index: &Index, within: &str, progress: &Progress) -> Vec<Collection> {
    let all: Vec<_> = index.runnable().map(|(id, _)| id).collect();
    let outside = if within.is_empty() { plan::outside_test_script(index) } else { Vec::new() };
    let is_shown = |path: &str| paths::within(within, path).is_some();
    let mut jobs = Job::detect(index, &all);
    jobs.retain(|job| {
        job.abilities().lists_tests
            && job.tests.iter().any(|test| is_shown(&index.file(*test).path) && outside.binary_search(test).is_err())
    });
    progress.begin("asking the runners", jobs.len());
    let mut collections = Vec::new();
    for job in jobs {
        let Some(runner) = job.runner() else { continue };
        let mut collection = Collection {
            dir: paths::shown(job.home).into(),
            runner,
            test_files: 0,
            only_in_scan: Vec::new(),
            only_in_runner: Vec::new(),
            error: None,
        };
        match job.list_tests(progress) {
            Err(error) => collection.error = Some(format!("{error:#}")),
            Ok(listed) => {
                let scanned: BTreeSet<_> = job.tests.iter().map(|&test| index.file(test).path.to_string()).collect();
                let is_unknown = |path: &&String| !index.find(path).is_some_and(|file| index.file(file).is_runnable());
                collection.test_files = listed.len();
                collection.only_in_scan = scanned.difference(&listed).filter(|it| is_shown(it)).cloned().collect();
                collection.only_in_runner =
                    listed.iter().filter(is_unknown).filter(|it| is_shown(it)).cloned().collect();
            }
        }
        collections.push(collection);
        progress.advance();
    }
    collections
}

impl Collection {
    pub fn advice(&self) -> Vec<String> {
        let runner = format!("{} in {}", self.runner.name(), self.dir);
        let some = |files: &[String]| match files {
            [] => None,
            [only] => Some(only.clone()),
            [first, rest @ ..] => Some(format!("{first} and {} more", rest.len())),
        };
        let unasked = self.error.iter().map(|error| format!("Could not ask {runner} for its tests: {error}"));
        let missed = some(&self.only_in_runner).map(|files| {
            format!(
                "{runner} collects {files}, which the scan does not take for tests. `gapscan run` notes them; or name \
                 them in gapscan.toml: tests = [\"GLOB\"]"
            )
        });
        let extra = some(&self.only_in_scan).map(|files| {
            format!("{runner} finds no test in {files}, which the scan takes for tests. `gapscan run` notes that.")
        });
        unasked.chain(missed).chain(extra).collect()
    }
}
