//! Which file depends on which. A set of files is one node, a hub, so that depending on all of them is one edge.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::edges::Edges;
use super::python_setup::PythonSetup;
use super::resolve::tree::{Node, Tree};
use super::resolve::{Modules, Pattern, Resolved, Resolver, Target};
use crate::ecosystems::Language;
use crate::scan::facts::{Import, ImportKind};
use crate::scan::index::{File, FileId, Index};
use crate::scan::syntax::Role;
use crate::workspace::error::Diagnostic;
use crate::workspace::layout::kinds;
use crate::workspace::layout::packages::{PackageId, ROOT};
use crate::workspace::paths;

/// Why one node depends on another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Why {
    #[default]
    Import,
    Type,
    /// A string names it.
    Named,
    /// Python runs a package's `__init__.py` before any of its modules.
    ParentPackage,
    /// The runner loads it: `conftest.py`, its config, set-up files.
    Setup,
    /// From a pattern's hub to a file that fits.
    Fits,
    /// From a package's hub to its files, and to the packages that it needs.
    Holds,
    Unresolved,
    Computed,
    Spawns,
    Declared,
}

impl Why {
    /// The file's own text asks for the other.
    pub fn is_written(self) -> bool {
        self <= Self::Named
    }

    pub fn is_certain(self) -> bool {
        self <= Self::Fits
    }

    /// The dependency is only assumed, to be safe.
    pub fn is_assumed(self) -> bool {
        self > Self::Holds
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub node: Node,
    pub why: Why,
}

/// Each package has a hub for each of these.
#[derive(Clone, Copy)]
enum Part {
    Python,
    JavaScript,
    Everything,
}

impl Part {
    const ALL: [Self; 3] = [Self::Python, Self::JavaScript, Self::Everything];

    fn of(language: Language) -> Self {
        if language == Language::Python { Self::Python } else { Self::JavaScript }
    }
}

/// The nodes are the tree's files, and then the hubs: of packages, suites, `[[depends]]` entries and patterns.
pub struct ImportGraph {
    pub tree: Arc<Tree>,
    pub modules: Modules,
    pub diagnostics: Vec<Diagnostic>,
    /// By file, then by import.
    pub resolved: Vec<Box<[Resolved]>>,
    pub(super) python_setup: PythonSetup,
    first_suite: Node,
    first_declared: Node,
    patterns: FxHashMap<Pattern, Node>,
    forward: Edges<Edge>,
    backward: OnceLock<Edges<Edge>>,
}

impl ImportGraph {
    /// `absent` are sorted paths that the walk did not list, such as deleted files.
    pub fn new(index: &Index, absent: &[&str]) -> Self {
        let (tree, mut diagnostics) = (Arc::new(Tree::new(index, absent)), Vec::new());
        let resolver = Resolver::new(index, &tree, &mut diagnostics);
        let resolved = resolver.resolve_all();
        let python_setup = PythonSetup::new(index, &resolver.modules);
        let setup_of = |suite| [resolver.setup(suite), python_setup.settings_for_suite(index, suite)].concat();
        let setup: Vec<_> = index.layout.suites.par_iter().map(setup_of).collect();
        let first_suite = tree.nodes().end + (index.layout.packages.all.len() * Part::ALL.len()) as Node;
        let first_declared = first_suite + setup.len() as Node;
        let first_pattern = first_declared + index.config.depends.len() as Node;
        let mut patterns = FxHashMap::default();
        for resolved in resolved.iter().flatten() {
            if let Target::Pattern(pattern) = &resolved.target {
                let next = first_pattern + patterns.len() as Node;
                patterns.entry(Pattern::clone(pattern)).or_insert(next);
            }
        }
        let (modules, forward, backward) = (resolver.modules, Edges::new(0, [].into_iter()), OnceLock::new());
        let mut graph = Self {
            tree,
            modules,
            diagnostics,
            resolved,
            python_setup,
            first_suite,
            first_declared,
            patterns,
            forward,
            backward,
        };
        let of_files = graph.tree.nodes().into_par_iter().fold(Default::default, |(mut nearest, mut edges), node| {
            graph.add_file(index, node, &mut nearest, &mut edges);
            (nearest, edges)
        });
        let mut edges: Vec<Vec<_>> = of_files.map(|(_, edges)| edges).collect();
        edges.push(graph.hub_edges(index, &setup));
        graph.forward = Edges::new(first_pattern as usize + graph.patterns.len(), edges.iter().flatten().copied());
        graph
    }

    fn hub(&self, package: PackageId, part: Part) -> Node {
        self.tree.nodes().end + package * Part::ALL.len() as Node + part as Node
    }

