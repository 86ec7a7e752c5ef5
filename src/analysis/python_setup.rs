//! What is loaded before a Python test though its runner's config does not name it: plugins, and Django's settings.

use rustc_hash::FxHashSet;

use super::resolve::tree::Node;
use super::resolve::{EntryPoint, Modules, Target};
use crate::ecosystems::{Language, Runner};
use crate::scan::facts::Indirect;
use crate::scan::index::{File, FileId, Index};
use crate::workspace::layout::suites::Suite;
use crate::workspace::paths;

/// Both lists are by package.
pub struct PythonSetup {
    /// The plugins that pytest loads, or that some other library may load.
    pub plugins: Vec<Vec<Target>>,
    settings: Vec<Vec<FileId>>,
}

impl PythonSetup {
    pub fn new(index: &Index, modules: &Modules) -> Self {
        let mut settings = vec![Vec::new(); index.layout.packages.all.len()];
        let python = || (0..).zip(&index.files).filter(|(_, file)| file.language == Language::Python);
        for (id, file) in python().filter(|(_, file)| is_settings(file)) {
            settings[file.package as usize].push(id);
        }
        let mut plugins = vec![Vec::new(); settings.len()];
        let declared: Vec<_> = EntryPoint::all(index).filter(|entry| !entry.is_script()).collect();
        let mut asked_for = FxHashSet::default();
        for import in python().filter(|_| !declared.is_empty()).flat_map(|(_, file)| &file.facts.imports) {
            if let Some(Indirect::EntryPoints(group)) = Indirect::of(import) {
                asked_for.insert(group);
            }
        }
        for entry in declared {
            if entry.group == "pytest11" || !asked_for.iter().any(|group| entry.is_in(group)) {
                plugins[entry.package as usize].push(entry.target(index, modules));
            }
        }
        Self { plugins, settings }
    }

    /// The plugins of a test's package, and of the packages that it needs.
    pub fn plugins_of<'s>(&'s self, index: &'s Index, test: &File) -> impl Iterator<Item = Node> {
        let packages = index.layout.packages.get(test.package).needs.iter().copied().chain([test.package]);
        packages.flat_map(|package| &self.plugins[package as usize]).flat_map(Target::files).copied()
    }

    /// Django's runner can be given any settings of its project, by a flag or by the environment.
    pub fn settings_for_suite(&self, index: &Index, suite: &Suite) -> Vec<FileId> {
        if suite.runner != Runner::Django {
            return Vec::new();
        }
        let package = index.layout.packages.holding(&paths::join(&suite.dir, "manage.py"));
        let is_inside = |&file: &FileId| paths::within(&suite.dir, &index.file(file).path).is_some();
        self.settings[package as usize].iter().copied().filter(is_inside).collect()
    }

    /// A test file whose suite names no settings may get any of its package, if it uses Django at all.
    pub fn settings_for_test(&self, index: &Index, test: &File) -> &[FileId] {
        let settings = &self.settings[test.package as usize];
        let names_settings = |suite: &Suite| {
            suite.runner == Runner::Django || suite.setup.iter().any(|module| module.contains("settings"))
        };
        let mut suites = index.layout.suites_above(paths::parent(&test.path), Language::Python);
        if settings.is_empty() || suites.any(|(_, suite)| names_settings(suite)) { &[] } else { settings }
    }
}

/// It sets what every Django project sets, or takes that from other settings.
fn is_settings(file: &File) -> bool {
    let extends_others = !file.facts.outline.stars.is_empty() && file.path.contains("settings");
    (file.facts.is_django_settings && !file.is_runnable()) || extends_others
}
