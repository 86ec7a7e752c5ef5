//! JavaScript's imports: relative paths, aliases, tsconfig's `paths`, and the packages of the workspace.

mod aliases;
mod bare;
pub mod file_names;
mod packages;
mod setup;
mod stand_ins;
mod standard;
mod styles;
mod tsconfig;
pub mod workspace;

use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::dependencies::npm_named;
use super::layout::npm::split_package;
use super::layout::runner_config::runner_of;
use super::syntax::styles::LOADER;
use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::analysis::resolve::{Nodes, Pattern, Resolved, Target};
use crate::ecosystems::Language;
use crate::scan::facts::{Import, ImportKind};
use crate::scan::index::{File, Index};
use crate::workspace::error::Diagnostic;
use crate::workspace::layout::packages::ROOT;
use crate::workspace::paths;
use file_names::FindModule;
use stand_ins::StandIns;
pub use standard::is_node_module;
use styles::Stylesheets;
use tsconfig::TsConfigs;
use workspace::Workspace;

/// What the bare imports of a folder resolved to.
pub type Memo<'i> = FxHashMap<(&'i str, &'i str), Target>;

pub struct Resolver<'i> {
    index: &'i Index,
    workspace: Arc<Workspace>,
    stand_ins: StandIns,
    stylesheets: Stylesheets,
    /// Whether an alias may apply to a relative import.
    has_regex_aliases: bool,
    tsconfigs: FxHashMap<String, TsConfigs>,
    /// The `@types` packages that any manifest declares, without their scope.
    declared_types: FxHashSet<&'i str>,
}

impl<'i> Resolver<'i> {
    pub fn new(index: &'i Index, tree: &Arc<Tree>, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let packages = &index.layout.packages;
        let mut package_folders = FxHashSet::default();
        let mut by_name = FxHashMap::default();
        let mut declared_types = FxHashSet::default();
        for package in &packages.all {
            let Some(manifest) = package.manifest(Language::JavaScript) else { continue };
            package_folders.insert(package.dir.clone());
            if let Some(named) = npm_named(packages, &manifest.name, ROOT) {
                by_name.insert(manifest.name.clone(), packages.get(named).dir.clone());
            }
            declared_types.extend(manifest.dependencies.iter().filter_map(|name| name.strip_prefix("@types/")));
        }
        let workspace = Arc::new(Workspace {
            root: index.root.clone(),
            tree: Arc::clone(tree),
            package_folders,
            by_name,
            outputs: OnceLock::new(),
        });
        Self {
            index,
            stand_ins: StandIns::new(index, tree),
            stylesheets: Stylesheets::default(),
            has_regex_aliases: aliases::has_regex(&index.layout),
            tsconfigs: tsconfig::load(index, &workspace, diagnostics),
            workspace,
            declared_types,
        }
    }

    pub fn resolve(&self, file: &'i File, import: &'i Import, memo: &mut Memo<'i>) -> Resolved {
        let folder = paths::parent(&file.path);
        if let Some(sheet) = import.specifier.strip_prefix(LOADER) {
            let also = self.with_used_stylesheets(self.stylesheet(folder, file.package, sheet));
            return Resolved { target: Target::External, also };
        }
        let specifier = without_loaders(import);
        let target = self.target(file, import, specifier, memo);
        let variants = self.stand_ins.variants(&self.workspace.tree, target.files());
        let target = widened(target, variants);

        let mut also = self.with_used_stylesheets(target.files().iter().copied().collect());
        also.retain(|sheet| !target.files().contains(sheet));
        for &file in target.files() {
            also.extend(self.counterparts(file, import.kind == ImportKind::Mock));
        }
        if !specifier.starts_with('.') {
            also.extend(self.stand_ins.module_mocks(&self.index.layout, &self.workspace.tree, folder, specifier));
        }
        Resolved { target, also }
    }

    /// What the import itself names, before any stand-in is added.
    fn target(&self, file: &'i File, import: &Import, specifier: &'i str, memo: &mut Memo<'i>) -> Target {
        let folder = paths::parent(&file.path);
        let is_pattern = import.kind == ImportKind::Glob || specifier.contains('*');
        let mut target = if is_pattern {
            self.pattern(file, specifier, import.kind)
        } else if matches!(specifier, "." | "..") || specifier.starts_with("./") || specifier.starts_with("../") {
            self.relative(folder, specifier)
        } else {
            memo.entry((folder, specifier)).or_insert_with(|| self.bare(folder, file.package, specifier)).clone()
        };
        // A bare import has met the aliases already, unless they match its loaders or its query.
        if self.has_regex_aliases && !is_pattern && (specifier.starts_with('.') || specifier != import.specifier) {
            target = widened(target, self.replaced(folder, file.package, &import.specifier));
        }
        // It is no fault if a mere string names nothing.
        let names_nothing =
            || matches!(target, Target::Unresolved(_) | Target::Anything) || self.only_names_folder(file, specifier);
        if import.kind == ImportKind::Named && names_nothing() { Target::External } else { target }
    }

    /// A config that builds a folder's path, for an alias or to list the packages, loads nothing that is in it.
    fn only_names_folder(&self, file: &File, specifier: &str) -> bool {
        let Some(path) = paths::follow(paths::parent(&file.path), specifier) else { return false };
        let is_config = runner_of(paths::file_name(&file.path)).is_some();
        let Some(folder) = path.strip_suffix("/*") else { return is_config && self.workspace.tree.is_folder(&path) };
        let holds_packages = || self.workspace.package_folders.iter().any(|package| paths::parent(package) == folder);
        is_config || (!file.role.is_test() && holds_packages())
    }

