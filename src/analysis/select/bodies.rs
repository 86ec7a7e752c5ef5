//! The tests for changes that stay within the bodies of functions.

use super::starts::Starts;
use super::{Concerned, Inputs, changed_bodies, reasons};
use crate::analysis::imports::{Edge, ImportGraph, Why};
use crate::analysis::trail::Trail;
use crate::scan::index::FileId;

pub fn tests(inputs: Inputs, starts: &Starts, reasons: &mut Vec<String>) -> Concerned {
    let Inputs { analysis, index, observed, changed, .. } = inputs;
    let functions = changed_bodies(changed);
    if functions.is_empty() {
        return Concerned::default();
    }
    let inferred = || Concerned::whole(analysis.calls().tests_reaching(index, &functions));
    let mut tests = observed.tests_of(&functions).unwrap_or_else(inferred);

    // Calls cannot be followed into a process, through an import that did not resolve, or to a file that is read.
    // From there on, imports decide.
    let graph = analysis.imports();
    let unfollowed = unfollowed_edges(graph, functions.iter().map(|&function| index.file_of(function)));
    reasons.extend(reasons::of_edges(index, graph, &unfollowed));
    let files = unfollowed.iter().map(|edge| edge.node).chain(starts.namers_of_bodies.iter().map(|&file| file.into()));
    let dependents = Trail::backward(graph, files, Why::is_certain).found;
    tests.whole.extend(dependents.iter().filter_map(|node| node.as_code(index)));
    tests.whole.retain(|&file| index.file(file).is_runnable());
    tests.in_part.retain(|&file| index.file(file).is_runnable());
    tests
}

/// The assumed edges by which something depends on `files`, and for which the call graph has no counterpart.
fn unfollowed_edges(graph: &ImportGraph, files: impl Iterator<Item = FileId>) -> Vec<Edge> {
    let dependents = Trail::backward(graph, files, |why| !why.is_assumed());
    let edges = dependents.found.iter().flat_map(|&node| graph.needed_by(node)).copied();
    let mut unfollowed: Vec<_> = edges.filter(|edge| edge.why.is_assumed() && edge.why != Why::Computed).collect();
    unfollowed.sort_unstable();
    unfollowed.dedup();
    unfollowed
}
