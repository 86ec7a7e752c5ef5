//! Numbers the definitions of all files, and gives each its two nodes.

use super::node::{CallNode, FIRST_OF_DEFINITIONS, NodeCounter};
use crate::scan::index::{FileId, Index};
use crate::scan::outline::{Def, DefId, MODULE};

/// A module, function, class or value. Unlike a [`DefId`], it is unique in the whole project.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DefinitionId(u32);

impl DefinitionId {
    /// The function is called, the module is loaded, or the class or value is used.
    pub fn in_use(self) -> CallNode {
        CallNode(FIRST_OF_DEFINITIONS + 2 * self.0)
    }

    /// Any of its members may run, because it was handed to code that gapscan cannot see into.
    pub fn any_member(self) -> CallNode {
        self.in_use().plus(1)
    }
}

pub struct Definitions {
    /// By file, and one more: the number of its first definition.
    first_of_file: Vec<u32>,
}

impl Definitions {
    pub fn new(index: &Index) -> Self {
        let mut first_of_file = Vec::with_capacity(index.files.len() + 1);
        let mut count = 0;
        for file in &index.files {
            first_of_file.push(count);
            // A file that was not parsed still has one definition, its module.
            count += file.facts.outline.defs.len().max(1) as u32;
        }
        first_of_file.push(count);
        Self { first_of_file }
    }

    fn count(&self) -> u32 {
        self.first_of_file[self.first_of_file.len() - 1]
    }

    /// Hands out the nodes that follow those of the definitions.
    pub fn further_nodes(&self) -> NodeCounter {
        NodeCounter { next: DefinitionId(self.count()).in_use() }
    }

    pub fn id(&self, file: FileId, def: DefId) -> DefinitionId {
        DefinitionId(self.first_of_file[file as usize] + def)
    }

    pub fn module(&self, file: FileId) -> DefinitionId {
        self.id(file, MODULE)
    }

    /// The reverse of [`Self::id`].
    pub fn locate(&self, DefinitionId(number): DefinitionId) -> (FileId, DefId) {
        let file = self.first_of_file.partition_point(|&first| first <= number) - 1;
        (file as FileId, number - self.first_of_file[file])
    }

    /// The definition that a node is about.
    pub fn of_node(&self, node: CallNode) -> Option<DefinitionId> {
        let number = node.0.checked_sub(FIRST_OF_DEFINITIONS)? / 2;
        (number < self.count()).then_some(DefinitionId(number))
    }
}

/// `None` for the module of a file that was not parsed.
pub fn outline_def(index: &Index, file: FileId, def: DefId) -> Option<&Def> {
    index.file(file).facts.outline.defs.get(def as usize)
}