    /// A file's manual mock; and for `a.js` beside `a.ts` or `a.d.ts` that one too, as tools differ on which they take.
    fn counterparts(&self, file: ImportNode, is_mocked: bool) -> impl Iterator<Item = ImportNode> {
        let tree = &self.workspace.tree;
        let (stem, extension) = paths::split_extension(tree.path(file));
        let mock = || paths::join(paths::parent(stem), &format!("__mocks__/{}", paths::file_name(stem)));
        let others: &[&str] = match extension {
            ".js" => &[".ts", ".d.ts"],
            ".ts" => &[".js"],
            _ => &[],
        };
        let others = others.iter().filter_map(move |other| tree.find(&[stem, other].concat()));
        others.chain(is_mocked.then(|| tree.module(&mock())).flatten())
    }

    fn relative(&self, folder: &str, specifier: &str) -> Target {
        let Some(path) = paths::follow(folder, specifier) else { return Target::Unresolved(None) };
        let is_folder = specifier.ends_with(['/', '.']);
        if is_folder
            && !self.workspace.package_folders.contains(&path)
            && let Some(index) = self.workspace.tree.module(&paths::join(&path, "index"))
        {
            return Target::file(index);
        }
        match self.at(&path).or_else(|| self.in_other_root(folder, &path)) {
            Some(file) => Target::file(file),
            None if paths::passes_through(&path, &["node_modules"]) => Target::External,
            None => {
                Target::Unresolved(Some(self.index.layout.packages.holding_code(&path, Some(Language::JavaScript))))
            }
        }
    }

    /// The `rootDirs` of the tsconfig above `folder` are merged into one, so a path in one may mean a file in another.
    fn in_other_root(&self, folder: &str, path: &str) -> Option<ImportNode> {
        let mut configs = self.tsconfigs_above(folder).flat_map(|configs| &configs.loaded);
        let roots = configs.find_map(|config| config.compiler_options.root_dirs.as_ref())?;
        let roots: Vec<_> = roots.iter().filter_map(|root| self.workspace.unmounted(root)).collect();
        let inner = roots.iter().find_map(|root| paths::within(root, path))?;
        roots.iter().find_map(|root| self.workspace.module(&paths::join(root, inner)))
    }

    /// The module at a path, which may be a package's folder.
    fn at(&self, path: &str) -> Option<ImportNode> {
        let package =
            self.workspace.package_folders.contains(path).then(|| self.index.layout.packages.above(path).next());
        package
            .flatten()
            .and_then(|package| self.entries(package).first().copied())
            .or_else(|| self.workspace.module(path))
            .or_else(|| self.stand_ins.any_variant(path))
    }

    fn tsconfigs_above(&self, folder: &str) -> impl Iterator<Item = &TsConfigs> {
        paths::ancestors(folder).filter_map(|folder| self.tsconfigs.get(folder))
    }

    /// An import with a wildcard in it: a glob, or a name with computed parts.
    fn pattern(&self, file: &File, specifier: &str, kind: ImportKind) -> Target {
        let folder = paths::parent(&file.path);
        let home = &self.index.layout.packages.get(file.package).dir;
        let path = match specifier.as_bytes().first() {
            Some(b'.') => paths::follow(folder, specifier),
            Some(b'/') => paths::follow(home, &specifier[1..]),
            Some(b'*') if kind == ImportKind::Glob => Some(paths::join(home, specifier)),
            Some(b'*') | None => return Target::Anything,
            _ => match self.aliased_pattern(folder, specifier) {
                None => return self.package_pattern(file, specifier),
                path => path,
            },
        };
        let Some(path) = path else { return Target::Unresolved(None) };
        let pattern = if kind == ImportKind::Glob {
            Pattern::glob(&path)
        } else {
            Pattern::computed(&path, Language::JavaScript)
        };
        let is_empty = kind != ImportKind::Glob && pattern.files(&self.workspace.tree).next().is_none();
        if is_empty { Target::Unresolved(None) } else { Target::Pattern(pattern.into()) }
    }

    /// What the first alias that leads to a folder of the project makes of a pattern.
    fn aliased_pattern(&self, folder: &str, specifier: &str) -> Option<String> {
        let aliased = self.aliased(folder, specifier);
        let exists =
            |path: &String| self.workspace.tree.is_folder(paths::parent(path.split('*').next().unwrap_or(path)));
        aliased.by_runner.into_iter().chain(aliased.by_tsconfig).find(exists)
    }

    /// A pattern that starts with a package's name. Which of that package's files it means is not known.
    fn package_pattern(&self, file: &File, specifier: &str) -> Target {
        if split_package(specifier).0.contains('*') || specifier.starts_with("file:") {
            return Target::Anything;
        }
        match self.bare(paths::parent(&file.path), file.package, specifier) {
            Target::Files(_) => Target::Unresolved(None),
            other => other,
        }
    }
}

/// `./a.css` for webpack's `style-loader!./a.css`, and for Vite's `./a.css?inline`. In a glob, `?` is a wildcard.
fn without_loaders(import: &Import) -> &str {
    let specifier = import.specifier.rsplit('!').next().unwrap_or_default();
    if import.kind == ImportKind::Glob { specifier } else { specifier.split('?').next().unwrap_or(specifier) }
}

fn distinct(files: impl Iterator<Item = ImportNode>) -> Nodes {
    let mut all = Nodes::new();
    for file in files {
        if !all.contains(&file) {
            all.push(file);
        }
    }
    all
}

/// The target with more files that may be loaded in its place.
fn widened(target: Target, more: Nodes) -> Target {
    if more.is_empty() {
        return target;
    }
    Target::Files(distinct(target.files().iter().copied().chain(more)))
}
