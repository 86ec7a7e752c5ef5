//! Follows the files of one project, and works out what its index lacks.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::premises::Premises;
use crate::scan::index::Index;
use crate::scan::index::update::Patch;
use crate::workspace::paths;
use crate::workspace::probes::Recording;
use crate::workspace::walk::Guide;
use crate::workspace::walk::relist::{Walked, steers_the_walk};
use crate::workspace::watch::{Changes, Watcher};

/// With more changed paths or files than this, a walk of the whole project is about as quick.
const MAX_CHANGES: usize = 2000;

pub struct Tree {
    watcher: Arc<Watcher>,
    /// Why some folder is not watched.
    failure: OnceLock<String>,
    /// `None` if only a walk of the whole project can tell what has changed.
    followed: Option<Followed>,
}

struct Followed {
    walked: Walked,
    premises: Premises,
    /// The paths of which the watcher has told, and the index does not know yet.
    written: BTreeSet<String>,
    /// Likewise those that git has begun or ceased to track.
    retracked: BTreeSet<String>,
}

impl Tree {
    pub fn new(root: &Path) -> Result<Self, String> {
        Ok(Self { watcher: Watcher::new(root)?.into(), failure: OnceLock::new(), followed: None })
    }

    pub fn watcher(&self) -> Arc<Watcher> {
        Arc::clone(&self.watcher)
    }

    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    fn watch(&self, root: &Path, folder: &str) {
        if self.failure.get().is_none()
            && let Err(why) = self.watcher.add_folder(&if folder.is_empty() { root.into() } else { root.join(folder) })
        {
            _ = self.failure.set(why);
        }
    }

    /// Has `build` walk the whole project, and follows it from there.
    pub fn walk(&mut self, root: &Path, build: impl FnOnce(&Guide) -> Result<Index>) -> Result<Index> {
        self.followed = None;
        self.watcher.changes();
        let recording = Recording::start(root);
        let (index, walked) = Walked::by(root, &|folder| self.watch(root, folder), build);
        let index = index?;
        let mut premises = Premises::default();
        premises.add(root, &walked, recording.take());
        self.followed = Some(Followed { walked, premises, written: BTreeSet::new(), retracked: BTreeSet::new() });
        Ok(index)
    }

    /// All that has changed up to now, or `None` if the whole project must be walked. Until [`Self::settle`] is called,
    /// the same changes are given again.
    pub fn patch(&mut self, index: &Index) -> Option<Patch> {
        let mut followed = self.followed.take()?;
        let patch = self.follow(&mut followed, index).filter(|patch| patch.files_to_read() <= MAX_CHANGES)?;
        self.followed = self.failure.get().is_none().then_some(followed);
        self.followed.is_some().then_some(patch)
    }

    /// Says that the index has all that [`Self::patch`] gave.
    pub fn settle(&mut self) {
        if let Some(followed) = &mut self.followed {
            followed.written.clear();
            followed.retracked.clear();
        }
    }

    fn follow(&self, followed: &mut Followed, index: &Index) -> Option<Patch> {
        let (root, Followed { walked, premises, written, retracked }) = (&index.root, followed);
        let Changes::Paths(changed) = self.watcher.changes() else { return None };
        for path in changed {
            path.strip_prefix(root).ok()?.to_str()?;
            written.insert(paths::relative_to(root, &path)?);
        }
        let is_far_reaching = |path: &String| path.is_empty() || steers_the_walk(path);
        if written.len() > MAX_CHANGES || written.iter().any(is_far_reaching) || !premises.hold(written.iter()) {
            return None;
        }
        retracked.extend(walked.retracked(root));
        if retracked.len() > MAX_CHANGES {
            return None;
        }
        let is_in_known_folder = |path: &String| walked.has_entered(paths::parent(path)) && !walked.has_entered(path);
        if retracked.is_empty()
            && written.iter().all(is_in_known_folder)
            && let Some(patch) = Patch::of_edits(index, written)
        {
            return Some(patch);
        }

        let parts = outermost(written.iter().chain(&*retracked).map(|path| walked.outermost_unknown(path)).collect());
        let recording = Recording::start(root);
        let rules = (index.rules.policy(), &index.config);
        let mut listing = walked.relist(root, rules, &parts, &|folder| self.watch(root, folder))?;
        index.layout.languages.apply_to_parts(root, &mut listing, &index.others);
        premises.add(root, walked, recording.take());
        Patch::of_listing(index, &parts, listing, |path| paths::ancestors(path).any(|outer| written.contains(outer)))
    }
}

/// Leaves out the paths that lie in another.
fn outermost(all: BTreeSet<&str>) -> BTreeSet<String> {
    let is_inner = |path: &str| paths::ancestors(path).skip(1).any(|outer| all.contains(outer));
    all.iter().filter(|path| !is_inner(path)).map(|&path| path.to_owned()).collect()
}
