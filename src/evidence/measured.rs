//! All that was measured, as the store keeps it. Evidence belongs to texts, by their hashes, and never to lines.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::scan::facts::{Facts, Function};
use crate::scan::index::{FunctionId, Index};

/// Stands for one text of one function of one file.
pub type Key = u64;

/// A hash of all the project's code at one time.
pub type State = u64;

#[derive(Clone, Default, PartialEq)]
pub struct Measured {
    /// By path, the code, the settings and the data that tests read, as they were when the store was last written. What differs from it is new or edited.
    pub files: BTreeMap<String, Version>,
    pub functions: BTreeMap<Key, Coverage>,
    /// By path.
    pub tests: BTreeMap<String, Traced>,
    /// By path, empty if unknown.
    pub results: BTreeMap<String, Results>,
    /// By a hash of the function's key and of the change.
    pub mutants: BTreeMap<u64, Judged>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub digest: u64,
    /// Of a source: the hash of its text outside functions, and the keys of its functions, sorted.
    pub outer: u64,
    pub functions: Vec<Key>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coverage {
    /// A hash of its file and name, which every text of the function shares.
    pub place: u64,
    /// It ran, under tests that are not known.
    pub ran_untraced: bool,
    /// It ran on import or in a long-lived fixture, where any test may rely on it.
    pub shared: bool,
    pub never_ran: bool,
    /// It may have run where that cannot be seen, or it ran under unknown tests before the latest changes.
    #[serde(skip_serializing_if = "Not::not")]
    pub may_have_run: bool,
    /// Imports and calls led to it from a test when the store was last written.
    #[serde(skip_serializing_if = "Not::not")]
    pub was_reached: bool,
    /// The code in which a run last watched it, and when.
    pub state: State,
    pub at: String,
}

/// What one text of a test file ran.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Traced {
    pub digest: u64,
    pub state: State,
    pub at: String,
    /// Sorted.
    pub functions: Vec<Key>,
    /// All of its cases ran to their end.
    pub is_complete: bool,
    /// `functions` is all that it would run now.
    pub is_exact: bool,
    /// Something that it loads, reads or runs has changed since.
    #[serde(skip_serializing_if = "Not::not")]
    pub has_lapsed: bool,
    /// A run of all tests showed that its runner finds none in it.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_uncollected: bool,
    /// The files of data that it opened.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub reads: BTreeSet<String>,
    /// The user's own command, if that ran it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Vec<String>>,
}

/// The latest outcome of each case of a test file.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub digest: u64,
    pub cases: BTreeMap<String, CaseResult>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct CaseResult {
    pub outcome: Outcome,
    pub seconds: f64,
    pub state: State,
    pub at: String,
    /// It has both passed and failed on the same code.
    pub is_flaky: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Skipped,
    Passed,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Killed,
    Survived,
    Timeout,
    Uncovered,
    NotRun,
}

/// A mutant's verdict.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Judged {
    /// Its function; outside functions, the digest of its file.
    pub owner: Key,
    /// Outside functions, the path of its file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// It is in a default argument, which may be evaluated though the function is never called.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_in_signature: bool,
    /// How many mutants the owner has.
    pub siblings: usize,
    /// Counted from its function's line.
    pub line: u32,
    pub operator: String,
    pub before: String,
    pub after: String,
    pub status: Status,
    /// The test that killed it, or some that ran it, each with the digest of its file.
    pub tests: Vec<(String, u64)>,
    /// A hash of all the tests that could have killed it.
    pub basis: u64,
    pub at: String,
}

impl Measured {
    /// The files of which a run reported cases.
    pub fn files_with_cases(&self) -> impl Iterator<Item = &str> {
        let has_cases = |path: &&String| self.results.get(*path).is_some_and(|results| !results.cases.is_empty());
        self.tests.keys().filter(has_cases).map(String::as_str)
    }
}

impl Coverage {
    /// Whether `gapscan run` watched it. A report says only what ran.
    pub fn was_watched(&self) -> bool {
        self.state != 0
    }
}

impl Judged {
    pub fn has_killer(&self) -> bool {
        self.status.is_caught() && !self.tests.is_empty()
    }

    pub fn shows_that_body_runs(&self) -> bool {
        !self.is_in_signature && (self.status.is_caught() || self.status == Status::Survived)
    }
}

impl Status {
    pub fn is_caught(self) -> bool {
        matches!(self, Self::Killed | Self::Timeout)
    }
}

impl Results {
    /// Keeps the later of two outcomes.
    pub fn add(&mut self, name: String, mut new: CaseResult) {
        if let Some(old) = self.cases.get(&name) {
            let differs = old.outcome != new.outcome && old.outcome.min(new.outcome) != Outcome::Skipped;
            let is_flaky = old.is_flaky || new.is_flaky || (differs && old.state == new.state);
            new = CaseResult { is_flaky, ..if old.at > new.at { old.clone() } else { new } };
        }
        self.cases.insert(name, new);
    }
}

impl Version {
    pub fn of(path: &str, facts: &Facts) -> Self {
        let mut functions = keys(path, &facts.functions);
        functions.sort_unstable();
        Self { digest: facts.digest, outer: facts.outer_digest, functions }
    }
}

pub fn place(path: &str, function: &Function) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(function.qualified_name.as_bytes(), xxh3_64(path.as_bytes()))
}

/// Twins, with one name and one text, are told apart by their order.
pub fn keys(path: &str, functions: &[Function]) -> Vec<Key> {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut twins = 0;
    let key = |function: &Function| {
        let key = place(path, function) ^ function.digest;
        twins += u64::from(seen.contains(&key));
        if seen.insert(key) { key } else { key.wrapping_add(twins) }
    };
    functions.iter().map(key).collect()
}

pub fn place_of(index: &Index, function: FunctionId) -> u64 {
    let (file, function) = index.function(function);
    place(&file.path, function)
}

pub fn state(index: &Index) -> State {
    let mut hash = Xxh3::new();
    for file in &index.files {
        hash.update(&file.facts.digest.to_le_bytes());
    }
    hash.digest()
}
