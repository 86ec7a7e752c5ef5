//! Which file depends on which.
//!
//! The nodes are the files of the [`Tree`], and then the hubs. A hub stands for a set of files, so that depending on
//! all of them takes one edge: a test that starts a process has one edge to its package's hub, and the hub has one to
//! each file of the package.

mod build;
mod claims;
mod depths;
mod hubs;
mod why;

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::edges::Edges;
use super::linking::{ByLanguage, Linked, ProjectLinks};
use super::resolve::tree::{ImportNode, Tree};
use super::resolve::{Namespace, Pattern, Resolved, Target};
use crate::ecosystems::Language;
use crate::scan::facts::Import;
use crate::scan::index::{FileId, Index};
use crate::workspace::error::Diagnostic;
use crate::workspace::ids::Ids;
use claims::Claims;
use hubs::Hubs;
pub use why::Why;

/// `node` is the edge's other end, whichever way it is followed.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub node: ImportNode,
    pub why: Why,
}

pub struct ImportGraph {
    pub tree: Arc<Tree>,
    pub diagnostics: Vec<Diagnostic>,
    pub claims: Claims,
    /// By file, then by import.
    resolved: Vec<Box<[Resolved]>>,
    links: ByLanguage<Box<dyn ProjectLinks>>,
    hubs: Hubs,
    forward: Edges<ImportNode, Edge>,
    backward: OnceLock<Edges<ImportNode, Edge>>,
}

impl ImportGraph {
    pub fn new(index: &Index, tree: Arc<Tree>) -> Self {
        let _stage = tracing::info_span!("imports").entered();
        let link = |&language: &Language| {
            if index.languages().contains(language) {
                language.ecosystem().link(index, &tree)
            } else {
                Linked::nothing()
            }
        };
        let linked: Vec<Linked> = Language::ALL.par_iter().map(link).collect();
        let mut linked: ByLanguage<Linked> = linked.into_iter().collect();

        // Each file and each suite takes the answer of its own language.
        let mut resolved = Vec::with_capacity(index.files.len());
        for (position, file) in index.files.iter().enumerate() {
            resolved.push(std::mem::take(&mut linked[file.language].imports[position]));
        }
        let mut suite_setup = Vec::new();
        for (position, suite) in index.layout.suites.iter().enumerate() {
            suite_setup.push(std::mem::take(&mut linked[suite.runner.language()].suite_setup[position]));
        }
        let mut diagnostics = Vec::new();
        for language in Language::ALL {
            diagnostics.append(&mut linked[language].diagnostics);
        }
        let links = linked.into_iter().map(|linked| linked.project).collect();

        let claims = Claims::check(index, &tree, &mut diagnostics);
        claims.settle_imports(index, &mut resolved);

        let hubs = Hubs::new(index, &tree, &resolved, &links);
        let builder = build::Builder {
            index,
            tree: &tree,
            resolved: &resolved,
            suite_setup: &suite_setup,
            links: &links,
            hubs: &hubs,
            claims: &claims,
        };
        let forward = builder.edges();
        Self { tree, diagnostics, claims, resolved, links, hubs, forward, backward: OnceLock::new() }
    }

    /// What a language knows of this project.
    pub fn links(&self, language: Language) -> &dyn ProjectLinks {
        &*self.links[language]
    }

    pub fn pattern_hub(&self, pattern: &Pattern) -> ImportNode {
        self.hubs.of_pattern(pattern)
    }

    pub fn joint_hub(&self, module: Namespace) -> ImportNode {
        self.hubs.of_joint(module)
    }

    pub fn is_joint_hub(&self, node: ImportNode) -> bool {
        self.hubs.is_joint(node)
    }

    /// What each import of a file resolved to.
    pub fn resolved(&self, file: FileId) -> &[Resolved] {
        &self.resolved[file.index()]
    }

    pub fn imports_of<'g>(
        &'g self,
        index: &'g Index,
        file: FileId,
    ) -> impl Iterator<Item = (&'g Import, &'g Resolved)> {
        index.file(file).facts.imports.iter().zip(self.resolved(file))
    }

    /// Imports that may be of this project, and lead to no file.
    pub fn unresolved<'g>(&'g self, index: &'g Index, file: FileId) -> impl Iterator<Item = &'g Import> {
        self.imports_of(index, file)
            .filter(|(_, resolved)| matches!(resolved.target, Target::Unresolved(_)))
            .map(|(import, _)| import)
    }

    /// How many files and hubs there are.
    pub fn nodes(&self) -> usize {
        self.forward.nodes()
    }

    /// Whether a node is a file, and not a hub.
    pub fn is_file(&self, node: ImportNode) -> bool {
        node < self.tree.nodes().end()
    }

    /// Whether a node stands for the files of an entry in gapscan.toml.
    pub fn is_declared_hub(&self, node: ImportNode) -> bool {
        self.hubs.is_declared(node)
    }

    pub fn hubs(&self) -> Ids<ImportNode> {
        Ids::new(self.tree.nodes().end()..self.hubs.end)
    }

    pub(super) fn all_edges(&self) -> &[Edge] {
        self.forward.all()
    }

    pub fn needs(&self, node: ImportNode) -> &[Edge] {
        self.forward.of(node)
    }

    pub fn needed_by(&self, node: ImportNode) -> &[Edge] {
        let turn = |from, edge: Edge| (edge.node, Edge { node: from, why: edge.why });
        self.backward.get_or_init(|| self.forward.reversed(self.nodes(), turn)).of(node)
    }

    /// The files that this one imports or names, sorted by path.
    pub fn imports(&self, file: ImportNode) -> Vec<ImportNode> {
        self.written_neighbours(file, |node| self.needs(node))
    }

    pub fn importers(&self, file: ImportNode) -> Vec<ImportNode> {
        self.written_neighbours(file, |node| self.needed_by(node))
    }

    /// The files that are one written import away. A pattern counts as one import, though its hub lies between.
    fn written_neighbours<'g>(&self, file: ImportNode, edges: impl Fn(ImportNode) -> &'g [Edge]) -> Vec<ImportNode> {
        let is_followed = |edge: &&Edge| edge.why.is_written() || edge.why == Why::Fits;
        let neighbours = |node| edges(node).iter().filter(is_followed).map(|edge| edge.node);
        let mut files = Vec::new();
        for node in neighbours(file) {
            if self.is_file(node) {
                files.push(node);
            } else {
                files.extend(neighbours(node).filter(|&other| other != file));
            }
        }
        files.sort_unstable_by_key(|&node| self.tree.path(node));
        files.dedup();
        files
    }
}
