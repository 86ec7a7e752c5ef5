//! What one command or tool call works with, and the one way in which it gets a project's model.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use crate::evidence::model::{Model, Stored};
use crate::scan::index::Index;
use crate::scan::index::cache::Cache;
use crate::scan::index::known::Known;
use crate::workspace::progress::Progress;
use crate::workspace::rules::Rules;

/// How many projects a server keeps in memory.
const MAX_RESIDENT: usize = 4;
/// The cache is written anew once more than one file in this many had to be read. Less is quicker to read again.
const REWRITE_RATIO: usize = 50;

#[derive(Clone, Default)]
pub struct Session {
    pub progress: Arc<Progress>,
    cache: Option<Arc<Cache>>,
    /// The projects that were asked for last, latest last.
    resident: Arc<Mutex<Vec<Arc<Index>>>>,
}

impl Session {
    pub fn new(cache: Option<Cache>) -> Self {
        Self { cache: cache.map(Arc::new), ..Self::default() }
    }

    /// The same settings and memory, with a progress of its own.
    pub fn for_one_call(&self) -> Self {
        Self { progress: Arc::default(), ..self.clone() }
    }

    /// The project at `root` as it is now. Only facts are ever reused, so all that follows from them is fresh.
    pub fn model(&self, root: &Path, rules: Rules) -> Result<Model> {
        let root = &crate::workspace::root::exact(root)?;
        tracing::debug!(?root, "reading the project");
        let cache = self.cache.as_deref().filter(|_| rules.policy().uses_cache);
        let recall = cache
            .map(|cache| || self.take_resident(root).map(Known::from).or_else(|| cache.load(root)).unwrap_or_default());
        let mut index = Index::build(root, rules, recall, &self.progress)?;
        let stored = Stored::read(root, rules);
        index.adopt_tests(stored.files_with_cases());
        let index = Arc::new(index);
        if let Some(cache) = cache {
            if index.files_read * REWRITE_RATIO > index.files.len()
                && let Err(error) = cache.save(&index)
            {
                tracing::debug!("the cache was not written: {error:#}");
            }
            self.keep_resident(&index);
        }
        Ok(Model::new(index, stored))
    }

    pub fn forget(&self, root: &Path) {
        self.take_resident(root);
        if let Some(cache) = &self.cache {
            cache.forget(root);
        }
    }

    fn keep_resident(&self, index: &Arc<Index>) {
        let mut resident = self.resident();
        resident.retain(|other| other.root != index.root);
        resident.push(Arc::clone(index));
        if resident.len() > MAX_RESIDENT {
            resident.remove(0);
        }
    }

    fn resident(&self) -> MutexGuard<'_, Vec<Arc<Index>>> {
        self.resident.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` also while another call still works with it.
    fn take_resident(&self, root: &Path) -> Option<Index> {
        let mut resident = self.resident();
        let at = resident.iter().position(|index| index.root == root)?;
        Arc::into_inner(resident.remove(at))
    }
}
