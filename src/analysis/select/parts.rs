//! The tests for changes that concern only parts of their files.

use std::collections::BTreeSet;

use super::starts::Starts;
use super::{Concerned, Extent, Inputs, Parts, all_tests, changed_functions, reasons};
use crate::analysis::imports::{Edge, ImportGraph, Why};
use crate::analysis::resolve::tree::ImportNode;
use crate::analysis::trail::Trail;
use crate::scan::index::FileId;

fn is_loading(why: Why) -> bool {
    why != Why::Type
}

pub fn tests(inputs: Inputs, starts: &Starts, reasons: &mut Vec<String>) -> Concerned {
    let Inputs { analysis, index, observed, changed, .. } = inputs;
    let all: Vec<&Parts> = changed.values().filter_map(Extent::parts).collect();
    if all.is_empty() {
        return Concerned::default();
    }
    reasons.extend(all.iter().flat_map(|parts| &parts.reasons).cloned());
    let (graph, functions) = (analysis.imports(), changed_functions(changed));
    let mut tests = Concerned::default();
    if !functions.is_empty() {
        let inferred = || Concerned::whole(analysis.calls().tests_reaching(index, &functions));
        tests = observed.tests_of(&functions).unwrap_or_else(inferred);
    }
    tests.whole.extend(all.iter().flat_map(|parts| &parts.tests));
    for (path, extent) in changed {
        if let Some(suspects) = extent.parts().and_then(|parts| parts.may_read.as_ref()) {
            tests.add(observed.tests_reading(path, suspects));
        }
    }
    let definitions: Vec<_> = all.iter().flat_map(|parts| &parts.definitions).copied().collect();
    if !definitions.is_empty() {
        tests.whole.extend(analysis.calls().tests_using(index, &definitions));
    }

    let modules = all.iter().flat_map(|parts| &parts.modules).map(|&file| ImportNode::from(file));
    let loaders = Trail::backward(graph, modules.chain(importers_of_data(inputs)), is_loading);
    reasons.extend(reasons::of_assumptions(index, graph, &loaders));
    tests.whole.extend(loaders.found.iter().filter_map(|node| node.as_code(index)));

    // Calls cannot be followed into a process, through an import that did not resolve, or to a file that is read.
    // From there on, imports decide.
    let mut files: Vec<_> = functions.iter().map(|&function| index.file_of(function)).collect();
    files.extend(definitions.iter().map(|&(file, _)| file));
    let (spawns, others): (Vec<_>, Vec<_>) =
        unfollowed_edges(graph, files.into_iter()).into_iter().partition(|edge| edge.why == Why::Spawns);
    tests.whole.extend(tests_behind(inputs, others, &starts.namers_of_parts, reasons));
    tests.add(observed.narrow_spawners(tests_behind(inputs, spawns, &[], reasons)));
    tests.whole.extend(declared_tests(inputs));
    tests.whole.retain(|&file| index.file(file).is_runnable());
    tests.in_part.retain(|&file| index.file(file).is_runnable());
    tests
}

/// The tests that load one of `namers`, or a file that one of `edges` leaves.
fn tests_behind(inputs: Inputs, mut edges: Vec<Edge>, namers: &[FileId], reasons: &mut Vec<String>) -> Vec<FileId> {
    let (index, graph) = (inputs.index, inputs.analysis.imports());
    let files = edges.iter().map(|edge| edge.node).chain(namers.iter().map(|&file| file.into()));
    let dependents = Trail::backward(graph, files, |why| why.is_certain() && is_loading(why));
    let tests: Vec<_> = dependents.found.iter().filter_map(|node| node.as_test(index)).collect();
    let start_of = |&test: &FileId| dependents.steps(test.into()).last().map_or(test.into(), |step| step.node);
    let starts_with_tests: BTreeSet<_> = tests.iter().map(start_of).collect();
    edges.retain(|edge| starts_with_tests.contains(&edge.node));
    reasons.extend(reasons::of_edges(index, graph, &edges));
    tests
}

/// What imports a changed file that is not code.
fn importers_of_data(Inputs { analysis, index, changed, .. }: Inputs) -> Vec<ImportNode> {
    let (graph, mut importers) = (analysis.imports(), Vec::new());
    for (path, extent) in changed {
        if extent.parts().is_some_and(|parts| !parts.includes_readers) && index.find(path).is_none() {
            let edges = graph.tree.find(path).into_iter().flat_map(|node| graph.needed_by(node));
            importers.extend(edges.filter(|edge| edge.why.is_certain() && is_loading(edge.why)).map(|edge| edge.node));
        }
    }
    importers
}

/// The tests that gapscan.toml says depend on a changed file, whatever changed in it.
fn declared_tests(Inputs { index, changed, .. }: Inputs) -> Vec<FileId> {
    let mut tests = Vec::new();
    for declared in index.config.depends.iter().filter(|it| changed.keys().any(|path| it.on.matches(path))) {
        tests.extend(index.runnable().filter(|(_, test)| declared.tests.matches(&test.path)).map(|(id, _)| id));
    }
    tests
}

/// An error on import fails every test that loads a file. One of them is enough to show it.
pub fn make_sure_of_loading(
    Inputs { analysis, index, changed, .. }: Inputs,
    tests: &mut Concerned,
    reasons: &mut Vec<String>,
) {
    let all = changed.values().filter_map(Extent::parts);
    let risky: BTreeSet<_> = all.flat_map(|parts| &parts.may_fail_to_load).copied().collect();
    if risky.is_empty() {
        return;
    }
    let (graph, follows) = (analysis.imports(), |why: Why| why.is_certain() && is_loading(why));
    let loaded = |tests: &Concerned| Trail::forward(graph, tests.whole.iter().chain(&tests.in_part).copied(), follows);
    let (by_any_test, mut by_selected) = (Trail::forward(graph, all_tests(index), follows), loaded(tests));
    for file in risky.into_iter().filter(|&file| by_any_test.has(file.into())) {
        if by_selected.has(file.into()) {
            continue;
        }
        let nearest = by_any_test.steps(file.into()).last().map_or(file.into(), |step| step.node).as_test(index);
        let Some(nearest) = nearest else { continue };
        let (path, test) = (&index.file(file).path, &index.file(nearest).path);
        reasons.push(if index.file(file).language.ecosystem().is_compiled() {
            format!("{path} must compile with the change, so {test} is selected to see that it does.")
        } else {
            format!("{path} evaluates a change on import, so {test} is selected to see that it still loads.")
        });
        tests.whole.push(nearest);
        by_selected = loaded(tests);
    }
}

/// The assumed edges by which something depends on `files`, and for which the call graph has no counterpart.
fn unfollowed_edges(graph: &ImportGraph, files: impl Iterator<Item = FileId>) -> Vec<Edge> {
    let dependents = Trail::backward(graph, files, |why| !why.is_assumed() && is_loading(why));
    let edges = dependents.found.iter().flat_map(|&node| graph.needed_by(node)).copied();
    let mut unfollowed: Vec<_> = edges.filter(|edge| edge.why.is_assumed() && edge.why != Why::Computed).collect();
    unfollowed.sort_unstable();
    unfollowed.dedup();
    unfollowed
}
