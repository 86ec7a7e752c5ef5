//! What every command starts with: the project, as found from the working folder and the command line.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::args::Global;
use super::console::Console;
use crate::answers::session::Session;
use crate::answers::{Origin, Project};
use crate::workspace::root;
use crate::workspace::rules::Rules;

pub struct Shell {
    pub global: Global,
    pub session: Session,
    /// The rules that the command line asks for.
    pub rules: Rules,
    pub console: Console,
}

impl Shell {
    pub fn new(global: Global, session: Session, rules: Rules) -> Self {
        Self { console: Console::new(&global, Arc::clone(&session.progress)), global, session, rules }
    }

    pub fn root(&self, around: Option<&Path>) -> Result<PathBuf> {
        match &self.global.root {
            Some(root) => root::exact(root),
            None => root::around(around.unwrap_or(Path::new("."))),
        }
    }

    /// The project around the folder or file that a command is to list.
    pub fn project_around(&self, path: Option<&Path>) -> Result<Project<'_>> {
        let root = self.root(path)?;
        if let Some(path) = path {
            // A wrong path is found out before the scan takes its time.
            root::existing(&root, Origin::WorkingFolder.locate(&root, path)?)?;
        }
        self.open(&root, self.rules)
    }

    /// The project around the working folder, by gapscan's own rules. If that is no repository and the command's
    /// first file lies in another one, it is that one.
    pub fn project_here(&self, first_file: Option<&Path>) -> Result<Project<'_>> {
        let mut root = self.root(None)?;
        if let Some(path) = first_file
            && path.exists()
            && !is_repository(&root)
            && Origin::WorkingFolder.locate(&root, path).is_err()
        {
            let other = self.root(Some(path))?;
            if is_repository(&other) {
                root = other;
            }
        }
        self.open(&root, Rules::Native)
    }

    fn open(&self, root: &Path, rules: Rules) -> Result<Project<'_>> {
        self.console.set_root(root);
        // The process is about to end, and freeing millions of small facts would only delay that.
        let model = Box::leak(Box::new(self.session.model(root, rules)?));
        Ok(Project { model, origin: Origin::WorkingFolder, progress: &self.session.progress })
    }
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}
