//! The code that has the name of a changed file in a string, and so may read or start it.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::all_tests;
use crate::analysis::imports::{ImportGraph, Why};
use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::analysis::trail::Trail;
use crate::scan::facts::Sym;
use crate::scan::index::{File, FileId, Index};
use crate::scan::outline::UseKind;
use crate::workspace::layout::kinds;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::paths;
use crate::workspace::test_names;

#[derive(Clone, Copy)]
pub struct ChangedFile {
    pub node: ImportNode,
    /// It counts as changed as a whole.
    pub is_whole: bool,
}

pub struct Naming {
    pub namer: FileId,
    pub named: ChangedFile,
}

pub struct Namers {
    pub namings: Vec<Naming>,
    /// The changed files whose names are used within their own package, by code that some test loads.
    pub named_by_tested_code: FxHashSet<ImportNode>,
}

impl Namers {
    pub fn find(index: &Index, graph: &ImportGraph, changed: &[ChangedFile]) -> Self {
        let mut namings = by_file_name(index, &graph.tree, changed);
        let named_by_tested_code = named_by_tested_code(index, graph, changed, &namings);
        namings.extend(by_folder_name(index, &graph.tree, changed));
        Self { namings, named_by_tested_code }
    }
}

/// A file's name without its folder, as it is used in one package or in any.
#[derive(PartialEq, Eq, Hash)]
struct ScopedName {
    name: Sym,
    package: Option<PackageId>,
}

fn name_of(path: &str) -> Sym {
    Sym::of(paths::file_name(path))
}

fn by_file_name(index: &Index, tree: &Tree, changed: &[ChangedFile]) -> Vec<Naming> {
    let mut wanted = FxHashMap::default();
    for &file in changed {
        let path = tree.path(file.node);
        // Code is only looked for by its own package, as every package has files of the same few names.
        let package = index.languages().of(path).map(|_| index.layout.packages.holding(path));
        // Of several namesakes, the first that changed as a whole stands for all.
        let kept = wanted.entry(ScopedName { name: name_of(path), package }).or_insert(file);
        if !kept.is_whole {
            *kept = file;
        }
    }
    let namings_in = |(id, file): (usize, &File)| {
        let mut namings = Vec::new();
        for &name in &file.facts.named_files {
            for package in [None, Some(file.package)] {
                if let Some(&named) = wanted.get(&ScopedName { name, package }) {
                    namings.push(Naming { namer: FileId::new(id), named });
                }
            }
        }
        namings
    };
    index.files.par_iter().enumerate().flat_map_iter(namings_in).collect()
}

fn named_by_tested_code(
    index: &Index,
    graph: &ImportGraph,
    changed: &[ChangedFile],
    namings: &[Naming],
) -> FxHashSet<ImportNode> {
    if namings.is_empty() {
        return FxHashSet::default();
    }
    let tested = Trail::forward(graph, all_tests(index), Why::is_certain);
    let scoped = |node, package| ScopedName { name: name_of(graph.tree.path(node)), package: Some(package) };
    let mut used = FxHashSet::default();
    for naming in namings.iter().filter(|naming| tested.has(naming.namer.into())) {
        used.insert(scoped(naming.named.node, index.file(naming.namer).package));
    }
    let is_used =
        |&node: &ImportNode| used.contains(&scoped(node, index.layout.packages.holding(graph.tree.path(node))));
    changed.iter().map(|file| file.node).filter(is_used).collect()
}

/// A test may read a whole folder of data, of which another test names one file.
fn by_folder_name(index: &Index, tree: &Tree, changed: &[ChangedFile]) -> Vec<Naming> {
    let mut wanted = FxHashMap::default();
    for file in changed {
        let path = tree.path(file.node);
        let is_test_data = index.languages().of(path).is_none() && test_names::in_test_folder(path);
        if is_test_data && kinds::snapshot_owner(path).is_none() {
            wanted.entry(name_of(paths::parent(path))).or_insert(ChangedFile { node: file.node, is_whole: true });
        }
    }
    let mut namings = Vec::new();
    if wanted.is_empty() {
        return namings;
    }
    for (namer, test) in index.test_files() {
        // The outline keeps a string of one word as the name of a member.
        let words = test.facts.outline.uses.iter().filter(|used| used.kind == UseKind::Member).map(|used| Sym(used.id));
        let mut names = words.chain(test.facts.named_files.iter().copied());
        if let Some(&named) = names.find_map(|name| wanted.get(&name)) {
            namings.push(Naming { namer, named });
        }
    }
    namings
}
