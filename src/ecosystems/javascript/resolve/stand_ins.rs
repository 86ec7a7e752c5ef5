//! Files that a runner loads in a module's place because of their names: a platform's variant, or a manual mock.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::file_names::FindModule;
use crate::analysis::resolve::Nodes;
use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::ecosystems::javascript::layout::aliases::Resolution;
use crate::ecosystems::javascript::layout::files::json_with_comments;
use crate::ecosystems::javascript::layout::plugins::REACT_NATIVE_PLATFORMS;
use crate::ecosystems::{Language, Runner};
use crate::scan::index::Index;
use crate::workspace::layout::Layout;
use crate::workspace::layout::packages::Package;
use crate::workspace::layout::survey::strings;
use crate::workspace::{paths, read};

#[derive(Default)]
pub struct StandIns {
    /// Endings of a file's stem, such as `.ios`.
    suffixes: FxHashSet<String>,
    /// By the path of the plain module, without an extension.
    variants: FxHashMap<String, Nodes>,
    /// By the path within `__mocks__`, without an extension.
    mocks: FxHashMap<String, Nodes>,
}

impl StandIns {
    pub fn new(index: &Index, tree: &Tree) -> Self {
        let mut all = Self { suffixes: suffixes(index, tree), ..Self::default() };
        if !all.suffixes.is_empty() {
            for node in tree.nodes() {
                if let Some(plain) = all.plain(paths::split_extension(tree.path(node)).0) {
                    all.variants.entry(plain.into()).or_default().push(node);
                }
            }
        }
        for folder in tree.folders_named("__mocks__") {
            for node in tree.starting_with(&format!("{folder}/")) {
                let name = paths::split_extension(&tree.path(node)[folder.len() + 1..]).0;
                all.mocks.entry(name.into()).or_default().push(node);
            }
        }
        all
    }

    fn plain<'p>(&self, stem: &'p str) -> Option<&'p str> {
        self.suffixes.iter().filter_map(|suffix| stem.strip_suffix(suffix)).min_by_key(|plain| plain.len())
    }

    /// For a module that exists only in variants.
    pub fn any_variant(&self, path: &str) -> Option<ImportNode> {
        self.variants.get(path).or_else(|| self.variants.get(&paths::join(path, "index"))).map(|files| files[0])
    }

    pub fn variants(&self, tree: &Tree, files: &[ImportNode]) -> Nodes {
        let mut found = Nodes::new();
        for &file in files.iter().filter(|_| !self.variants.is_empty()) {
            let stem = paths::split_extension(tree.path(file)).0;
            // A variant that is imported by its full name, beside the plain module, stands only for itself.
            let plain = self.plain(stem).filter(|plain| tree.module(plain).is_none()).unwrap_or(stem);
            found.extend(self.variants.get(plain).into_iter().flatten().copied());
        }
        found
    }

    /// Jest mocks a package by a file of its name in any `__mocks__` that it sees, without being asked to.
    pub fn module_mocks(&self, layout: &Layout, tree: &Tree, folder: &str, specifier: &str) -> Nodes {
        let Some(mocks) = self.mocks.get(specifier.trim_start_matches("node:")) else { return Nodes::new() };
        let is_seen = |mock: &ImportNode| {
            let mut suites = layout.suites_above(folder, Language::JavaScript);
            suites.any(|(_, suite)| suite.runner == Runner::Jest && suite.looks_at(tree.path(*mock)))
        };
        mocks.iter().copied().filter(is_seen).collect()
    }
}

/// Those of all configs, since one package's tests load the modules of another.
fn suffixes(index: &Index, tree: &Tree) -> FxHashSet<String> {
    let platforms = index.layout.suites.iter().flat_map(|suite| &Resolution::of(suite).platforms);
    let mut suffixes: FxHashSet<_> = platforms.map(|platform| format!(".{platform}")).collect();
    let is_native_app =
        |package: &Package| ["react-native", "expo"].iter().any(|name| package.depends_on(Language::JavaScript, name));
    if index.layout.packages.all.iter().any(is_native_app) {
        suffixes.extend(REACT_NATIVE_PLATFORMS.iter().map(|platform| format!(".{platform}")));
    }
    let read_all = || {
        let tsconfigs = super::tsconfig::paths_in(index, tree);
        ModuleSuffixes(tsconfigs.par_iter().flat_map_iter(|path| module_suffixes(index, path)).collect())
    };
    suffixes.extend(tree.remember(read_all).0.iter().cloned());
    suffixes
}

/// Those of every tsconfig.
struct ModuleSuffixes(Vec<String>);

/// The resolver's own reader of tsconfig leaves this option out.
fn module_suffixes(index: &Index, tsconfig: &str) -> Vec<String> {
    let text = read::read_text(&index.root.join(tsconfig)).unwrap_or_default();
    if !text.contains("moduleSuffixes") {
        return Vec::new();
    }
    let config = json_with_comments(&text).unwrap_or_default();
    let listed = strings(&config["compilerOptions"]["moduleSuffixes"]);
    listed.filter(|suffix| !suffix.is_empty()).map(String::from).collect()
}
