//! The edges of the import graph: from each file to what it depends on, and from each hub to what it stands for.

use rayon::prelude::*;

use super::claims::Claims;
use super::hubs::Hubs;
use super::{Edge, Why};
use crate::analysis::edges::Edges;
use crate::analysis::linking::{ByLanguage, ProjectLinks};
use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::analysis::resolve::{Namespace, Pattern, Resolved, Target};
use crate::ecosystems::Language;
use crate::scan::facts::ImportKind;
use crate::scan::index::{File, FileId, Index};
use crate::scan::syntax::Role;
use crate::workspace::config::Claim;
use crate::workspace::layout::kinds;
use crate::workspace::layout::packages::{PackageId, ROOT};
use crate::workspace::layout::suites::SuiteId;
use crate::workspace::paths;

pub struct Builder<'b> {
    pub index: &'b Index,
    pub tree: &'b Tree,
    pub resolved: &'b [Box<[Resolved]>],
    pub suite_setup: &'b [Vec<ImportNode>],
    pub links: &'b ByLanguage<Box<dyn ProjectLinks>>,
    pub hubs: &'b Hubs,
    pub claims: &'b Claims,
}

/// Edges, each with the node that it leaves.
type EdgeList = Vec<(ImportNode, Edge)>;

/// One thread's work on a run of neighbouring files.
#[derive(Default)]
struct Batch {
    edges: EdgeList,
    /// The edges of the present file, among which some may lead to the same node.
    dependencies: Vec<Edge>,
}

