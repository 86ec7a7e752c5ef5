//! Python modules that a config file names, as the handlers of a logging config are.

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::linking::Mention;
use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::ecosystems::Language;
use crate::scan::facts::Sym;
use crate::scan::index::Index;
use crate::workspace::{paths, read};

const EXTENSIONS: &[&str] = &[".ini", ".cfg", ".conf", ".yaml", ".yml", ".toml", ".json"];

/// The config files that name one of the changed modules, among those that Python code itself names.
pub fn naming(index: &Index, tree: &Tree, changed: &[ImportNode]) -> Vec<Mention> {
    let mut modules = FxHashMap::default();
    for &node in changed.iter().filter(|&&node| Language::of(tree.path(node)) == Some(Language::Python)) {
        modules.insert(module_name(tree, tree.path(node)), node);
    }
    if modules.is_empty() {
        return Vec::new();
    }
    let python = index.files.iter().filter(|file| file.language == Language::Python);
    let named: FxHashSet<Sym> = python.flat_map(|file| &file.facts.named_files).copied().collect();
    let is_config =
        |path: &&str| named.contains(&Sym::of(paths::file_name(path))) && index.languages().settings_of(path).is_none();
    let candidates = EXTENSIONS.iter().flat_map(|extension| tree.between("", extension));
    let mut configs: Vec<_> = candidates.map(|node| tree.path(node)).filter(is_config).collect();
    configs.sort_unstable();
    // Few configs have any of the names, and this search is far quicker than splitting them into words.
    let names = AhoCorasick::new(modules.keys()).ok();
    let mention_in = |path: &&str| {
        let text = read::read_text(&index.root.join(path)).ok()?;
        if names.as_ref().is_some_and(|names| !names.is_match(&text)) {
            return None;
        }
        Some(Mention { config: tree.find(path)?, source: first_named(&text, &modules)? })
    };
    configs.par_iter().filter_map(mention_in).collect()
}

/// The dotted name of a file, from the outermost of the packages around it.
fn module_name(tree: &Tree, path: &str) -> String {
    let is_package = |folder: &&str| tree.find(&paths::join(folder, "__init__.py")).is_some();
    let root = paths::ancestors(paths::parent(path)).find(|folder| !is_package(folder)).unwrap_or_default();
    let stem = paths::split_extension(paths::within(root, path).unwrap_or(path)).0;
    stem.trim_end_matches("/__init__").replace('/', ".")
}

/// Looks for `module`, `module.Class` and `module:function`, perhaps within a namespace package.
fn first_named(text: &str, modules: &FxHashMap<String, ImportNode>) -> Option<ImportNode> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_.:".contains(c));
    for word in words.map(|word| word.trim_matches(['.', ':'])).filter(|word| word.len() < 200) {
        if !word.contains(['.', ':']) {
            continue;
        }
        let owner = word.rsplit_once(':').or(word.rsplit_once('.')).map_or(word, |(owner, _)| owner);
        for name in [word, owner] {
            let mut endings = std::iter::successors(Some(name), |name| Some(name.split_once('.')?.1));
            if let Some(&module) = endings.find_map(|ending| modules.get(ending)) {
                return Some(module);
            }
        }
    }
    None
}
