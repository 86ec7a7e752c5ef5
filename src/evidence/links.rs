//! gapproof's two flags, which go by a function's name alone.

use super::model::Model;
use super::snapshot::Proof;
use crate::scan::link::names::NameId;

pub struct Links {
    linked: Vec<bool>,
    proven: Vec<bool>,
}

/// `flags` are by name.
pub(super) fn mark(flags: &mut [bool], names: &[NameId]) {
    for name in names {
        flags[name.index()] = true;
    }
}

impl Links {
    pub fn of(model: &Model) -> Self {
        let index = &model.index;
        let proof = Proof::of(model.runs().unwrap_or_default());
        let (mut linked, mut proven) = (vec![false; index.names.len()], vec![false; index.names.len()]);
        for name in proof.names().filter_map(|name| index.names.find(name)) {
            proven[name.index()] = true;
        }
        for (id, file) in index.test_files() {
            let has_passed = model.fresh().passed.contains(&id) || proof.covers(&file.path, &file.facts.cases);
            mark(&mut linked, &file.links);
            if has_passed {
                mark(&mut proven, &file.links);
            }
        }
        Self { linked, proven }
    }

    /// A test file has the name as a word.
    pub fn is_linked(&self, name: NameId) -> bool {
        self.linked[name.index()]
    }

    /// A passing run names it, or a test that links it.
    pub fn is_proven(&self, name: NameId) -> bool {
        self.proven[name.index()]
    }
}
