//! What a run had done when its time ran out, so that the next call can go on from there.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::evidence::tally::Tally;
use crate::evidence::{measured, store};
use crate::scan::index::Index;

#[derive(Default, Serialize, Deserialize)]
pub struct Unfinished {
    /// A hash of what was asked for, and of every file of the project, data included.
    fingerprint: u64,
    /// The test files that ran to their end, and what came of them.
    pub done: Vec<String>,
    pub tests: Tally,
    pub failures: Vec<String>,
    pub has_failed: bool,
}

fn path(index: &Index) -> PathBuf {
    store::path(&index.root).with_extension("unfinished.json")
}

fn fingerprint(index: &Index, request: &str) -> u64 {
    let of_file = |at: u32| {
        let path = index.others.get(at);
        let stamp = index.root.join(path).metadata().ok().map(|it| (it.len(), it.modified().ok()));
        xxh3_64(format!("{path} {stamp:?}").as_bytes())
    };
    let own = [store::path(&index.root), path(index)];
    let is_own = |at: &u32| own.contains(&index.root.join(index.others.get(*at)));
    let others =
        (0..index.others.len()).into_par_iter().filter(|at| !is_own(at)).map(of_file).reduce(|| 0, |a, b| a ^ b);
    xxh3_64(format!("{request} {} {others}", measured::state(index)).as_bytes())
}

impl Unfinished {
    /// What the last call left, if it was for the same `request` and no file has changed since. It is left only once.
    pub fn take(index: &Index, request: &str) -> Option<Self> {
        let text = fs::read(path(index)).ok()?;
        fs::remove_file(path(index)).ok()?;
        serde_json::from_slice::<Self>(&text).ok().filter(|left| left.fingerprint == fingerprint(index, request))
    }

    pub fn leave(mut self, index: &Index, request: &str) -> Result<()> {
        self.fingerprint = fingerprint(index, request);
        let path = path(index);
        fs::write(&path, serde_json::to_vec(&self)?).with_context(|| format!("cannot write {}", path.display()))
    }
}
