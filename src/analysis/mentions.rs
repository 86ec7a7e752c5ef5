//! Which function names the test files have as words.

use super::imports::{ImportGraph, Why};
use crate::scan::index::{FileId, Index};
use crate::scan::link::names::NameId;

const BY_ANY_TEST: u8 = 1;
const BY_OPAQUE_TEST: u8 = 2;

/// By name, which kinds of test have it. One byte holds both, since a large project has millions of links.
pub struct Mentions(Vec<u8>);

impl Mentions {
    /// Without an import graph, every test is opaque.
    pub fn new(index: &Index, imports: Option<&ImportGraph>) -> Self {
        let mut by_name = vec![0; index.names.len()];
        for (id, test) in index.test_files() {
            let kinds = if is_opaque(index, imports, id) { BY_ANY_TEST | BY_OPAQUE_TEST } else { BY_ANY_TEST };
            for name in &test.links {
                by_name[name.index()] |= kinds;
            }
        }
        Self(by_name)
    }

    /// A test file has the name as a word.
    pub fn is_linked(&self, name: NameId) -> bool {
        self.0[name.index()] & BY_ANY_TEST != 0
    }

    /// A test has it whose imports cannot be followed, and which may therefore run any function so named.
    pub fn is_in_doubt(&self, name: NameId) -> bool {
        self.0[name.index()] & BY_OPAQUE_TEST != 0
    }
}

/// Whether a test file may run code to which none of its imports leads.
pub fn is_opaque(index: &Index, imports: Option<&ImportGraph>, test: FileId) -> bool {
    let file = index.file(test);
    let is_blind = |why| matches!(why, Why::Unresolved | Why::Spawns);
    file.language.ecosystem().uses_globals(file)
        || file.facts.problem.is_some()
        || imports.is_none_or(|imports| imports.needs(test.into()).iter().any(|edge| is_blind(edge.why)))
}
