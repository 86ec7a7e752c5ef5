//! What the manifests and the runners' configs say: which packages there are, and which files are run as tests.

mod globs;
pub mod kinds;
mod npm;
pub mod packages;
mod python;
mod runner_config;
pub mod suites;

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::error::Diagnostic;
use crate::lang::Language;
use crate::paths;
use crate::walk::{self, Listing};
use packages::{Package, Packages};
use suites::{Suite, SuiteId};

pub struct Layout {
    pub packages: Packages,
    pub suites: Vec<Suite>,
    suites_by_folder: FxHashMap<String, Vec<SuiteId>>,
}

/// The manifests and configs of one folder, while they are read.
struct Folder<'f> {
    root: &'f Path,
    dir: &'f str,
    names: &'f [&'f str],
    patterns: &'f globs::Compiler,
    package: Package,
    suites: Vec<Suite>,
    diagnostics: Vec<Diagnostic>,
}

impl Folder<'_> {
    fn path(&self, name: &str) -> String {
        paths::join(self.dir, name)
    }

    /// The parsed file, if there is one. A broken one is reported, and makes the package's settings uncertain.
    fn read<T>(&mut self, name: &str, parse: impl FnOnce(&str) -> Result<T, String>) -> Option<T> {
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
            npm::FILES.contains(&name) || python::FILES.contains(&name) || runner_config::runner_of(name).is_some()
        };
        let others = (0..listing.others.len()).into_par_iter().map(|at| listing.others.get(at));
        let paths = listing.code.par_iter().map(|entry| &*entry.path).chain(others);
        let mut by_folder = BTreeMap::from([("", Vec::new())]);
        for path in paths.filter(is_wanted).collect::<Vec<_>>() {
            by_folder.entry(paths::parent(path)).or_default().push(paths::file_name(path));
        }
        let patterns = &globs::Compiler::default();
        let read = |(dir, names): (&&str, &Vec<&str>)| {
            let package = Package { dir: dir.to_string(), ..Package::default() };
            let mut folder =
                Folder { root, dir, names, patterns, package, suites: Vec::new(), diagnostics: Vec::new() };
            let manifest = npm::read(&mut folder);
            runner_config::read(&mut folder, &manifest);
            python::read(&mut folder);
            (folder.package, folder.suites, folder.diagnostics)
        };
        let (mut packages, mut suites) = (Vec::new(), Vec::new());
        for (package, more, problems) in by_folder.par_iter().map(read).collect::<Vec<_>>() {
            packages.extend((package.dir.is_empty() || package.is_declared()).then_some(package));
            suites.extend(more);
            diagnostics.extend(problems);
        }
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
        let mut suites_by_folder = FxHashMap::<_, Vec<_>>::default();
        (0..).zip(&suites).for_each(|(id, suite)| suites_by_folder.entry(suite.dir.clone()).or_default().push(id));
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