impl Builder<'_> {
    pub fn edges(&self) -> Edges<ImportNode, Edge> {
        let packages = &self.index.layout.packages;
        let nearest_packages = self.tree.nearest(ROOT, |folder| packages.at(folder));
        let (mut lists, (of_others, of_patterns)) = rayon::join(
            || self.edges_of_code(&nearest_packages),
            || (self.edges_to_other_files(&nearest_packages), self.edges_of_patterns()),
        );
        lists.extend([
            of_others,
            self.edges_between_packages(),
            self.edges_of_suites(),
            self.edges_of_joints(),
            of_patterns,
        ]);
        Edges::new(self.hubs.end.index(), &lists)
    }

    fn edges_of_code(&self, nearest_packages: &[PackageId]) -> Vec<EdgeList> {
        let add_file = |mut batch: Batch, (position, file): (usize, &File)| {
            let id = FileId::new(position);
            self.add_dependencies(id, file, &mut batch);
            self.add_to_declared_hubs(id.into(), &mut batch.edges);
            // Whatever an unknown import or a process loads, it is neither another test nor prose.
            let path = self.tree.path(id.into());
            if file.role != Role::Runnable && !kinds::is_prose(path) {
                let held = Edge { node: id.into(), why: Why::Holds };
                batch.edges.push((self.hubs.of_code(file.package, file.language), held));
                batch.edges.push((self.hubs.of_everything(nearest_packages[position]), held));
            }
            batch
        };
        self.index.files.par_iter().enumerate().fold(Batch::default, add_file).map(|batch| batch.edges).collect()
    }

    fn edges_to_other_files(&self, nearest_packages: &[PackageId]) -> EdgeList {
        let mut edges = Vec::with_capacity(self.index.others.len() as usize);
        let has_declarations = !self.index.config.depends.is_empty();
        for (node, kind) in self.tree.other_files() {
            self.add_to_declared_hubs(node, &mut edges);
            if kind.is_prose || (has_declarations && self.claims.has_readers_of(self.index, self.tree.path(node))) {
                continue;
            }
            let held = Edge { node, why: Why::Holds };
            if let Some(language) = kind.language {
                let package = self.index.layout.packages.holding(self.tree.path(node));
                edges.push((self.hubs.of_code(package, language), held));
            }
            edges.push((self.hubs.of_everything(nearest_packages[node.index()]), held));
        }
        edges
    }

    fn add_dependencies(&self, id: FileId, file: &File, batch: &mut Batch) {
        let dependencies = &mut batch.dependencies;
        dependencies.clear();
        let mut add = |node, why| dependencies.push(Edge { node, why });
        let imports = &self.resolved[id.index()];
        self.add_imports(file, imports, &mut add);
        self.links[file.language].loaded_before(self.index, id, imports, &mut add);
        if file.is_runnable() {
            self.add_suites(file, &mut add);
        }
        for (position, declared) in self.index.config.depends.iter().enumerate() {
            if (file.is_runnable() || declared.claim == Claim::OnlyLoads) && declared.tests.matches(&file.path) {
                add(self.hubs.of_declared(position), Why::Declared);
            }
        }
        if self.starts_process_or_browser(file) && !self.claims.has_loads_of(self.index, &file.path) {
            add(self.hubs.of_everything(file.package), Why::Spawns);
        }
        // Of several edges to one node, the surest is kept.
        dependencies.sort_unstable();
        dependencies.dedup_by_key(|edge| edge.node);
        let own = ImportNode::from(id);
        batch.edges.extend(dependencies.iter().filter(|edge| edge.node != own).map(|&edge| (own, edge)));
    }

    fn add_imports(&self, file: &File, imports: &[Resolved], add: &mut impl FnMut(ImportNode, Why)) {
        let own_package = self.hubs.of_code(file.package, file.language);
        for (import, resolved) in file.facts.imports.iter().zip(imports) {
            let why = match import.kind {
                ImportKind::Type => Why::Type,
                ImportKind::Named => Why::Named,
                _ => Why::Import,
            };
            for &node in resolved.target.files() {
                add(node, why);
            }
            for &node in &resolved.also {
                add(node, why);
            }
            match &resolved.target {
                Target::Unresolved(likely_package) => {
                    add(own_package, Why::Unresolved);
                    if let Some(package) = *likely_package {
                        add(self.hubs.of_code(package, file.language), Why::Unresolved);
                    }
                }
                Target::Anything => add(own_package, Why::Computed),
                Target::Joint(module) => add(self.hubs.of_joint(*module), why),
                Target::Pattern(pattern) => add(self.hubs.of_pattern(pattern), why),
                _ => {}
            }
        }
    }

    /// A test depends on the set-up of every suite that may run it.
    fn add_suites(&self, test: &File, add: &mut impl FnMut(ImportNode, Why)) {
        let runner = self.index.runner_of(test);
        for (id, suite) in self.index.layout.suites_above(paths::parent(&test.path), test.language) {
            if suite.may_run(&test.path, runner) {
                add(self.hubs.of_suite(id), Why::Setup);
            }
        }
    }

    fn starts_process_or_browser(&self, file: &File) -> bool {
        if file.is_runnable() {
            return file.facts.starts_process || self.index.runner_of(file).starts_browser();
        }
        file.role.is_test() && file.facts.starts_process
    }

    /// Adds an edge to the file from the hub of each entry in gapscan.toml that is `on` it.
    fn add_to_declared_hubs(&self, node: ImportNode, edges: &mut EdgeList) {
        for (position, declared) in self.index.config.depends.iter().enumerate() {
            if declared.on.matches(self.tree.path(node)) {
                // What is said to be loaded counts as the files of a pattern do, so that calls lead into it.
                let why = if declared.claim == Claim::OnlyLoads { Why::Fits } else { Why::Holds };
                edges.push((self.hubs.of_declared(position), Edge { node, why }));
            }
        }
    }

    fn edges_between_packages(&self) -> EdgeList {
        let (packages, hubs) = (&self.index.layout.packages, self.hubs);
        let mut edges = Vec::new();
        let mut add = |from, node| edges.push((from, Edge { node, why: Why::Holds }));
        for (id, package) in packages.with_ids() {
            for &needed in &package.needs {
                for language in Language::ALL {
                    add(hubs.of_code(id, language), hubs.of_code(needed, language));
                }
                add(hubs.of_everything(id), hubs.of_everything(needed));
            }
            // A workspace's own end-to-end tests start its members without declaring them.
            if let Some(outer) = packages.above(&package.dir).nth(1) {
                add(hubs.of_everything(outer), hubs.of_everything(id));
            }
        }
        edges
    }

    fn edges_of_suites(&self) -> EdgeList {
        let mut edges = Vec::new();
        for (suite, files) in SuiteId::enumerate(self.suite_setup) {
            edges.extend(files.iter().map(|&node| (self.hubs.of_suite(suite), Edge { node, why: Why::Setup })));
        }
        edges
    }

    fn edges_of_joints(&self) -> EdgeList {
        let mut edges = Vec::new();
        for language in Language::ALL {
            for (number, files) in (0..).zip(self.links[language].joint_modules()) {
                let hub = self.hubs.of_joint(Namespace { language, number });
                edges.extend(files.iter().map(|&node| (hub, Edge { node, why: Why::Fits })));
            }
        }
        edges
    }

    fn edges_of_patterns(&self) -> EdgeList {
        let to_files = |(pattern, &hub): (&Pattern, &ImportNode)| -> Vec<_> {
            pattern.files(self.tree).map(|node| (hub, Edge { node, why: Why::Fits })).collect()
        };
        self.hubs.patterns.par_iter().flat_map_iter(to_files).collect()
    }
}
