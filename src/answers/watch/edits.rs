//! Follows the user's edits: what was saved since the last answer, and which functions differ from the base.

use std::collections::BTreeMap;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::snapshot::{Snapshot, Version};
use crate::analysis::impact::FileChange;
use crate::analysis::select::{Changed, Extent};
use crate::answers::changed::By;
use crate::evidence::diff::{self, Change};
use crate::evidence::model::Model;
use crate::scan::index::{FunctionId, Index};
use crate::scan::lines;
use crate::workspace::git::Git;
use crate::workspace::root;

/// The texts of saved files are kept up to this size in all. A file without one counts as changed all over.
const MAX_KEPT_BYTES: usize = 64 << 20;

pub struct Edits {
    snapshot: Snapshot,
    base: Base,
    /// The text, as of the snapshot, of each file that may differ from the base.
    texts: BTreeMap<String, Option<String>>,
    /// The files that were saved since the last round that came to its end, each as it was then.
    unanswered: BTreeMap<String, Before>,
}

enum Base {
    /// The change's paths are kept up to date here, as git takes long to find them in a large repository.
    Commit { git: Git, since: Option<String>, change: Change },
    /// Outside git, the functions that the project had when the watch began, each as its file and digest.
    Start(FxHashSet<(Box<str>, u64)>),
}

enum Before {
    Absent,
    Text(String),
    Unknown,
}

pub struct Saved {
    pub path: String,
    /// It is code, and was there before.
    pub is_edited_code: bool,
}

impl Edits {
    /// All that differs from the base is yet to be answered.
    pub fn start(index: &Index, snapshot: Snapshot, since: Option<String>) -> Result<Self> {
        let mut edits =
            Self { snapshot, base: Base::Start(FxHashSet::default()), texts: [].into(), unanswered: [].into() };
        if since.is_none() && root::repository(&index.root).is_none() {
            edits.base = Base::Start(index.function_ids().map(|id| identity(index, id)).collect());
            return Ok(edits);
        }
        let (git, change) = (Git::open(&index.root)?, Change::read(index, since.as_deref())?);
        let paths: Vec<_> = change.paths.iter().map(String::as_str).collect();
        let befores = git.texts(&change.commit, &paths)?.into_iter().map(|it| it.map_or(Before::Absent, Before::Text));
        edits.unanswered = change.paths.iter().cloned().zip(befores).collect();
        edits.keep_texts(index, &change.paths);
        edits.base = Base::Commit { git, since, change };
        Ok(edits)
    }

    pub fn is_in_git(&self) -> bool {
        matches!(self.base, Base::Commit { .. })
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// Takes a new snapshot in, and returns the files that differ from the last.
    pub fn note(&mut self, index: &Index, snapshot: Snapshot) -> Vec<Saved> {
        let mut paths = self.snapshot.differences(&snapshot);
        diff::drop_own_output(&index.root, &mut paths);
        let befores = self.befores(&paths);
        self.keep_texts(index, &paths);
        let mut saved = Vec::new();
        for (path, before) in paths.into_iter().zip(befores) {
            if matches!((&before, &self.texts[&path]), (Before::Text(old), Some(new)) if old == new) {
                continue;
            }
            let is_edited_code = !matches!(before, Before::Absent) && index.languages().of(&path).is_some();
            self.unanswered.entry(path.clone()).or_insert(before);
            saved.push(Saved { path, is_edited_code });
        }
        // A temporary file has come and gone.
        self.unanswered.retain(|path, before| !matches!(before, Before::Absent) || index.root.join(path).exists());
        self.snapshot = snapshot;
        saved
    }

    /// How these files were in the present snapshot.
    fn befores(&self, paths: &[String]) -> Vec<Before> {
        let mut at_base = BTreeMap::new();
        let clean: Vec<_> = paths.iter().map(String::as_str).filter(|path| !self.texts.contains_key(*path)).collect();
        if let Base::Commit { git, change, .. } = &self.base
            && !clean.is_empty()
        {
            at_base.extend(clean.iter().copied().zip(git.texts(&change.commit, &clean).unwrap_or_default()));
        }
        let before = |path: &String| {
            let text = self.texts.get(path).cloned().or_else(|| at_base.remove(&**path)).flatten();
            match (self.snapshot.version(path), text) {
                (None, _) => Before::Absent,
                (Some(Version::Text(digest)), Some(text)) if lines::digest(&text) != digest => Before::Unknown,
                (Some(_), text) => text.map_or(Before::Unknown, Before::Text),
            }
        };
        paths.iter().map(before).collect()
    }

    fn keep_texts(&mut self, index: &Index, paths: &[String]) {
        self.texts.extend(paths.iter().map(|path| (path.clone(), None)));
        let mut room = MAX_KEPT_BYTES.saturating_sub(self.texts.values().flatten().map(String::len).sum());
        for path in paths {
            let fits = index.root.join(path).metadata().is_ok_and(|it| it.is_file() && it.len() <= room as u64);
            let text = if fits { diff::present_text(index, path) } else { None };
            // Two binary files may have the same text, once their bad bytes are replaced.
            let text = text.filter(|text| !text.contains(char::REPLACEMENT_CHARACTER));
            room = room.saturating_sub(text.as_ref().map_or(0, String::len));
            self.texts.insert(path.clone(), text);
        }
    }

    /// The saves that have had no answer yet, each with how much of its file it concerns.
    pub fn unanswered(&self, model: &Model, by: By) -> Changed {
        let mut changed: Changed = self.unanswered.keys().map(|path| (path.clone(), Extent::Whole)).collect();
        if by == By::File {
            return changed;
        }
        let mut versions = Vec::new();
        for (path, before) in &self.unanswered {
            let old = match before {
                Before::Absent => None,
                Before::Text(text) => Some(text.clone()),
                Before::Unknown => continue,
            };
            versions.push(FileChange { path: path.clone(), old, new: diff::present_text(&model.index, path) });
        }
        changed.extend(diff::impact(model, &versions).changed);
        changed
    }

    pub fn mark_answered(&mut self) {
        self.unanswered.clear();
    }

    /// The functions whose text the base lacks. A commit or a switch of branches moves the base.
    pub fn touched_functions(&mut self, index: &Index) -> Result<Vec<FunctionId>> {
        match &mut self.base {
            Base::Start(known) => {
                let files = self.texts.keys().filter_map(|path| index.find(path));
                Ok(files
                    .flat_map(|file| index.functions_of(file))
                    .filter(|&id| !known.contains(&identity(index, id)))
                    .collect())
            }
            Base::Commit { git, since, change } => {
                if git.base(since.as_deref())? != change.commit {
                    *change = Change::read(index, since.as_deref())?;
                    let text_of = |path: &String| (path.clone(), self.texts.remove(path).flatten());
                    self.texts = change.paths.iter().map(text_of).collect();
                }
                change.paths = self.texts.keys().cloned().collect();
                Ok(change.edits(index)?.into_iter().flat_map(|edit| edit.touched).collect())
            }
        }
    }
}

fn identity(index: &Index, id: FunctionId) -> (Box<str>, u64) {
    let (file, function) = index.function(id);
    (file.path.clone(), function.digest)
}
