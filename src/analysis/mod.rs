//! Which file loads which, which code may run which, and what a change touches. All of it follows from facts.

pub mod calls;
pub mod change;
pub mod cycles;
pub mod dependencies;
mod edges;
pub mod impact;
pub mod imports;
pub mod linking;
pub mod resolve;
pub mod select;
pub mod trail;

use std::sync::{Arc, OnceLock};

use crate::scan::index::Index;
use calls::CallGraph;
use calls::search::Reach;
use imports::ImportGraph;

/// All that follows from the code alone. Each part is worked out when it is first asked for.
pub struct Analysis {
    pub index: Arc<Index>,
    imports: OnceLock<ImportGraph>,
    calls: OnceLock<CallGraph>,
    reach: OnceLock<Reach>,
}

/// What an analysis hands on to that of the same project after an edit.
#[derive(Default)]
#[allow(dead_code)]
pub struct Kept {}

impl Analysis {
    pub fn new(index: Arc<Index>) -> Self {
        Self { index, imports: OnceLock::new(), calls: OnceLock::new(), reach: OnceLock::new() }
    }

    pub fn imports(&self) -> &ImportGraph {
        self.imports.get_or_init(|| ImportGraph::new(&self.index, &[]))
    }

    pub fn calls(&self) -> &CallGraph {
        self.calls.get_or_init(|| CallGraph::new(&self.index, self.imports()))
    }

    /// All that some test may run.
    pub fn reach(&self) -> &Reach {
        self.reach.get_or_init(|| self.calls().reach_of_all_tests(&self.index))
    }
}
