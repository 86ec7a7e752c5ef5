//! A new import makes tests load modules that they did not load before, and some of those have an effect.

use rustc_hash::FxHashSet;

use super::module::Modules;
use crate::analysis::Analysis;
use crate::analysis::imports::{Edge, Why};
use crate::analysis::resolve::tree::ImportNode;
use crate::analysis::select::Parts;
use crate::scan::facts::{Facts, Import, ImportKind};
use crate::scan::index::FileId;
use crate::scan::syntax::top_level::Loading;

/// With more modules than this to look at, every test that loads the importer is selected.
const MAX_EFFECTS: usize = 20;

pub fn add_new_effects(analysis: &Analysis, file: FileId, old: &Facts, modules: &mut Modules, parts: &mut Parts) {
    let (index, graph, importer) = (&*analysis.index, analysis.imports(), ImportNode::from(file));
    let targets = new_targets(analysis, file, old);
    if targets.is_empty() {
        return;
    }
    let is_new_edge = |from: ImportNode, to: ImportNode| from == importer && targets.contains(&to);
    let loaded_before = closure([importer], |node| graph.needs(node), |from, to| !is_new_edge(from, to));
    let loaded_now = closure(targets.iter().copied(), |node| graph.needs(node), |_, to| !loaded_before.contains(&to));
    let mut new_files: Vec<_> = loaded_now.difference(&loaded_before).filter_map(|node| node.as_code(index)).collect();
    new_files.sort_unstable();
    modules.load(&new_files);
    new_files.retain(|&file| {
        modules.get(file).is_none_or(|it| it.declarations().iter().any(|it| it.loading != Loading::Inert))
    });

    let Some(&first) = new_files.first() else { return };
    let tests_before = parts.tests.len();
    if new_files.len() > MAX_EFFECTS {
        parts.modules.push(file);
    } else {
        let loaders = closure([importer], |node| graph.needed_by(node), |_, _| true);
        for &effect in &new_files {
            let had_it = closure([effect.into()], |node| graph.needed_by(node), |to, from| !is_new_edge(from, to));
            parts.tests.extend(loaders.difference(&had_it).filter_map(|node| node.as_test(index)));
        }
    }
    if parts.tests.len() > tests_before || new_files.len() > MAX_EFFECTS {
        let (path, effect) = (&index.file(file).path, &index.file(first).path);
        parts.reasons.push(if index.file(file).language.ecosystem().is_compiled() {
            format!("{path} is now built with {effect}, which may change what other code does.")
        } else {
            format!("{path} now loads {effect}, which has an effect on import.")
        });
    }
}

/// The files that the present text imports, and the old one did not.
fn new_targets(analysis: &Analysis, file: FileId, old: &Facts) -> FxHashSet<ImportNode> {
    let is_loaded = |import: &Import| import.kind == ImportKind::Plain;
    let before: FxHashSet<_> =
        old.imports.iter().filter(|it| is_loaded(it)).map(|it| (&it.specifier, &it.names)).collect();
    let specifiers: FxHashSet<_> = before.iter().map(|(specifier, _)| *specifier).collect();
    let (mut new, mut kept) = (FxHashSet::default(), FxHashSet::default());
    for (import, resolved) in analysis.imports().imports_of(&analysis.index, file).filter(|(it, _)| is_loaded(it)) {
        if specifiers.contains(&import.specifier) { &mut kept } else { &mut new }.extend(resolved.target.files());
        // Other names from the same module may be other submodules.
        if before.contains(&(&import.specifier, &import.names)) { &mut kept } else { &mut new }.extend(&resolved.also);
    }
    &new - &kept
}

/// All that is loaded with `starts`, or that loads them, by the edges that `follows` allows.
fn closure<'g>(
    starts: impl IntoIterator<Item = ImportNode>,
    edges: impl Fn(ImportNode) -> &'g [Edge],
    follows: impl Fn(ImportNode, ImportNode) -> bool,
) -> FxHashSet<ImportNode> {
    let mut waiting: Vec<_> = starts.into_iter().collect();
    let mut found: FxHashSet<_> = waiting.iter().copied().collect();
    while let Some(node) = waiting.pop() {
        for edge in edges(node).iter().filter(|edge| edge.why.is_certain() && edge.why != Why::Type) {
            if follows(node, edge.node) && found.insert(edge.node) {
                waiting.push(edge.node);
            }
        }
    }
    found
}
