//! What one command or tool call works with, and the one way in which it gets a project's model.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};

use super::resident::Resident;
use crate::evidence::model::{Model, Stored};
use crate::scan::index::Index;
use crate::scan::index::cache::Cache;
use crate::scan::index::known::Known;
use crate::workspace::languages::Languages;
use crate::workspace::progress::Progress;
use crate::workspace::root;
use crate::workspace::rules::Rules;

/// How many projects a server keeps in memory.
const MAX_RESIDENT: usize = 4;
/// The cache is written anew once more than one file in this many had to be read. Less is quicker to read again.
const REWRITE_RATIO: usize = 50;

#[derive(Clone, Default)]
pub struct Session {
    pub progress: Arc<Progress>,
    /// Those that the user chose. They take the place of each project's own choice.
    pub languages: Option<Languages>,
    cache: Option<Arc<Cache>>,
    memory: Option<Arc<Memory>>,
}

/// What a session that watches keeps from call to call.
struct Memory {
    /// The projects that were asked for last, latest last.
    projects: Mutex<Vec<Arc<Resident>>>,
    warn: fn(&str),
    warned: Mutex<Vec<String>>,
}

impl Session {
    pub fn new(cache: Option<Cache>) -> Self {
        Self { cache: cache.map(Arc::new), ..Self::default() }
    }

    /// Keeps the projects that it is asked for in memory, and watches them. `warn` is told once of each that it cannot.
    pub fn watching(self, warn: fn(&str)) -> Self {
        Self { memory: Some(Memory { projects: Mutex::default(), warn, warned: Mutex::default() }.into()), ..self }
    }

    /// The same settings and memory, with a progress of its own.
    pub fn for_one_call(&self) -> Self {
        Self { progress: Arc::default(), ..self.clone() }
    }

    /// The project at `root` as it is now. Drop it before asking again: one that is still held cannot be updated in
    /// place, and the project is walked.
    pub fn model(&self, root: &Path, rules: Rules) -> Result<Arc<Model>> {
        let root = &root::exact(root)?;
        tracing::debug!(?root, "reading the project");
        let keeps_facts = rules.policy().uses_cache;
        if let Some(memory) = self.memory.as_ref().filter(|_| keeps_facts) {
            return memory.project(root).model(self);
        }
        let recall = (keeps_facts && self.cache.is_some()).then_some(|| self.recall(root));
        let mut index = Index::build(root, rules, self.languages, recall, &self.progress)?;
        let stored = Stored::read(root, rules);
        index.adopt_tests(stored.files_with_cases());
        if keeps_facts {
            self.save(&index, index.files_read + index.folders.renewed());
        }
        Ok(Model::new(index.into(), stored).into())
    }

    /// Sleeps until the files of the project differ from those of its last model by gapscan's own rules; what is ignored
    /// and the stores do not count. False if `limit` passed first. The change is left for [`Self::model`] to take in.
    pub fn wait_for_change(&self, root: &Path, limit: Option<Duration>) -> Result<bool> {
        let memory = self.memory.as_ref().context("this session does not watch")?;
        Ok(memory.project(&root::exact(root)?).wait_for_change(limit))
    }

    pub fn forget(&self, root: &Path) {
        let find = |memory: &Arc<Memory>| lock(&memory.projects).iter().find(|project| project.root == root).cloned();
        if let Some(project) = self.memory.as_ref().and_then(find) {
            project.forget();
        }
        if let Some(cache) = &self.cache {
            cache.forget(root);
        }
    }

    pub(super) fn recall(&self, root: &Path) -> Known {
        self.cache.as_ref().and_then(|cache| cache.load(root)).unwrap_or_default()
    }

    /// Writes the cache if it lacks many files, and says whether it did.
    pub(super) fn save(&self, index: &Index, unsaved: usize) -> bool {
        let Some(cache) = self.cache.as_ref().filter(|_| unsaved * REWRITE_RATIO > index.files.len()) else {
            return false;
        };
        if let Err(error) = cache.save(index) {
            tracing::debug!("the cache was not written: {error:#}");
        }
        true
    }

    /// Says each thing only once.
    pub(super) fn warn(&self, message: &str) {
        let Some(memory) = &self.memory else { return };
        let mut warned = lock(&memory.warned);
        if !warned.iter().any(|said| said == message) {
            warned.push(message.into());
            (memory.warn)(message);
        }
    }
}

impl Memory {
    fn project(&self, root: &Path) -> Arc<Resident> {
        let mut projects = lock(&self.projects);
        let known = projects.iter().position(|project| project.root == root).map(|at| projects.remove(at));
        let project = known.unwrap_or_else(|| Resident::new(root).into());
        projects.push(Arc::clone(&project));
        let oldest = (projects.len() > MAX_RESIDENT).then(|| projects.remove(0));
        // To free a project takes a while, for which other calls need not wait.
        drop(projects);
        drop(oldest);
        project
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
