//! Groups of files that import each other at run time.

use std::cmp::Reverse;

use super::imports::{Edge, ImportGraph, Why};
use super::resolve::tree::ImportNode;

/// The strongly connected components of more than one file, largest first, by Kosaraju's two passes.
pub fn cycles(graph: &ImportGraph) -> Vec<Vec<ImportNode>> {
    let mut is_grouped = vec![false; graph.nodes()];
    let mut groups = Vec::new();
    for start in in_finishing_order(graph).into_iter().rev() {
        if is_grouped[start.index()] {
            continue;
        }
        let mut group = take_importers(graph, start, &mut is_grouped);
        if group.len() > 1 {
            group.sort_unstable();
            groups.push(group);
        }
    }
    groups.sort_by_key(|group| (Reverse(group.len()), group[0]));
    groups
}

fn loads_file(graph: &ImportGraph, edge: &Edge) -> bool {
    edge.why == Why::Import && graph.is_file(edge.node)
}

/// The files in the order in which a depth-first search is done with them.
fn in_finishing_order(graph: &ImportGraph) -> Vec<ImportNode> {
    let mut is_seen = vec![false; graph.nodes()];
    let mut finished = Vec::new();
    let mut stack = Vec::new();
    for start in graph.tree.nodes() {
        if is_seen[start.index()] {
            continue;
        }
        is_seen[start.index()] = true;
        stack.push((start, graph.needs(start).iter()));
        while let Some((node, edges_left)) = stack.last_mut() {
            if let Some(edge) = edges_left.find(|edge| loads_file(graph, edge) && !is_seen[edge.node.index()]) {
                is_seen[edge.node.index()] = true;
                stack.push((edge.node, graph.needs(edge.node).iter()));
            } else {
                finished.push(*node);
                stack.pop();
            }
        }
    }
    finished
}

/// `start` and all files that load it, however indirectly, as far as they are in no group yet.
fn take_importers(graph: &ImportGraph, start: ImportNode, is_grouped: &mut [bool]) -> Vec<ImportNode> {
    is_grouped[start.index()] = true;
    let mut group = vec![start];
    let mut next = 0;
    while let Some(&node) = group.get(next) {
        for edge in graph.needed_by(node) {
            if loads_file(graph, edge) && !is_grouped[edge.node.index()] {
                is_grouped[edge.node.index()] = true;
                group.push(edge.node);
            }
        }
        next += 1;
    }
    group
}
