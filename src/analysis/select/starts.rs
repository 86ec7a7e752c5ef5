//! Where the search for tests starts: the changed files, and what depends on them without importing them.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bindings::{self, Binding};
use super::namers::{ChangedFile, Namers};
use super::widening::{self, Widening};
use super::{Extent, Inputs};
use crate::analysis::imports::{Edge, Why};
use crate::analysis::resolve::tree::ImportNode;
use crate::analysis::trail::Trail;
use crate::ecosystems::Language;
use crate::scan::index::{FileId, Index};
use crate::scan::syntax::Role;
use crate::workspace::config::{self, Claim};
use crate::workspace::layout::collected::Collected;
use crate::workspace::layout::kinds;
use crate::workspace::test_names;

#[derive(Default)]
pub struct Starts {
    pub nodes: Vec<ImportNode>,
    /// For each start, the changed file that makes it one, and how.
    causes: FxHashMap<ImportNode, Edge>,
    /// Files that name a file of which only parts changed, and so may read its text.
    pub namers_of_parts: Vec<FileId>,
    /// The changed files that tested code names in a string, or loads from another language.
    pub named: FxHashSet<ImportNode>,
    /// Some package is selected whole, and a reason says why.
    pub is_widened: bool,
}

impl Starts {
    pub fn find(inputs: Inputs, reasons: &mut Vec<String>) -> Self {
        let mut starts = Self::default();
        let mut files = Vec::new();
        for (path, extent) in inputs.changed {
            let Some(node) = inputs.graph.tree.find(path) else { continue };
            match extent {
                Extent::Parts(parts) if parts.is_unseen => starts.add_importers(inputs, node),
                Extent::Parts(parts) if parts.includes_readers || parts.includes_namers => {}
                _ => files.push(ChangedFile { node, is_whole: matches!(extent, Extent::Whole) }),
            }
        }
        let whole: Vec<_> = files.iter().filter(|file| file.is_whole).map(|file| file.node).collect();
        for &node in &whole {
            starts.add(node, node, Why::Import);
        }
        starts.named = starts.add_namers(inputs, &files);
        starts.add_declared_loaders(inputs);
        starts.add_readers_of_configs(inputs, &files, reasons);
        starts.add_unseen_users(inputs, &whole, reasons);
        starts.add_users_in_other_languages(inputs, reasons);
        starts
    }

    /// The first cause of a start is kept.
    fn add(&mut self, node: ImportNode, cause: ImportNode, why: Why) {
        if let Entry::Vacant(entry) = self.causes.entry(node) {
            entry.insert(Edge { node: cause, why });
            self.nodes.push(node);
        }
    }

    /// The changed file that makes `start` a start, unless it changed itself.
    pub fn cause_of(&self, start: ImportNode) -> Option<Edge> {
        self.causes.get(&start).copied().filter(|cause| cause.node != start)
    }

    /// Only this selection's graph knows what imports a file that is deleted.
    fn add_importers(&mut self, Inputs { index, graph, .. }: Inputs, node: ImportNode) {
        let importers = graph.importers(node);
        self.namers_of_parts.extend(importers.into_iter().filter_map(|importer| importer.as_code(index)));
    }

    /// Adds the files that have the name of one of `files` in a string. Returns those of `files` that tested code names.
    fn add_namers(&mut self, inputs: Inputs, files: &[ChangedFile]) -> FxHashSet<ImportNode> {
        let namers = Namers::find(inputs.index, inputs.graph, files);
        for naming in namers.namings {
            if naming.named.is_whole {
                self.add(naming.namer.into(), naming.named.node, Why::Named);
            } else {
                self.namers_of_parts.push(naming.namer);
            }
        }
        namers.named_by_tested_code
    }

    /// Nothing shows which declarations a file uses of those that it is said to load, so there imports decide.
    fn add_declared_loaders(&mut self, Inputs { index, graph, changed, .. }: Inputs) {
        if index.config.depends.iter().all(|declared| declared.claim != Claim::OnlyLoads) {
            return;
        }
        let files = changed.iter().filter(|(_, extent)| extent.parts().is_some_and(|it| it.is_beyond_functions));
        let dependents = Trail::backward(graph, files.filter_map(|(path, _)| graph.tree.find(path)), Why::is_certain);
        let edges = dependents.found.iter().flat_map(|&node| graph.needed_by(node));
        let declared = edges.filter(|edge| edge.why == Why::Declared);
        self.namers_of_parts.extend(declared.filter_map(|edge| edge.node.as_code(index)));
    }

    /// Code that reads a config depends on the sources which that config names.
    fn add_readers_of_configs(&mut self, inputs: Inputs, files: &[ChangedFile], reasons: &mut Vec<String>) {
        let tree = &inputs.graph.tree;
        let nodes: Vec<_> = files.iter().map(|file| file.node).collect();
        for language in Language::ALL {
            for mention in inputs.graph.links(language).configs_naming(inputs.index, tree, &nodes) {
                let (config, source) = (tree.path(mention.config), tree.path(mention.source));
                reasons.push(format!("{config} names {source}, so the tests that read it are selected."));
                let read_by_tests = self.add_namers(inputs, &[ChangedFile { node: mention.config, is_whole: true }]);
                if !read_by_tests.is_empty() {
                    self.named.insert(mention.source);
                }
            }
        }
    }

