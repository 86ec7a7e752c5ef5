//! The scripts and plugins that manifests declare as entry points, and what loads them.

use rustc_hash::FxHashSet;

use crate::analysis::calls::{Builder, CallNode, PackageEvent};
use crate::analysis::resolve::Target;
use crate::analysis::resolve::tree::ImportNode;
use crate::ecosystems::Language;
use crate::ecosystems::python::resolve::{EntryPoint, Modules};
use crate::ecosystems::python::syntax::Indirect;
use crate::scan::index::{File, Index};
use crate::workspace::layout::packages::PackageId;

/// The plugins that pytest loads, or that some other library may load. Those that the project's own code asks for are
/// left out, since they resolve as imports of that code.
pub struct Plugins {
    by_package: Vec<Vec<Target>>,
}

impl Plugins {
    pub fn find(index: &Index, modules: &Modules) -> Self {
        let mut by_package = vec![Vec::new(); index.layout.packages.all.len()];
        let declared: Vec<_> = EntryPoint::all(index).filter(|entry| !entry.is_script()).collect();
        if declared.is_empty() {
            return Self { by_package };
        }
        let asked_for = groups_asked_for(index);
        for entry in declared {
            if entry.is_pytest_plugin() || !asked_for.iter().any(|group| entry.is_in(group)) {
                by_package[entry.package.index()].push(entry.target(index, modules));
            }
        }
        Self { by_package }
    }

    /// The plugins of a test's package, and of the packages that it needs.
    pub fn of_test<'s>(&'s self, index: &'s Index, test: &File) -> impl Iterator<Item = ImportNode> {
        let packages = index.layout.packages.get(test.package).needs.iter().copied().chain([test.package]);
        packages.flat_map(|package| &self.by_package[package.index()]).flat_map(Target::files).copied()
    }

    /// Adds the calls of a package's entry points.
    pub fn add_calls(&self, graph: &mut Builder, modules: &Modules, package: PackageId) {
        let process_started = graph.in_package(package, PackageEvent::ProcessStarted);
        let computed_import = graph.in_package(package, PackageEvent::ComputedImport(Language::Python));
        for entry in EntryPoint::of(graph.index, package) {
            let target = entry.target(graph.index, modules);
            load_and_call(graph, process_started, &target);
            // Entry points are loaded by name within the tests' own process too.
            load_and_call(graph, computed_import, &target);
        }
        // Whether a library really loads the plugins is not known.
        let loaded = graph.in_package(package, PackageEvent::PluginsLoaded);
        graph.add_if(graph.in_package(package, PackageEvent::PluginsOffered), CallNode::CAUTIOUS, loaded);
        for plugin in &self.by_package[package.index()] {
            load_and_call(graph, loaded, plugin);
        }
    }
}

fn groups_asked_for(index: &Index) -> FxHashSet<&str> {
    let mut groups = FxHashSet::default();
    for file in index.files.iter().filter(|file| file.language == Language::Python) {
        for import in &file.facts.imports {
            if let Some(Indirect::EntryPoints(group)) = Indirect::of(import) {
                groups.insert(group);
            }
        }
    }
    groups
}

fn load_and_call(graph: &mut Builder, from: CallNode, target: &Target) {
    for &file in target.files() {
        graph.add_load(from, file);
    }
    graph.add_call(from, target);
}
