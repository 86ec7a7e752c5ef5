//! The rules by which new evidence joins what is stored.
//!
//! Every write first drops what has lapsed, and then notes the code as it is. So the store has one point in time,
//! from which "new or edited" is judged.

use anyhow::Result;
use roaring::{MultiOps, RoaringBitmap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lapse::{Lapse, Owner, Owners};
use super::measured::{Contents, Coverage, Key, Measured, place_of};
use super::model::Model;
use super::unsettled::Unsettled;
use super::{changes, earlier, folders, store};
use crate::scan::index::{File, FileId, FunctionId, Index};

/// Brings the store to the present, and changes it. `expected` are files that are about to get evidence.
pub fn write<T>(model: &Model, expected: &[FileId], change: impl FnOnce(&mut Contents) -> T) -> Result<T> {
    store::update(&model.index.root, |contents| {
        catch_up(contents, model);
        let result = change(contents);
        tidy(contents, model);
        folders::fold(contents, model, expected);
        earlier::note(contents, &model.index);
        Ok(result)
    })
}

/// Drops what has lapsed, and notes every file as it is now.
pub fn catch_up(contents: &mut Contents, model: &Model) {
    let Contents { measured, cases, lines, texts } = contents;
    let (index, lapse) = (&*model.index, Lapse::since(measured, &|| texts.clone(), model));
    for rewording in &lapse.rewordings {
        if let Some(coverage) = measured.functions.remove(&rewording.old_key) {
            measured.functions.insert(rewording.new_key, coverage);
        }
        lines.reword(rewording);
    }
    let lapsed_cases = lapse.changed_functions.iter().filter_map(|function| cases.by_function.get(&function)).union();
    if !lines.units.is_empty() {
        let traced = lapse.still_run(measured, model);
        lines.catch_up(model, &lapse, |function: FunctionId| {
            measured.functions.get(&model.keys()[function.index()]).is_some_and(|coverage| {
                traced.contains(coverage.id)
                    || (coverage.ran_untraced && lapse.untraced_run_holds(model, function, coverage))
            })
        });
    }
    // A lapsed trace is kept, as its test is still likely to run what it ran.
    measured.tests.retain(|path, traced| {
        let Some(test) = index.find(path) else { return false };
        traced.has_lapsed = !lapse.trace_holds(index, test, traced);
        traced.is_exact &= !traced.has_lapsed;
        traced.cases_hold = lapse.cases_hold(index, test, traced);
        traced.lapsed_cases |= &traced.cases & &lapsed_cases;
        traced.lapsed_cases |= traced.cases_reading(&lapse.changed_data);
        true
    });
    cases.results.retain(|path, _| path.is_empty() || index.find(path).is_some());
    let owners = Owners::new(model);
    measured.mutants.retain(|_, judged| owners.of(judged).is_some_and(|it| lapse.verdict_holds(model, it, judged)));
    catch_up_functions(measured, model, &lapse);
    measured.files = changes::versions(measured, model);
    measured.folders.clear();
}

fn catch_up_functions(measured: &mut Measured, model: &Model, lapse: &Lapse) {
    let index = &*model.index;
    let is_shared = |coverage: &&Coverage| coverage.shared || coverage.ran_untraced || coverage.may_have_run;
    let shared: FxHashMap<_, _> =
        measured.functions.values().filter(is_shared).map(|it| (it.place, it.clone())).collect();
    for (id, &key) in index.function_ids().zip(model.keys()) {
        let (file, function) = index.function(id);
        if let Some(coverage) = measured.functions.get_mut(&key) {
            coverage.never_ran &= lapse.miss_holds(model, id);
            if coverage.ran_untraced && !lapse.untraced_run_holds(model, id, coverage) {
                (coverage.ran_untraced, coverage.may_have_run) = (false, true);
            }
            coverage.describe(&file.path, function).was_reached = model.calls().is_reached(index, model.reach(), id);
        } else if let Some(earlier) = shared.get(&place_of(index, id)) {
            // An edit does not change who relies on a function.
            let coverage = measured.coverage_mut(key).describe(&file.path, function);
            (coverage.shared, coverage.may_have_run) = (earlier.shared, earlier.ran_untraced || earlier.may_have_run);
        }
    }
    drop_earlier_texts(measured, model);
}

/// Of an earlier text of a function, only the link to its tests is still of use.
fn drop_earlier_texts(measured: &mut Measured, model: &Model) {
    let current: FxHashSet<&Key> = model.keys().iter().collect();
    let traced = traced_functions(measured);
    measured.functions.retain(|key, coverage| current.contains(key) || traced.contains(coverage.id));
}

fn traced_functions(measured: &Measured) -> RoaringBitmap {
    measured.tests.values().map(|traced| &traced.functions).union()
}

/// Takes the ids of what is gone out of the sets.
fn tidy(Contents { measured, cases, lines, .. }: &mut Contents, model: &Model) {
    drop_earlier_texts(measured, model);
    let mut traced_cases = RoaringBitmap::new();
    for (path, traced) in &mut measured.tests {
        let named: RoaringBitmap =
            cases.results.get(path).iter().flat_map(|it| it.cases.values()).map(|it| it.id).collect();
        traced.cases_hold &= traced.cases.is_subset(&named);
        traced.cases &= &named;
        traced.failed_cases &= &named;
        traced.lapsed_cases &= &named;
        traced_cases |= &traced.cases;
    }
    let traced_functions = traced_functions(measured);
    cases.by_function.retain(|&function, ran_by| {
        *ran_by &= &traced_cases;
        traced_functions.contains(function) && !ran_by.is_empty()
    });
    lines.tidy();
}

/// Notes files of data that tests read, so that a change to one of them is noticed.
pub fn note_data<'p>(measured: &mut Measured, index: &Index, paths: impl Iterator<Item = &'p String>) {
    for path in paths {
        measured.files.entry(path.clone()).or_insert_with(|| changes::data_version(&index.root, path));
    }
}

/// Concludes that a function or a line never ran, once every test that may reach it has a whole trace without it.
pub fn settle(Contents { measured, lines, .. }: &mut Contents, model: &Model) {
    let has_its_trace = |test: &File| {
        let traced = measured.tests.get(&*test.path).filter(|traced| traced.digest == test.facts.digest);
        traced.is_some_and(|traced| traced.is_uncollected || (traced.is_complete && !traced.has_lapsed))
    };
    let unsettled = Unsettled::new(measured, model, has_its_trace);
    let ran = traced_functions(measured);
    for (function, key) in model.index.function_ids().zip(model.keys()) {
        if let Some(coverage) = measured.functions.get_mut(key) {
            let is_missed = coverage.was_watched() && !unsettled.may_reach(model, Owner::Function(function));
            let may_run = coverage.ran_untraced || coverage.may_have_run || ran.contains(coverage.id);
            coverage.never_ran = (coverage.never_ran || is_missed) && !may_run;
        }
    }
    lines.settle(measured, model);
}
