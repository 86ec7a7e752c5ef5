//! Brings an index up to date in place, and says what differs from before.

mod names;
mod patch;

use anyhow::{Context, Result};

use super::reader::Readers;
use super::{File, FileId, Index};
use crate::scan::facts::{Facts, Function};
use crate::scan::link::names::NameId;
use crate::workspace::error::Diagnostic;
use crate::workspace::progress::Progress;
use crate::workspace::walk::{Entry, PathList};
pub use patch::Patch;

/// How an index differs from what it was. The ids of functions and names may have shifted too.
#[derive(Default)]
pub struct Update {
    /// The files that are in both, and were read again. Sorted.
    pub edited: Vec<Edited>,
    /// In the new numbering, sorted.
    pub added: Vec<FileId>,
    /// Sorted.
    pub removed: Vec<Removed>,
    /// The list of other files or of links differs. If not, [`super::Index::others`] is the same allocation.
    pub others_changed: bool,
    /// The listed files that are not code, and whose content may have changed.
    pub edited_others: Vec<String>,
    /// The layout or the config was read again, or a file that is in both has another role, package or suite.
    pub layout_changed: bool,
}

pub struct Edited {
    /// In the new numbering.
    pub file: FileId,
    pub before: Facts,
}

pub struct Removed {
    /// In the old numbering.
    pub file: FileId,
    pub before: File,
}

impl Index {
    /// Makes it what a fresh index would be. `has_cases` is true of the files for [`Self::adopt_tests`].
    pub fn update(&mut self, patch: Patch, has_cases: impl Fn(&str) -> bool) -> Result<Update> {
        let _stage = tracing::info_span!("update").entered();
        let Patch { edited, added, removed, edited_others, added_others, removed_others } = patch;
        let old_names = self.names.len();
        let entries = edited.iter().map(|&(id, stamp)| {
            let file = self.file(id);
            Entry { path: file.path.clone(), language: file.language, stamp }
        });
        let mut files = self.read_entries(entries.chain(added).collect())?;
        let adopted: Vec<_> = files.iter().filter(|file| has_cases(&file.path)).map(|file| file.path.clone()).collect();
        let added = files.split_off(edited.len());

        let mut replaced = Vec::new();
        for (&(id, _), file) in edited.iter().zip(files) {
            replaced.push(std::mem::replace(&mut self.files[id.index()], file));
        }
        let mut update = Update { removed: self.remove_files(&removed), edited_others, ..Update::default() };
        update.added = self.insert_files(added);
        self.adopt_tests(adopted.iter().map(|path| &**path));
        update.layout_changed = self.settle_tests_of_macros(has_cases);
        let mut names_differ = update.added.iter().any(|&id| !self.file(id).facts.functions.is_empty())
            || update.removed.iter().any(|removed| !removed.before.facts.functions.is_empty());
        for before in replaced {
            let id = self.find(&before.path).context("an edited file has left the index")?;
            let [old, new] = [&before, self.file(id)].map(|file| file.facts.functions.iter().map(Function::name));
            names_differ |= !old.eq(new);
            update.layout_changed |= before.collected != self.file(id).collected;
            update.edited.push(Edited { file: id, before: before.facts });
        }

        if names_differ || !update.added.is_empty() || !update.removed.is_empty() {
            self.renumber_functions(&update);
        }
        if self.names.len() > old_names {
            self.link_new_names(&Vec::from_iter((old_names..self.names.len()).map(NameId::new)))?;
        }
        if names_differ {
            self.renumber_names();
        }
        self.renew_diagnostics(&update);
        update.others_changed = !added_others.is_empty() || !removed_others.is_empty();
        if update.others_changed {
            self.others = patched(&self.others, &added_others, &removed_others).into();
        }
        Ok(update)
    }

    /// Tests are linked to the names that there were before.
    fn read_entries(&mut self, entries: Vec<Entry>) -> Result<Vec<File>> {
        let unread = |entry| File::unread(entry, self.rules, &self.config, &self.layout);
        let mut files: Vec<_> = entries.into_iter().map(unread).collect();
        self.files_read = files.len();
        tracing::debug!("reading {} files; the others are unchanged", files.len());
        // It is soon done, and half of it would be of no use, so it cannot be cancelled.
        let progress = Progress::default();
        let readers = Readers::new(&self.root, self.rules, true, &progress);
        readers.read_all(&mut files, |file| !file.role.is_test(), None);
        if files.iter().any(File::has_test_code) {
            let linker = self.linker_for(&files)?;
            readers.read_all(&mut files, File::has_test_code, Some(&linker));
        }
        for file in &mut files {
            file.settle(&self.layout);
        }
        Ok(files)
    }

    fn remove_files(&mut self, ids: &[FileId]) -> Vec<Removed> {
        let (Some(first), Some(last)) = (ids.first(), ids.last()) else { return Vec::new() };
        let mut positions = first.index()..;
        let is_removed = |_: &mut File| positions.next().is_some_and(|at| ids.binary_search(&FileId::new(at)).is_ok());
        let files = self.files.extract_if(first.index()..=last.index(), is_removed);
        files.zip(ids).map(|(before, &file)| Removed { file, before }).collect()
    }

    /// Each old file moves only once: the new ones travel together from the end, and one stays behind at each place.
    fn insert_files(&mut self, new: Vec<File>) -> Vec<FileId> {
        let place_of = |file: &File| self.files.partition_point(|old| old.path < file.path);
        let places: Vec<_> = new.iter().map(place_of).collect();
        if self.files.capacity() - self.files.len() < new.len() {
            // To double the room would take too much memory.
            self.files.reserve_exact(new.len() + self.files.len() / 64);
        }
        self.files.extend(new);
        let mut end = self.files.len();
        for (earlier, &place) in places.iter().enumerate().rev() {
            self.files[place..end].rotate_right(earlier + 1);
            end = place + earlier;
        }
        places.iter().enumerate().map(|(earlier, place)| FileId::new(place + earlier)).collect()
    }

    fn renew_diagnostics(&mut self, update: &Update) {
        let problem = |path: &str, facts: &Facts| Some(Diagnostic::new(path, facts.problem.as_deref()?));
        let edited = update.edited.iter().map(|it| problem(&self.files[it.file.index()].path, &it.before));
        let removed = update.removed.iter().map(|it| problem(&it.before.path, &it.before.facts));
        for old in edited.chain(removed).flatten() {
            if let Ok(at) = self.diagnostics.binary_search(&old) {
                self.diagnostics.remove(at);
            }
        }
        let read = update.edited.iter().map(|it| it.file).chain(update.added.iter().copied());
        for new in read.map(|id| &self.files[id.index()]).filter_map(|file| problem(&file.path, &file.facts)) {
            let at = self.diagnostics.partition_point(|other| *other < new);
            self.diagnostics.insert(at, new);
        }
    }
}

fn patched(others: &PathList, added: &[String], removed: &[u32]) -> PathList {
    let bytes = others.iter().chain(added.iter().map(String::as_str)).map(str::len).sum();
    let mut list = PathList::with_capacity(others.len() as usize + added.len(), bytes);
    let mut added = added.iter().map(|path| (others.from(path).start, path)).peekable();
    let mut removed = removed.iter().copied().peekable();
    for at in 0..=others.len() {
        while let Some((_, path)) = added.next_if(|&(place, _)| place == at) {
            list.push("", path);
        }
        if at < others.len() && removed.next_if_eq(&at).is_none() {
            list.push("", others.get(at));
        }
    }
    list
}
