//! What every request is put to: a project's model, and the folder from which the caller's paths start.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::View;
use crate::evidence::model::Model;
use crate::workspace::progress::Progress;
use crate::workspace::root;

pub struct Project<'m> {
    pub model: &'m Model,
    pub origin: Origin,
    pub progress: &'m Progress,
}

/// Where the relative paths of a request start.
pub enum Origin {
    Root,
    /// The working folder, or the root for a path that exists only there.
    WorkingFolder,
    Folder(PathBuf),
}

impl Origin {
    /// Turns a caller's path into one within the project at `root`. The file need not exist.
    pub fn locate(&self, root: &Path, path: &Path) -> Result<String> {
        match self {
            Self::Root => root::locate(root, root, path),
            Self::WorkingFolder => from_working_folder(root, path),
            Self::Folder(folder) => root::locate(root, folder, path),
        }
    }
}

fn from_working_folder(root: &Path, path: &Path) -> Result<String> {
    let here = dunce::canonicalize(".")?;
    let is_under_root = root.join(path).exists();
    if here.join(path).exists() || (here.starts_with(root) && !is_under_root) {
        let located = root::locate(root, &here, path);
        if located.is_ok() || !is_under_root {
            return located;
        }
    }
    root::locate(root, root, path)
}

impl<'m> Project<'m> {
    pub fn locate(&self, path: impl AsRef<Path>) -> Result<String> {
        self.origin.locate(&self.model.index.root, path.as_ref())
    }

    pub fn locate_all(&self, paths: &[PathBuf]) -> Result<Vec<String>> {
        paths.iter().map(|path| self.locate(path)).collect()
    }

    /// The path by which to open a file that need not lie in the project, such as a report or a baseline.
    pub fn path_to_open(&self, path: &Path) -> PathBuf {
        match &self.origin {
            Origin::Root => self.model.index.root.join(path),
            Origin::WorkingFolder => path.to_owned(),
            Origin::Folder(folder) => folder.join(path),
        }
    }

    /// The part of the project in a file or folder, which must exist. Without one, the whole project.
    pub fn view(&self, path: Option<&Path>) -> Result<View<'m>> {
        let Some(path) = path else { return Ok(View::whole(self.model)) };
        let within = root::existing(&self.model.index.root, self.locate(path)?)?;
        Ok(View { model: self.model, within })
    }
}
