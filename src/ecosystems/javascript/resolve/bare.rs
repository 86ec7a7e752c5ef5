//! Imports that start with a name instead of a path: an alias, a package of the project, or one from a registry.

use super::aliases::Aliased;
use super::file_names::FindModule;
use super::{Resolver, distinct, standard};
use crate::analysis::resolve::tree::ImportNode;
use crate::analysis::resolve::{Nodes, Target};
use crate::ecosystems::Language;
use crate::ecosystems::javascript::layout::aliases::Resolution;
use crate::ecosystems::javascript::layout::dependencies::{is_linked, npm_named};
use crate::ecosystems::javascript::layout::npm::split_package;
use crate::ecosystems::javascript::layout::npm_of;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::paths;

/// Where the manifests around an importer say that a name comes from.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// It is a dependency that lies in this repository.
    Local,
    Registry,
    Undeclared,
}

impl Resolver<'_> {
    pub(super) fn bare(&self, folder: &str, importer: PackageId, specifier: &str) -> Target {
        if let Some((scheme, rest)) = specifier.split_once(':').filter(|(scheme, _)| !scheme.contains('/')) {
            // A URL with a scheme of the project's own, as `resource://`, is mapped to a file by something unknown.
            let is_custom = rest.starts_with("//") && !scheme.starts_with("http");
            return if is_custom { Target::Unresolved(None) } else { Target::External };
        }
        let packages = &self.index.layout.packages;
        let (name, inner) = split_package(specifier);
        let aliased = self.aliased(folder, specifier);
        let package = npm_named(packages, name, importer).filter(|_| !name.is_empty());
        let is_builtin = standard::is_node_module(name);

        let mut files = self.aliased_files(importer, &aliased);
        let is_settled_by_tsconfig = !aliased.by_tsconfig.is_empty() && !files.is_empty();
        if let Some(package) = package.filter(|_| !is_builtin && !is_settled_by_tsconfig) {
            let source = self.source_behind_hidden_alias(folder, package, inner);
            files = distinct(files.into_iter().chain(self.in_package(package, inner)).chain(source));
        } else if specifier.starts_with('#') {
            files = distinct(files.into_iter().chain(self.through_imports(folder, importer, specifier)));
        }
        if !files.is_empty() {
            return Target::Files(files);
        }

        let origin = self.origin(folder, name);
        let is_installed = is_builtin || origin == Origin::Registry;
        if !is_installed && let Some(file) = self.in_import_roots(folder, importer, specifier) {
            return Target::file(file);
        }
        if origin == Origin::Local || package.is_some_and(|package| is_linked(packages, package, importer)) {
            return Target::Unresolved(package);
        }
        if !is_installed && self.may_be_internal(folder, specifier, aliased.is_meant) {
            return Target::Unresolved(None);
        }
        Target::External
    }

    /// Each suite has aliases of its own, and any of them may run the importer. tsconfig takes the first that exists.
    fn aliased_files(&self, importer: PackageId, aliased: &Aliased) -> Nodes {
        let replaced = aliased.by_runner.iter().filter_map(|path| self.at(path));
        let renamed = aliased.packages.iter().flat_map(|name| self.in_named_package(importer, name));
        let mapped = aliased.by_tsconfig.iter().find_map(|path| self.at(path));
        distinct(replaced.chain(renamed).chain(mapped))
    }

    fn hides_aliases(&self, folder: &str) -> bool {
        let mut suites = self.index.layout.suites_above(folder, Language::JavaScript);
        suites.any(|(_, suite)| Resolution::of(suite).hides_aliases)
    }

    /// An alias that a config computes for a package mostly leads to its sources.
    fn source_behind_hidden_alias(&self, folder: &str, package: PackageId, inner: &str) -> Option<ImportNode> {
        if !self.hides_aliases(folder) {
            return None;
        }
        let home = &self.index.layout.packages.get(package).dir;
        self.workspace.tree.module(&paths::join(home, &paths::join("src", inner)))
    }

    fn origin(&self, folder: &str, name: &str) -> Origin {
        let packages = &self.index.layout.packages;
        let mut origin = Origin::Undeclared;
        for package in packages.above(folder).map(|id| packages.get(id)) {
            if npm_of(package).is_some_and(|npm| npm.local.contains_key(name)) {
                return Origin::Local;
            }
            if package.depends_on(Language::JavaScript, name) {
                origin = Origin::Registry;
            }
        }
        origin
    }

    /// The file in one of the folders from which a suite, or custom, lets imports start.
    fn in_import_roots(&self, folder: &str, importer: PackageId, specifier: &str) -> Option<ImportNode> {
        let suites = self.index.layout.suites_above(folder, Language::JavaScript);
        let configured = suites.flat_map(|(_, suite)| &suite.import_roots).map(|root| paths::join(root, specifier));
        configured.chain(self.by_convention(importer, specifier)).find_map(|path| self.at(&path))
    }

    /// Where frameworks and bundlers' configs, which we do not read, usually point.
    fn by_convention(&self, importer: PackageId, specifier: &str) -> Vec<String> {
        let home = &self.index.layout.packages.get(importer).dir;
        let candidates = match specifier.split_once('/').unwrap_or((specifier, "")) {
            ("$lib", inner) => vec![format!("src/lib/{inner}")],
            ("", inner) => vec![inner.into(), format!("public/{inner}")],
            ("@" | "~" | "~~" | "@@", _) | (_, "") => Vec::new(),
            _ => vec![specifier.into(), format!("src/{specifier}")],
        };
        candidates.iter().filter_map(|path| paths::follow(home, path)).collect()
    }

    /// Whether a name that no manifest declares, and that led to no file, may still mean one of the project.
    fn may_be_internal(&self, folder: &str, specifier: &str, fits_an_alias: bool) -> bool {
        let name = split_package(specifier).0;
        if matches!(name, "vitest" | "@jest/globals" | "@playwright/test") || specifier.contains("node_modules/") {
            return false;
        }
        if fits_an_alias {
            return true;
        }
        !self.has_declared_types(name) && (self.looks_internal(specifier) || self.has_unread_settings(folder))
    }

    /// Whether any manifest declares the `@types` of an npm name, which shows that it is a registry's.
    fn has_declared_types(&self, name: &str) -> bool {
        self.declared_types.contains(name.trim_start_matches('@').replace('/', "__").as_str())
    }

    fn looks_internal(&self, specifier: &str) -> bool {
        if specifier.starts_with(['~', '#', '$', '/']) || specifier.starts_with("@/") {
            return true;
        }
        let Some((first, _)) = specifier.split_once('/') else { return false };
        self.workspace.tree.has_folder_named(first.trim_start_matches('@'))
    }

    /// Whether a config above the folder may have aliases that could not be read.
    fn has_unread_settings(&self, folder: &str) -> bool {
        let packages = &self.index.layout.packages;
        self.tsconfigs_above(folder).any(|configs| configs.is_broken)
            || packages.above(folder).any(|id| packages.get(id).is_broken)
            || self.hides_aliases(folder)
    }
}
