//! gapproof's two flags, which go by a function's name alone.

use super::model::Model;
use super::snapshot::Proof;
use crate::analysis::mentions::Mentions;
use crate::scan::link::names::NameId;

#[derive(Clone, Copy)]
pub struct Links<'m> {
    pub(super) mentions: &'m Mentions,
    /// By name.
    pub(super) proven: &'m [bool],
}

pub(super) fn proven_names(model: &Model) -> Vec<bool> {
    let index = &model.index;
    let (runs, passed) = (model.runs().unwrap_or_default(), &model.fresh().passed);
    let mut proven = vec![false; index.names.len()];
    if runs.is_empty() && passed.is_empty() {
        return proven;
    }
    let proof = Proof::of(runs);
    for name in proof.names().filter_map(|name| index.names.find(name)) {
        proven[name.index()] = true;
    }
    for (id, file) in index.test_files() {
        if passed.contains(&id) || proof.covers(&file.path, &file.facts.cases) {
            for name in &file.links {
                proven[name.index()] = true;
            }
        }
    }
    proven
}

impl Links<'_> {
    /// A test file has the name as a word.
    pub fn is_linked(self, name: NameId) -> bool {
        self.mentions.is_linked(name)
    }

    /// A passing run names it, or a test that links it.
    pub fn is_proven(self, name: NameId) -> bool {
        self.proven[name.index()]
    }
}
