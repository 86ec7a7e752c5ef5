//! A project's packages, and which of them need which.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::globs::Pattern;
use crate::ecosystems::Language;
use crate::ecosystems::javascript::layout::npm::SubpathMap;
use crate::workspace::paths;
use crate::workspace::walk::{self, Rules};

pub type PackageId = u32;

/// Holds whatever no manifest claims.
pub const ROOT: PackageId = 0;

#[derive(Default)]
pub struct Package {
    pub name: String,
    pub dir: String,
    pub npm: Option<Npm>,
    pub python: Option<Manifest>,
    /// The packages of this project that it declares, or holds as parts of itself.
    pub needs: Vec<PackageId>,
    /// One of its manifests or configs cannot be read.
    pub is_broken: bool,
    /// The folders of its workspace, if it is the root of one.
    pub workspace: Vec<Pattern>,
    pub is_member: bool,
}

#[derive(Default)]
pub struct Manifest {
    pub name: String,
    pub dependencies: FxHashSet<String>,
    /// Python's scripts and plugins, as `GROUP module.function`.
    pub entry_points: Vec<String>,
}

#[derive(Default)]
pub struct Npm {
    pub manifest: Manifest,
    /// Dependencies that are plainly in this repository, each with its folder if the manifest gives that.
    pub local: FxHashMap<String, Option<String>>,
    /// Dependencies that are installed under another name, each with its real one.
    pub renamed: FxHashMap<String, String>,
    pub exports: SubpathMap,
    pub imports: SubpathMap,
    /// `main` and its like, most telling first.
    pub entries: Vec<String>,
    pub programs: Vec<String>,
}

impl Package {
    pub fn is_declared(&self) -> bool {
        self.npm.is_some() || self.python.is_some()
    }
}

pub struct Packages {
    pub all: Vec<Package>,
    by_folder: FxHashMap<String, PackageId>,
    by_npm_name: FxHashMap<String, PackageId>,
    /// The `@types` packages that any manifest declares.
    declared_types: FxHashSet<String>,
}

impl Packages {
    /// `all` is sorted by folder, and starts with the root.
    pub fn link(root: &Path, mut all: Vec<Package>) -> Self {
        for package in &mut all {
            let declared = package.npm.iter().map(|npm| &npm.manifest).chain(&package.python).map(|it| &it.name);
            let folder = root.join(&package.dir).file_name().unwrap_or_default().to_string_lossy().into_owned();
            package.name = declared.into_iter().find(|name| !name.is_empty()).cloned().unwrap_or(folder);
        }
        let by_folder = (0..).zip(&all).map(|(id, package)| (package.dir.clone(), id)).collect();
        let dependencies = all.iter().flat_map(|package| &package.npm).flat_map(|npm| &npm.manifest.dependencies);
        let declared_types = dependencies.filter(|name| name.starts_with("@types/")).cloned().collect();
        let mut packages = Self { all, by_folder, declared_types, by_npm_name: FxHashMap::default() };
        for id in 1..packages.all.len() {
            let dir = &packages.all[id].dir;
            let lists = |outer: &Package| {
                let inner = format!("/{}", paths::within(&outer.dir, dir).unwrap_or_default());
                outer.workspace.iter().any(|glob| glob.find(&inner).is_some_and(|found| found.end() == inner.len()))
            };
            let is_member = packages.above(paths::parent(dir)).any(|outer| lists(packages.get(outer)));
            packages.all[id].is_member = is_member;
        }
        packages.by_npm_name = packages.by_name(|package| package.npm.as_ref().map(|npm| &npm.manifest));
        packages.find_needs();
        packages
    }

    /// A workspace's member wins over a namesake, and a test's fixture is nobody's dependency.
    fn by_name(&self, manifest: impl Fn(&Package) -> Option<&Manifest>) -> FxHashMap<String, PackageId> {
        let mut named: Vec<_> = (0..).zip(&self.all).filter(|(_, it)| it.is_member || !is_fixture(it)).collect();
        named.sort_by_key(|(_, package)| (package.is_member, std::cmp::Reverse(package.dir.len())));
        named.into_iter().filter_map(|(id, package)| Some((manifest(package)?.name.clone(), id))).collect()
    }

