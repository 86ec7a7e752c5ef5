//! Brings the call graph up to date after edits that changed nothing but what some code uses.

use super::{Batch, Builder, FILES_PER_BATCH};
use crate::analysis::calls::CallGraph;
use crate::analysis::calls::lookup::Lookup;
use crate::analysis::imports::ImportGraph;
use crate::scan::index::{FileId, Index};

/// Each batch that is patched moves all the uses behind it. With more than these, building anew is as quick.
const MAX_BATCHES: usize = 32;

impl CallGraph {
    /// The `edited` files, which are sorted, have the imports and definitions that they had. `None` if the edits
    /// concern other edges than those of uses, as when a test asks for another address.
    pub fn patched(
        mut self,
        index: &Index,
        imports: &ImportGraph,
        edited: impl Iterator<Item = FileId>,
    ) -> Option<Self> {
        let mut numbers: Vec<_> = edited.map(|file| file.index() / FILES_PER_BATCH).collect();
        numbers.dedup();
        if numbers.is_empty() {
            return Some(self);
        }
        if numbers.len() > MAX_BATCHES {
            return None;
        }
        let lookup = Lookup::new(index, imports);
        let mut builder = Builder::new(index, imports, &lookup, &self.numbering);
        for number in numbers {
            let Batch { edges, uses } = builder.batch(number);
            if edges != self.made.by_batch[number] {
                return None;
            }
            self.uses.replace(self.numbering.definitions.module(FileId::new(number * FILES_PER_BATCH)), &uses);
        }
        if builder.edges_of_languages(&self.made.language_nodes) != self.made.by_languages {
            return None;
        }
        self.users.take();
        Some(self)
    }
}