    /// Adds what may use the files that changed as a whole, where neither imports nor names can tell.
    fn add_unseen_users(&mut self, inputs: Inputs, whole: &[ImportNode], reasons: &mut Vec<String>) {
        let mut widenings = Vec::new();
        let mut seen = FxHashSet::default();
        for &node in whole {
            let path = inputs.graph.tree.path(node);
            match unseen_users(inputs, node, self.named.contains(&node)) {
                UnseenUsers::None => {}
                UnseenUsers::NoneSinceDeleted => {
                    reasons.push(format!("{path} does not exist, and nothing imports it."))
                }
                UnseenUsers::Test(test) => self.add(test.into(), node, Why::Named),
                UnseenUsers::Package { language, why } => {
                    let widening = Widening::around(inputs.index, &inputs.graph.tree, node, language);
                    if seen.insert((widening.package, language)) {
                        let tests = widening.tests_in_words(inputs.index);
                        reasons.push(format!(
                            "{path} {why}, so {tests} are selected.{}",
                            cure_of_data(inputs.index, path)
                        ));
                        widenings.push(widening);
                    }
                }
            }
        }
        self.is_widened = !widenings.is_empty();
        for affected in widening::affected_files(inputs.index, &widenings) {
            self.add(affected.file.into(), affected.cause, Why::Holds);
        }
    }

    fn add_users_in_other_languages(&mut self, inputs: Inputs, reasons: &mut Vec<String>) {
        let mut widenings = Vec::new();
        for Binding { mut users, reason } in bindings::affected(inputs, &self.nodes) {
            users.cause = self.cause_of(users.cause).map_or(users.cause, |changed| changed.node);
            self.named.insert(users.cause);
            self.is_widened = true;
            widenings.push(users);
            reasons.push(reason);
        }
        for affected in widening::affected_files(inputs.index, &widenings) {
            self.add(affected.file.into(), affected.cause, Why::Holds);
        }
    }
}

/// The sentence with the line of gapscan.toml that would keep a file from selecting its whole package, if one would.
fn cure_of_data(index: &Index, path: &str) -> String {
    if index.languages().settings_of(path).is_some() || path == config::FILE || index.layout.languages.leaves_out(path)
    {
        return String::new();
    }
    format!(" List its tests in gapscan.toml: {}", config::only_read_by_line(&globset::escape(path)))
}

/// Who may use a changed file, besides the files that import or name it.
enum UnseenUsers {
    None,
    NoneSinceDeleted,
    /// The test whose snapshot it is.
    Test(FileId),
    /// Any code of its package, in one language or in all. `why` continues a sentence that starts with its path.
    Package {
        language: Option<Language>,
        why: &'static str,
    },
}

/// `is_named` tells whether tested code has the file's name in a string.
fn unseen_users(Inputs { index, graph, observed, .. }: Inputs, node: ImportNode, is_named: bool) -> UnseenUsers {
    let path = graph.tree.path(node);
    if let Some(language) = index.languages().settings_of(path) {
        return UnseenUsers::Package { language: Some(language), why: "sets how code is installed, built or tested" };
    }
    if let Some(test) = kinds::snapshot_owner(path).and_then(|test| index.find(&test)) {
        return UnseenUsers::Test(test);
    }
    if graph.claims.has_readers_of(index, path) {
        return UnseenUsers::None;
    }
    for language in Language::ALL {
        if let Some(why) = graph.links(language).why_any_test_may_read(index, graph, path) {
            return UnseenUsers::Package { language: Some(language), why };
        }
    }
    let has_known_users = is_named
        || index.config.depends.iter().any(|declared| declared.claim == Claim::Nothing && declared.on.matches(path))
        || graph.needed_by(node).iter().any(|edge| edge.why.is_certain() && !graph.is_declared_hub(edge.node));
    if has_known_users || kinds::is_prose(path) {
        return UnseenUsers::None;
    }
    if is_test_helper(index, node, path) {
        return UnseenUsers::Package {
            language: None,
            why: "is a test helper or fixture that nothing imports or names",
        };
    }
    if index.languages().of(path).is_some() {
        if graph.tree.is_code(node) {
            return UnseenUsers::None;
        }
        if !observed.exists(index, path) {
            return UnseenUsers::NoneSinceDeleted;
        }
    }
    UnseenUsers::Package {
        language: None,
        why: "is not code that gapscan reads, and nothing tested imports or names it",
    }
}

/// Whether it is code among the tests that no runner collects. Of a file that was not read, the path must tell.
fn is_test_helper(index: &Index, node: ImportNode, path: &str) -> bool {
    if let Some(file) = node.as_code(index).map(|id| index.file(id)) {
        return file.role == Role::Helper && !file.is_runnable();
    }
    let Some(language) = index.languages().of(path) else { return false };
    let is_collected = matches!(index.layout.collected(path, language), Collected::By(_) | Collected::ByName);
    test_names::is_test_path(path) && !is_collected
}
