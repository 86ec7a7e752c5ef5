//! What every command starts with: the project, as found from the working folder and the command line.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::args::{Global, Scope};
use super::console::Console;
use crate::answers::View;
use crate::answers::session::Session;
use crate::evidence::model::Model;
use crate::workspace::root;
use crate::workspace::walk::Rules;

pub struct Shell {
    pub global: Global,
    pub session: Session,
    pub console: Console,
}

/// A project, and the part of it that the user named.
pub struct Opened {
    pub model: &'static Model,
    within: String,
}

impl Opened {
    pub fn view(&self) -> View<'_> {
        View { model: self.model, within: &self.within }
    }
}

impl Shell {
    pub fn new(global: Global, session: Session) -> Self {
        Self { console: Console::new(&global, Arc::clone(&session.progress)), global, session }
    }

    pub fn root(&self, around: Option<&Path>) -> Result<PathBuf> {
        match &self.global.root {
            Some(root) => root::exact(root),
            None => root::around(around.unwrap_or(Path::new("."))),
        }
    }

    /// A path from the command line: relative to the working folder, or else to the root.
    pub fn locate(&self, root: &Path, path: &Path) -> Result<String> {
        let here = dunce::canonicalize(".")?;
        let is_from_here = here.join(path).exists() || (here.starts_with(root) && !root.join(path).exists());
        let from_root = || root::locate(root, root, path);
        match is_from_here {
            true => root::locate(root, &here, path)
                .or_else(|error| if root.join(path).exists() { from_root() } else { Err(error) }),
            false => from_root(),
        }
    }

    pub fn open(&self, scope: &Scope) -> Result<Opened> {
        let root = self.root(scope.path.as_deref())?;
        let within = scope.path.as_deref().map(|path| self.locate(&root, path)).transpose()?.unwrap_or_default();
        let within = root::existing(&root, within)?;
        let rules = if scope.compat { Rules::Compat } else { self.session.rules };
        Ok(Opened { model: self.model(&root, rules)?, within })
    }

    /// The project that holds `path` if that exists, else the one that holds the working folder.
    pub fn project(&self, path: Option<&Path>) -> Result<&'static Model> {
        let here = self.root(None)?;
        let elsewhere =
            path.filter(|path| path.exists() && !here.join(".git").exists() && self.locate(&here, path).is_err());
        let outer = elsewhere.map(|path| self.root(Some(path))).transpose()?.filter(|root| root.join(".git").exists());
        self.model(&outer.unwrap_or(here), Rules::Native)
    }

    fn model(&self, root: &Path, rules: Rules) -> Result<&'static Model> {
        self.console.set_root(root);
        // The process is about to end, and freeing millions of small facts would only delay that.
        Ok(Box::leak(Box::new(self.session.model(root, rules)?)))
    }
}
