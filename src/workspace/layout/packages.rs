//! A project's packages, and which of them need which.

use std::cmp::Reverse;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::details::Details;
use super::globs::Pattern;
use crate::ecosystems::Language;
use crate::workspace::ids::{Ids, id_type};
use crate::workspace::languages::Languages;
use crate::workspace::{paths, test_names};

id_type! {
    pub struct PackageId;
}

/// Holds whatever no manifest claims.
pub const ROOT: PackageId = PackageId::new(0);

#[derive(Default)]
pub struct Package {
    pub name: String,
    pub dir: String,
    /// At most one for each language. The first that has a name names the package.
    pub manifests: Vec<Manifest>,
    /// The packages of this project that it declares, or holds as parts of itself.
    pub needs: Vec<PackageId>,
    /// One of its manifests or configs cannot be read.
    pub is_broken: bool,
    /// The folders of its workspace, if it is the root of one.
    pub workspace: Vec<Pattern>,
    pub is_member: bool,
}

/// What a package declares to the tools of one language.
pub struct Manifest {
    pub language: Language,
    pub name: String,
    pub dependencies: FxHashSet<String>,
    pub details: Details,
}

impl Package {
    pub fn is_declared(&self) -> bool {
        !self.manifests.is_empty()
    }

    pub fn manifest(&self, language: Language) -> Option<&Manifest> {
        self.manifests.iter().find(|manifest| manifest.language == language)
    }

    /// Whether its manifest of a language declares a dependency.
    pub fn depends_on(&self, language: Language, name: &str) -> bool {
        self.manifest(language).is_some_and(|manifest| manifest.dependencies.contains(name))
    }

    /// Whether it lies among tests, as their data.
    fn is_fixture(&self) -> bool {
        test_names::is_test_folder(&self.dir)
    }

    /// Whether its workspace lists a folder below it.
    fn lists_member(&self, folder: &str) -> bool {
        let inner = format!("/{}", paths::within(&self.dir, folder).unwrap_or_default());
        self.workspace.iter().any(|glob| glob.find(&inner).is_some_and(|found| found.end() == inner.len()))
    }
}

pub struct Packages {
    pub all: Vec<Package>,
    by_folder: FxHashMap<String, PackageId>,
    by_name: FxHashMap<Language, FxHashMap<String, PackageId>>,
    broken: Vec<PackageId>,
    languages: Languages,
}

impl Packages {
    /// `all` is sorted by folder, and starts with the root.
    pub(super) fn link(root: &Path, languages: Languages, mut all: Vec<Package>) -> Self {
        for package in &mut all {
            package.name = match package.manifests.iter().find(|manifest| !manifest.name.is_empty()) {
                Some(manifest) => manifest.name.clone(),
                None => root.join(&package.dir).file_name().unwrap_or_default().to_string_lossy().into_owned(),
            };
        }
        let by_folder = PackageId::enumerate(&all).map(|(id, package)| (package.dir.clone(), id)).collect();
        let broken = PackageId::enumerate(&all).filter(|(_, package)| package.is_broken).map(|(id, _)| id).collect();
        let mut packages = Self { all, by_folder, by_name: FxHashMap::default(), broken, languages };
        packages.find_members();
        packages.index_names();
        packages.find_needs();
        packages
    }

    fn find_members(&mut self) {
        for id in 1..self.all.len() {
            let dir = &self.all[id].dir;
            let is_member = self.above(paths::parent(dir)).any(|outer| self.get(outer).lists_member(dir));
            self.all[id].is_member = is_member;
        }
    }

    /// A workspace's member wins over a namesake, and then the shorter path. A test's fixture is nobody's dependency.
    fn index_names(&mut self) {
        let mut named: Vec<_> =
            PackageId::enumerate(&self.all).filter(|(_, it)| it.is_member || !it.is_fixture()).collect();
        named.sort_by_key(|(_, package)| (package.is_member, Reverse(package.dir.len())));
        for (id, package) in named {
            for manifest in &package.manifests {
                self.by_name.entry(manifest.language).or_default().insert(manifest.name.clone(), id);
            }
        }
    }

    fn find_needs(&mut self) {
        for id in self.ids() {
            let mut needs = Vec::new();
            for manifest in &self.get(id).manifests {
                needs.extend(manifest.language.ecosystem().needs(self, id));
            }
            needs.sort_unstable();
            self.all[id.index()].needs.extend(needs);
            if let Some(owner) = self.owner_of(id) {
                self.all[owner.index()].needs.push(id);
            }
        }
    }

    /// The package that another is only a part of: a fixture, or one nested in it that no workspace lists.
    fn owner_of(&self, id: PackageId) -> Option<PackageId> {
        let package = self.get(id);
        if id == ROOT || package.is_member {
            return None;
        }
        let outer = self.above(paths::parent(&package.dir)).next().unwrap_or(ROOT);
        let stands_alone = |manifest: &Manifest| {
            !manifest.language.ecosystem().has_parts_with_manifests()
                && self.get(outer).manifest(manifest.language).is_some()
        };
        let is_part = self.get(outer).is_declared() && !package.manifests.iter().all(stands_alone);
        (package.is_fixture() || is_part).then_some(outer)
    }

    pub fn ids(&self) -> Ids<PackageId> {
        PackageId::all(self.all.len())
    }

    pub fn with_ids(&self) -> impl Iterator<Item = (PackageId, &Package)> {
        PackageId::enumerate(&self.all)
    }

    pub fn get(&self, id: PackageId) -> &Package {
        &self.all[id.index()]
    }

    /// The packages at or above a folder, nearest first.
    pub fn above(&self, folder: &str) -> impl Iterator<Item = PackageId> {
        paths::ancestors(folder).filter_map(|folder| self.by_folder.get(folder).copied())
    }

    /// Code belongs to the nearest package of its own language, and any other file to the nearest of all.
    pub fn holding(&self, path: &str) -> PackageId {
        self.holding_code(paths::parent(path), self.languages.of(path))
    }

    /// The package that a folder's files of a language belong to; without a language, the nearest of all.
    pub fn holding_code(&self, folder: &str, language: Option<Language>) -> PackageId {
        let fits = |&id: &PackageId| language.is_none_or(|language| self.get(id).manifest(language).is_some());
        self.above(folder).find(fits).unwrap_or(ROOT)
    }

    /// The package whose own folder this is.
    pub fn at(&self, folder: &str) -> Option<PackageId> {
        self.by_folder.get(folder).copied()
    }

    /// The package whose manifest of a language has this name.
    pub fn named(&self, language: Language, name: &str) -> Option<PackageId> {
        self.by_name.get(&language)?.get(name).copied()
    }

    /// The packages that have a manifest or config which cannot be read.
    pub fn broken(&self) -> &[PackageId] {
        &self.broken
    }
}
