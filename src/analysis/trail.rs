//! A breadth-first search of the import graph that remembers its steps.

use super::imports::{Edge, ImportGraph, Why};
use super::resolve::tree::Node;

pub struct Trail {
    /// By node, the step back towards a start. A start's step leads to itself.
    steps: Vec<Option<Edge>>,
    /// In the order of their distance, with all that needs no assumption first.
    pub found: Vec<Node>,
}

impl Trail {
    /// All that depends on `starts`.
    pub fn backward(graph: &ImportGraph, starts: impl Iterator<Item = Node>, follows: fn(Why) -> bool) -> Self {
        Self::search(graph.nodes(), starts, |node| graph.needed_by(node), follows)
    }

    /// All that `starts` depend on.
    pub fn forward(graph: &ImportGraph, starts: impl Iterator<Item = Node>, follows: fn(Why) -> bool) -> Self {
        Self::search(graph.nodes(), starts, |node| graph.needs(node), follows)
    }

    fn search<'g>(
        nodes: usize,
        starts: impl Iterator<Item = Node>,
        edges: impl Fn(Node) -> &'g [Edge],
        follows: fn(Why) -> bool,
    ) -> Self {
        let mut trail = Self { steps: vec![None; nodes], found: Vec::new() };
        starts.for_each(|node| trail.visit(node, Edge { node, why: Why::Import }));
        let (mut next, mut deferred) = (0, Vec::new());
        while let Some(&node) = trail.found.get(next) {
            for edge in edges(node).iter().filter(|edge| follows(edge.why)) {
                let step = Edge { node, why: edge.why };
                if edge.why.is_assumed() { deferred.push((edge.node, step)) } else { trail.visit(edge.node, step) }
            }
            next += 1;
            if next == trail.found.len() {
                deferred.drain(..).for_each(|(node, step)| trail.visit(node, step));
            }
        }
        trail
    }

    fn visit(&mut self, node: Node, step: Edge) {
        if !self.has(node) {
            self.steps[node as usize] = Some(step);
            self.found.push(node);
        }
    }

    pub fn has(&self, node: Node) -> bool {
        self.steps[node as usize].is_some()
    }

    /// `None` at a start, and for what was not found.
    pub fn step(&self, node: Node) -> Option<Edge> {
        self.steps[node as usize].filter(|step| step.node != node)
    }

    /// The steps from `node` back to a start.
    pub fn steps(&self, node: Node) -> impl Iterator<Item = Edge> {
        std::iter::successors(self.step(node), |step| self.step(step.node))
    }
}
