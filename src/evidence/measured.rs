//! All that was measured, as the store keeps it. Evidence belongs to texts, by their hashes, and not to line numbers.

use std::collections::{BTreeMap, BTreeSet};

use compact_str::CompactString;
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::cases::Cases;
use super::lines::Lines;
use crate::scan::facts::{Facts, Function};
use crate::scan::index::{FunctionId, Index};

/// Stands for one text of one function of one file.
pub type Key = u64;

/// A hash of all the project's code at one time.
pub type State = u64;

/// All of a store.
#[derive(Clone, Default, PartialEq)]
pub struct Contents {
    pub measured: Measured,
    pub cases: Cases,
    pub lines: Lines,
    /// By digest, the texts of the noted code that differed from [`Measured::commit`].
    pub texts: BTreeMap<u64, String>,
}

/// The part of a store that every answer needs.
#[derive(Clone, Default, PartialEq)]
pub struct Measured {
    /// By path, the code, the settings and the data that tests read, as they were when the store was last written.
    /// What differs from it is new or edited.
    pub files: BTreeMap<String, Version>,
    /// By path, one hash for all the code directly in a folder whose files are not noted one by one.
    pub folders: BTreeMap<String, u64>,
    /// The commit that was checked out then, or nothing. It has the texts with which later ones are compared.
    pub commit: String,
    /// The files of data that were read on import or into a cache, so that any test may rely on them.
    pub shared_reads: BTreeSet<String>,
    pub functions: BTreeMap<Key, Coverage>,
    /// No id is given out twice.
    pub next_function_id: u32,
    /// By path.
    pub tests: BTreeMap<String, Traced>,
    /// By a hash of the function's key and of the change.
    pub mutants: BTreeMap<u64, Judged>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Version {
    pub digest: u64,
    /// Of a source: the hash of its text outside functions, and the keys of its functions, sorted.
    pub outer: u64,
    pub functions: Vec<Key>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Coverage {
    /// Stands for this text of the function in the store's sets.
    pub id: u32,
    /// A hash of its file and name, which every text of the function shares.
    pub place: u64,
    /// Its file and qualified name, for those who query the store.
    pub file: Box<str>,
    pub name: CompactString,
    /// It ran, under tests that are not known.
    pub ran_untraced: bool,
    /// It ran on import or in a long-lived fixture, where any test may rely on it.
    pub shared: bool,
    pub never_ran: bool,
    /// It may have run where that cannot be seen, or it ran under unknown tests before the latest changes.
    pub may_have_run: bool,
    /// Imports and calls led to it from a test when the store was last written.
    pub was_reached: bool,
    /// The code in which a run last saw it, and when.
    pub state: State,
    pub at: CompactString,
}

/// What one text of a test file ran.
#[derive(Clone, Default, PartialEq)]
pub struct Traced {
    pub digest: u64,
    pub state: State,
    pub at: String,
    /// The ids of the functions.
    pub functions: RoaringBitmap,
    /// All of its cases ran to their end.
    pub is_complete: bool,
    /// `functions` is all that it would run now.
    pub is_exact: bool,
    /// Something that it loads, reads or runs has changed since.
    pub has_lapsed: bool,
    /// A run of all tests showed that its runner finds none in it.
    pub is_uncollected: bool,
    /// The files of data that it opened.
    pub reads: BTreeSet<String>,
    /// For those of them that only its cases read, the ids of those. `None` if its shim does not see every read.
    pub reading_cases: Option<BTreeMap<String, BTreeSet<u32>>>,
    /// The user's own command, if that ran it.
    pub command: Option<Vec<String>>,
    /// The ids of its cases, and of those among them that failed and so stopped short.
    pub cases: RoaringBitmap,
    pub failed_cases: RoaringBitmap,
    /// The cases that ran a function which has changed since.
    pub lapsed_cases: RoaringBitmap,
    /// The cases that start a process which may use any code unseen, if that is known.
    pub spawning_cases: Option<RoaringBitmap>,
    /// Those of `functions` that ran outside any case, so that every case may rely on them.
    pub outside_cases: RoaringBitmap,
    /// Each case that has neither failed nor lapsed would run the same again.
    pub cases_hold: bool,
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
    /// It does not compile, and counts for nothing.
    Unviable,
}

/// A mutant's verdict.
#[derive(Clone, PartialEq, Deserialize)]
pub struct Judged {
    /// Its function; outside functions, the digest of its file.
    pub owner: Key,
    /// Outside functions, the path of its file.
    #[serde(default)]
    pub file: Option<String>,
    /// It is in a default argument, which may be evaluated though the function is never called.
    #[serde(default)]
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
    /// The record of one text of a function. If there is none, it is made.
    pub fn coverage_mut(&mut self, key: Key) -> &mut Coverage {
        self.functions.entry(key).or_insert_with(|| {
            self.next_function_id += 1;
            Coverage { id: self.next_function_id - 1, ..Coverage::default() }
        })
    }

    pub fn id_of(&self, key: Key) -> Option<u32> {
        self.functions.get(&key).map(|coverage| coverage.id)
    }

    /// The ids of the functions that fit.
    pub fn ids_where(&self, fits: impl Fn(Key, &Coverage) -> bool) -> RoaringBitmap {
        let mut ids: Vec<_> = self.functions.iter().filter(|(key, it)| fits(**key, it)).map(|(_, it)| it.id).collect();
        ids.sort_unstable();
        ids.into_iter().collect()
    }
}

impl Coverage {
    /// Says which function it is of.
    pub fn describe(&mut self, path: &str, function: &Function) -> &mut Self {
        if self.name.is_empty() {
            (self.place, self.file, self.name) = (place(path, function), path.into(), function.qualified_name.clone());
        }
        self
    }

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
