//! Reads a change from git and from the disk: the files that differ from a base, and their two texts.

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use same_file::Handle;

use super::model::Model;
use super::readers;
use crate::analysis::change::{Edit, OldSource, RemovedFunctions};
use crate::analysis::impact::{self, FileChange, Impact};
use crate::scan::index::Index;
use crate::scan::syntax::{self, Role};
use crate::workspace::git::Git;
use crate::workspace::{paths, read};

/// gapscan's own files are no part of a change.
const OWN_FOLDERS: [&str; 2] = [".gapscan", ".gapproof"];

pub struct Change {
    pub commit: String,
    notice: Option<String>,
    /// Sorted.
    pub paths: Vec<String>,
}

impl Change {
    /// Without `since`, the uncommitted change.
    pub fn read(index: &Index, since: Option<&str>) -> Result<Self> {
        let _stage = tracing::info_span!("diff").entered();
        let git = Git::open(&index.root)?;
        let commit = git.base(since)?;
        let mut paths = git.changed(&commit)?;
        paths.retain(|path| !is_own_file(path));
        drop_own_output(&index.root, &mut paths);
        let base = since.map_or("HEAD".into(), |since| format!("{commit:.10}, the merge base of {since} and HEAD"));
        tracing::debug!("{} files differ from {base}", paths.len());
        let notice = match paths.is_empty() {
            true => Some(format!("Nothing differs from {base}.")),
            false => index.layout.languages.notice_of_change(paths.iter()),
        };
        Ok(Self { commit, notice, paths })
    }

    /// What to tell the user if nothing differs, or code does that is not read.
    pub fn notice(&self) -> Option<String> {
        self.notice.clone()
    }

    /// How each changed source that still exists differs from the base.
    pub fn edits(&self, index: &Index) -> Result<Vec<Edit>> {
        let old_sources = self.old_sources(index)?;
        let mut removed = RemovedFunctions::new(index, &old_sources);
        let mut edits = Vec::new();
        for old in &old_sources {
            let Some(file) = old.file else { continue };
            let text = read::read_text(&index.root.join(&*index.file(file).path)).unwrap_or_default();
            edits.push(Edit::new(index, file, &text, old, &mut removed));
        }
        Ok(edits)
    }

    /// Both versions of each changed file.
    pub fn versions(&self, index: &Index) -> Result<Vec<FileChange>> {
        let paths: Vec<_> = self.paths.iter().map(String::as_str).collect();
        let texts = Git::open(&index.root)?.texts(&self.commit, &paths)?;
        let versions =
            |(path, old): (&String, _)| FileChange { path: path.clone(), old, new: present_text(index, path) };
        Ok(self.paths.par_iter().zip(texts).map(versions).collect())
    }

    fn old_sources(&self, index: &Index) -> Result<Vec<OldSource>> {
        let is_or_was_source = |path: &&str| match index.find(path) {
            Some(file) => index.file(file).role == Role::Source,
            None => index.languages().of(path).is_some() && !index.root.join(path).exists(),
        };
        let paths: Vec<_> = self.paths.iter().map(String::as_str).filter(is_or_was_source).collect();
        let texts = Git::open(&index.root)?.texts(&self.commit, &paths)?;
        let parse = |(path, text): (&&str, Option<String>)| {
            let text = text.unwrap_or_default();
            let facts = index.languages().of(path).map(|language| syntax::extract(path, &text, language, Role::Source));
            OldSource { file: index.find(path), text, facts: facts.unwrap_or_default() }
        };
        Ok(paths.par_iter().zip(texts).map(parse).collect())
    }
}

pub fn is_own_file(path: &str) -> bool {
    OWN_FOLDERS.iter().any(|own| paths::within(own, path).is_some())
}

/// In `gapscan affected > tests.txt`, the shell has made a new file before gapscan starts.
pub fn drop_own_output(root: &Path, paths: &mut Vec<String>) {
    let is_file = |handle: &Handle| handle.as_file().metadata().is_ok_and(|metadata| metadata.is_file());
    for output in [Handle::stdout(), Handle::stderr()].into_iter().flatten().filter(is_file) {
        let is_output = |path: &Path| path.is_file() && Handle::from_path(path).is_ok_and(|file| file == output);
        paths.retain(|path| !is_output(&root.join(path)));
    }
}

pub fn present_text(index: &Index, path: &str) -> Option<String> {
    read::read_text(&index.root.join(path)).ok()
}

pub fn impact(model: &Model, changes: &[FileChange]) -> Impact {
    let mut impact = impact::impact(&model.analysis, changes, &|path| present_text(&model.index, path));
    readers::narrow(model, &mut impact.changed);
    impact
}
