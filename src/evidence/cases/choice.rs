//! Which cases of the selected test files a change must run.

use std::collections::BTreeMap;

use roaring::RoaringBitmap;

use crate::analysis::select::{Changed, Selection, changed_functions};
use crate::evidence::measured::Traced;
use crate::evidence::model::Model;
use crate::evidence::readers;
use crate::evidence::selection::ids_of_any_text;
use crate::scan::index::FileId;

/// The test files of which only some cases must run, each with the ids of those. All other files run whole.
#[derive(Default)]
pub struct CaseChoice {
    pub wanted: BTreeMap<FileId, RoaringBitmap>,
}

/// A case must run if it ran a changed function or read changed data. So must one whose record may be incomplete: it failed, or it ran
/// another function that has been edited since, and may now lead to the change.
pub fn choose(model: &Model, changed: &Changed, selection: &Selection) -> CaseChoice {
    let _stage = tracing::info_span!("choose cases").entered();
    let mut choice = CaseChoice::default();
    if selection.in_part.is_empty() {
        return choice;
    }
    let functions = ids_of_any_text(model, &changed_functions(changed)) | &model.lapse().changed_functions;
    let Some(cases_that_ran) = model.details().cases_that_ran(&functions) else { return choice };
    let data = [readers::traced_files(changed), model.lapse().changed_data.clone()].concat();
    for &test in &selection.in_part {
        let Some(traced) = trace_of(model, test) else { continue };
        if !model.lapse().cases_hold(&model.index, test, traced) || !traced.outside_cases.is_disjoint(&functions) {
            continue;
        }
        let mut wanted = (&traced.cases & &cases_that_ran) | &traced.failed_cases | &traced.lapsed_cases;
        wanted.extend(traced.spawning_cases.iter().flat_map(|spawning| spawning & &traced.cases));
        wanted |= &traced.cases & traced.cases_reading(&data);
        // A file that is selected for no case in particular is not understood well enough to be cut.
        if !wanted.is_empty() {
            choice.wanted.insert(test, wanted);
        }
    }
    choice
}

fn trace_of(model: &Model, test: FileId) -> Option<&Traced> {
    model.measured().tests.get(&*model.index.file(test).path)
}

impl CaseChoice {
    /// By file, the names of the cases that must run, sorted. It is empty if the store cannot tell.
    pub fn wanted_names(&self, model: &Model) -> BTreeMap<FileId, Vec<String>> {
        names(model, &self.wanted)
    }

    /// Likewise, those of the cases that need not run.
    pub fn names_left_out(&self, model: &Model) -> BTreeMap<FileId, Vec<String>> {
        let mut left_out = BTreeMap::new();
        for (&test, wanted) in &self.wanted {
            let others = trace_of(model, test).map(|traced| &traced.cases - wanted).unwrap_or_default();
            if !others.is_empty() {
                left_out.insert(test, others);
            }
        }
        names(model, &left_out)
    }
}

fn names(model: &Model, cases: &BTreeMap<FileId, RoaringBitmap>) -> BTreeMap<FileId, Vec<String>> {
    let mut by_file = BTreeMap::new();
    if cases.is_empty() {
        return by_file;
    }
    let Some(mut names) = model.details().case_names(&roaring::MultiOps::union(cases.values())) else { return by_file };
    for (&test, ids) in cases {
        let mut own: Vec<_> = ids.iter().filter_map(|id| names.remove(&id)).collect();
        own.sort_unstable();
        by_file.insert(test, own);
    }
    by_file
}
