//! The tests that have yet to run, and so the code of which nobody can say that no test runs it.

use roaring::MultiOps;
use rustc_hash::FxHashSet;

use super::lapse::{Owner, Suspects};
use super::measured::{Measured, place_of};
use super::model::Model;
use crate::scan::index::File;

pub struct Unsettled {
    tests: Suspects,
    /// The places of the functions that they ran earlier, to which no call need lead.
    ran_earlier: FxHashSet<u64>,
}

impl Unsettled {
    pub fn new(measured: &Measured, model: &Model, is_settled: impl Fn(&File) -> bool) -> Self {
        let tests: Vec<_> = model.index.runnable().filter(|(_, test)| !is_settled(test)).collect();
        let traces = tests.iter().filter_map(|(_, test)| measured.tests.get(&*test.path));
        let ids = traces.map(|traced| &traced.functions).union();
        Self {
            tests: Suspects::new(tests.iter().map(|(id, _)| *id).collect()),
            ran_earlier: measured.functions.values().filter(|it| ids.contains(it.id)).map(|it| it.place).collect(),
        }
    }

    pub fn may_reach(&self, model: &Model, owner: Owner) -> bool {
        match owner {
            Owner::Function(function) => {
                self.tests.may_run(model, function) || self.ran_earlier.contains(&place_of(&model.index, function))
            }
            Owner::File(file) => self.tests.may_load(model, file),
        }
    }
}
