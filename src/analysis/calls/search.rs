//! Searches the call graph forwards: from tests to all that they may run.

use std::collections::VecDeque;

use super::node::Edge;
use super::{CallGraph, CallNode, CodeUnit};
use crate::scan::index::{FileId, FunctionId, Index};
use crate::scan::outline::MODULE;

const UNREACHED: CallNode = CallNode::new(u32::MAX as usize);

/// All that some tests may run.
pub struct Reach {
    /// By node, the user through which it was first reached. A start is its own.
    users: Vec<CallNode>,
}

impl Reach {
    fn nothing(graph: &CallGraph) -> Self {
        Self { users: vec![UNREACHED; graph.edges.nodes()] }
    }

    fn has(&self, node: CallNode) -> bool {
        self.users[node.index()] != UNREACHED
    }

    fn add(&mut self, node: CallNode, user: CallNode) {
        self.users[node.index()] = user;
    }

    /// `None` at a start.
    fn user_of(&self, node: CallNode) -> Option<CallNode> {
        Some(self.users[node.index()]).filter(|&user| user != node)
    }
}

impl CallGraph {
    pub fn reach_of_all_tests(&self, index: &Index) -> Reach {
        let _stage = tracing::info_span!("reach").entered();
        let mut reach = self.reach(index.runnable().map(|(id, _)| id), false);
        self.spread(&mut reach, self.unimported_helpers.iter().map(|&helper| self.node_of_test(helper)));
        self.with_any_address(reach)
    }

    /// With `cautious`, by the rules that select tests: see [`CallNode::CAUTIOUS`]. Without it, addresses are not
    /// compared, so that no mistake about one can make a gap.
    pub fn reach(&self, tests: impl Iterator<Item = FileId>, cautious: bool) -> Reach {
        let mut reach = Reach::nothing(self);
        let given = [CallNode::ALWAYS].into_iter().chain(cautious.then_some(CallNode::CAUTIOUS));
        self.spread(&mut reach, given.chain(tests.map(|test| self.node_of_test(test))));
        if cautious { reach } else { self.with_any_address(reach) }
    }

    /// Adds all that the same tests could run if their requests went to every address.
    pub fn with_any_address(&self, mut reach: Reach) -> Reach {
        if reach.has(CallNode::SERVING) {
            self.spread(&mut reach, [CallNode::REQUEST].into_iter());
        }
        reach
    }

    /// Adds `starts` and all that follows from them, breadth first, so that each chain is a shortest one.
    fn spread(&self, reach: &mut Reach, starts: impl Iterator<Item = CallNode>) {
        let mut waiting = VecDeque::new();
        for start in starts {
            if !reach.has(start) {
                reach.add(start, start);
                waiting.push_back(start);
            }
        }
        while let Some(node) = waiting.pop_front() {
            for edge in self.edges.of(node) {
                if !reach.has(edge.to) && reach.has(edge.condition()) {
                    reach.add(edge.to, if edge.is_mirror() { edge.condition() } else { node });
                    waiting.push_back(edge.to);
                }
            }
        }
    }

    /// These functions and the ones that they call, or that those call in turn, by name and not as a method of
    /// any object. Following every possible method would soon take in a whole library. The conditions of the calls
    /// must hold in `known`.
    pub fn reach_within(&self, index: &Index, functions: &[FunctionId], known: &Reach) -> Reach {
        let calls_of = |node| {
            let is_made = |edge: &&Edge| !edge.is_mirror() && known.has(edge.condition());
            self.edges.of(node).iter().filter(is_made).map(|edge| edge.to)
        };
        let is_ambiguous_name = |node| self.member_names.contains(&node) && calls_of(node).count() != 1;
        let mut reach = Reach::nothing(self);
        let mut waiting: Vec<_> = functions.iter().map(|&function| self.node_of_function(index, function)).collect();
        while let Some(node) = waiting.pop() {
            if !reach.has(node) {
                reach.add(node, node);
                waiting.extend(calls_of(node).filter(|&to| !is_ambiguous_name(to) && !self.is_about_module(to)));
            }
        }
        reach
    }

    fn is_about_module(&self, node: CallNode) -> bool {
        self.definitions.of_node(node).is_some_and(|definition| self.definitions.locate(definition).1 == MODULE)
    }

    pub fn is_reached(&self, index: &Index, reach: &Reach, function: FunctionId) -> bool {
        reach.has(self.node_of_function(index, function))
    }

    /// The way from a test to a function, test first. Empty if there is none.
    pub fn chain(&self, index: &Index, reach: &Reach, function: FunctionId) -> Vec<CodeUnit> {
        let end = Some(self.node_of_function(index, function)).filter(|&node| reach.has(node));
        let nodes = std::iter::successors(end, |&node| reach.user_of(node));
        let mut chain: Vec<_> = nodes.filter_map(|node| self.code_unit(index, node)).collect();
        chain.dedup();
        chain.reverse();
        chain
    }
}
