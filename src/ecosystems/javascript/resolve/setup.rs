//! The files that a suite loads for every test.

use super::file_names::FindModule;
use super::{Resolver, distinct};
use crate::analysis::resolve::Nodes;
use crate::ecosystems::Language;
use crate::ecosystems::javascript::layout::dependencies::{is_linked, npm_named};
use crate::ecosystems::javascript::layout::npm::split_package;
use crate::ecosystems::javascript::syntax::styles::LOADER;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::layout::suites::Suite;
use crate::workspace::paths;

impl Resolver<'_> {
    /// A string in a runner's config, as a path, an alias or the name of a workspace package.
    pub fn setup(&self, suite: &Suite, name: &str) -> Nodes {
        let importer = self.index.layout.packages.holding_code(&suite.dir, Some(Language::JavaScript));
        if let Some(sheet) = name.strip_prefix(LOADER) {
            return self.with_used_stylesheets(self.stylesheet(&suite.dir, importer, sheet));
        }
        if let Some(mocks) = paths::follow(&suite.dir, name).filter(|_| name.ends_with("/__mocks__")) {
            return self.workspace.tree.starting_with(&format!("{mocks}/")).collect();
        }
        let mut files = self.setup_in_package(importer, name);
        if name.contains(['/', '.']) {
            let homes = [suite.dir.as_str(), suite.config.as_deref().map_or(&suite.dir, paths::parent)];
            for path in homes.into_iter().filter_map(|home| paths::follow(home, name)) {
                files.extend(self.workspace.tree.module(&paths::join(&path, "jest-preset")));
                files.extend(self.workspace.tree.module(&path).filter(|_| path != suite.dir));
            }
        }
        if files.is_empty() && name.contains('/') && !name.starts_with(['.', '/']) {
            files.extend(self.bare(&suite.dir, importer, name).files().iter().copied());
        }
        self.with_used_stylesheets(distinct(files.into_iter()))
    }

    fn setup_in_package(&self, importer: PackageId, specifier: &str) -> Nodes {
        let packages = &self.index.layout.packages;
        let (name, inner) = split_package(specifier);
        let package = npm_named(packages, name, importer).filter(|_| !name.is_empty());
        let Some(package) = package.filter(|&it| it != importer && is_linked(packages, it, importer)) else {
            return Nodes::new();
        };
        let mut files = self.in_package(package, inner);
        let preset = paths::join(&packages.get(package).dir, &paths::join(inner, "jest-preset"));
        files.extend(self.workspace.tree.module(&preset));
        files
    }
}
