//! Which code may run which: a graph over definitions, scoped by imports.
//!
//! Each node is a statement about a run of tests, such as "this function runs", and an edge says that one statement
//! follows from another. [`build`] explains the nodes with an example, and is the place to start reading.

mod affixes;
mod backward;
mod build;
mod callers;
mod classes;
mod definitions;
mod level;
pub mod lookup;
mod members;
mod node;
pub mod search;

use std::sync::OnceLock;

use super::edges::Edges;
use super::imports::ImportGraph;
use crate::scan::index::{FileId, FunctionId, Index};
use crate::scan::outline::{DefId, DefKind};
pub use build::{Builder, PackageEvent};
use build::{Made, Numbering};
pub use callers::{CallerCount, MAX_CALLERS};
use definitions::{DefinitionId, Definitions, outline_def};
pub use node::CallNode;
use node::Edge;

pub struct CallGraph {
    numbering: Numbering,
    /// By definition, what holds when its code runs.
    uses: Edges<DefinitionId, CallNode>,
    /// All the other edges.
    edges: Edges<CallNode, Edge>,
    /// The reverse of `uses`.
    users: OnceLock<Edges<CallNode, DefinitionId>>,
    /// The reverse of `edges`. Since those have mirrors, it has their conditions too.
    causes: OnceLock<Edges<CallNode, CallNode>>,
    /// Test helpers that nothing imports, and that a runner presumably loads somehow.
    unimported_helpers: Vec<FileId>,
    made: Made,
}

/// A function, or else the code of a file that lies outside functions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CodeUnit {
    pub file: FileId,
    pub function: Option<FunctionId>,
}

impl CallGraph {
    pub fn new(index: &Index, imports: &ImportGraph) -> Self {
        let _stage = tracing::info_span!("calls").entered();
        build::build(index, imports)
    }

    /// Whether other code may see a class being defined: a metaclass, a hook, or a base from a library.
    pub fn is_watched_class(&self, file: FileId, def: DefId) -> bool {
        let classes = &self.numbering.classes;
        let class = classes.id(self.definitions().id(file, def)).map(|id| classes.get(id));
        class.is_some_and(|class| class.is_registered || class.has_unknown_base)
    }

    fn definitions(&self) -> &Definitions {
        &self.numbering.definitions
    }

    fn is_member_name(&self, node: CallNode) -> bool {
        self.numbering.members.names_and_slots.contains(&node)
    }

    /// What the code that runs at a node uses. No edge there has a condition.
    #[inline]
    fn uses_at(&self, node: CallNode) -> &[CallNode] {
        self.definitions().running_at(node).map_or(&[], |definition| self.uses.of(definition))
    }

    fn all_edges(&self, node: CallNode) -> impl Iterator<Item = Edge> {
        let uses = self.uses_at(node).iter().map(|&to| Edge::new(to, CallNode::ALWAYS));
        uses.chain(self.edges.of(node).iter().copied())
    }

    /// The node that says that a function runs.
    fn node_of_function(&self, index: &Index, function: FunctionId) -> CallNode {
        self.definitions().id(index.file_of(function), index.function(function).1.def).in_use()
    }

    fn node_of_test(&self, test: FileId) -> CallNode {
        self.definitions().tests_run(test)
    }

    fn users(&self) -> &Edges<CallNode, DefinitionId> {
        self.users.get_or_init(|| self.uses.reversed(self.edges.nodes(), |user, used| (used, user)))
    }

    fn other_causes(&self) -> &Edges<CallNode, CallNode> {
        self.causes.get_or_init(|| self.edges.reversed(self.edges.nodes(), |from, edge| (edge.to, from)))
    }

    /// The nodes from which an edge leads to `node`. Two uses in one function make one cause.
    fn causes(&self, node: CallNode) -> impl Iterator<Item = CallNode> {
        let users = without_repeats(self.users().of(node)).map(DefinitionId::in_use);
        users.chain(without_repeats(self.other_causes().of(node)))
    }

    /// The code that a node is about, if it is about any.
    fn code_unit(&self, index: &Index, node: CallNode) -> Option<CodeUnit> {
        let (file, def) = self.definitions().locate(self.definitions().of_node(node)?);
        let is_function = outline_def(index, file, def).is_some_and(|def| def.kind == DefKind::Function);
        let function = if is_function { index.function_defined_by(file, def) } else { None };
        Some(CodeUnit { file, function })
    }
}

fn without_repeats<T: Copy + PartialEq>(sorted: &[T]) -> impl Iterator<Item = T> {
    sorted.chunk_by(T::eq).map(|repeats| repeats[0])
}
