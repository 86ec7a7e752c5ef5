//! Which version each file of the project has, so that two moments can be compared.

use std::path::Path;
use std::time::SystemTime;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::evidence::{diff, store};
use crate::scan::index::{File, Index};
use crate::scan::lines;
use crate::workspace::{paths, read};

pub struct Snapshot {
    versions: FxHashMap<Box<str>, Version>,
    taken: SystemTime,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    /// The digest of code that was parsed. Saving it unchanged is no change.
    Text(u64),
    /// Any other file may be large, so only its size and time are taken.
    Written(Option<(u64, SystemTime)>),
}

fn size_and_time(path: &Path) -> Option<(u64, SystemTime)> {
    path.metadata().and_then(|metadata| Ok((metadata.len(), metadata.modified()?))).ok()
}

/// The swap, backup and lock files of Vim, Emacs, Kate and JetBrains' editors, and the Finder's notes.
fn is_of_an_editor(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_swap = name.starts_with('.') && [".swp", ".swo", ".swx", ".kate-swp"].iter().any(|end| name.ends_with(end));
    is_swap
        || name.ends_with('~')
        || name.starts_with(".#")
        || (name.starts_with('#') && name.ends_with('#'))
        || name.contains("___jb_")
        || matches!(name, "4913" | ".DS_Store")
}

impl Snapshot {
    pub fn of(index: &Index) -> Self {
        let taken = SystemTime::now();
        let store = std::path::absolute(store::path(&index.root)).ok();
        let store = store.and_then(|store| paths::relative_to(&index.root, &store));
        // The store's journal has its name and a suffix.
        let is_own = |path: &str| diff::is_own_file(path) || store.as_ref().is_some_and(|it| path.starts_with(it));
        let written = |path: &str| Version::Written(size_and_time(&index.root.join(path)));
        let of_code = |file: &File| match file.facts.problem {
            None => (file.path.clone(), Version::Text(file.facts.digest)),
            Some(_) => (file.path.clone(), written(&file.path)),
        };
        let others = (0..index.others.len()).into_par_iter().map(|at| index.others.get(at));
        let all = index.files.par_iter().map(of_code).chain(others.map(|path| (path.into(), written(path))));
        Self { versions: all.filter(|(path, _)| !is_of_an_editor(path) && !is_own(path)).collect(), taken }
    }

    pub fn version(&self, path: &str) -> Option<Version> {
        self.versions.get(path).copied()
    }

    /// The files that `later` has in another version, or that only one of the two has, sorted.
    pub fn differences(&self, later: &Self) -> Vec<String> {
        let edited = self.versions.iter().filter(|&(path, version)| later.versions.get(path) != Some(version));
        let new = later.versions.iter().filter(|(path, _)| !self.versions.contains_key(*path));
        let mut paths: Vec<_> = edited.chain(new).map(|(path, _)| path.to_string()).collect();
        paths.sort_unstable();
        paths
    }

    /// Whether a file of the snapshot is no longer on the disk as it was.
    pub fn is_outdated(&self, root: &Path, path: &str) -> bool {
        let whole = root.join(path);
        match (self.version(path), size_and_time(&whole)) {
            (None, _) => false,
            (Some(Version::Written(then)), now) => then != now,
            (Some(Version::Text(_)), None) => true,
            (Some(Version::Text(digest)), Some((_, written))) => {
                // File systems round their times down by up to two seconds.
                let is_old = self.taken.duration_since(written).is_ok_and(|age| age.as_secs() > 2);
                !is_old && read::read_text(&whole).is_ok_and(|text| lines::digest(&text) != digest)
            }
        }
    }
}
