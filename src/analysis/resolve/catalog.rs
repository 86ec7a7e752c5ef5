//! A sorted list of paths, prepared for the questions that resolving asks of hundreds of thousands of them.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use hashbrown::HashTable;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::ecosystems::Language;
use crate::workspace::languages::Languages;
use crate::workspace::layout::kinds;
use crate::workspace::paths;
use crate::workspace::walk::PathList;

pub struct Catalog {
    pub paths: Arc<PathList>,
    positions: HashTable<u32>,
    /// By position. Looking through these is many times as fast as looking through the paths.
    endings: Vec<Ending>,
    /// Each comes after the one that it lies in.
    folders: Vec<Folder>,
    /// By position, an index into `folders`.
    folder_of: Vec<u32>,
    folder_names: OnceLock<FxHashSet<String>>,
    kinds: OnceLock<Vec<Kind>>,
}

struct Folder {
    /// The position of a path that starts with the folder's own, which has `length` bytes.
    first: u32,
    length: u32,
    /// The root is its own.
    parent: u32,
}

/// What the name of a file tells.
#[derive(Clone, Copy)]
pub struct Kind {
    pub language: Option<Language>,
    pub is_prose: bool,
}

/// The last eight bytes of a text, with the very last in the lowest place.
#[derive(Clone, Copy)]
struct Ending(u64);

impl Ending {
    fn of(text: &str) -> Self {
        let bytes = text.as_bytes();
        match bytes.last_chunk() {
            Some(&last) => Self(u64::from_be_bytes(last)),
            None => Self(bytes.iter().fold(0, |all, &byte| all << 8 | u64::from(byte))),
        }
    }
}

impl Catalog {
    pub fn new(paths: Arc<PathList>) -> Self {
        let ((positions, endings), (folders, folder_of)) = rayon::join(|| hash_paths(&paths), || list_folders(&paths));
        Self { paths, positions, endings, folders, folder_of, folder_names: OnceLock::new(), kinds: OnceLock::new() }
    }

    pub fn hash(path: &str) -> u64 {
        FxBuildHasher.hash_one(path)
    }

    /// `hash` is that of `path`, which is looked for in several catalogs.
    pub fn find(&self, path: &str, hash: u64) -> Option<u32> {
        self.positions.find(hash, |&at| self.paths.get(at) == path).copied()
    }

    /// The positions of the paths with this start and this end, which may overlap.
    pub fn between<'c>(&'c self, start: &str, end: &'c str) -> impl Iterator<Item = u32> + use<'c> {
        let Ending(wanted) = Ending::of(end);
        let mask = u64::MAX.checked_shl(8 * end.len().min(8) as u32).map_or(u64::MAX, |others| !others);
        let may_fit = move |&at: &u32| self.endings[at as usize].0 & mask == wanted;
        self.starting_with(start).filter(may_fit).filter(move |&at| end.len() <= 8 || self.paths.get(at).ends_with(end))
    }

    fn starting_with(&self, start: &str) -> Range<u32> {
        let first = self.paths.from(start).start;
        let (mut low, mut high) = (first, self.paths.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.paths.get(middle).starts_with(start) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        first..low
    }

    fn folder_path(&self, folder: &Folder) -> &str {
        &self.paths.get(folder.first)[..folder.length as usize]
    }

    /// All that have a file in or below them.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.folders.iter().map(|folder| self.folder_path(folder))
    }

    pub fn has_folder_named(&self, lower_case: &str) -> bool {
        let list = || self.folders().map(|folder| paths::file_name(folder).to_lowercase()).collect();
        self.folder_names.get_or_init(list).contains(lower_case)
    }

    /// By position, the value of the nearest folder around the path for which `own` gives one, or else `outermost`.
    pub fn nearest<T: Copy>(&self, outermost: T, own: impl Fn(&str) -> Option<T>) -> impl Iterator<Item = T> {
        let mut by_folder: Vec<T> = Vec::with_capacity(self.folders.len());
        for folder in &self.folders {
            let inherited = by_folder.get(folder.parent as usize).copied().unwrap_or(outermost);
            by_folder.push(own(self.folder_path(folder)).unwrap_or(inherited));
        }
        self.folder_of.iter().map(move |&folder| by_folder[folder as usize])
    }