    fn find_needs(&mut self) {
        let by_python_name = self.by_name(|package| package.python.as_ref());
        let broken: Vec<_> = (0..).zip(&self.all).filter(|(_, it)| it.is_broken).map(|(id, _)| id).collect();
        for id in 0..self.all.len() as PackageId {
            let package = self.get(id);
            let python = package.python.iter().flat_map(|manifest| &manifest.dependencies);
            let mut needs: Vec<_> = python.filter_map(|name| by_python_name.get(name).copied()).collect();
            if let Some(npm) = &package.npm {
                needs.extend(npm.manifest.dependencies.iter().filter_map(|name| self.npm_named(name, id)));
                if npm.local.keys().any(|name| self.npm_named(name, id).is_none()) {
                    needs.extend(&broken);
                }
            }
            let outer = self.above(paths::parent(&package.dir)).next().unwrap_or(ROOT);
            let is_part = id != ROOT && !package.is_member && (is_fixture(package) || self.get(outer).is_declared());
            needs.sort_unstable();
            self.all[id as usize].needs.extend(needs);
            self.all[outer as usize].needs.extend(is_part.then_some(id));
        }
    }

    pub fn get(&self, id: PackageId) -> &Package {
        &self.all[id as usize]
    }

    /// The packages at or above a folder, nearest first.
    pub fn above(&self, folder: &str) -> impl Iterator<Item = PackageId> {
        paths::ancestors(folder).filter_map(|folder| self.by_folder.get(folder).copied())
    }

    /// Code belongs to the nearest package of its own language, and any other file to the nearest of all.
    pub fn holding(&self, path: &str) -> PackageId {
        self.holding_code(paths::parent(path), Language::of(path))
    }

    /// The package that a folder's files of a language belong to; without a language, the nearest of all.
    pub fn holding_code(&self, folder: &str, language: Option<Language>) -> PackageId {
        let fits = |&id: &PackageId| match language {
            Some(Language::Python) => self.get(id).python.is_some(),
            Some(_) => self.get(id).npm.is_some(),
            None => true,
        };
        self.above(folder).find(fits).unwrap_or(ROOT)
    }

    /// The package that `importer` gets under an npm name.
    pub fn npm_named(&self, name: &str, importer: PackageId) -> Option<PackageId> {
        let own = self.get(importer).npm.as_ref();
        let linked = own.and_then(|npm| self.by_folder.get(npm.local.get(name)?.as_ref()?));
        let itself = own.is_some_and(|npm| npm.manifest.name == name).then_some(importer);
        // What the root installs is seen from every package.
        let manifests = own.into_iter().chain(&self.get(ROOT).npm);
        let renamed = manifests.filter_map(|npm| self.by_npm_name.get(npm.renamed.get(name)?)).next();
        linked.or(renamed).copied().or(itself).or(self.by_npm_name.get(name).copied())
    }

    /// Whether any manifest declares the `@types` of an npm name, which shows that it is a registry's.
    pub fn has_types_of(&self, name: &str) -> bool {
        self.declared_types.contains(&format!("@types/{}", name.trim_start_matches('@').replace('/', "__")))
    }

    /// Whether a package is really installed under its name, and is not just a namesake of one from a registry.
    pub fn is_linked(&self, package: PackageId, importer: PackageId) -> bool {
        let declared = |npm: &Npm| npm.local.contains_key(&self.get(package).name);
        package == importer || self.get(package).is_member || self.get(importer).npm.as_ref().is_some_and(declared)
    }
}

fn is_fixture(package: &Package) -> bool {
    walk::in_test_folder(&paths::join(&package.dir, "manifest"), Rules::Native)
}
