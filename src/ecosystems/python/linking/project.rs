//! What Python and its tools load and call in one project, though no import or call spells it out.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::plugins::Plugins;
use super::{configs, django, files, fixtures, site, templates};
use crate::analysis::Analysis;
use crate::analysis::calls::{Builder, CallNode, PackageEvent};
use crate::analysis::impact::{FileChange, ReadText};
use crate::analysis::imports::{ImportGraph, Why};
use crate::analysis::linking::{Mention, ProjectLinks};
use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::analysis::resolve::{Namespace, Resolved, Target};
use crate::analysis::select::Parts;
use crate::ecosystems::python::dependencies;
use crate::ecosystems::python::resolve::{EntryPoint, Modules, Resolver};
use crate::ecosystems::python::syntax::{Indirect, is_django_settings};
use crate::ecosystems::{Language, Runner};
use crate::scan::facts::{Facts, Import, Sym};
use crate::scan::index::{File, FileId, Index};
use crate::workspace::layout::kinds;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::layout::suites::Suite;
use crate::workspace::paths;

pub struct PythonProject {
    modules: Modules,
    plugins: Plugins,
    locks: dependencies::Locks,
    settings: django::Settings,
    /// Only a change to a template needs these.
    rendering_packages: OnceLock<FxHashSet<PackageId>>,
}

impl PythonProject {
    pub fn new(index: &Index, modules: Modules) -> Self {
        let plugins = Plugins::find(index, &modules);
        Self {
            modules,
            plugins,
            locks: dependencies::Locks::default(),
            settings: django::Settings::find(index),
            rendering_packages: OnceLock::new(),
        }
    }

    /// The modules that a suite's config names, the settings that it may be given, and the config itself.
    pub fn suite_setup(&self, index: &Index, suite: &Suite) -> Vec<ImportNode> {
        if suite.runner.language() != Language::Python {
            return Vec::new();
        }
        let config = suite.config.as_deref().unwrap_or_default();
        let resolver =
            Resolver::new(index, &self.modules, paths::parent(config), index.layout.packages.holding(config));
        let mut files = Vec::new();
        for module in &suite.setup {
            files.extend(resolver.resolve(&Import::plain(module, 0)).target.files());
        }
        files.extend(self.settings.of_suite(index, suite).into_iter().map(ImportNode::from));
        files.extend(index.find(config).map(ImportNode::from));
        files
    }

    fn is_rendered_template(&self, index: &Index, graph: &ImportGraph, path: &str) -> bool {
        index.languages().of(path).is_none() && templates::is_template(path) && self.is_in_site(index, graph, path)
    }

    /// Whether a file lies in a package whose code may render templates.
    fn is_in_site(&self, index: &Index, graph: &ImportGraph, path: &str) -> bool {
        let package = index.layout.packages.holding_code(paths::parent(path), Some(Language::Python));
        self.rendering_packages.get_or_init(|| templates::rendering_packages(index, graph)).contains(&package)
    }

    /// For a template, a static file or data.
    fn impact_of_file(&self, analysis: &Analysis, change: &FileChange, read: ReadText) -> Option<Parts> {
        let (index, graph, path) = (&*analysis.index, analysis.imports(), &change.path);
        if index.languages().of(path).is_some() || index.languages().settings_of(path).is_some() {
            None
        } else if self.is_rendered_template(index, graph, path) {
            files::of_template(analysis, path, read)
        } else if files::is_static(path) && self.is_in_site(index, graph, path) {
            files::of_static_file(analysis, change, read)
        } else {
            files::of_data(analysis, path, read)
        }
    }
}

impl ProjectLinks for PythonProject {
    /// Only the nearest `__init__.py` and `conftest.py` are added. Each of those depends on the next in turn.
    fn loaded_before(&self, index: &Index, id: FileId, imports: &[Resolved], add: &mut dyn FnMut(ImportNode, Why)) {
        let file = index.file(id);
        let project_folder = &index.layout.packages.get(file.package).dir;
        if let Some(init) = self.modules.parent_package(&file.path, id.into(), project_folder) {
            add(init, Why::ParentPackage);
        }
        if (file.is_runnable() || paths::file_name(&file.path) == "conftest.py")
            && let Some(conftest) = self.modules.conftest(&file.path, id.into())
        {
            add(conftest, Why::Setup);
        }
        if file.is_runnable() {
            for plugin in self.plugins.of_test(index, file) {
                add(plugin, Why::Setup);
            }
        }
        if file.is_runnable() || file.role.is_test() {
            for &settings in self.settings.of_test(index, file, imports) {
                add(settings.into(), Why::Setup);
            }
        }
    }

