//! The failures in the store that are certain to be older than a change. Any other may be the change's own.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use xxhash_rust::xxh3::Xxh3;

use super::diff::Change;
use super::measured::{self, State};
use super::model::Model;
use crate::scan::index::Index;
use crate::scan::lines;
use crate::workspace::git::Git;

pub struct FailedCase {
    pub path: String,
    pub name: String,
    pub state: State,
    pub at: String,
}

/// The cases that failed on the code of the base, or before the base was committed, each as `FILE::CASE`. `changed` are
/// all the paths that are taken to differ from it.
pub fn failed_before(model: &Model, since: Option<&str>, changed: &[String]) -> Result<Vec<String>> {
    let (index, failed) = (&*model.index, model.details().failed_cases().unwrap_or_default());
    if failed.is_empty() {
        return Ok(Vec::new());
    }
    // Files that are named as changed need no repository.
    let Ok(change) = Change::read(index, since) else { return Ok(Vec::new()) };
    let committed = Git::open(&index.root)?.time_of(&change.commit);
    let base = state_of_base(index, &change)?;
    // A state is one of code alone. If only data changed, the time of the edit has to tell.
    let written = |path: &String| Timestamp::try_from(index.root.join(path).metadata().ok()?.modified().ok()?).ok();
    let first_edit = changed.iter().map(written).min().flatten();
    let has_other_code = base != measured::state(index);

    let mut names = Vec::new();
    for case in failed {
        let is_before = |time: Option<Timestamp>| case.at.parse().is_ok_and(|at: Timestamp| Some(at) < time);
        if is_before(committed) || (case.state == base && (has_other_code || is_before(first_edit))) {
            names.push(format!("{}::{}", case.path, case.name).trim_matches(':').to_owned());
        }
    }
    Ok(names)
}

/// What [`measured::state`] gives for the project without the change.
fn state_of_base(index: &Index, change: &Change) -> Result<State> {
    let versions = change.versions(index)?;
    let mut digests: BTreeMap<_, _> = index.files.iter().map(|file| (&*file.path, file.facts.digest)).collect();
    for version in &versions {
        let is_deleted_code = version.new.is_none() && index.languages().of(&version.path).is_some();
        if digests.remove(&*version.path).is_some() || is_deleted_code {
            digests.extend(version.old.as_deref().map(|old| (&*version.path, lines::digest(old))));
        }
    }
    let mut hash = Xxh3::new();
    for digest in digests.values() {
        hash.update(&digest.to_le_bytes());
    }
    Ok(hash.digest())
}
