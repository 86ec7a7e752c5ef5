//! How the project differs from what the store last noted of it.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::folders;
use super::measured::{self, Key, Measured, Version};
use super::model::Model;
use crate::ecosystems::Language;
use crate::scan::index::{FileId, FunctionId};
use crate::scan::lines;
use crate::scan::syntax::Role;
use crate::workspace::layout::kinds;
use crate::workspace::{paths, read};

/// The entry which says that settings and snapshots were noted, so that one without an entry is new.
const HAS_SETTINGS: &str = ".";

#[derive(Default)]
pub struct Changes {
    /// The files that are new, deleted, or differ in more than their functions: code, settings and data. Sorted.
    pub whole_files: Vec<String>,
    /// The functions of those files, which may behave otherwise though their text is the same.
    pub keys_in_whole_files: FxHashSet<Key>,
    /// The new and edited functions of the other files.
    pub functions: Vec<FunctionId>,
    pub has_deleted_files: bool,
}

impl Changes {
    pub fn since(measured: &Measured, model: &Model) -> Self {
        let (index, mut changes) = (&*model.index, Self::default());
        if measured.files.is_empty() {
            return changes;
        }
        let unchanged_folders = folders::unchanged(measured, index);
        // Of any other folder that is noted as one, it is not known whether it has lost a file.
        changes.has_deleted_files = unchanged_folders.len() < measured.folders.len();
        for (id, file) in index.files_with_ids() {
            if unchanged_folders.contains(paths::parent(&file.path)) {
                continue;
            }
            let known = measured.files.get(&*file.path);
            if known.is_some_and(|known| known.digest == file.facts.digest) {
                continue;
            }
            match known.and_then(|known| edited_functions(measured, model, id, known)) {
                Some(functions) => changes.functions.extend(functions),
                None => {
                    changes.whole_files.push(file.path.to_string());
                    changes.keys_in_whole_files.extend(index.functions_of(id).map(|id| model.keys()[id.index()]));
                }
            }
        }
        let data = data_versions(measured, model);
        for (path, version) in &data {
            let is_changed = match measured.files.get(path) {
                Some(known) => known.digest != version.digest,
                None => measured.files.contains_key(HAS_SETTINGS),
            };
            if is_changed {
                changes.whole_files.push(path.clone());
            }
        }
        for path in measured.files.keys() {
            if path != HAS_SETTINGS && !data.contains_key(path) && index.find(path).is_none() {
                changes.has_deleted_files = true;
                changes.whole_files.push(path.clone());
            }
        }
        changes.whole_files.sort_unstable();
        changes
    }

    pub fn is_empty(&self) -> bool {
        self.whole_files.is_empty() && self.functions.is_empty() && !self.has_deleted_files
    }
}

/// The new and edited functions of a source in which nothing else differs. Removing a function is more than that,
/// as it breaks whatever imports it.
fn edited_functions(measured: &Measured, model: &Model, id: FileId, known: &Version) -> Option<Vec<FunctionId>> {
    let (index, file) = (&*model.index, model.index.file(id));
    if file.role != Role::Source || file.facts.problem.is_some() || known.outer != file.facts.outer_digest {
        return None;
    }
    let places: FxHashSet<_> = index.functions_of(id).map(|function| measured::place_of(index, function)).collect();
    let is_removed = |key: &Key| measured.functions.get(key).is_some_and(|it| !places.contains(&it.place));
    if known.functions.len() > file.facts.functions.len() || known.functions.iter().any(is_removed) {
        return None;
    }
    let is_new = |function: &FunctionId| known.functions.binary_search(&model.keys()[function.index()]).is_err();
    Some(index.functions_of(id).filter(is_new).collect())
}

/// All code as it is now.
pub fn code_versions(model: &Model) -> BTreeMap<String, Version> {
    model.index.files.iter().map(|file| (file.path.to_string(), Version::of(&file.path, &file.facts))).collect()
}

/// The code, and the other files that tests depend on, as they are now.
pub fn versions(measured: &Measured, model: &Model) -> BTreeMap<String, Version> {
    let mut versions = code_versions(model);
    versions.append(&mut data_versions(measured, model));
    versions.insert(HAS_SETTINGS.into(), Version::default());
    versions
}

/// Settings, snapshots, and the data that tests were seen to read.
fn data_versions(measured: &Measured, model: &Model) -> BTreeMap<String, Version> {
    let others = &model.index.others;
    let is_noted = |path: &&str| {
        let is_setting = kinds::settings_of(path).is_some() || kinds::snapshot_owner(path).is_some();
        Language::of(path).is_none() && (is_setting || measured.files.contains_key(*path))
    };
    let paths = (0..others.len()).into_par_iter().map(|at| others.get(at)).filter(is_noted);
    paths.map(|path| (path.to_owned(), data_version(&model.index.root, path))).collect()
}

pub fn data_version(root: &Path, path: &str) -> Version {
    let mut bytes = Vec::new();
    let digest = match read::read_bytes(&root.join(path), &mut bytes).map(|()| str::from_utf8(&bytes)) {
        Ok(Ok(text)) => lines::digest(text),
        Ok(Err(_)) => xxhash_rust::xxh3::xxh3_64(&bytes),
        Err(_) => root.join(path).metadata().map_or(0, |metadata| metadata.len()),
    };
    Version { digest, ..Version::default() }
}
