//! The files that a package of the project offers: by `exports`, `imports`, `main` and their like.

use super::{Resolver, distinct};
use crate::analysis::resolve::Nodes;
use crate::analysis::resolve::tree::ImportNode;
use crate::ecosystems::javascript::layout::dependencies::npm_named;
use crate::ecosystems::javascript::layout::npm::split_package;
use crate::ecosystems::javascript::layout::npm_of;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::paths;

fn is_declaration(path: &str) -> bool {
    [".d.ts", ".d.mts", ".d.cts"].iter().any(|ending| path.ends_with(ending))
}

impl Resolver<'_> {
    /// The files that the nearest manifest's `imports` give for `#name`.
    pub(super) fn through_imports(&self, folder: &str, importer: PackageId, specifier: &str) -> Nodes {
        let packages = &self.index.layout.packages;
        let mut files = Nodes::new();
        for package in packages.above(folder).map(|id| packages.get(id)) {
            let targets = npm_of(package).map(|npm| npm.imports.targets(specifier)).unwrap_or_default();
            for target in &targets {
                match target.starts_with('.') {
                    true => files.extend(paths::follow(&package.dir, target).and_then(|path| self.at(&path))),
                    false => files.extend(self.in_named_package(importer, target)),
                }
            }
            if !targets.is_empty() {
                break;
            }
        }
        distinct(files.into_iter())
    }

    pub(super) fn in_named_package(&self, importer: PackageId, specifier: &str) -> Nodes {
        let (name, inner) = split_package(specifier);
        let package = npm_named(&self.index.layout.packages, name, importer).filter(|_| !name.is_empty());
        package.map(|package| self.in_package(package, inner)).unwrap_or_default()
    }

    pub(super) fn in_package(&self, id: PackageId, inner: &str) -> Nodes {
        let package = self.index.layout.packages.get(id);
        let targets = npm_of(package).map(|npm| npm.exports.targets(&paths::join(".", inner)));
        self.offered(&package.dir, &targets.unwrap_or_default(), || {
            if inner.is_empty() {
                return self.entries(id);
            }
            // A bundle's name need not tell its source, but the subpath mostly does.
            let places = [inner.into(), paths::join("src", inner)];
            places.iter().filter_map(|place| self.at(&paths::join(&package.dir, place))).collect()
        })
    }

    /// What a package gives under its bare name when it has no `exports`, or those do not lead to its sources.
    pub(super) fn entries(&self, id: PackageId) -> Nodes {
        let package = self.index.layout.packages.get(id);
        let declared = npm_of(package).map_or(&[][..], |npm| &npm.entries);
        self.offered(&package.dir, declared, || {
            let usual = ["index", "src/index", "src/main", "lib/index"];
            let found = usual.iter().filter_map(|entry| self.workspace.module(&paths::join(&package.dir, entry)));
            let mut found: Nodes = found.collect();
            found.sort_by_key(|&file| self.is_declaration(file));
            found.truncate(1);
            found
        })
    }

    /// The files of a manifest's targets, code first. Where a target has no known source, `guess` adds to them.
    fn offered(&self, dir: &str, targets: &[String], guess: impl FnOnce() -> Nodes) -> Nodes {
        let (mut files, mut lacks_code) = (Nodes::new(), false);
        for target in targets {
            let file = paths::follow(dir, target.trim_start_matches('/')).and_then(|path| self.workspace.module(&path));
            lacks_code |= !is_declaration(target) && file.is_none_or(|file| self.is_declaration(file));
            files.extend(file);
        }
        let has_code = |files: &Nodes| files.iter().any(|&file| !self.is_declaration(file));
        if lacks_code || !has_code(&files) {
            files.extend(guess());
        }
        // Declarations alone would hide that the code behind them was not found.
        if lacks_code && !has_code(&files) {
            return Nodes::new();
        }
        files.sort_by_key(|&file| self.is_declaration(file));
        distinct(files.into_iter())
    }

    fn is_declaration(&self, file: ImportNode) -> bool {
        is_declaration(self.workspace.tree.path(file))
    }
}
