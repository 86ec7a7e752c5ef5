//! Searches the call graph forwards: from tests to all that they may run.

use super::level::Level;
use super::node::Edge;
use super::{CallGraph, CallNode, CodeUnit};
use crate::scan::index::{FileId, FunctionId, Index};
use crate::scan::outline::MODULE;

/// All that some tests may run.
pub struct Reach {
    /// By node.
    holds: Vec<bool>,
}

impl Reach {
    fn nothing(graph: &CallGraph) -> Self {
        Self { holds: vec![false; graph.edges.nodes()] }
    }

    fn has(&self, node: CallNode) -> bool {
        self.holds[node.index()]
    }

    fn add(&mut self, node: CallNode) {
        self.holds[node.index()] = true;
    }
}

/// How some tests get to all that they may run. Noting this slows a search, so only those do that show a chain.
pub struct Ways {
    /// By node, the user through which it was first reached. A start is its own.
    users: Vec<CallNode>,
}

const UNREACHED: CallNode = CallNode::new(u32::MAX as usize);

/// A search tells one of these of each node that it reaches, and of the user through which it got there.
trait Notes {
    fn note(&mut self, node: CallNode, user: CallNode);
}

struct NoNotes;

impl Notes for NoNotes {
    fn note(&mut self, _: CallNode, _: CallNode) {}
}

impl Notes for Ways {
    fn note(&mut self, node: CallNode, user: CallNode) {
        self.users[node.index()] = user;
    }
}

impl CallGraph {
    pub fn reach_of_all_tests(&self, index: &Index) -> Reach {
        let _stage = tracing::info_span!("reach").entered();
        self.search_from_all_tests(index, &mut NoNotes)
    }

    pub fn ways_of_all_tests(&self, index: &Index) -> Ways {
        let mut ways = Ways { users: vec![UNREACHED; self.edges.nodes()] };
        self.search_from_all_tests(index, &mut ways);
        ways
    }

    /// By the rules that select tests.
    pub fn ways_of_test(&self, test: FileId) -> Ways {
        let mut ways = Ways { users: vec![UNREACHED; self.edges.nodes()] };
        self.search([test].into_iter(), true, &mut ways);
        ways
    }

    /// With `cautious`, by the rules that select tests: see [`CallNode::CAUTIOUS`]. Without it, addresses are not
    /// compared, so that no mistake about one can make a gap.
    pub fn reach(&self, tests: impl Iterator<Item = FileId>, cautious: bool) -> Reach {
        self.search(tests, cautious, &mut NoNotes)
    }

    /// Adds all that the same tests could run if their requests went to every address.
    pub fn with_any_address(&self, mut reach: Reach) -> Reach {
        self.add_any_address(&mut reach, &mut NoNotes);
        reach
    }

    fn search_from_all_tests(&self, index: &Index, notes: &mut impl Notes) -> Reach {
        let mut reach = self.search(index.runnable().map(|(id, _)| id), false, notes);
        self.spread(&mut reach, self.unimported_helpers.iter().map(|&helper| self.node_of_test(helper)), notes);
        self.add_any_address(&mut reach, notes);
        reach
    }

    fn search(&self, tests: impl Iterator<Item = FileId>, cautious: bool, notes: &mut impl Notes) -> Reach {
        let mut reach = Reach::nothing(self);
        let given = [CallNode::ALWAYS].into_iter().chain(cautious.then_some(CallNode::CAUTIOUS));
        self.spread(&mut reach, given.chain(tests.map(|test| self.node_of_test(test))), notes);
        if !cautious {
            self.add_any_address(&mut reach, notes);
        }
        reach
    }

    fn add_any_address(&self, reach: &mut Reach, notes: &mut impl Notes) {
        if reach.has(CallNode::SERVING) {
            self.spread(reach, [CallNode::REQUEST].into_iter(), notes);
        }
    }

    /// Adds `starts` and all that follows from them, breadth first, so that each chain is a shortest one.
    fn spread(&self, reach: &mut Reach, starts: impl Iterator<Item = CallNode>, notes: &mut impl Notes) {
        let mut level = Vec::new();
        for start in starts {
            if !reach.has(start) {
                reach.add(start);
                notes.note(start, start);
                level.push(start);
            }
        }
        let mut next = Level::new(self.edges.nodes());
        while !level.is_empty() {
            for &node in &level {
                for &to in self.uses_at(node) {
                    if !reach.has(to) {
                        reach.add(to);
                        notes.note(to, node);
                        next.add(to);
                    }
                }
                for edge in self.edges.of(node) {
                    if !reach.has(edge.to) && reach.has(edge.condition()) {
                        reach.add(edge.to);
                        notes.note(edge.to, if edge.is_mirror() { edge.condition() } else { node });
                        next.add(edge.to);
                    }
                }
            }
            next.take_sorted(&mut level);
        }
    }

    /// These functions and the ones that they call, or that those call in turn, by name and not as a method of
    /// any object. Following every possible method would soon take in a whole library. The conditions of the calls
    /// must hold in `known`.
    pub fn reach_within(&self, index: &Index, functions: &[FunctionId], known: &Reach) -> Reach {
        let calls_of = |node| {
            let is_made = |edge: &Edge| !edge.is_mirror() && known.has(edge.condition());
            self.all_edges(node).filter(is_made).map(|edge| edge.to)
        };
        let is_ambiguous_name = |node| self.is_member_name(node) && calls_of(node).count() != 1;
        let mut reach = Reach::nothing(self);
        let mut waiting: Vec<_> = functions.iter().map(|&function| self.node_of_function(index, function)).collect();
        while let Some(node) = waiting.pop() {
            if !reach.has(node) {
                reach.add(node);
                waiting.extend(calls_of(node).filter(|&to| !is_ambiguous_name(to) && !self.is_about_module(to)));
            }
        }
        reach
    }

    fn is_about_module(&self, node: CallNode) -> bool {
        self.definitions().of_node(node).is_some_and(|definition| self.definitions().locate(definition).1 == MODULE)
    }

    pub fn is_reached(&self, index: &Index, reach: &Reach, function: FunctionId) -> bool {
        reach.has(self.node_of_function(index, function))
    }

    /// The way from a test to a function, test first. Empty if there is none.
    pub fn chain(&self, index: &Index, ways: &Ways, function: FunctionId) -> Vec<CodeUnit> {
        let end = Some(self.node_of_function(index, function)).filter(|node| ways.users[node.index()] != UNREACHED);
        let nodes = std::iter::successors(end, |&node| Some(ways.users[node.index()]).filter(|&user| user != node));
        let mut chain: Vec<_> = nodes.filter_map(|node| self.code_unit(index, node)).collect();
        chain.dedup();
        chain.reverse();
        chain
    }
}