    /// `nearest` is the last file's folder and its package, which the next file mostly shares.
    fn add_file<'g>(
        &'g self,
        index: &Index,
        node: Node,
        nearest: &mut (&'g str, PackageId),
        edges: &mut Vec<(Node, Edge)>,
    ) {
        let (path, file) = (self.tree.path(node), index.files.get(node as usize));
        if let Some(file) = file {
            let mut own = smallvec::SmallVec::<[Edge; 16]>::new();
            self.dependencies(index, node, file, &mut |node, why| own.push(Edge { node, why }));
            own.sort_unstable();
            own.dedup_by_key(|edge| edge.node);
            edges.extend(own.into_iter().filter(|edge| edge.node != node).map(|edge| (node, edge)));
        }
        let mut join = |hub| edges.push((hub, Edge { node, why: Why::Holds }));
        let declared = (self.first_declared..).zip(&index.config.depends).filter(|(_, it)| it.on.matches(path));
        declared.for_each(|(hub, _)| join(hub));
        if file.is_some_and(|file| file.role == Role::Runnable) || kinds::is_prose(path) {
            return;
        }
        let packages = &index.layout.packages;
        if let Some(language) = Language::of(path) {
            join(self.hub(file.map_or_else(|| packages.holding(path), |file| file.package), Part::of(language)));
        }
        let folder = paths::parent(path);
        if nearest.0 != folder {
            *nearest = (folder, packages.above(folder).next().unwrap_or(ROOT));
        }
        join(self.hub(nearest.1, Part::Everything));
    }

    fn dependencies(&self, index: &Index, id: FileId, file: &File, add: &mut impl FnMut(Node, Why)) {
        let own = self.hub(file.package, Part::of(file.language));
        for (import, resolved) in self.imports_of(index, id) {
            let why = match import.kind {
                ImportKind::Type => Why::Type,
                ImportKind::Named => Why::Named,
                _ => Why::Import,
            };
            resolved.target.files().iter().chain(&resolved.also).for_each(|&node| add(node, why));
            match &resolved.target {
                Target::Unresolved(other) => {
                    add(own, Why::Unresolved);
                    other.iter().for_each(|&other| add(self.hub(other, Part::of(file.language)), Why::Unresolved));
                }
                Target::Anything => add(own, Why::Computed),
                Target::Pattern(pattern) => add(self.pattern_hub(pattern), why),
                _ => {}
            }
        }
        let is_test = file.role.is_test() || file.is_runnable();
        if file.language == Language::Python {
            let project = &index.layout.packages.get(file.package).dir;
            self.modules.parent_package(&file.path, id, project).into_iter().for_each(|it| add(it, Why::ParentPackage));
            if file.is_runnable() || paths::file_name(&file.path) == "conftest.py" {
                self.modules.conftest(&file.path, id).into_iter().for_each(|it| add(it, Why::Setup));
            }
            if file.is_runnable() {
                for plugin in self.python_setup.plugins_of(index, file) {
                    add(plugin, Why::Setup);
                }
            }
            if is_test && self.imports_library(index, id, "django") {
                for &settings in self.python_setup.settings_for_test(index, file) {
                    add(settings, Why::Setup);
                }
            }
        }
        if file.is_runnable() {
            let runner = index.runner_of(file);
            let suites = index.layout.suites_above(paths::parent(&file.path), file.language);
            let suites = suites.filter(|(_, suite)| suite.may_run(&file.path, runner));
            suites.for_each(|(suite, _)| add(self.first_suite + suite, Why::Setup));
            let declared = (self.first_declared..).zip(&index.config.depends);
            declared.filter(|(_, it)| it.tests.matches(&file.path)).for_each(|(hub, _)| add(hub, Why::Declared));
        }
        let in_browser = file.is_runnable() && index.runner_of(file).starts_browser();
        if in_browser || (is_test && file.facts.starts_process) {
            add(self.hub(file.package, Part::Everything), Why::Spawns);
        }
    }

