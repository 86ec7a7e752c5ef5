//! How the project differs from what the store last noted of it.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::earlier::{self, KeptTexts};
use super::lines::{SourceLines, top_level_key};
use super::measured::{self, Key, Measured, Version};
use super::model::Model;
use super::{diff, folders};
use crate::analysis::impact::{ComparedSource, FileChange};
use crate::analysis::select::{Changed, Extent, Parts};
use crate::scan::index::{FileId, FunctionId};
use crate::scan::lines;
use crate::scan::syntax::Role;
use crate::workspace::layout::kinds;
use crate::workspace::{paths, read};

/// With more changed files than this, most evidence lapses in any case, and they are not compared with their old texts.
const MAX_COMPARED: usize = 2000;

/// The entry which says that settings and snapshots were noted, so that one without an entry is new.
const HAS_SETTINGS: &str = ".";

#[derive(Default)]
pub struct Changes {
    /// Code, settings and data.
    pub changed: Changed,
    pub rewordings: Vec<Rewording>,
    pub has_deleted_files: bool,
}

/// A function or a top level whose text is new, but to which the evidence of its old text passes.
pub struct Rewording {
    pub old_key: Key,
    pub new_key: Key,
    /// For a function, the old position of each of its lines, with the new one. Those of a top level do not move.
    pub positions: Option<BTreeMap<u32, u32>>,
}

impl Changes {
    pub fn since(measured: &Measured, kept: KeptTexts, model: &Model) -> Self {
        let mut changes = Self::default();
        if measured.files.is_empty() {
            return changes;
        }
        changes.add_by_digests(measured, model);
        if changes.changed.len() <= MAX_COMPARED {
            changes.compare_texts(measured, kept, model);
        }
        changes
    }

    fn add_by_digests(&mut self, measured: &Measured, model: &Model) {
        let index = &*model.index;
        let unchanged_folders = folders::unchanged(measured, index);
        // Of any other folder that is noted as one, it is not known whether it has lost a file.
        self.has_deleted_files = unchanged_folders.len() < measured.folders.len();
        for (id, file) in index.files_with_ids() {
            if unchanged_folders.contains(paths::parent(&file.path)) {
                continue;
            }
            let known = measured.files.get(&*file.path);
            if known.is_none_or(|known| known.digest != file.facts.digest) {
                let functions = known.and_then(|known| edited_functions(measured, model, id, known));
                let parts = functions.map(|functions| Parts { functions, ..Parts::default() });
                self.changed.insert(file.path.to_string(), parts.map_or(Extent::Whole, Extent::Parts));
            }
        }
        let data = data_versions(measured, model);
        for (path, version) in &data {
            let is_changed = match measured.files.get(path) {
                Some(known) => known.digest != version.digest,
                None => measured.files.contains_key(HAS_SETTINGS),
            };
            if is_changed {
                self.changed.insert(path.clone(), Extent::Whole);
            }
        }
        for path in measured.files.keys() {
            if path != HAS_SETTINGS && !data.contains_key(path) && index.find(path).is_none() {
                self.has_deleted_files = true;
                self.changed.insert(path.clone(), Extent::Whole);
            }
        }
    }

    /// Where a file's old text can be had, its change concerns only what selection would say that it does.
    fn compare_texts(&mut self, measured: &Measured, kept: KeptTexts, model: &Model) {
        let index = &*model.index;
        let (noted, unnoted): (Vec<_>, Vec<_>) =
            self.changed.keys().map(String::as_str).partition(|path| measured.files.contains_key(*path));
        let old_texts = noted.iter().copied().zip(earlier::texts(index, measured, kept, &noted));
        let edited = old_texts.filter(|(_, old)| old.is_some());
        let new = unnoted.into_iter().filter(|path| !measured.folders.contains_key(paths::parent(path)));
        let versions: Vec<_> = (edited.chain(new.map(|path| (path, None))))
            .map(|(path, old)| FileChange { path: path.into(), old, new: diff::present_text(index, path) })
            .collect();
        if versions.is_empty() {
            return;
        }
        let impact = diff::impact(model, &versions);
        let old_texts: BTreeMap<_, _> =
            versions.iter().filter_map(|it| Some((&*it.path, it.old.as_deref()?))).collect();
        for source in &impact.sources {
            if let Some(old_text) = old_texts.get(&*index.file(source.file).path) {
                self.add_rewordings(measured, model, source, old_text);
            }
        }
        self.changed.extend(impact.changed.into_iter().filter(|(_, extent)| extent.parts().is_some()));
    }

    fn add_rewordings(&mut self, measured: &Measured, model: &Model, source: &ComparedSource, old_text: &str) {
        let file = model.index.file(source.file);
        if source.old_facts.outer_digest != file.facts.outer_digest {
            let [old_key, new_key] =
                [&source.old_facts, &file.facts].map(|it| top_level_key(&file.path, it.outer_digest));
            self.rewordings.push(Rewording { old_key, new_key, positions: None });
        }
        if source.same_code.is_empty() {
            return;
        }
        let old = SourceLines::of(&file.path, old_text, file.language, &source.old_facts);
        let (Some(old), Some(new)) = (old, SourceLines::read(&model.index, source.file)) else { return };
        let (old_units, new_units) = (old.units(|_| true), new.units(|_| true));
        for function in &source.same_code {
            let (old_key, new_key) = (old.function_keys[function.old_place], new.function_keys[function.new_place]);
            let (before, after) = (&old_units[&old_key], &new_units[&new_key]);
            if before.len() == after.len() && !measured.functions.contains_key(&new_key) {
                let positions = Some(before.iter().copied().zip(after.iter().copied()).collect());
                self.rewordings.push(Rewording { old_key, new_key, positions });
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.changed.is_empty() && !self.has_deleted_files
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
        let is_setting = model.index.languages().settings_of(path).is_some() || kinds::snapshot_owner(path).is_some();
        model.index.languages().of(path).is_none() && (is_setting || measured.files.contains_key(*path))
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
