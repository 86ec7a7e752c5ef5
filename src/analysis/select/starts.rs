//! Where the search for tests starts: the changed files, and what depends on them without importing them.

use std::cell::OnceCell;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Changed, Extent, Observations, configs};
use crate::analysis::imports::{ImportGraph, Why};
use crate::analysis::resolve::tree::Node;
use crate::analysis::templates;
use crate::analysis::trail::Trail;
use crate::ecosystems::Language;
use crate::scan::facts::Sym;
use crate::scan::index::{File, FileId, Index};
use crate::scan::outline::UseKind;
use crate::scan::syntax::Role;
use crate::workspace::layout::kinds;
use crate::workspace::layout::packages::{PackageId, ROOT};
use crate::workspace::layout::suites::Collected;
use crate::workspace::paths;
use crate::workspace::walk::{self, Rules};

#[derive(Default)]
pub struct Starts {
    pub nodes: Vec<Node>,
    /// For each start, the changed file that makes it one, and how.
    pub causes: FxHashMap<Node, (Node, Why)>,
    /// Files that name a source of which only functions changed.
    pub namers_of_functions: Vec<Node>,
    /// The changed files that tested code names in a string.
    pub named: FxHashSet<Node>,
    /// Some package is selected whole, and `reasons` says why.
    pub is_widened: bool,
    pub reasons: Vec<String>,
}

struct Finder<'f> {
    index: &'f Index,
    graph: &'f ImportGraph,
    starts: Starts,
    /// Packages that are wholly affected, in one language or in all, each with the changed file that says so.
    widened: Vec<(PackageId, Option<Language>, Node)>,
    seen: FxHashSet<(PackageId, Option<bool>)>,
    /// The packages that render templates with Python.
    rendering: OnceCell<FxHashSet<PackageId>>,
}

impl Starts {
    pub fn find(index: &Index, graph: &ImportGraph, observed: &dyn Observations, changed: &Changed) -> Self {
        let mut finder = Finder {
            index,
            graph,
            starts: Self::default(),
            widened: Vec::new(),
            seen: FxHashSet::default(),
            rendering: OnceCell::new(),
        };
        let nodes =
            changed.iter().filter_map(|(path, extent)| Some((graph.tree.find(path)?, matches!(extent, Extent::Whole))));
        let nodes: Vec<_> = nodes.collect();
        let whole = || nodes.iter().filter(|(_, is_whole)| *is_whole).map(|it| it.0);
        whole().for_each(|node| finder.starts.add(node, node, Why::Import));
        let mut named = finder.add_namers(&nodes);
        for config in configs::naming(index, graph, nodes.iter().map(|it| it.0)) {
            let (source, file) = (graph.tree.path(config.source), graph.tree.path(config.file));
            finder.starts.reasons.push(format!("{file} names {source}, so the tests that read it are selected."));
            if !finder.add_namers(&[(config.file, true)]).is_empty() {
                named.insert(config.source);
            }
        }
        whole().for_each(|node| finder.judge(observed, node, named.contains(&node)));
        finder.add_packages();
        finder.starts.is_widened = !finder.widened.is_empty();
        finder.starts.named = named;
        finder.starts
    }

    fn add(&mut self, node: Node, cause: Node, why: Why) {
        self.causes.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            (cause, why)
        });
    }
}

