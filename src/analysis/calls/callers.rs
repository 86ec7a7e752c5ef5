//! The code that uses a function directly.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::definitions::DefinitionId;
use super::members::is_member;
use super::{CallGraph, CallNode, CodeUnit, outline_def};
use crate::scan::index::{FunctionId, Index};
use crate::scan::outline::Trigger;

/// More are not counted, which keeps the cost linear when thousands of overrides share their callers.
pub const MAX_CALLERS: usize = 50;

/// How many places use a function.
#[derive(Clone, Copy, Default)]
pub struct CallerCount {
    pub count: usize,
    /// The place, if there is just one.
    pub only: Option<CodeUnit>,
}

/// By node, the first few definitions whose code has an edge to it.
struct Users {
    /// By node. Nearly all are unwanted, and this tells so far sooner than the table.
    is_wanted: Vec<bool>,
    table: FxHashMap<CallNode, Vec<DefinitionId>>,
}

impl Users {
    fn note(&mut self, user: DefinitionId, used: CallNode) {
        if !self.is_wanted[used.index()] {
            return;
        }
        let users = self.table.entry(used).or_default();
        if !users.contains(&user) {
            users.push(user);
        }
        // One of them may be the function itself, which does not count.
        self.is_wanted[used.index()] = users.len() <= MAX_CALLERS;
    }
}

impl CallGraph {
    /// For each of `functions`. One pass over the edges serves them all, and is quicker than turning the graph round.
    pub fn caller_counts(&self, index: &Index, functions: &[FunctionId]) -> Vec<CallerCount> {
        if functions.is_empty() {
            return Vec::new();
        }
        let names: Vec<_> = functions.iter().map(|&function| self.nodes_naming(index, function)).collect();
        let users = self.users_of(names.iter().flatten().copied());
        let mut counts = Vec::with_capacity(functions.len());
        for (&function, names) in functions.iter().zip(&names) {
            let own = self.node_of_function(index, function);
            let all = names.iter().filter_map(|name| users.table.get(name)).flatten().map(|user| user.in_use());
            let mut others = all.filter(|&user| user != own);
            let count = others.clone().take(MAX_CALLERS).count();
            let only = others.next().filter(|_| count == 1).and_then(|user| self.code_unit(index, user));
            counts.push(CallerCount { count, only });
        }
        counts
    }

    fn users_of(&self, wanted: impl Iterator<Item = CallNode>) -> Users {
        let mut users = Users { is_wanted: vec![false; self.edges.nodes()], table: FxHashMap::default() };
        for node in wanted {
            users.is_wanted[node.index()] = true;
        }
        for (position, &used) in self.uses.all().iter().enumerate() {
            if users.is_wanted[used.index()] {
                users.note(self.uses.source_of(position), used);
            }
        }
        for (position, edge) in self.edges.all().iter().enumerate() {
            if users.is_wanted[edge.to.index()]
                && let Some(user) = self.definitions().running_at(self.edges.source_of(position))
            {
                users.note(user, edge.to);
            }
        }
        users
    }

    pub fn callers(&self, index: &Index, function: FunctionId) -> Vec<CodeUnit> {
        let own = self.node_of_function(index, function);
        let is_other_code = |&node: &CallNode| node != own && self.definitions().running_at(node).is_some();
        let causes = self.nodes_naming(index, function).into_iter().flat_map(|node| self.causes(node));
        let users = causes.filter(is_other_code).take(MAX_CALLERS);
        let mut callers: Vec<_> = users.filter_map(|node| self.code_unit(index, node)).collect();
        callers.sort_unstable();
        callers.dedup();
        callers
    }

    /// The nodes whose use surely means this function. For a method these are its slot in its family of classes, and
    /// its plain name unless other families have that too.
    fn nodes_naming(&self, index: &Index, function: FunctionId) -> SmallVec<[CallNode; 2]> {
        let (file, members) = (index.file_of(function), &self.numbering.members);
        let mut nodes = SmallVec::new();
        match outline_def(index, file, index.function(function).1.def) {
            Some(def) if def.trigger == Trigger::Reference => nodes.push(self.node_of_function(index, function)),
            Some(def) if is_member(def) => {
                let family = self.numbering.classes.family_of(self.definitions().id(file, def.parent));
                let name = members.name(def.name);
                nodes.extend(name.filter(|&name| members.has_one_slot(name)));
                nodes.extend(name.and_then(|name| members.slot(family, name)));
            }
            // The edges to any other kind of function come from its parent or a framework, which do not name it.
            _ => {}
        }
        nodes
    }
}
