//! What one command or tool call works with, and the one way in which it gets a project's model.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::evidence::{snapshot, store};
use crate::index::Index;
use crate::model::{Model, Stored};
use crate::progress::Progress;
use crate::walk::Rules;

#[derive(Default)]
pub struct Session {
    pub progress: Arc<Progress>,
    /// The rules for tools whose caller names none.
    pub rules: Rules,
    /// How long a tool that runs tests may take, unless its caller says.
    pub time_budget: Option<Duration>,
}

impl Session {
    /// The same settings, with a progress of its own.
    pub fn for_one_call(&self) -> Self {
        Self { progress: Arc::default(), rules: self.rules, time_budget: self.time_budget }
    }

    /// The project at `root` as it is now.
    pub fn model(&self, root: &Path, rules: Rules) -> Result<Arc<Model>> {
        let root = crate::root::exact(root)?;
        let index = Index::build(&root, rules, &self.progress)?;
        Ok(Arc::new(Model::new(Arc::new(index), stored(&root, rules))))
    }
}

/// A store that cannot be read becomes a diagnostic, and the answer is inferred.
pub fn stored(root: &Path, rules: Rules) -> Stored {
    let measured = if rules == Rules::Native { store::read(&store::path(root)) } else { Ok(Default::default()) };
    let problem = measured.as_ref().err().map(|error| format!("is not used: {error:#}"));
    Stored {
        runs: snapshot::runs(root).map_err(|error| format!("{error:#}")),
        measured: measured.unwrap_or_default(),
        problem,
    }
}
