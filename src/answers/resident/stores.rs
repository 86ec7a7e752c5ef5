//! Keeps a project's stores for as long as nobody writes them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use crate::evidence::model::Stored;
use crate::evidence::{snapshot, store};
use crate::scan::index::{FileId, Index};
use crate::scan::syntax::Role;
use crate::workspace::probes::Version;
use crate::workspace::rules::Rules;

pub struct Stores {
    pub stored: Arc<Stored>,
    /// The files of which a run reported cases.
    pub with_cases: BTreeSet<String>,
    version: Version,
}

/// They may lie anywhere and need not exist, so they are looked at on each call, and not watched.
fn version(root: &Path) -> Version {
    Version::of_content(&store::path(root)).and(Version::of_content(&root.join(snapshot::PATH)))
}

impl Stores {
    pub fn read(root: &Path) -> Self {
        let version = version(root);
        let stored = Stored::read(root, Rules::Native);
        Self {
            with_cases: stored.files_with_cases().map(str::to_owned).collect(),
            // What kept a store from being read may pass.
            version: if stored.problem.is_some() { Version::default() } else { version },
            stored: stored.into(),
        }
    }

    pub fn are_current(&self, root: &Path) -> bool {
        self.version.is_same(version(root))
    }

    /// The files of an index that has adopted the tests of `old`, which these stores may make a test or no longer one.
    pub fn readopted(&self, old: &Self, index: &Index) -> Vec<FileId> {
        let gained = self.with_cases.difference(&old.with_cases).filter_map(|path| index.find(path));
        let lost = old.with_cases.difference(&self.with_cases).filter_map(|path| index.find(path));
        let gained = gained.filter(|&id| !index.file(id).is_runnable());
        gained.chain(lost.filter(|&id| index.file(id).role != Role::Runnable)).collect()
    }
}
