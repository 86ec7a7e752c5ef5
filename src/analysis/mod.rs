//! Which file loads which, which code may run which, and what a change touches. All of it follows from facts.

pub mod calls;
pub mod change;
pub mod cycles;
pub mod dependencies;
mod edges;
mod edit;
pub mod impact;
pub mod imports;
mod kept;
pub mod linking;
pub mod mentions;
pub mod resolve;
pub mod select;
pub mod trail;

use std::sync::{Arc, OnceLock};

use crate::scan::index::{FileId, Index};
use calls::CallGraph;
use calls::search::{Reach, Ways};
use imports::ImportGraph;
pub use kept::Kept;
use mentions::Mentions;
use resolve::tree::{Reusable, Tree};

/// All that follows from the code alone. Each part is worked out when it is first asked for.
pub struct Analysis {
    pub index: Arc<Index>,
    reusable: Reusable,
    tree: OnceLock<Arc<Tree>>,
    imports: OnceLock<ImportGraph>,
    calls: OnceLock<CallGraph>,
    reach: OnceLock<Reach>,
    ways: OnceLock<Ways>,
    mentions: OnceLock<Mentions>,
}

impl Analysis {
    pub fn new(index: Arc<Index>) -> Self {
        Self {
            index,
            reusable: Reusable::default(),
            tree: OnceLock::new(),
            imports: OnceLock::new(),
            calls: OnceLock::new(),
            reach: OnceLock::new(),
            ways: OnceLock::new(),
            mentions: OnceLock::new(),
        }
    }

    pub fn tree(&self) -> &Arc<Tree> {
        self.tree.get_or_init(|| Arc::new(Tree::new(&self.index, self.reusable.clone())))
    }

    pub fn imports(&self) -> &ImportGraph {
        self.imports.get_or_init(|| ImportGraph::new(&self.index, Arc::clone(self.tree())))
    }

    pub fn calls(&self) -> &CallGraph {
        self.calls.get_or_init(|| CallGraph::new(&self.index, self.imports()))
    }

    /// All that some test may run.
    pub fn reach(&self) -> &Reach {
        self.reach.get_or_init(|| self.calls().reach_of_all_tests(&self.index))
    }

    /// Has both worked out side by side, unless they are known.
    pub fn prepare_reach_and_mentions(&self) {
        if self.reach.get().is_none() {
            // What they need comes first: a thread that waits within one may take up the other.
            self.calls();
            rayon::join(|| self.reach(), || self.mentions());
        }
    }

    pub fn mentions(&self) -> &Mentions {
        self.mentions.get_or_init(|| Mentions::new(&self.index, self.imports_if_any()))
    }

    /// Whether a test file may run code to which none of its imports leads.
    pub fn is_opaque(&self, test: FileId) -> bool {
        mentions::is_opaque(&self.index, self.imports_if_any(), test)
    }

    fn imports_if_any(&self) -> Option<&ImportGraph> {
        self.index.rules.policy().has_graphs.then(|| self.imports())
    }

    /// How tests get to all that they may run.
    pub fn ways(&self) -> &Ways {
        self.ways.get_or_init(|| self.calls().ways_of_all_tests(&self.index))
    }
}
