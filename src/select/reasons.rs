//! Puts into words why a selection is wider than imports alone would make it.

use rustc_hash::FxHashSet;

use crate::graph::imports::{Edge, ImportGraph, Why};
use crate::graph::trail::Trail;
use crate::index::Index;
use crate::resolve::Target;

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

pub fn capped(mut reasons: Vec<String>) -> Vec<String> {
    let mut seen = FxHashSet::default();
    reasons.retain(|reason| seen.insert(reason.clone()));
    if let Some(more @ 1..) = reasons.len().checked_sub(MAX_REASONS) {
        reasons.truncate(MAX_REASONS);
        reasons.push(format!("There are {more} more reasons; `gapscan explain FILE --test TEST` gives one test's."));
    }
    reasons
}
