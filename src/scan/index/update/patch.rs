//! What differs between an index and a new listing of some parts of its project.

use std::collections::BTreeSet;
use std::time::SystemTime;

use crate::scan::index::{FileId, Index, doctest_pages};
use crate::workspace::paths;
use crate::workspace::walk::{Entry, Listing, PathList, Stamp};

/// Each list is sorted.
#[derive(Default)]
pub struct Patch {
    pub(super) edited: Vec<(FileId, Option<Stamp>)>,
    pub(super) added: Vec<Entry>,
    pub(super) removed: Vec<FileId>,
    pub(super) edited_others: Vec<String>,
    pub(super) added_others: Vec<String>,
    /// Positions in [`Index::others`].
    pub(super) removed_others: Vec<u32>,
}

impl Patch {
    /// For when all of `written` are listed files that are still there, or neither listed nor there, as an editor's
    /// temporary file is. No folder need be listed then.
    pub fn of_edits(index: &Index, written: &BTreeSet<String>) -> Option<Self> {
        let (mut patch, now) = (Self::default(), SystemTime::now());
        for path in written {
            let metadata = index.root.join(path).symlink_metadata().ok();
            match (metadata, index.find(path), index.others.contains(path)) {
                (None, None, false) => {}
                (Some(metadata), Some(id), _) if metadata.is_file() => {
                    patch.note_stamp(index, id, Stamp::of(&metadata, now));
                }
                (Some(metadata), None, true) if metadata.is_file() => patch.edited_others.push(path.clone()),
                _ => return None,
            }
        }
        patch.keeps_layout(index).then_some(patch)
    }

    /// `listing` has all that is now in the `parts`, none of which lies in another. `is_written` says of a file whether
    /// its content may have changed. `None` if the whole project must be read again.
    pub fn of_listing(
        index: &Index,
        parts: &BTreeSet<String>,
        listing: Listing,
        is_written: impl Fn(&str) -> bool,
    ) -> Option<Self> {
        let is_in_parts = |path: &str| paths::ancestors(path).any(|outer| parts.contains(outer));
        let is_of_text = |file: &str, text: &str| {
            index.find(file).is_some_and(|id| index.file(id).facts.problem.as_deref() == Some(text))
        };
        let had_problem =
            index.diagnostics.iter().any(|it| is_in_parts(&it.file) && !is_of_text(&it.file, &it.message));
        let has_problem = listing.diagnostics.iter().any(|it| !index.diagnostics.contains(it) || is_in_parts(&it.file));
        if had_problem || has_problem || !listing.links.sorted().is_empty() {
            return None;
        }
        let mut patch = Self::default();
        let mut code: BTreeSet<_> = parts.iter().flat_map(|part| code_in(index, part)).collect();
        for entry in listing.code {
            match index.find(&entry.path) {
                Some(id) => {
                    code.remove(&id);
                    patch.note_stamp(index, id, entry.stamp);
                }
                None => patch.added.push(entry),
            }
        }
        patch.removed = code.into_iter().collect();
        for path in listing.others.iter() {
            if !index.others.contains(path) {
                patch.added_others.push(path.into());
            } else if is_written(path) {
                patch.edited_others.push(path.into());
            }
        }
        let others = parts.iter().flat_map(|part| others_in(&index.others, part));
        patch.removed_others = others.filter(|&at| !listing.others.contains(index.others.get(at))).collect();
        patch.removed_others.sort_unstable();
        patch.keeps_layout(index).then_some(patch)
    }

    fn note_stamp(&mut self, index: &Index, id: FileId, stamp: Option<Stamp>) {
        if stamp.is_none() || stamp != index.file(id).stamp {
            self.edited.push((id, stamp));
        }
    }

    /// Has a file read again, although it has not changed.
    pub fn read_again(&mut self, index: &Index, id: FileId) {
        if let Err(at) = self.edited.binary_search_by_key(&id, |&(id, _)| id)
            && self.removed.binary_search(&id).is_err()
        {
            self.edited.insert(at, (id, index.file(id).stamp));
        }
    }

    pub fn files_to_read(&self) -> usize {
        self.edited.len() + self.added.len()
    }

    pub fn is_empty(&self) -> bool {
        let others = self.edited_others.len() + self.added_others.len() + self.removed_others.len();
        self.files_to_read() + self.removed.len() + others == 0
    }

    /// Whether the layout stays as it is, and so does the choice of the pages that count as code.
    fn keeps_layout(&self, index: &Index) -> bool {
        let mut moved: Vec<&str> = self.added.iter().map(|entry| &*entry.path).collect();
        moved.extend(self.added_others.iter().map(String::as_str));
        let added = moved.len();
        moved.extend(self.removed.iter().map(|&id| &*index.file(id).path));
        moved.extend(self.removed_others.iter().map(|&at| index.others.get(at)));
        if moved.iter().enumerate().any(|(at, path)| index.layout.languages.depends_on(path, at < added)) {
            return false;
        }
        let stays_in_use = |folder: &str| {
            code_in(index, folder).any(|id| self.removed.binary_search(&id).is_err())
                || others_in(&index.others, folder).any(|at| self.removed_others.binary_search(&at).is_err())
        };
        let edited = self.edited.iter().map(|&(id, _)| &*index.file(id).path);
        let mut all = edited.chain(self.edited_others.iter().map(String::as_str)).chain(moved.iter().copied());
        let has_page = all.any(|path| doctest_pages::is_page(path) && index.layout.is_doctest(path));
        !has_page && !index.layout.depends_on_any(&moved, stays_in_use)
    }
}

/// The file at `part`, or those in the folder at `part`.
fn code_in(index: &Index, part: &str) -> impl Iterator<Item = FileId> + use<> {
    // `0` follows the slash.
    let [start, end] = ["/", "0"].map(|next| {
        let bound = format!("{part}{next}");
        index.files.partition_point(|file| *file.path < *bound)
    });
    index.find(part).into_iter().chain((start..end).map(FileId::new))
}

fn others_in(others: &PathList, part: &str) -> impl Iterator<Item = u32> + use<> {
    let [own, start, end] = ["", "/", "0"].map(|next| others.from(&format!("{part}{next}")).start);
    others.contains(part).then_some(own).into_iter().chain(start..end)
}
