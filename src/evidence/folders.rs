//! Notes the code that is far from all evidence by the folder, so that a little evidence of a large project makes a
//! small store. When such a folder changes, all of its files count as changed, which can only make more lapse.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::lapse::{Owner, Owners};
use super::measured::{Contents, Measured};
use super::model::Model;
use crate::analysis::trail::Trail;
use crate::scan::index::{FileId, Index};
use crate::workspace::paths;

/// To save fewer rows than this is not worth any loss of precision.
const MIN_FILES: usize = 1000;

/// By folder, a hash of the names and texts of the code directly in it.
fn digests(index: &Index) -> BTreeMap<&str, u64> {
    let mut digests = BTreeMap::<_, u64>::new();
    for files in index.files.chunk_by(|a, b| paths::parent(&a.path) == paths::parent(&b.path)) {
        let digest = digests.entry(paths::parent(&files[0].path)).or_default();
        for file in files {
            *digest ^= xxh3_64_with_seed(file.path.as_bytes(), file.facts.digest);
        }
    }
    digests
}

/// The folders that are noted as one, and are still as they were.
pub fn unchanged<'i>(measured: &Measured, index: &'i Index) -> FxHashSet<&'i str> {
    if measured.folders.is_empty() {
        return FxHashSet::default();
    }
    let same = digests(index).into_iter().filter(|(folder, digest)| measured.folders.get(*folder) == Some(digest));
    same.map(|(folder, _)| folder).collect()
}

/// Replaces the notes of far files by those of their folders. `also_near` are files that are about to get evidence.
pub fn fold(contents: &mut Contents, model: &Model, also_near: &[FileId]) {
    let index = &*model.index;
    if index.files.len() < MIN_FILES {
        return;
    }
    let near = near_folders(contents, model, also_near);
    let far: Vec<_> = index.files.iter().filter(|file| !near.contains(paths::parent(&file.path))).collect();
    if far.len() < MIN_FILES {
        return;
    }
    for file in far {
        contents.measured.files.remove(&*file.path);
    }
    let far_folders = digests(index).into_iter().filter(|(folder, _)| !near.contains(folder));
    contents.measured.folders = far_folders.map(|(folder, digest)| (folder.into(), digest)).collect();
}

/// The folders of the files with evidence, of the tests that import those, and of all that any of them imports.
fn near_folders<'m>(contents: &Contents, model: &'m Model, also_near: &[FileId]) -> FxHashSet<&'m str> {
    let (index, measured) = (&*model.index, &contents.measured);
    let mut files: FxHashSet<_> = also_near.iter().copied().collect();
    files.extend(measured.tests.keys().filter_map(|path| index.find(path)));
    files.extend(measured.functions.values().filter_map(|coverage| index.find(&coverage.file)));
    files.extend(contents.lines.units.values().filter_map(|unit| index.find(&unit.file)));
    let owners = Owners::new(model);
    for owner in measured.mutants.values().filter_map(|judged| owners.of(judged)) {
        files.insert(match owner {
            Owner::Function(function) => index.file_of(function),
            Owner::File(file) => file,
        });
    }
    let importers = Trail::backward(model.imports(), files.iter().copied(), |why| !why.is_assumed());
    files.extend(importers.found.iter().filter_map(|node| node.as_test(index)));
    let imported = Trail::forward(model.imports(), files.into_iter(), |why| !why.is_assumed());
    imported.found.iter().filter_map(|node| node.as_code(index)).map(|it| paths::parent(&index.file(it).path)).collect()
}
