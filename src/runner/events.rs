//! What the shims in a test run report: one JSON object a line, appended to one file by every process.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;

use compact_str::CompactString;
use serde::Deserialize;

use super::work::{EVENTS, RESULTS, Work};
use crate::evidence::measured::Outcome;
use crate::paths;

/// A `test` is a test file, for a mutation baseline under pytest `FILE::CASE`, and empty if unknown.
/// What is `shared` ran on import or in a long-lived fixture, so that other tests may rely on its result.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// Python code started to run. Its line is that of its first decorator.
    Call {
        file: String,
        line: u32,
        name: CompactString,
        test: String,
        shared: bool,
    },
    Line {
        file: String,
        line: u32,
        in_function: bool,
        test: String,
        shared: bool,
    },
    /// A probe in gapscan's copy of a JavaScript file ran.
    Probe {
        probe: u32,
        test: String,
        shared: bool,
    },
    Case(Case),
    /// The canary: a mutant was really loaded. A runner that may keep an earlier one gives the number in its text.
    Loaded {
        canary: Option<i64>,
    },
    /// Some cases of the files were left out.
    Partial {},
}

#[derive(Deserialize)]
pub struct Case {
    pub file: String,
    /// Empty if the file itself failed to load.
    pub name: String,
    pub outcome: Outcome,
    pub seconds: f64,
}

/// Takes all that was reported since the last call, with paths made relative to `root`.
pub fn take(work: &Work, root: &Path, mut each: impl FnMut(Event)) {
    let relative = |path: &mut String| {
        if let Some(inner) = Path::new(path).is_absolute().then(|| paths::relative_to(root, Path::new(path))).flatten()
        {
            *path = inner;
        }
    };
    let lines = fs::File::open(work.path(EVENTS))
        .into_iter()
        .flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
    // A process that was killed may have left half a line.
    let events = lines.filter_map(|line| serde_json::from_str(&line).ok());
    for mut event in events.chain(results(work).into_iter().map(Event::Case)) {
        if let Event::Probe { test: path, .. } | Event::Case(Case { file: path, .. }) = &mut event {
            relative(path);
        }
        each(event);
    }
    [EVENTS, RESULTS].into_iter().for_each(|name| _ = fs::remove_file(work.path(name)));
}

fn results(work: &Work) -> Vec<Case> {
    let results = fs::read(work.path(RESULTS)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let results: serde_json::Value = results.unwrap_or_default();
    let mut cases = Vec::new();
    for result in results["testResults"].as_array().into_iter().flatten() {
        let (file, first) = (result["name"].as_str().unwrap_or_default(), cases.len());
        for case in result["assertionResults"].as_array().into_iter().flatten() {
            cases.push(Case {
                file: file.into(),
                name: case["fullName"].as_str().unwrap_or_default().trim().into(),
                outcome: serde_json::from_value(case["status"].clone()).unwrap_or(Outcome::Skipped),
                seconds: case["duration"].as_f64().unwrap_or(0.0) / 1000.0,
            });
        }
        if result["status"] == "failed" && cases[first..].iter().all(|case| case.outcome != Outcome::Failed) {
            cases.push(Case { file: file.into(), name: String::new(), outcome: Outcome::Failed, seconds: 0.0 });
        }
    }
    cases
}
