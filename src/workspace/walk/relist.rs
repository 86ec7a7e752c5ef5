//! Lists again only the parts of a project that have changed, by the rules of the whole walk.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::{Guide, KeptFolders, Listing, Tracked, list_guided};
use crate::workspace::config::Config;
use crate::workspace::git::state::tracking_version;
use crate::workspace::probes::Version;
use crate::workspace::rules::Policy;
use crate::workspace::{folders, paths};

/// What a walk leaves for the next.
pub struct Walked {
    /// The folders that it looked into.
    entered: BTreeSet<String>,
    tracked: Tracked,
    tracking: Version,
}

impl Walked {
    /// Has `walk` list the whole project with a guide that calls `watch` for each folder.
    pub fn by<T>(root: &Path, watch: &(dyn Fn(&str) + Sync), walk: impl FnOnce(&Guide) -> T) -> (T, Self) {
        let (tracking, tracked) = (tracking_version(root), Tracked::new(root));
        let (result, entered) = guided(&tracked, None, watch, walk);
        (result, Self { entered, tracked, tracking })
    }

    pub fn has_entered(&self, folder: &str) -> bool {
        self.entered.contains(folder)
    }

    /// `path`, or the folder above it that was not looked into, and so must be judged as a whole.
    pub fn outermost_unknown<'p>(&self, path: &'p str) -> &'p str {
        paths::ancestors(path).find(|outer| self.has_entered(paths::parent(outer))).unwrap_or_default()
    }

    /// The paths that git has begun or ceased to track since the last call, if that matters to the walk.
    pub fn retracked(&mut self, root: &Path) -> Vec<String> {
        let tracking = tracking_version(root);
        if std::mem::replace(&mut self.tracking, tracking).is_same(tracking) {
            return Vec::new();
        }
        let before = std::mem::replace(&mut self.tracked, Tracked::new(root));
        if !before.was_asked() {
            return Vec::new();
        }
        let mut differing = Vec::new();
        let mut old = before.files().iter().peekable();
        for path in self.tracked.files().iter() {
            differing.extend(std::iter::from_fn(|| old.next_if(|&old| old < path)));
            if old.next_if_eq(&path).is_none() {
                differing.push(path);
            }
        }
        differing.into_iter().chain(old).map(str::to_owned).collect()
    }

    /// Lists the `parts`, each a file or folder in a folder that was entered. `None` if more than they may differ.
    pub fn relist(
        &mut self,
        root: &Path,
        (policy, config): (&Policy, &Config),
        parts: &BTreeSet<String>,
        watch: &(dyn Fn(&str) + Sync),
    ) -> Option<Listing> {
        let walk = |guide: &Guide| list_guided(root, policy, config, Some(&KeptFolders::default()), Some(guide));
        let (listing, entered) = guided(&self.tracked, Some(parts), watch, walk);
        if !parts.iter().all(|part| entered.contains(paths::parent(part))) {
            return None;
        }
        for part in parts {
            self.forget(part);
        }
        self.entered.extend(entered);
        Some(listing)
    }

    /// Forgets a folder and those below it.
    fn forget(&mut self, folder: &str) {
        if self.entered.remove(folder) {
            self.entered.extract_if(format!("{folder}/")..format!("{folder}0"), |_| true).for_each(drop);
        }
    }
}

/// Whether a file of this name decides which of the files beside it are listed.
pub fn steers_the_walk(path: &str) -> bool {
    let (folder, name) = (paths::parent(path), paths::file_name(path));
    name == ".gitignore" || folders::marks_as_foreign(folder, name)
}

fn guided<T>(
    tracked: &Tracked,
    only: Option<&BTreeSet<String>>,
    watch: &(dyn Fn(&str) + Sync),
    walk: impl FnOnce(&Guide) -> T,
) -> (T, BTreeSet<String>) {
    let entered = Mutex::new(Vec::new());
    let enter = |folder: &str| {
        watch(folder);
        entered.lock().unwrap_or_else(PoisonError::into_inner).push(folder.to_owned());
    };
    let result = walk(&Guide { enter: &enter, tracked, only });
    (result, entered.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().collect())
}
