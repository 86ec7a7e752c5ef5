//! A project that stays in memory. A call asks what has changed since the last, and redoes only that.

mod premises;
mod stores;
#[cfg(test)]
mod tests;
mod tree;
mod waiting;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;

use super::session::Session;
use crate::evidence::model::Model;
use crate::scan::index::Index;
use crate::scan::index::known::Known;
use crate::scan::index::update::Patch;
use crate::workspace::paths;
use crate::workspace::probes::{Probes, Recording};
use crate::workspace::rules::Rules;
use crate::workspace::walk::Guide;
use stores::Stores;
use tree::Tree;

/// How long an update waits for other calls to finish with the model. After that, it works on a copy.
const PATIENCE: Duration = Duration::from_millis(30);

pub struct Resident {
    pub root: PathBuf,
    /// It is locked while the model is brought up to date, and not while a call works with the model.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// `None` before the first call, and if the project cannot be watched.
    tree: Option<Tree>,
    cannot_be_watched: bool,
    current: Option<Current>,
    /// How many files were read since the cache was written.
    unsaved: usize,
    /// When the last call began, and whether it gave no model.
    read_at: Option<SystemTime>,
    has_failed: bool,
    next_poll: Option<Instant>,
}

struct Current {
    model: Arc<Model>,
    stores: Stores,
    /// A model reads files as it works things out, such as the installed packages when it judges a change of a lock.
    recording: Recording,
    /// Those of them that are not listed, and of whose changes no patch tells.
    unlisted: Probes,
}

impl Resident {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), state: Mutex::default() }
    }

    /// After a panic nothing is trusted.
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(|poisoned| {
            let mut state = poisoned.into_inner();
            *state = State::default();
            self.state.clear_poison();
            state
        })
    }

    /// Makes the next call read the project afresh.
    pub fn forget(&self) {
        *self.state() = State::default();
    }

    pub fn model(&self, session: &Session) -> Result<Arc<Model>> {
        let mut state = self.state();
        state.read_at = Some(SystemTime::now());
        let model = state.renew(&self.root, session);
        state.has_failed = model.is_err();
        if let Some(why) = state.tree.as_ref().and_then(Tree::failure).map(str::to_owned) {
            state.give_up_watching(&self.root, &why, session);
        }
        let model = model?;
        if session.save(&model.index, state.unsaved) {
            state.unsaved = 0;
        }
        Ok(model)
    }
}

impl State {
    fn renew(&mut self, root: &Path, session: &Session) -> Result<Arc<Model>> {
        if self.tree.is_none() && !self.cannot_be_watched {
            match Tree::new(root) {
                Ok(tree) => self.tree = Some(tree),
                Err(why) => self.give_up_watching(root, &why, session),
            }
        }
        if let (Some(tree), Some(current)) = (&mut self.tree, &mut self.current)
            && let Some(patch) = tree.patch(&current.model.index)
        {
            tree.settle();
            if let Some(model) = self.apply(root, patch)? {
                return Ok(model);
            }
        }
        self.walk(root, session)
    }

    fn give_up_watching(&mut self, root: &Path, why: &str, session: &Session) {
        (self.tree, self.cannot_be_watched) = (None, true);
        session.warn(&format!("{} is not watched, so it is walked for each answer: {why}", root.display()));
    }

    /// `None` if another call still works with the model. The project must then be walked.
    fn apply(&mut self, root: &Path, mut patch: Patch) -> Result<Option<Arc<Model>>> {
        let Some(mut current) = self.current.take() else { return Ok(None) };
        let is_store_current = current.stores.are_current(root);
        if patch.is_empty() && is_store_current && current.has_seen_no_change() {
            return Ok(Some(Arc::clone(&self.current.insert(current).model)));
        }
        if !is_store_current {
            let old = std::mem::replace(&mut current.stores, Stores::read(root));
            for file in current.stores.readopted(&old, &current.model.index) {
                patch.read_again(&current.model.index, file);
            }
        }
        let stored = Arc::clone(&current.stores.stored);
        if patch.is_empty() {
            return Ok(Some(self.keep(current.model.with(stored), current.stores)));
        }
        if !becomes_free(&current.model) {
            self.current = Some(current);
            return Ok(None);
        }
        let Current { model, stores, .. } = current;
        let Some((mut index, kept)) = Arc::into_inner(model).and_then(Model::into_parts) else { return Ok(None) };
        let update = index.update(patch, |path| stores.with_cases.contains(path))?;
        self.unsaved += index.files_read;
        Ok(Some(self.keep(Model::resume(index.into(), stored, kept, update), stores)))
    }

    /// Lists the whole project, and reads the files that neither the last model nor the cache knows as they are.
    fn walk(&mut self, root: &Path, session: &Session) -> Result<Arc<Model>> {
        tracing::debug!("walking the whole project");
        let recall = || match self.current.take() {
            Some(current) => known_of(current),
            None => session.recall(root),
        };
        let build = |guide: Option<&Guide>| {
            Index::build_guided(root, Rules::Native, session.languages, Some(recall), &session.progress, guide)
        };
        let mut index = match &mut self.tree {
            Some(tree) => tree.walk(root, |guide| build(Some(guide)))?,
            None => build(None)?,
        };
        let stores = Stores::read(root);
        index.adopt_tests(stores.stored.files_with_cases());
        self.unsaved += index.files_read;
        Ok(self.keep(Model::new(index.into(), Arc::clone(&stores.stored)), stores))
    }

    fn keep(&mut self, model: Model, stores: Stores) -> Arc<Model> {
        let recording = Recording::start(&model.index.root);
        let current = Current { model: model.into(), stores, recording, unlisted: Probes::default() };
        Arc::clone(&self.current.insert(current).model)
    }
}

impl Current {
    fn has_seen_no_change(&mut self) -> bool {
        let index = &self.model.index;
        for probe in self.recording.take() {
            let path = paths::relative_to(&index.root, &probe.path);
            if !path.is_some_and(|path| index.find(&path).is_some() || index.others.contains(&path)) {
                self.unlisted.extend([probe]);
            }
        }
        self.unlisted.hold()
    }
}

/// Waits a little for the calls that still work with a model, or with another of the same code.
fn becomes_free(model: &Arc<Model>) -> bool {
    let start = Instant::now();
    while Arc::strong_count(model) > 1 || Arc::strong_count(&model.analysis) > 1 {
        if start.elapsed() > PATIENCE {
            return false;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    true
}

/// The facts are moved if no call works with them any more, and copied otherwise.
fn known_of(current: Current) -> Known {
    let index = Arc::clone(&current.model.index);
    drop(current);
    Arc::try_unwrap(index).map_or_else(|shared| Known::copy_of(&shared), Known::from)
}