impl Finder<'_> {
    /// Adds the files that have a changed file's name in a string. Returns the changed files that tests reach so.
    fn add_namers(&mut self, changed: &[(Node, bool)]) -> FxHashSet<Node> {
        let (index, tree) = (self.index, &self.graph.tree);
        // Code is only looked for by its own package, as every package has its `index.js`.
        let mut by_name = FxHashMap::<(Sym, Option<PackageId>), Vec<(Node, bool)>>::default();
        let mut by_folder = FxHashMap::default();
        for &(node, is_whole) in changed {
            let (path, package) = (tree.path(node), index.layout.packages.holding(tree.path(node)));
            let is_code = Language::of(path).is_some();
            by_name
                .entry((Sym::of(paths::file_name(path)), is_code.then_some(package)))
                .or_default()
                .push((node, is_whole));
            if !is_code && walk::in_test_folder(path, Rules::Native) && kinds::snapshot_owner(path).is_none() {
                by_folder.entry(Sym::of(paths::file_name(paths::parent(path)))).or_insert(node);
            }
        }
        let keys_of = |(id, file): (usize, &File)| {
            let keys = file.facts.named_files.iter().flat_map(|&name| [(name, None), (name, Some(file.package))]);
            keys.filter(|key| by_name.contains_key(key)).map(|key| (id as FileId, key)).collect::<Vec<_>>()
        };
        let namers: Vec<_> = index.files.par_iter().enumerate().flat_map_iter(keys_of).collect();
        let tested =
            (!namers.is_empty()).then(|| Trail::forward(self.graph, index.runnable().map(|it| it.0), Why::is_certain));
        let mut tested_namers = FxHashSet::default();
        for (namer, key) in namers {
            match by_name[&key].iter().find(|(_, is_whole)| *is_whole) {
                Some(&(node, _)) => self.starts.add(namer, node, Why::Named),
                None => self.starts.namers_of_functions.push(namer),
            }
            if tested.as_ref().is_some_and(|tested| tested.has(namer)) {
                tested_namers.insert((key.0, index.file(namer).package));
            }
        }
        // A test may read a whole folder of data, of which another test names one file.
        for (id, test) in index.test_files().filter(|_| !by_folder.is_empty()) {
            let words = test.facts.outline.uses.iter().filter(|it| it.kind == UseKind::Member).map(|it| Sym(it.id));
            if let Some(&node) = words.chain(test.facts.named_files.iter().copied()).find_map(|it| by_folder.get(&it)) {
                self.starts.add(id, node, Why::Named);
            }
        }
        let is_named = |node: &Node| {
            let path = tree.path(*node);
            tested_namers.contains(&(Sym::of(paths::file_name(path)), index.layout.packages.holding(path)))
        };
        changed.iter().map(|it| it.0).filter(is_named).collect()
    }

    /// Widens the answer for a changed file whose users cannot be told from imports.
    fn judge(&mut self, observed: &dyn Observations, node: Node, is_named: bool) {
        let (index, path) = (self.index, self.graph.tree.path(node));
        let users = self.graph.needed_by(node);
        let is_declared = index.config.depends.iter().any(|it| it.on.matches(path));
        let is_used = is_named || is_declared || users.iter().any(|edge| edge.why.is_certain());
        let (file, language) = (index.files.get(node as usize), Language::of(path));
        let is_deleted = !observed.exists(index, path);
        let is_helper = match (file, language) {
            (Some(file), _) => file.role == Role::Helper && !file.is_runnable(),
            (None, Some(language)) => {
                let is_collected =
                    matches!(index.layout.collected(path, language), Collected::By(_) | Collected::ByName);
                walk::is_test_path(path, Rules::Native) && !is_collected
            }
            (None, None) => false,
        };
        if let Some(language) = kinds::settings_of(path) {
            self.widen(node, Some(language), "sets how code is installed, built or tested");
        } else if let Some(test) = kinds::snapshot_owner(path).and_then(|test| index.find(&test)) {
            self.starts.add(test, node, Why::Named);
        } else if index.layout.is_doctest(path) && kinds::is_prose(path) {
            self.widen(node, Some(Language::Python), "holds doctests");
        } else if language.is_none() && self.is_python_template(path) {
            self.widen(node, Some(Language::Python), "is a template, which other templates may include");
        } else if is_used || kinds::is_prose(path) {
        } else if is_helper {
            self.widen(node, None, "is a test helper or fixture that nothing imports or names");
        } else if language.is_none() || (file.is_none() && !is_deleted) {
            self.widen(node, None, "is not code that gapscan reads, and nothing tested imports or names it");
        } else if file.is_none() {
            self.starts.reasons.push(format!("{path} does not exist, and nothing imports it."));
        }
    }

    fn is_python_template(&self, path: &str) -> bool {
        if !templates::is_template(path) {
            return false;
        }
        let package = self.index.layout.packages.holding(&paths::join(paths::parent(path), "a.py"));
        self.rendering.get_or_init(|| templates::rendering_packages(self.index, self.graph)).contains(&package)
    }

    fn widen(&mut self, node: Node, language: Option<Language>, why: &str) {
        let (packages, path) = (&self.index.layout.packages, self.graph.tree.path(node));
        let probe = match language {
            Some(Language::Python) => paths::join(paths::parent(path), "a.py"),
            Some(_) => paths::join(paths::parent(path), "a.js"),
            None => path.into(),
        };
        let mut package = packages.holding(&probe);
        // Others extend a package that holds nothing but configs by its path, without declaring it.
        let folder = packages.get(package).dir.clone() + "/";
        let has_code = || self.graph.tree.starting_with(&folder).any(|it| (it as usize) < self.index.files.len());
        if kinds::is_tsconfig(paths::file_name(path)) && !has_code() {
            package = ROOT;
        }
        if self.seen.insert((package, language.map(|it| it == Language::Python))) {
            let kind = language.map_or("", |it| if it == Language::Python { "Python " } else { "JavaScript " });
            let scope = match package {
                ROOT => format!("all {kind}tests"),
                _ => format!("the {kind}tests of {} and of its dependents", packages.get(package).name),
            };
            self.starts.reasons.push(format!("{path} {why}, so {scope} are selected."));
            self.widened.push((package, language, node));
        }
    }

    /// Adds all code of the widened packages, of those within them, and of those that need them.
    fn add_packages(&mut self) {
        if self.widened.is_empty() {
            return;
        }
        let packages = &self.index.layout.packages;
        let (mut inner, mut dependents) = (vec![Vec::new(); packages.all.len()], vec![Vec::new(); packages.all.len()]);
        for (id, package) in (0..).zip(&packages.all) {
            packages.above(&package.dir).skip(1).take(1).for_each(|outer| inner[outer as usize].push(id));
            package.needs.iter().for_each(|&needed| dependents[needed as usize].push(id));
        }
        for python in [true, false] {
            let fits = |language: Language| (language == Language::Python) == python;
            let mut causes = vec![None; packages.all.len()];
            let widened = self.widened.iter().filter(|(_, language, _)| language.is_none_or(fits));
            let mut found: Vec<_> = widened.map(|&(package, _, cause)| (package, cause)).collect();
            for next in [&inner, &dependents] {
                let mut waiting = std::mem::take(&mut found);
                causes.fill(None);
                while let Some((package, cause)) = waiting.pop() {
                    if causes[package as usize].is_none() {
                        causes[package as usize] = Some(cause);
                        found.push((package, cause));
                        waiting.extend(next[package as usize].iter().map(|&other| (other, cause)));
                    }
                }
            }
            for (id, file) in (0..).zip(&self.index.files).filter(|(_, file)| fits(file.language)) {
                let nearest = || causes[packages.above(paths::parent(&file.path)).next()? as usize];
                if let Some(cause) = causes[file.package as usize].or_else(nearest) {
                    self.starts.add(id, cause, Why::Holds);
                }
            }
        }
    }
}
