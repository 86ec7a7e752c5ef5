//! The two searches of the call graph: once from all tests, and backwards from a change.

use std::collections::VecDeque;

use super::members::is_member;
use super::{ALWAYS, CAUTIOUS, CallGraph, CodeUnit, Edge, Node, all, definition, live};
use crate::scan::index::{FileId, FunctionId, Index};
use crate::scan::outline::MODULE;

const UNREACHED: Node = Node::MAX;

/// Tests are followed this many at a time, one bit each.
type Tests = u128;

/// Past this many steps, every test that meets one condition of the way to a function counts as meeting both.
const MAX_STEPS: usize = 60_000_000;

/// All that some tests may run.
pub struct Reach {
    /// By node, the user through which it was first reached. A start is its own.
    users: Vec<Node>,
}

impl CallGraph {
    pub fn reach_of_all_tests(&self, index: &Index) -> Reach {
        let mut reach = self.reach(index.runnable().map(|(id, _)| id), false);
        self.extend(&mut reach, self.loose_helpers.iter().map(|&helper| all(self.defs.module(helper))));
        reach
    }

    /// With `cautious`, by the rules that select tests.
    pub fn reach(&self, tests: impl Iterator<Item = FileId>, cautious: bool) -> Reach {
        let mut reach = Reach { users: vec![UNREACHED; self.edges.nodes()] };
        let given = [ALWAYS].into_iter().chain(cautious.then_some(CAUTIOUS));
        self.extend(&mut reach, given.chain(tests.map(|test| all(self.defs.module(test)))));
        reach
    }

    /// These functions and the ones that they call, or that those call in turn, by name and not as a method of
    /// any object. Following every possible method would soon take in a whole library.
    pub fn reach_within(&self, index: &Index, functions: &[FunctionId], known: &Reach) -> Reach {
        let mut reach = Reach { users: vec![UNREACHED; self.edges.nodes()] };
        let mut waiting: Vec<_> = functions.iter().map(|&function| self.node_of(index, function)).collect();
        while let Some(node) = waiting.pop() {
            if std::mem::replace(&mut reach.users[node as usize], node) == UNREACHED {
                let is_call = |edge: &&Edge| !edge.is_mirror() && known.users[edge.with() as usize] != UNREACHED;
                let is_one_name =
                    |to: &Node| !self.names.contains(to) || self.edges.of(*to).iter().filter(is_call).count() == 1;
                let is_code = |to: &Node| self.defs.of(*to).is_none_or(|def| self.defs.locate(def).1 != MODULE);
                waiting.extend(
                    self.edges.of(node).iter().filter(is_call).map(|edge| edge.to).filter(is_one_name).filter(is_code),
                );
            }
        }
        reach
    }

    fn extend(&self, Reach { users }: &mut Reach, starts: impl Iterator<Item = Node>) {
        let mut waiting: VecDeque<_> = starts.collect();
        waiting.retain(|&node| users[node as usize] == UNREACHED);
        waiting.iter().for_each(|&node| users[node as usize] = node);
        while let Some(node) = waiting.pop_front() {
            for edge in self.edges.of(node) {
                if users[edge.to as usize] == UNREACHED && users[edge.with() as usize] != UNREACHED {
                    users[edge.to as usize] = if edge.is_mirror() { edge.with() } else { node };
                    waiting.push_back(edge.to);
                }
            }
        }
    }

    pub fn is_reached(&self, index: &Index, reach: &Reach, function: FunctionId) -> bool {
        reach.users[self.node_of(index, function) as usize] != UNREACHED
    }

    /// The way from a test to a function, test first. Empty if there is none.
    pub fn chain(&self, index: &Index, reach: &Reach, function: FunctionId) -> Vec<CodeUnit> {
        let start = self.is_reached(index, reach, function).then(|| self.node_of(index, function));
        let nodes = std::iter::successors(start, |&node| Some(reach.users[node as usize]).filter(|&user| user != node));
        let mut places: Vec<_> = nodes.filter_map(|node| self.place(index, node)).collect();
        places.dedup();
        places.reverse();
        places
    }

    /// The runnable tests that may run one of `functions`.
    pub fn tests_reaching(&self, index: &Index, functions: &[FunctionId]) -> Vec<FileId> {
        self.tests_reaching_nodes(index, functions.iter().map(|&function| self.node_of(index, function)).collect())
    }

    /// The runnable tests that may have an object of which one of `functions` is a method. They can hand it to a
    /// library, which may call that method.
    pub fn tests_reaching_owners(&self, index: &Index, functions: &[FunctionId]) -> Vec<FileId> {
        let mut owners = Vec::new();
        for &function in functions {
            let file = index.file_of(function);
            let def = definition(index, file, index.function(function).1.def);
            if let Some(method) = def.filter(|def| is_member(def) && def.parent != MODULE) {
                owners.push(live(self.defs.global(file, method.parent)));
            }
        }
        if owners.is_empty() { Vec::new() } else { self.tests_reaching_nodes(index, owners) }
    }

    fn tests_reaching_nodes(&self, index: &Index, targets: Vec<Node>) -> Vec<FileId> {
        let (mut matters, mut slice, mut waiting) = (vec![false; self.edges.nodes()], Vec::new(), targets.clone());
        while let Some(node) = waiting.pop() {
            if !std::mem::replace(&mut matters[node as usize], true) {
                slice.push(node);
                waiting.extend(self.causes(node));
            }
        }
        let start = |test| all(self.defs.module(test));
        let candidates: Vec<_> = index.runnable().map(|(id, _)| id).filter(|&id| matters[start(id) as usize]).collect();
        let (mut bits, mut is_waiting) = (vec![0 as Tests; matters.len()], vec![false; matters.len()]);
        let (mut chosen, mut steps) = (Vec::new(), 0);
        for batch in candidates.chunks(Tests::BITS as usize) {
            slice.iter().for_each(|&node| bits[node as usize] = 0);
            (bits[ALWAYS as usize], bits[CAUTIOUS as usize]) = (Tests::MAX, Tests::MAX);
            batch.iter().enumerate().for_each(|(at, &test)| bits[start(test) as usize] |= 1 << at);
            let mut waiting: VecDeque<_> = batch.iter().map(|&test| start(test)).collect();
            steps += slice.len();
            while let Some(node) = waiting.pop_front() {
                is_waiting[node as usize] = false;
                steps += self.edges.of(node).len();
                for edge in self.edges.of(node).iter().filter(|edge| matters[edge.to as usize]) {
                    let new = bits[node as usize] & bits[edge.with() as usize] & !bits[edge.to as usize];
                    bits[edge.to as usize] |= new;
                    if new != 0 && !std::mem::replace(&mut is_waiting[edge.to as usize], true) {
                        waiting.push_back(edge.to);
                    }
                }
            }
            if steps > MAX_STEPS {
                return candidates;
            }
            let reaching = targets.iter().fold(0, |all, &target| all | bits[target as usize]);
            chosen.extend(batch.iter().enumerate().filter(|(at, _)| reaching >> at & 1 == 1).map(|(_, &test)| test));
        }
        chosen
    }
}