    fn holds_after_edit(&self, file: &File, before: &Facts) -> bool {
        let words = &self.modules.group_words;
        words.in_file(file, before) == words.in_file(file, &file.facts)
    }

    fn namespace_of(&self, file: FileId) -> Option<Namespace> {
        self.modules.package_of_init(file.into()).map(Namespace::from)
    }

    fn submodule(&self, namespace: Namespace, name: Sym) -> Option<Target> {
        self.modules.submodule(namespace.into(), name)
    }

    /// Django's commands are loaded by `call_command`.
    fn has_known_loader(&self, index: &Index, graph: &ImportGraph, file: FileId) -> bool {
        django::waits_for_its_name(index.file(file), graph.resolved(file))
    }

    fn commands(&self, index: &Index, graph: &ImportGraph) -> Vec<FileId> {
        let is_command = |&(id, file): &(FileId, &File)| django::waits_for_its_name(file, graph.resolved(id));
        index.sources().filter(is_command).map(|(id, _)| id).collect()
    }

    fn add_file_calls(&self, graph: &mut Builder, id: FileId) {
        let file = graph.index.file(id);
        let module = graph.module(id);
        if file.is_runnable() {
            graph.add(module.in_use(), graph.in_package(file.package, PackageEvent::PluginsOffered));
        }
        // `python -m` runs such a file.
        if paths::file_name(&file.path) == "__main__.py" && !file.facts.outline.defs.is_empty() {
            graph.add(graph.in_package(file.package, PackageEvent::ProcessStarted), module.any_member());
        }
        if self.modules.holds_django() {
            // The project's own code then calls the views, with or without a test client.
            graph.add(module.in_use(), CallNode::REQUEST);
            return;
        }
        django::add_library_calls(graph, id);
        if is_django_settings(&file.facts) {
            django::add_settings_calls(graph, id);
        }
    }

    fn add_named_import_calls(&self, graph: &mut Builder, from: CallNode, import: &Import, resolved: &Resolved) {
        if let Some(Indirect::App(_)) = Indirect::of(import) {
            django::add_app_calls(graph, from, resolved);
        }
    }

    fn add_project_calls(&self, graph: &mut Builder, used: &[CallNode]) {
        for package in graph.index.layout.packages.ids() {
            self.plugins.add_calls(graph, &self.modules, package);
        }
        django::add_member_uses(graph, used);
        site::add_calls(graph);
        fixtures::add_calls(graph);
    }

    fn impact_of(&self, analysis: &Analysis, change: &FileChange, all: &[FileChange], read: ReadText) -> Option<Parts> {
        dependencies::impact_of(dependencies::Context { analysis, all, read, locks: &self.locks }, change)
            .or_else(|| self.impact_of_file(analysis, change, read))
    }

    fn configs_naming(&self, index: &Index, tree: &Tree, changed: &[ImportNode]) -> Vec<Mention> {
        configs::naming(index, tree, changed)
    }

    fn why_any_test_may_read(&self, index: &Index, graph: &ImportGraph, path: &str) -> Option<&'static str> {
        if index.layout.is_doctest(path) && kinds::is_prose(path) {
            return Some("holds doctests");
        }
        self.is_rendered_template(index, graph, path).then_some("is a template, which other templates may include")
    }

    fn suite_blind_spot(&self, suite: &Suite) -> Option<&'static str> {
        (suite.runner == Runner::Django).then_some("starts Django, which loads code by convention")
    }

    fn package_blind_spot(&self, index: &Index, package: PackageId) -> Option<String> {
        let plugin = EntryPoint::of(index, package).find(|entry| !entry.is_script())?;
        let name = &index.layout.packages.get(package).name;
        Some(format!("the manifest of {name} has entry points for {}", plugin.group))
    }

    fn file_blind_spot(&self, file: &File) -> Option<String> {
        if is_django_settings(&file.facts) {
            return Some(format!("{} sets up Django, which loads code by convention", file.path));
        }
        let loads_entry_points = |import: &&Import| matches!(Indirect::of(import), Some(Indirect::EntryPoints(_)));
        let import = file.facts.imports.iter().find(loads_entry_points)?;
        Some(format!("{}:{} loads entry points", file.path, import.line))
    }
}