    fn hub_edges(&self, index: &Index, setup: &[Vec<Node>]) -> Vec<(Node, Edge)> {
        let (packages, mut edges) = (&index.layout.packages, Vec::new());
        let mut add = |from, node, why| edges.push((from, Edge { node, why }));
        for (id, package) in (0..).zip(&packages.all) {
            for part in Part::ALL {
                package.needs.iter().for_each(|&needed| add(self.hub(id, part), self.hub(needed, part), Why::Holds));
            }
            // A workspace's own end-to-end tests start its members without declaring them.
            for outer in packages.above(&package.dir).skip(1).take(1) {
                add(self.hub(outer, Part::Everything), self.hub(id, Part::Everything), Why::Holds);
            }
        }
        for ((hub, suite), files) in (self.first_suite..).zip(&index.layout.suites).zip(setup) {
            let config = suite.config.as_deref().and_then(|path| index.find(path));
            let mocks = paths::join(&suite.dir, "__mocks__/");
            let mocks = self.tree.starting_with(&mocks).filter(|_| !suite.runner.is_python());
            files.iter().copied().chain(config).chain(mocks).for_each(|file| add(hub, file, Why::Setup));
        }
        let fitting = |(pattern, &hub): (&Pattern, &Node)| -> Vec<_> {
            pattern.files(&self.tree).map(|node| (hub, Edge { node, why: Why::Fits })).collect()
        };
        edges.par_extend(self.patterns.par_iter().flat_map_iter(fitting));
        edges
    }

    pub fn pattern_hub(&self, pattern: &Pattern) -> Node {
        self.patterns[pattern]
    }

    pub fn imports_of<'g>(
        &'g self,
        index: &'g Index,
        file: FileId,
    ) -> impl Iterator<Item = (&'g Import, &'g Resolved)> {
        index.file(file).facts.imports.iter().zip(&self.resolved[file as usize])
    }

    /// Whether a Python file imports from a library that is no part of the project.
    pub fn imports_library(&self, index: &Index, file: FileId, library: &str) -> bool {
        self.imports_of(index, file).any(|(import, resolved)| {
            resolved.target == Target::External && import.specifier.split('.').next() == Some(library)
        })
    }

    /// Imports that may be of this project, and lead to no file.
    pub fn unresolved<'g>(&'g self, index: &'g Index, file: FileId) -> impl Iterator<Item = &'g Import> {
        self.imports_of(index, file).filter(|(_, it)| matches!(it.target, Target::Unresolved(_))).map(|it| it.0)
    }

    pub fn nodes(&self) -> usize {
        self.forward.nodes()
    }

    pub fn is_file(&self, node: Node) -> bool {
        self.tree.nodes().contains(&node)
    }

    pub fn needs(&self, node: Node) -> &[Edge] {
        self.forward.of(node)
    }

    pub fn needed_by(&self, node: Node) -> &[Edge] {
        let reversed = self.forward.all().map(|(from, edge)| (edge.node, Edge { node: from, ..edge }));
        self.backward.get_or_init(|| Edges::new(self.nodes(), reversed)).of(node)
    }

    /// The files that this one imports or names, sorted by path.
    pub fn imports(&self, file: Node) -> Vec<Node> {
        self.written(file, |node| self.needs(node))
    }

    pub fn importers(&self, file: Node) -> Vec<Node> {
        self.written(file, |node| self.needed_by(node))
    }

    /// For each of up to 128 files, the greatest shortest distance to a file that it imports, however indirectly.
    /// They are searched together, a bit each. `seen` is scratch space, left as zeroes.
    pub fn depths(&self, files: &[Node], seen: &mut Vec<u128>) -> Vec<usize> {
        seen.resize(self.nodes(), 0);
        let (mut depths, mut touched) = (vec![0; files.len()], Vec::new());
        let mut level: FxHashMap<Node, u128> = (0..).zip(files).map(|(at, &file)| (file, 1 << at)).collect();
        for depth in 0.. {
            let alive = level.values().fold(0, |all, bits| all | bits);
            if alive == 0 {
                break;
            }
            depths.iter_mut().enumerate().filter(|(at, _)| alive >> at & 1 == 1).for_each(|(_, it)| *it = depth);
            level.iter().for_each(|(&node, bits)| seen[node as usize] |= bits);
            touched.extend(level.keys().copied());
            for (node, bits) in std::mem::take(&mut level) {
                for edge in self.needs(node).iter().filter(|edge| edge.why.is_written() && self.is_file(edge.node)) {
                    if let new @ 1.. = bits & !seen[edge.node as usize] {
                        *level.entry(edge.node).or_default() |= new;
                    }
                }
            }
        }
        touched.into_iter().for_each(|node| seen[node as usize] = 0);
        depths
    }

    fn written<'g>(&self, file: Node, edges: impl Fn(Node) -> &'g [Edge]) -> Vec<Node> {
        let step = |node| edges(node).iter().filter(|it| it.why.is_written() || it.why == Why::Fits).map(|it| it.node);
        let (mut files, hubs): (Vec<_>, Vec<_>) = step(file).partition(|&node| self.is_file(node));
        files.extend(hubs.into_iter().flat_map(step).filter(|&node| node != file));
        files.sort_unstable_by_key(|&node| self.tree.path(node));
        files.dedup();
        files
    }
}
