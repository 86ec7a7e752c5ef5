//! Finds the tests that may run some functions.
//!
//! Going backwards from the functions is not enough, since an edge with a condition only counts for a test that meets
//! both. So the way back only marks the nodes that matter, and the tests among them are then followed forwards.

use std::collections::VecDeque;

use super::members::is_member;
use super::{CallGraph, CallNode, outline_def};
use crate::scan::index::{FileId, FunctionId, Index};
use crate::scan::outline::{DefId, MODULE};

/// A set of the tests that are followed together, with one bit for each.
type TestSet = u128;

/// Past this many steps, every test that meets one condition of the way to a function counts as meeting both.
const MAX_STEPS: usize = 60_000_000;

impl CallGraph {
    /// The runnable tests that may run one of `functions`.
    pub fn tests_reaching(&self, index: &Index, functions: &[FunctionId]) -> Vec<FileId> {
        let targets: Vec<_> = functions.iter().map(|&function| self.node_of_function(index, function)).collect();
        self.tests_reaching_nodes(index, &targets)
    }

    /// The runnable tests that may use one of these definitions. For a module, that is to have all of it in hand.
    pub fn tests_using(&self, index: &Index, definitions: &[(FileId, DefId)]) -> Vec<FileId> {
        let node = |&(file, def): &(FileId, DefId)| {
            let definition = self.definitions().id(file, def);
            if def == MODULE { definition.any_member() } else { definition.in_use() }
        };
        self.tests_reaching_nodes(index, &definitions.iter().map(node).collect::<Vec<_>>())
    }

    /// The runnable tests that may have an object of which one of `functions` is a method. They can hand it to a
    /// library, which may call that method.
    pub fn tests_reaching_owners(&self, index: &Index, functions: &[FunctionId]) -> Vec<FileId> {
        let mut owners = Vec::new();
        for &function in functions {
            let file = index.file_of(function);
            let def = outline_def(index, file, index.function(function).1.def);
            if let Some(method) = def.filter(|def| is_member(def) && def.parent != MODULE) {
                owners.push(self.definitions().id(file, method.parent).in_use());
            }
        }
        self.tests_reaching_nodes(index, &owners)
    }

    /// The runnable tests that may send a request to the project's own site.
    pub fn tests_making_requests(&self, index: &Index) -> Vec<FileId> {
        self.tests_reaching_nodes(index, &[CallNode::SERVING])
    }

    fn tests_reaching_nodes(&self, index: &Index, targets: &[CallNode]) -> Vec<FileId> {
        if targets.is_empty() {
            return Vec::new();
        }
        let mut search = Search::towards(self, targets);
        let tests = index.runnable().map(|(id, _)| id);
        let candidates: Vec<_> = tests.filter(|&test| search.is_relevant[self.node_of_test(test).index()]).collect();
        let mut chosen = Vec::new();
        for batch in candidates.chunks(TestSet::BITS as usize) {
            search.follow(batch);
            if search.steps > MAX_STEPS {
                tracing::debug!("following each test takes too long, so all {} candidates count", candidates.len());
                return candidates;
            }
            let arrived = targets.iter().fold(0, |tests, target| tests | search.tests_at[target.index()]);
            for (bit, &test) in batch.iter().enumerate() {
                if arrived >> bit & 1 == 1 {
                    chosen.push(test);
                }
            }
        }
        chosen
    }
}

struct Search<'g> {
    graph: &'g CallGraph,
    /// The nodes from which some edges lead to a target, as a list and by node.
    relevant: Vec<CallNode>,
    is_relevant: Vec<bool>,
    /// By node, the tests of the present batch for which it holds.
    tests_at: Vec<TestSet>,
    is_waiting: Vec<bool>,
    steps: usize,
}

impl<'g> Search<'g> {
    fn towards(graph: &'g CallGraph, targets: &[CallNode]) -> Self {
        let nodes = graph.edges.nodes();
        let mut relevant = Vec::new();
        let mut is_relevant = vec![false; nodes];
        let mut waiting = targets.to_vec();
        while let Some(node) = waiting.pop() {
            if !is_relevant[node.index()] {
                is_relevant[node.index()] = true;
                relevant.push(node);
                waiting.extend(graph.causes(node));
            }
        }
        Self { graph, relevant, is_relevant, tests_at: vec![0; nodes], is_waiting: vec![false; nodes], steps: 0 }
    }

    /// Works out [`Self::tests_at`] for a batch of tests.
    fn follow(&mut self, batch: &[FileId]) {
        let (is_relevant, tests_at, is_waiting) =
            (&self.is_relevant[..], &mut self.tests_at[..], &mut self.is_waiting[..]);
        for node in &self.relevant {
            tests_at[node.index()] = 0;
        }
        self.steps += self.relevant.len();
        tests_at[CallNode::ALWAYS.index()] = TestSet::MAX;
        tests_at[CallNode::CAUTIOUS.index()] = TestSet::MAX;
        let mut waiting = VecDeque::new();
        for (bit, &test) in batch.iter().enumerate() {
            let start = self.graph.node_of_test(test);
            tests_at[start.index()] |= 1 << bit;
            waiting.push_back(start);
        }
        while let Some(node) = waiting.pop_front() {
            is_waiting[node.index()] = false;
            let edges = self.graph.all_edges(node);
            self.steps += edges.size_hint().0;
            for edge in edges.filter(|edge| is_relevant[edge.to.index()]) {
                let to = edge.to.index();
                let arriving = tests_at[node.index()] & tests_at[edge.condition().index()] & !tests_at[to];
                tests_at[to] |= arriving;
                if arriving != 0 && !is_waiting[to] {
                    is_waiting[to] = true;
                    waiting.push_back(edge.to);
                }
            }
        }
    }
}
