//! What a run had done when its time ran out, so that the next call can go on from there.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::evidence::tally::Tally;
use crate::evidence::{measured, store};
use crate::scan::index::Index;

#[derive(Default, Serialize, Deserialize)]
pub struct Unfinished {
    /// The test files that ran to their end, and what came of them.
    pub done: Vec<String>,
    pub tests: Tally,
    pub failures: Vec<String>,
    pub has_failed: bool,
}

/// A file beside the store, in which one call leaves its work for the next.
#[derive(Clone, Copy)]
pub enum Note {
    OfRun,
    /// It spans two runs.
    OfVerification,
}

#[derive(Serialize, Deserialize)]
struct Left<T> {
    /// A hash of what was asked for, and of every file of the project, data included.
    fingerprint: u64,
    work: T,
}

fn fingerprint(index: &Index, request: &str) -> u64 {
    let of_file = |at: u32| {
        let path = index.others.get(at);
        let stamp = index.root.join(path).metadata().ok().map(|it| (it.len(), it.modified().ok()));
        xxh3_64(format!("{path} {stamp:?}").as_bytes())
    };
    let own = [store::path(&index.root), Note::OfRun.path(index), Note::OfVerification.path(index)];
    let is_own = |at: &u32| own.contains(&index.root.join(index.others.get(*at)));
    let others =
        (0..index.others.len()).into_par_iter().filter(|at| !is_own(at)).map(of_file).reduce(|| 0, |a, b| a ^ b);
    xxh3_64(format!("{request} {} {others}", measured::state(index)).as_bytes())
}

impl Note {
    fn path(self, index: &Index) -> PathBuf {
        store::path(&index.root).with_extension(match self {
            Self::OfRun => "unfinished.json",
            Self::OfVerification => "unverified.json",
        })
    }

    /// What the last call left, if it was for the same `request` and no file has changed since. It is left only once.
    pub fn take<T: DeserializeOwned>(self, index: &Index, request: &str) -> Option<T> {
        let text = fs::read(self.path(index)).ok()?;
        fs::remove_file(self.path(index)).ok()?;
        let left: Left<T> = serde_json::from_slice(&text).ok()?;
        (left.fingerprint == fingerprint(index, request)).then_some(left.work)
    }

    pub fn leave(self, index: &Index, request: &str, work: impl Serialize) -> Result<()> {
        let (path, left) = (self.path(index), Left { fingerprint: fingerprint(index, request), work });
        fs::write(&path, serde_json::to_vec(&left)?).with_context(|| format!("cannot write {}", path.display()))
    }
}
