//! What one command or tool call works with, and the one way in which it gets a project's model.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::evidence::snapshot;
use crate::index::Index;
use crate::model::Model;
use crate::progress::Progress;
use crate::walk::Rules;

#[derive(Default)]
pub struct Session {
    pub progress: Arc<Progress>,
    /// The rules for tools whose caller names none.
    pub rules: Rules,
}

impl Session {
    /// The same settings, with a progress of its own.
    pub fn for_one_call(&self) -> Self {
        Self { progress: Arc::default(), rules: self.rules }
    }

    /// The project at `root` as it is now.
    pub fn model(&self, root: &Path, rules: Rules) -> Result<Arc<Model>> {
        let root = crate::root::exact(root)?;
        let index = Index::build(&root, rules, &self.progress)?;
        Ok(Arc::new(Model::new(index, snapshot::runs(&root))))
    }
}
