//! Groups of files that import each other at run time.

use super::imports::{Edge, ImportGraph, Why};
use super::resolve::tree::Node;

/// The strongly connected components of more than one file, largest first, by Kosaraju's two passes.
pub fn cycles(graph: &ImportGraph) -> Vec<Vec<Node>> {
    let is_loaded = |edge: &&Edge| edge.why == Why::Import && graph.is_file(edge.node);
    let (mut seen, mut finished) = (vec![false; graph.nodes()], Vec::new());
    let mut stack = Vec::new();
    for start in graph.tree.nodes() {
        if !std::mem::replace(&mut seen[start as usize], true) {
            stack.push((start, graph.needs(start).iter()));
        }
        while let Some((node, edges)) = stack.last_mut() {
            match edges.filter(is_loaded).find(|edge| !std::mem::replace(&mut seen[edge.node as usize], true)) {
                Some(edge) => stack.push((edge.node, graph.needs(edge.node).iter())),
                None => {
                    finished.push(*node);
                    stack.pop();
                }
            }
        }
    }
    let mut groups = Vec::new();
    for start in finished.into_iter().rev() {
        let mut take = |node: &Node| std::mem::take(&mut seen[*node as usize]);
        let (mut group, mut next) = (Vec::from_iter(Some(start).filter(&mut take)), 0);
        while let Some(&node) = group.get(next) {
            group.extend(graph.needed_by(node).iter().filter(is_loaded).map(|edge| edge.node).filter(&mut take));
            next += 1;
        }
        group.sort_unstable();
        groups.extend((group.len() > 1).then_some(group));
    }
    groups.sort_by_key(|group| (std::cmp::Reverse(group.len()), group[0]));
    groups
}
