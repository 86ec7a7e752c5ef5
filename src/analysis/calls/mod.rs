//! Which code may run which: a graph over definitions, scoped by imports.
//!
//! Each node is a statement about a run of tests, such as "this function runs", and an edge says that one statement
//! follows from another. [`build`] explains the nodes with an example, and is the place to start reading.

mod backward;
mod build;
mod callers;
mod classes;
mod definitions;
pub mod lookup;
mod members;
mod node;
pub mod search;

use std::ops::Range;
use std::sync::OnceLock;

use super::edges::Edges;
use super::imports::ImportGraph;
use crate::scan::index::{FileId, FunctionId, Index};
use crate::scan::outline::{DefId, DefKind};
pub use build::{Builder, PackageEvent};
pub use callers::MAX_CALLERS;
use definitions::{DefinitionId, Definitions, outline_def};
pub use node::CallNode;
use node::Edge;

pub struct CallGraph {
    definitions: Definitions,
    edges: Edges<CallNode, Edge>,
    /// The conditions of the edges that lead to a node.
    causes: OnceLock<Edges<CallNode, CallNode>>,
    /// The nodes that stand for the names of members.
    member_names: Range<CallNode>,
    /// Test helpers that nothing imports, and that a runner presumably loads somehow.
    unimported_helpers: Vec<FileId>,
    /// Sorted. See [`Self::is_watched_class`].
    watched_classes: Vec<DefinitionId>,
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
        self.watched_classes.binary_search(&self.definitions.id(file, def)).is_ok()
    }

    /// The node that says that a function runs.
    fn node_of_function(&self, index: &Index, function: FunctionId) -> CallNode {
        self.definitions.id(index.file_of(function), index.function(function).1.def).in_use()
    }

    /// The node that says that a test file is run: a runner may call anything in it.
    fn node_of_test(&self, test: FileId) -> CallNode {
        self.definitions.module(test).any_member()
    }

    fn causes(&self, node: CallNode) -> &[CallNode] {
        self.causes.get_or_init(|| self.edges.reversed(|from, edge| (edge.to, from))).of(node)
    }

    /// The code that a node is about, if it is about any.
    fn code_unit(&self, index: &Index, node: CallNode) -> Option<CodeUnit> {
        let (file, def) = self.definitions.locate(self.definitions.of_node(node)?);
        let is_function = outline_def(index, file, def).is_some_and(|def| def.kind == DefKind::Function);
        let function = if is_function { index.function_defined_by(file, def) } else { None };
        Some(CodeUnit { file, function })
    }
}
