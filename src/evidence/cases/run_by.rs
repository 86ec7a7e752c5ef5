//! The tests and cases that were measured to run a function.

use std::collections::BTreeMap;

use roaring::{MultiOps, RoaringBitmap};

use crate::evidence::lapse::is_current;
use crate::evidence::model::Model;
use crate::scan::index::{FileId, FunctionId};

pub struct RanBy<'m> {
    pub test: FileId,
    /// Sorted. It is empty if the file ran the function outside any case, or if its cases are not known.
    pub cases: Vec<&'m str>,
}

/// All that the store knows of which case ran what.
#[derive(Default)]
pub struct CaseMap {
    by_function: BTreeMap<u32, RoaringBitmap>,
    names: BTreeMap<u32, String>,
}

impl CaseMap {
    pub fn read(model: &Model) -> Self {
        let cases = model.measured().tests.values().map(|traced| &traced.cases).union();
        let details = model.details();
        let read = || Some(Self { by_function: details.cases_by_function()?, names: details.case_names(&cases)? });
        read().unwrap_or_default()
    }
}

/// The test files that ran a function and have not been edited since, in the order of their paths.
pub fn run_by(model: &Model, function: FunctionId) -> Vec<RanBy<'_>> {
    let Some(id) = model.measured().id_of(model.keys()[function.index()]) else { return Vec::new() };
    let mut tests = Vec::new();
    for (path, traced) in model.measured().tests.iter().filter(|(_, traced)| traced.functions.contains(id)) {
        let Some(test) = is_current(&model.index, path, traced.digest) else { continue };
        let map = model.case_map();
        let mut cases = Vec::new();
        if let Some(ran_it) = map.by_function.get(&id).filter(|_| !traced.outside_cases.contains(id)) {
            cases.extend((ran_it & &traced.cases).iter().filter_map(|case| map.names.get(&case)).map(String::as_str));
            cases.sort_unstable();
        }
        tests.push(RanBy { test, cases });
    }
    tests
}
