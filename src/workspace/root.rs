//! Finds the project's root, and turns the paths that users give into paths within it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::error::Diagnostic;
use super::{paths, read};
use crate::ecosystems::Language;

/// An existing folder, as an absolute path without symbolic links.
pub fn exact(root: &Path) -> Result<PathBuf> {
    let found = dunce::canonicalize(root)
        .with_context(|| format!("cannot open the root {}; give the folder of the project", root.display()))?;
    if !found.is_dir() {
        bail!("the root {} is not a folder; give the folder of the project", root.display());
    }
    Ok(found)
}

/// The nearest folder at or above `path` that holds `.git`, else the outermost that holds `gapscan.toml`, else `path`.
pub fn around(path: &Path) -> Result<PathBuf> {
    let path = dunce::canonicalize(path)
        .with_context(|| format!("{} is no command, file or folder; see `gapscan --help`", path.display()))?;
    let start = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
    let configured = || start.ancestors().filter(|folder| folder.join(super::config::FILE).is_file()).last();
    Ok(repository(start).or_else(configured).unwrap_or(start).to_owned())
}

/// The top of the git checkout that holds `folder`.
pub fn repository(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// Where `path`, absolute or relative to `base`, lies in the project. It need not exist: it may have been deleted.
pub fn locate(root: &Path, base: &Path, path: &Path) -> Result<String> {
    let whole = base.join(path);
    let through_links = || {
        whole.ancestors().find_map(|folder| {
            paths::relative_to(root, &dunce::canonicalize(folder).ok()?.join(whole.strip_prefix(folder).ok()?))
        })
    };
    paths::relative_to(root, &whole).or_else(through_links).with_context(|| {
        format!("{} is outside the project {}; give a path within it, or another root", path.display(), root.display())
    })
}

/// `path`, if the project has such a file or folder.
pub fn existing(root: &Path, path: String) -> Result<String> {
    if !root.join(&path).exists() {
        bail!("{path} does not exist in {}; give a folder or file of the project", root.display());
    }
    Ok(path)
}

/// Says so if `root` is only part of a repository or workspace.
pub fn enclosing_workspace(root: &Path) -> Option<Diagnostic> {
    if read::exists(&root.join(".git")) {
        return None;
    }
    let is_workspace = |folder: &&Path| {
        read::exists(&folder.join(".git"))
            || Language::USUAL.iter().any(|language| language.ecosystem().is_workspace_root(folder))
    };
    let outer = root.ancestors().skip(1).find(is_workspace)?.display();
    let message =
        format!("is part of {outer}, whose other tests were not considered; use that as the root to see them");
    Some(Diagnostic::new(".", message))
}
