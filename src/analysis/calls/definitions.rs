//! Numbers the definitions of all files, and gives each its two nodes.

use super::node::{CallNode, FIRST_OF_DEFINITIONS, NodeCounter};
use crate::scan::index::{FileId, Index};
use crate::scan::outline::{Def, DefId, MODULE, TESTS};
use crate::workspace::ids::id_type;

id_type! {
    /// A module, function, class or value. Unlike a [`DefId`], it is unique in the whole project.
    pub struct DefinitionId;
}

impl DefinitionId {
    /// The function is called, the module is loaded, or the class or value is used.
    pub fn in_use(self) -> CallNode {
        CallNode::new(FIRST_OF_DEFINITIONS + 2 * self.index())
    }

    /// Any of its members may run, because it was handed to code that gapscan cannot see into.
    pub fn any_member(self) -> CallNode {
        self.in_use().plus(1)
    }
}

pub struct Definitions {
    /// By file, and one more: its first definition.
    first_of_file: Vec<DefinitionId>,
    /// By file.
    has_tests_apart: Vec<bool>,
}

impl Definitions {
    pub fn new(index: &Index) -> Self {
        let mut first_of_file = Vec::with_capacity(index.files.len() + 1);
        let mut next = DefinitionId::new(0);
        for file in &index.files {
            first_of_file.push(next);
            // A file that was not parsed still has one definition, its module.
            next = next.plus(file.facts.outline.defs.len().max(1));
        }
        first_of_file.push(next);
        let has_tests_apart = index.files.iter().map(|file| file.facts.outline.has_tests_apart()).collect();
        Self { first_of_file, has_tests_apart }
    }

    /// The id after the last.
    fn end(&self) -> DefinitionId {
        self.first_of_file[self.first_of_file.len() - 1]
    }

    pub fn count(&self) -> usize {
        self.end().index()
    }

    /// Hands out the nodes that follow those of the definitions.
    pub fn further_nodes(&self) -> NodeCounter {
        NodeCounter { next: self.end().in_use() }
    }

    pub fn id(&self, file: FileId, def: DefId) -> DefinitionId {
        self.first_of_file[file.index()].plus(def.index())
    }

    pub fn module(&self, file: FileId) -> DefinitionId {
        self.id(file, MODULE)
    }

    /// The node that says that a file's tests are run. Unless they are apart, a runner may call anything in it.
    pub fn tests_run(&self, file: FileId) -> CallNode {
        if self.has_tests_apart[file.index()] { self.id(file, TESTS).in_use() } else { self.module(file).any_member() }
    }

    /// The reverse of [`Self::id`].
    pub fn locate(&self, id: DefinitionId) -> (FileId, DefId) {
        let file = self.first_of_file.partition_point(|&first| first <= id) - 1;
        (FileId::new(file), DefId::new(id.index() - self.first_of_file[file].index()))
    }

    /// The definition whose code runs if the node holds.
    #[inline]
    pub fn running_at(&self, node: CallNode) -> Option<DefinitionId> {
        self.of_node(node).filter(|definition| definition.in_use() == node)
    }

    /// The definition that a node is about.
    #[inline]
    pub fn of_node(&self, node: CallNode) -> Option<DefinitionId> {
        let id = DefinitionId::new(node.index().checked_sub(FIRST_OF_DEFINITIONS)? / 2);
        (id < self.end()).then_some(id)
    }
}

/// `None` for the module of a file that was not parsed.
pub fn outline_def(index: &Index, file: FileId, def: DefId) -> Option<&Def> {
    index.file(file).facts.outline.defs.get(def.index())
}
