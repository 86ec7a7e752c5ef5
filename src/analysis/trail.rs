//! A breadth-first search of the import graph that remembers its steps.

use super::imports::{Edge, ImportGraph, Why};
use super::resolve::tree::ImportNode;

pub struct Trail {
    /// By node, the step back towards a start. A start's step leads to itself.
    steps: Vec<Option<Edge>>,
    /// In the order of their distance, with all that needs no assumption first.
    pub found: Vec<ImportNode>,
}

impl Trail {
    /// All that depends on `starts`.
    pub fn backward(
        graph: &ImportGraph,
        starts: impl Iterator<Item: Into<ImportNode>>,
        follows: fn(Why) -> bool,
    ) -> Self {
        Self::search(graph.nodes(), starts.map(Into::into), |node| graph.needed_by(node), follows)
    }

    /// All that `starts` depend on.
    pub fn forward(
        graph: &ImportGraph,
        starts: impl Iterator<Item: Into<ImportNode>>,
        follows: fn(Why) -> bool,
    ) -> Self {
        Self::search(graph.nodes(), starts.map(Into::into), |node| graph.needs(node), follows)
    }

    fn search<'g>(
        nodes: usize,
        starts: impl Iterator<Item = ImportNode>,
        edges: impl Fn(ImportNode) -> &'g [Edge],
        follows: fn(Why) -> bool,
    ) -> Self {
        let mut trail = Self { steps: vec![None; nodes], found: Vec::new() };
        for node in starts {
            trail.visit(node, Edge { node, why: Why::Import });
        }
        // Assumed edges wait until all else is found, so that no chain rests on an assumption without need.
        let mut assumed = Vec::new();
        let mut next = 0;
        while let Some(&node) = trail.found.get(next) {
            for edge in edges(node).iter().filter(|edge| follows(edge.why)) {
                let step_back = Edge { node, why: edge.why };
                if edge.why.is_assumed() {
                    assumed.push((edge.node, step_back));
                } else {
                    trail.visit(edge.node, step_back);
                }
            }
            next += 1;
            if next == trail.found.len() {
                for (node, step_back) in assumed.drain(..) {
                    trail.visit(node, step_back);
                }
            }
        }
        trail
    }

    fn visit(&mut self, node: ImportNode, step: Edge) {
        if !self.has(node) {
            self.steps[node.index()] = Some(step);
            self.found.push(node);
        }
    }

    pub fn has(&self, node: ImportNode) -> bool {
        self.steps[node.index()].is_some()
    }

    /// `None` at a start, and for what was not found.
    pub fn step(&self, node: ImportNode) -> Option<Edge> {
        self.steps[node.index()].filter(|step| step.node != node)
    }

    /// The steps from `node` back to a start.
    pub fn steps(&self, node: ImportNode) -> impl Iterator<Item = Edge> {
        std::iter::successors(self.step(node), |step| self.step(step.node))
    }
}
