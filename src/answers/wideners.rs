//! The few files that widen selections the most, each with the line of gapscan.toml that would settle it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::View;
use crate::analysis::imports::{ImportGraph, Why};
use crate::analysis::resolve::tree::ImportNode;
use crate::analysis::select::{Changed, Extent};
use crate::analysis::trail::Trail;
use crate::evidence::model::Model;
use crate::scan::facts::Sym;
use crate::scan::index::{FileId, Index};
use crate::workspace::config::{self, By};
use crate::workspace::layout::{kinds, unseen};
use crate::workspace::paths;

/// So that one kind does not hide the others.
const MAX_OF_A_KIND: usize = 3;
/// Each costs a search of the import graph.
const MAX_SEARCHED: usize = 200;
/// A set-up file imports much if it leads to this many files, and to a tenth of the sources.
const MANY_IMPORTS: usize = 10;

#[derive(Serialize)]
pub struct Widener {
    pub file: String,
    pub kind: Kind,
    /// It continues a sentence that starts with the file.
    pub why: String,
    /// How many test files it adds to a selection, at most.
    pub tests: usize,
    /// The line of gapscan.toml that would settle it, if one would.
    pub setting: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Process,
    ComputedImport,
    UnresolvedImport,
    Setup,
    Data,
}

/// The worst first.
pub fn find(view: &View) -> Vec<Widener> {
    let (model, within) = (view.model, &*view.within);
    if !model.has_graphs() {
        return Vec::new();
    }
    let mut all = blind_files(&model.index, model.imports(), within);
    all.extend(setup_files(&model.index, model.imports(), within));
    all.extend(unnamed_data(model, within));
    all.sort_by_key(|it| (Reverse(it.tests), it.kind));
    let mut counts = BTreeMap::<_, usize>::new();
    all.retain(|it| {
        let count = counts.entry(it.kind).or_default();
        *count += 1;
        it.tests > 0 && *count <= MAX_OF_A_KIND
    });
    all
}

fn tests_that_load(index: &Index, graph: &ImportGraph, file: FileId) -> usize {
    if graph.needed_by(file.into()).iter().all(|edge| !edge.why.is_certain()) {
        return usize::from(index.file(file).is_runnable());
    }
    let loaders = Trail::backward(graph, [file].into_iter(), Why::is_certain);
    loaders.found.iter().filter_map(|node| node.as_test(index)).count()
}

/// The files that are assumed to depend on their whole package.
fn blind_files(index: &Index, graph: &ImportGraph, within: &str) -> Vec<Widener> {
    let mut found = Vec::new();
    for (id, file) in index.files_with_ids().filter(|(_, file)| paths::within(within, &file.path).is_some()) {
        let kind = graph.needs(id.into()).iter().find_map(|edge| match edge.why {
            Why::Spawns => Some((Kind::Process, "starts a process or a browser")),
            Why::Computed => Some((Kind::ComputedImport, "imports a module by a computed name")),
            Why::Unresolved => Some((Kind::UnresolvedImport, "has an import that does not resolve")),
            _ => None,
        });
        found.extend(kind.map(|(kind, why)| (id, file, kind, why)));
    }
    let importers = |id: FileId| graph.needed_by(id.into()).iter().filter(|edge| edge.why.is_certain()).count();
    found.sort_by_cached_key(|&(id, file, ..)| Reverse((importers(id), file.is_runnable())));
    let mut wideners = Vec::new();
    for (id, file, kind, why) in found.into_iter().take(MAX_SEARCHED) {
        wideners.push(Widener {
            file: file.path.to_string(),
            kind,
            why: why.into(),
            tests: tests_that_load(index, graph, id),
            setting: Some(config::only_loads_line(&file.path)),
        });
    }
    wideners
}

/// By file, a change to anything that a set-up file imports selects all of its tests.
fn setup_files(index: &Index, graph: &ImportGraph, within: &str) -> Vec<Widener> {
    let is_setup = |id: FileId| graph.needed_by(id.into()).iter().any(|edge| edge.why == Why::Setup);
    let files =
        index.files_with_ids().filter(|(id, file)| is_setup(*id) && paths::within(within, &file.path).is_some());
    let many = MANY_IMPORTS.max(index.sources().count() / 10);
    let mut wideners = Vec::new();
    for (id, file) in files.take(MAX_SEARCHED) {
        let loaded = Trail::forward(graph, [id].into_iter(), |why| why.is_certain() && why != Why::Setup);
        let imports = loaded.found.iter().filter(|&&node| graph.is_file(node) && node != ImportNode::from(id)).count();
        if imports >= many {
            wideners.push(Widener {
                file: file.path.to_string(),
                kind: Kind::Setup,
                why: if file.language.ecosystem().is_compiled() {
                    format!("is built as one with {imports} files")
                } else {
                    format!("is loaded before tests, and imports {imports} files")
                },
                tests: tests_that_load(index, graph, id),
                setting: (index.config.by == By::File).then(|| "by = \"function\"".into()),
            });
        }
    }
    wideners
}

/// Files that select their whole package, as nothing imports or names them. One stands for its like in its folder.
fn unnamed_data(model: &Model, within: &str) -> Vec<Widener> {
    let (index, graph) = (&*model.index, model.imports());
    let named: FxHashSet<_> = index.files.iter().flat_map(|file| &file.facts.named_files).collect();
    let is_imported = |node| graph.needed_by(node).iter().any(|edge| edge.why.is_certain());
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for path in index.others.iter().filter(|path| paths::within(within, path).is_some()) {
        let name = paths::file_name(path);
        // A file whose name starts with a dot is most likely one that some library reads by convention.
        let is_settings =
            name.starts_with('.') || index.languages().settings_of(path).is_some() || path == config::FILE;
        let is_known = is_settings
            || index.languages().of(path).is_some()
            || index.layout.languages.leaves_out(path)
            || unseen::unseen(index.languages(), path).is_some()
            || kinds::snapshot_owner(path).is_some()
            || named.contains(&Sym::of(name))
            || index.config.depends.iter().any(|declared| declared.on.matches(path))
            || graph.tree.find(path).is_some_and(is_imported);
        if !is_known {
            groups.entry((paths::parent(path), paths::split_extension(path).1)).or_default().push(path);
        }
    }
    let mut tests_by_package = vec![0; index.layout.packages.all.len()];
    for (_, test) in index.runnable() {
        for package in index.layout.packages.above(paths::parent(&test.path)) {
            tests_by_package[package.index()] += 1;
        }
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    let weight = |files: &[&str]| (tests_by_package[index.layout.packages.holding(files[0]).index()], files.len());
    groups.sort_by_cached_key(|(_, files)| Reverse(weight(files)));

    let mut wideners = Vec::new();
    for ((folder, extension), files) in groups.into_iter().take(MAX_OF_A_KIND) {
        let mut why = "is data that nothing imports or names".to_owned();
        let mut glob = globset::escape(files[0]);
        if files.len() > 1 && !extension.is_empty() {
            why += &format!(", like {} more beside it", files.len() - 1);
            glob = paths::join(&globset::escape(folder), &format!("*{}", globset::escape(extension)));
        }
        wideners.push(Widener {
            file: files[0].into(),
            kind: Kind::Data,
            why,
            tests: model.select(&Changed::from([(files[0].into(), Extent::Whole)])).tests.len(),
            setting: Some(config::only_read_by_line(&glob)),
        });
    }
    wideners
}