    /// By position.
    pub fn kinds(&self) -> &[Kind] {
        if self.kinds.get().is_none() {
            // They are worked out before the lock is taken, since a thread that waits for the others may ask too.
            let kind = |path| Kind { language: Languages::usual().of(path), is_prose: kinds::is_prose(path) };
            let all = (0..self.paths.len()).into_par_iter().map(|at| kind(self.paths.get(at))).collect();
            return self.kinds.get_or_init(|| all);
        }
        self.kinds.wait()
    }
}

fn hash_paths(paths: &PathList) -> (HashTable<u32>, Vec<Ending>) {
    let mut hashes = Vec::with_capacity(paths.len() as usize);
    let mut endings = Vec::with_capacity(paths.len() as usize);
    for path in paths.iter() {
        hashes.push(Catalog::hash(path));
        endings.push(Ending::of(path));
    }
    // In a loop of their own, the table's cache misses overlap.
    let mut positions = HashTable::with_capacity(hashes.len());
    for (at, &hash) in (0..).zip(&hashes) {
        positions.insert_unique(hash, at, |&other: &u32| hashes[other as usize]);
    }
    (positions, endings)
}

/// Returns the folders, and by position the one that holds the path.
fn list_folders(paths: &PathList) -> (Vec<Folder>, Vec<u32>) {
    let mut folders = Vec::new();
    let mut folder_of = Vec::with_capacity(paths.len() as usize);
    // All that lies below a folder is in one run of the list, so a folder that was left never comes again.
    let mut open: Vec<(&str, u32)> = Vec::new();
    for (at, path) in (0..).zip(paths.iter()) {
        let own = paths::parent(path);
        while open.pop_if(|(folder, _)| paths::within(folder, own).is_none()).is_some() {}
        while open.last().is_none_or(|(folder, _)| folder.len() < own.len()) {
            let (length, parent) = match open.last() {
                Some(&(outer, number)) => (end_of_next_name(own, outer.len()), number),
                None => (0, 0),
            };
            open.push((&own[..length], folders.len() as u32));
            folders.push(Folder { first: at, length: length as u32, parent });
        }
        folder_of.extend(open.last().map(|&(_, number)| number));
    }
    (folders, folder_of)
}

/// Where the name ends that follows the first `length` bytes of `folder`.
fn end_of_next_name(folder: &str, length: usize) -> usize {
    memchr::memchr(b'/', &folder.as_bytes()[length + 1..]).map_or(folder.len(), |slash| length + 1 + slash)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn it_answers_as_a_look_at_every_path_would(
            all in prop::collection::btree_set("([ab.é]{1,2}/){0,3}[ab]{1,4}\\.c", 0..20),
            start in "[ab/]{0,3}",
            end in "([ab/]{0,8}\\.c)?",
        ) {
            let catalog = Catalog::new(PathList::of(all.iter().map(String::as_str)).into());
            let found: Vec<_> = catalog.between(&start, &end).map(|at| catalog.paths.get(at)).collect();
            prop_assert_eq!(found, all.iter().filter(|it| it.starts_with(&start) && it.ends_with(&end)).collect::<Vec<_>>());

            let folders: BTreeSet<_> = all.iter().flat_map(|path| paths::ancestors(paths::parent(path))).collect();
            prop_assert_eq!(catalog.folders().count(), folders.len());
            prop_assert_eq!(catalog.folders().collect::<BTreeSet<_>>(), folders);

            let own = |folder: &str| folder.ends_with('a').then_some(folder.len());
            let nearest = all.iter().map(|path| paths::ancestors(paths::parent(path)).find_map(own).unwrap_or(0));
            prop_assert!(catalog.nearest(0, own).eq(nearest));
        }
    }
}
