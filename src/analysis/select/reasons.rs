//! Puts into words why a selection is wider than imports alone would make it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Changed, Extent};
use crate::analysis::imports::{Edge, ImportGraph, Why};
use crate::analysis::resolve::Target;
use crate::analysis::resolve::tree::Node;
use crate::analysis::trail::Trail;
use crate::scan::index::Index;

const MAX_REASONS: usize = 20;

/// The assumptions without which some test would not be on the trail.
pub fn of_assumptions(index: &Index, graph: &ImportGraph, trail: &Trail) -> Vec<String> {
    let mut is_needed = FxHashSet::default();
    let mut edges = Vec::new();
    for &node in trail.found.iter().rev() {
        let is_test = index.files.get(node as usize).is_some_and(|file| file.is_runnable());
        if let Some(step) = trail.step(node).filter(|_| is_test || is_needed.contains(&node)) {
            is_needed.insert(step.node);
            edges.extend(step.why.is_assumed().then_some(Edge { node, why: step.why }));
        }
    }
    edges.sort_unstable();
    of_edges(index, graph, &edges)
}

/// Each edge is given by the file that it starts from.
pub fn of_edges(index: &Index, graph: &ImportGraph, edges: &[Edge]) -> Vec<String> {
    let group = |why: Why, what: &str| {
        let mut files = edges.iter().filter(|edge| edge.why == why).map(|edge| graph.tree.path(edge.node));
        Some(match (files.next()?, files.count()) {
            (file, 0) => format!("{file} {what}."),
            (file, more) => format!("{file} {what}; so do {more} more test files."),
        })
    };
    let of_import = |edge: &Edge| {
        let is_cause = |target: &Target| match edge.why {
            Why::Unresolved => matches!(target, Target::Unresolved(_)),
            why => why == Why::Computed && *target == Target::Anything,
        };
        let (import, _) = graph.imports_of(index, edge.node).find(|(_, resolved)| is_cause(&resolved.target))?;
        let what = match edge.why {
            Why::Unresolved => format!("`{}`, which does not resolve", import.specifier),
            _ => "a module by a computed name".into(),
        };
        Some(format!(
            "{}:{} imports {what}, so it depends on its whole package.",
            graph.tree.path(edge.node),
            import.line
        ))
    };
    let spawns = group(Why::Spawns, "starts a process or a browser, and so depends on its whole package");
    let declared = group(Why::Declared, "depends on the change by gapscan.toml");
    spawns.into_iter().chain(declared).chain(edges.iter().filter_map(of_import)).collect()
}

/// Why changed code selects no test, where no doubt has said so.
pub fn of_nothing(index: &Index, changed: &Changed) -> Vec<String> {
    let mut reasons = Vec::new();
    for (path, extent) in changed.iter().filter(|(path, _)| index.find(path).is_some()) {
        reasons.push(match extent {
            Extent::Whole => format!("No test loads {path}."),
            Extent::Bodies(functions) if functions.is_empty() => format!("No code differs in {path}."),
            Extent::Bodies(_) => format!("No test was measured to run the changed functions of {path}."),
        });
    }
    reasons
}

/// Why every test is selected: names the file through which the most of them depend on the change.
pub fn of_everything(index: &Index, graph: &ImportGraph, changed: &Changed, trail: &Trail) -> String {
    // For a change within functions, the imports of their files still show what the tests have in common.
    let of_files;
    let trail = if index.runnable().all(|(test, _)| trail.has(test)) {
        trail
    } else {
        of_files = Trail::backward(graph, changed.keys().filter_map(|path| graph.tree.find(path)), |_| true);
        &of_files
    };
    let mut tests_behind = FxHashMap::<Node, usize>::default();
    let mut set_up = FxHashSet::default();
    let mut hinge: Option<(Node, usize)> = None;
    let mut loaded_first: Option<(Node, usize)> = None;
    // The farthest nodes come first, so that of equals the one nearest to the tests is blamed.
    for &node in trail.found.iter().rev() {
        let behind = tests_behind.get(&node).copied().unwrap_or_default();
        if graph.is_file(node) && hinge.is_none_or(|(_, most)| behind > most) {
            hinge = Some((node, behind));
        }
        if graph.is_file(node) && set_up.contains(&node) && loaded_first.is_none_or(|(_, most)| behind > most) {
            loaded_first = Some((node, behind));
        }
        if let Some(step) = trail.step(node) {
            let is_test = index.files.get(node as usize).is_some_and(|file| file.is_runnable());
            *tests_behind.entry(step.node).or_default() += behind + usize::from(is_test);
            set_up.extend((step.why == Why::Setup).then_some(step.node));
        }
    }
    let Some((hinge, 1..)) = loaded_first.or(hinge) else {
        return "Every test is itself changed, or names a changed file.".into();
    };
    let start = trail.steps(hinge).last().map_or(hinge, |step| step.node);
    let (through, start) = (graph.tree.path(hinge), graph.tree.path(start));
    let others = if changed.len() > 1 { " or on another changed file" } else { "" };
    match (set_up.contains(&hinge), through == start) {
        (true, true) => format!("Every test is selected: the runner loads {start} before its tests."),
        (true, false) => {
            format!("Every test is selected: the runner loads {through} before its tests, and that depends on {start}.")
        }
        (false, true) => format!("Every test is selected: they depend on {start}{others}."),
        (false, false) => format!("Every test is selected: they depend on {start}, mostly through {through}."),
    }
}

pub fn capped(mut reasons: Vec<String>) -> Vec<String> {
    let mut seen = FxHashSet::default();
    reasons.retain(|reason| seen.insert(reason.clone()));
    if let Some(more @ 1..) = reasons.len().checked_sub(MAX_REASONS) {
        reasons.truncate(MAX_REASONS);
        reasons.push(format!("There are {more} more reasons; `gapscan explain FILE --test TEST` gives one test's."));
    }
    reasons
}
