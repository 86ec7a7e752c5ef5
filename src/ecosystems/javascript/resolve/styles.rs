//! Chains of stylesheets. A stylesheet is read when an import first leads to it.

use std::sync::{Mutex, OnceLock, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Resolver;
use crate::analysis::resolve::Nodes;
use crate::analysis::resolve::tree::ImportNode;
use crate::ecosystems::javascript::layout::dependencies::npm_named;
use crate::ecosystems::javascript::layout::npm::split_package;
use crate::ecosystems::javascript::layout::npm_of;
use crate::ecosystems::javascript::syntax::styles::{self, EXTENSIONS, is_stylesheet};
use crate::workspace::layout::packages::PackageId;
use crate::workspace::{paths, read};

#[derive(Default)]
pub struct Stylesheets {
    /// What each stylesheet that was read imports.
    imports: Mutex<FxHashMap<ImportNode, Nodes>>,
    /// All stylesheets, by the last part of the name under which they are imported.
    by_name: OnceLock<FxHashMap<String, Nodes>>,
}

/// `a/b` for `a/b.scss`, `a/_b.scss` and `a/b/_index.scss`.
fn import_name(path: &str) -> String {
    let stem = if is_stylesheet(path) { paths::split_extension(path).0 } else { path };
    match paths::file_name(stem).trim_start_matches('_') {
        "index" => paths::parent(stem).into(),
        name => paths::join(paths::parent(stem), name),
    }
}

impl Resolver<'_> {
    /// The files, and all that the stylesheets among them use.
    pub(super) fn with_used_stylesheets(&self, mut files: Nodes) -> Nodes {
        let is_sheet = |file: ImportNode| is_stylesheet(self.workspace.tree.path(file));
        if !files.iter().any(|&file| is_sheet(file)) {
            return files;
        }
        let mut seen: FxHashSet<ImportNode> = files.iter().copied().collect();
        let mut next = 0;
        while let Some(&file) = files.get(next) {
            next += 1;
            if !is_sheet(file) {
                continue;
            }
            for used in self.imports_of_sheet(file) {
                if seen.insert(used) {
                    files.push(used);
                }
            }
        }
        files
    }

    fn imports_of_sheet(&self, sheet: ImportNode) -> Nodes {
        let known = || self.stylesheets.imports.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(imports) = known().get(&sheet) {
            return imports.clone();
        }
        let path = self.workspace.tree.path(sheet);
        let text = read::read_text(&self.index.root.join(path)).unwrap_or_default();
        let package = self.index.layout.packages.holding(path);
        let resolve = |name: &str| self.stylesheet(paths::parent(path), package, name);
        let imports: Nodes = styles::imports(&text).into_iter().flat_map(resolve).collect();
        known().insert(sheet, imports.clone());
        imports
    }

    /// The files that a stylesheet in `folder` may mean by a name.
    pub(super) fn stylesheet(&self, folder: &str, importer: PackageId, name: &str) -> Nodes {
        let name = name.strip_prefix("pkg:").unwrap_or(name);
        if name.contains(':') || name.starts_with("//") {
            return Nodes::new();
        }
        let beside = paths::follow(folder, name).map(|path| self.sheets_at(&path)).unwrap_or_default();
        if !beside.is_empty() {
            return beside;
        }
        // To webpack, `~name` is a package.
        let name = name.strip_prefix('~').filter(|rest| !rest.starts_with('/')).unwrap_or(name);
        let aliased = self.aliased(folder, name);
        let mut places = [aliased.by_runner, aliased.by_tsconfig].concat();
        let (package, inner) = split_package(name);
        let packages = &self.index.layout.packages;
        if let Some(package) = npm_named(packages, package, importer).map(|id| packages.get(id)) {
            let exported = npm_of(package).into_iter().flat_map(|npm| npm.exports.targets(&paths::join(".", inner)));
            let within = exported.chain([inner.into(), paths::join("src", inner)]);
            places.extend(within.filter_map(|path| paths::follow(&package.dir, &path)));
        }
        let found: Nodes = places.iter().flat_map(|path| self.sheets_at(path)).collect();
        if found.is_empty() { self.sheets_ending_with(name) } else { found }
    }

    fn sheets_at(&self, path: &str) -> Nodes {
        let tree = &self.workspace.tree;
        let partial = paths::join(paths::parent(path), &format!("_{}", paths::file_name(path)));
        let mut found: Nodes = tree.find(path).into_iter().chain(tree.find(&partial)).collect();
        for stem in [path.into(), partial, paths::join(path, "index"), paths::join(path, "_index")] {
            found.extend(EXTENSIONS.iter().filter_map(|extension| tree.find(&format!("{stem}{extension}"))));
        }
        found
    }

    /// The compiler's load paths are not known, so the name may start in any folder.
    fn sheets_ending_with(&self, name: &str) -> Nodes {
        let tree = &self.workspace.tree;
        let by_name = self.stylesheets.by_name.get_or_init(|| {
            let mut by_name = FxHashMap::<String, Nodes>::default();
            let mut sheets: Vec<_> = EXTENSIONS.iter().flat_map(|extension| tree.between("", extension)).collect();
            sheets.sort_unstable();
            for sheet in sheets {
                by_name.entry(paths::file_name(&import_name(tree.path(sheet))).into()).or_default().push(sheet);
            }
            by_name
        });
        let name = import_name(name.trim_start_matches(['.', '/', '@', '~']));
        let fits = |sheet: &ImportNode| import_name(tree.path(*sheet)).ends_with(&name);
        by_name.get(paths::file_name(&name)).into_iter().flatten().copied().filter(fits).collect()
    }
}
