//! What the manifests and the runners' configs say: which packages there are, and which files are run as tests.

pub mod globs;
pub mod kinds;
pub mod packages;
pub mod suites;

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::error::Diagnostic;
use super::paths;
use super::walk::{self, Listing};
use crate::ecosystems::Language;
pub use crate::ecosystems::javascript::layout::files::json_with_comments;
use crate::ecosystems::javascript::layout::files::{ConfigFiles, SharedPackage, may_share_settings};
pub use crate::ecosystems::javascript::layout::plugins::REACT_NATIVE_PLATFORMS;
use crate::ecosystems::javascript::layout::{self, npm, runner_config};
use crate::ecosystems::python::layout as python;
use packages::{Package, Packages};
use suites::{Suite, SuiteId};

pub struct Layout {
    pub packages: Packages,
    pub suites: Vec<Suite>,
    suites_by_folder: FxHashMap<String, Vec<SuiteId>>,
}

/// The manifests and configs of one folder, while they are read.
pub struct Folder<'f> {
    pub root: &'f Path,
    pub dir: &'f str,
    pub names: &'f [&'f str],
    pub patterns: &'f globs::Compiler,
    pub configs: &'f ConfigFiles<'f>,
    pub package: Package,
    pub suites: Vec<Suite>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Folder<'_> {
    pub fn path(&self, name: &str) -> String {
        paths::join(self.dir, name)
    }

    /// The parsed file, if there is one. A broken one is reported, and makes the package's settings uncertain.
    pub fn read<T>(&mut self, name: &str, parse: impl FnOnce(&str) -> Result<T, String>) -> Option<T> {
        if !self.names.contains(&name) {
            return None;
        }
        let text = walk::read_text(&self.root.join(self.path(name))).map_err(|error| error.to_string());
        let report = |why: String| {
            let message = format!("cannot be read ({why}), so more tests are selected than may be needed; fix it");
            self.diagnostics.push(Diagnostic::new(self.path(name), message));
            self.package.is_broken = true;
        };
        text.and_then(|text| parse(&text)).map_err(report).ok()
    }
}

impl Layout {
    pub fn read(root: &Path, listing: &Listing, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let is_wanted = |path: &&str| {
            let name = paths::file_name(path);
            npm::FILES.contains(&name)
                || layout::aliases::BABEL_FILES.contains(&name)
                || python::FILES.contains(&name)
                || runner_config::runner_of(name).is_some()
        };
        let others = (0..listing.others.len()).into_par_iter().map(|at| listing.others.get(at));
        let paths = listing.code.par_iter().map(|entry| &*entry.path).chain(others);
        let mut by_folder = BTreeMap::from([("", Vec::new())]);
        for path in paths.filter(is_wanted).collect::<Vec<_>>() {
            by_folder.entry(paths::parent(path)).or_default().push(paths::file_name(path));
        }
        let patterns = &globs::Compiler::default();
        let mut configs = ConfigFiles { root, packages: FxHashMap::default() };
        let no_configs = &ConfigFiles { root, packages: FxHashMap::default() };
        let open = |dir, names| {
            let package = Package { dir: String::from(dir), ..Package::default() };
            let (suites, diagnostics) = (Vec::new(), Vec::new());
            Folder { root, dir, names, patterns, configs: no_configs, package, suites, diagnostics }
        };
        // The manifests come first, because a config may import another by its package's name.
        let mut folders: Vec<_> = by_folder.iter().map(|(&dir, names)| open(dir, &names[..])).collect();
        let manifests: Vec<_> = folders.par_iter_mut().map(npm::read).collect();
        for folder in &folders {
            let Some(npm) = folder.package.npm.as_ref().filter(|npm| may_share_settings(&npm.manifest.name)) else {
                continue;
            };
            let (exports, entries) = (npm.exports.clone(), npm.entries.clone());
            let package = SharedPackage { dir: folder.dir.into(), exports, entries };
            configs.packages.entry(npm.manifest.name.clone()).or_insert(package);
        }
        folders.par_iter_mut().zip(manifests).for_each(|(folder, manifest)| {
            folder.configs = &configs;
            runner_config::read(folder, &manifest);
            python::read(folder);
        });
        let (mut packages, mut suites) = (Vec::new(), Vec::new());
        for folder in folders {
            packages.extend((folder.dir.is_empty() || folder.package.is_declared()).then_some(folder.package));
            suites.extend(folder.suites);
            diagnostics.extend(folder.diagnostics);
        }
        layout::projects::link(&mut Folder { configs: &configs, ..open("", &[]) }, listing, &mut suites);
        Self::new(Packages::link(root, packages), suites)
    }

    /// One package and no runners, as `compat` sees every project.
    pub fn plain(root: &Path) -> Self {
        Self::new(Packages::link(root, vec![Package::default()]), Vec::new())
    }

    fn new(packages: Packages, mut suites: Vec<Suite>) -> Self {
        // A runner that is merely installed in a package is run from the config above it, if there is one.
        let configured: rustc_hash::FxHashSet<_> =
            suites.iter().filter(|it| !it.is_implied && !it.is_bundler).map(|it| (it.dir.clone(), it.runner)).collect();
        suites.retain(|suite| {
            !suite.is_implied
                || !paths::ancestors(&suite.dir).any(|dir| configured.contains(&(dir.into(), suite.runner)))
        });
        // An alias is only tried on the imports in its suite's folder, but a stub also serves the packages in use there.
        for suite in suites.iter_mut().filter(|suite| !suite.dir.is_empty() && !suite.stubs.is_empty()) {
            if !packages.get(packages.holding(&paths::join(&suite.dir, "a.js"))).needs.is_empty() {
                suite.setup.append(&mut suite.stubs);
            }
        }
        let mut suites_by_folder = FxHashMap::<_, Vec<_>>::default();
        for (id, suite) in (0..).zip(&suites) {
            let others = suite.roots.iter().chain(&suite.outer_folders);
            for folder in others.filter(|folder| paths::within(&suite.dir, folder).is_none()).chain([&suite.dir]) {
                suites_by_folder.entry(folder.clone()).or_default().push(id);
            }
        }
        Self { packages, suites, suites_by_folder }
    }

    /// The suites of `language` at or above a folder, nearest first.
    pub fn suites_above<'l>(
        &'l self,
        folder: &'l str,
        language: Language,
    ) -> impl Iterator<Item = (SuiteId, &'l Suite)> {
        let ids = paths::ancestors(folder).filter_map(|folder| self.suites_by_folder.get(folder)).flatten();
        let python = language == Language::Python;
        ids.map(|&id| (id, &self.suites[id as usize])).filter(move |(_, suite)| suite.runner.is_python() == python)
    }
}
