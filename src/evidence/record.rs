//! The rules by which new evidence joins what is stored.
//!
//! Every write first drops what has lapsed, and then notes the code as it is. So the store has one point in time,
//! from which "new or edited" is judged.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::changes;
use super::lapse::{Lapse, Owners, is_current};
use super::measured::{CaseResult, Coverage, Key, Measured, Outcome, place_of};
use super::model::Model;
use crate::scan::index::{File, Index};

/// Brings the store to the present.
pub fn catch_up(measured: &mut Measured, model: &Model) {
    let (index, lapse) = (&*model.index, Lapse::since(measured, model));
    // A lapsed trace is kept, as its test is still likely to run what it ran.
    measured.tests.retain(|path, traced| {
        let Some(test) = index.find(path) else { return false };
        traced.has_lapsed = !lapse.trace_holds(index, test, traced);
        traced.is_exact &= !traced.has_lapsed;
        true
    });
    measured.results.retain(|path, _| path.is_empty() || index.find(path).is_some());
    let owners = Owners::new(model);
    measured.mutants.retain(|_, judged| owners.of(judged).is_some_and(|it| lapse.verdict_holds(model, it, judged)));
    catch_up_functions(measured, model, &lapse);
    measured.files = changes::versions(measured, model);
}

fn catch_up_functions(measured: &mut Measured, model: &Model, lapse: &Lapse) {
    let index = &*model.index;
    let is_shared = |coverage: &&Coverage| coverage.shared || coverage.ran_untraced || coverage.may_have_run;
    let shared: FxHashMap<_, _> =
        measured.functions.values().filter(is_shared).map(|it| (it.place, it.clone())).collect();
    for (function, &key) in model.index.function_ids().zip(model.keys()) {
        if let Some(coverage) = measured.functions.get_mut(&key) {
            coverage.never_ran &= lapse.miss_holds(model, function);
            if coverage.ran_untraced && !lapse.untraced_run_holds(model, function, coverage) {
                (coverage.ran_untraced, coverage.may_have_run) = (false, true);
            }
            coverage.was_reached = model.calls().is_reached(index, model.reach(), function);
        } else if let Some(earlier) = shared.get(&place_of(index, function)) {
            // An edit does not change who relies on a function.
            let may_have_run = earlier.ran_untraced || earlier.may_have_run;
            let coverage =
                Coverage { place: earlier.place, shared: earlier.shared, may_have_run, ..Coverage::default() };
            measured.functions.insert(key, coverage);
        }
    }
    // Of an earlier text of a function, only the link to its tests is still of use.
    let mut is_wanted: FxHashSet<Key> = model.keys().iter().copied().collect();
    is_wanted.extend(measured.tests.values().flat_map(|test| &test.functions));
    measured.functions.retain(|key, _| is_wanted.contains(key));
}

/// Notes files of data that tests read, so that a change to one of them is noticed.
pub fn note_data<'p>(measured: &mut Measured, index: &Index, paths: impl Iterator<Item = &'p String>) {
    for path in paths {
        measured.files.entry(path.clone()).or_insert_with(|| changes::data_version(&index.root, path));
    }
}

/// Calls a function `never_ran` once every test that may reach it has a whole trace without it. The store must have
/// caught up.
pub fn settle(measured: &mut Measured, model: &Model) {
    let (index, calls) = (&*model.index, model.calls());
    let is_settled = |test: &File| {
        let traced = measured.tests.get(&*test.path).filter(|traced| traced.digest == test.facts.digest);
        traced.is_some_and(|traced| traced.is_uncollected || (traced.is_complete && !traced.has_lapsed))
    };
    let unsettled = index.runnable().filter(|(_, test)| !is_settled(test));
    let in_doubt = calls.reach(unsettled.map(|(id, _)| id), true);
    let ran: FxHashSet<_> = measured.tests.values().flat_map(|test| &test.functions).collect();
    for (function, key) in model.index.function_ids().zip(model.keys()) {
        if let Some(coverage) = measured.functions.get_mut(key) {
            let is_missed = coverage.was_watched() && !calls.is_reached(index, &in_doubt, function);
            let may_run = coverage.ran_untraced || coverage.may_have_run || ran.contains(key);
            coverage.never_ran = (coverage.never_ran || is_missed) && !may_run;
        }
    }
}

/// Adds the outcomes of one run. Cases of one name, as in two projects of a runner, count as their worst.
pub fn add_results(measured: &mut Measured, path: &str, digest: u64, cases: Vec<(String, CaseResult)>) {
    let results = measured.results.entry(path.into()).or_default();
    if std::mem::replace(&mut results.digest, digest) != digest {
        results.cases.clear();
    }
    let mut worst = BTreeMap::<_, CaseResult>::new();
    for (name, case) in cases {
        let seconds = case.seconds + worst.get(&name).map_or(0.0, |other| other.seconds);
        let outcome = worst.get(&name).map_or(Outcome::Skipped, |other| other.outcome).max(case.outcome);
        worst.insert(name, CaseResult { seconds, outcome, ..case });
    }
    for (name, case) in worst {
        results.add(name, case);
    }
}

/// Adds another store, of which the later record of each test and mutant wins.
pub fn merge(measured: &mut Measured, mut other: Measured, model: &Model) {
    catch_up(&mut other, model);
    let has_traces = !other.tests.is_empty();
    measured.files.append(&mut other.files);
    for (key, new) in other.functions {
        let old = measured.functions.entry(key).or_insert_with(|| new.clone());
        if old.state == new.state {
            old.ran_untraced |= new.ran_untraced;
            old.shared |= new.shared;
            old.may_have_run |= new.may_have_run;
            old.never_ran |= new.never_ran;
        } else if new.at > old.at {
            // The old store's traces stay, and with them what it knew of who relies on the function.
            let may_have_run = new.may_have_run || old.may_have_run || (old.ran_untraced && old.was_watched());
            *old = Coverage { shared: old.shared || new.shared, may_have_run, ..new };
        }
    }
    for (path, mut new) in other.tests {
        // A store from elsewhere must not decide which commands are run here.
        new.command = measured.tests.get(&path).and_then(|old| old.command.clone());
        if measured.tests.get(&path).is_none_or(|old| old.at < new.at) {
            measured.tests.insert(path, new);
        }
    }
    for (path, results) in other.results {
        if path.is_empty() || is_current(&model.index, &path, results.digest).is_some() {
            add_results(measured, &path, results.digest, results.cases.into_iter().collect());
        }
    }
    for (key, new) in other.mutants {
        if measured.mutants.get(&key).is_none_or(|old| old.at < new.at) {
            measured.mutants.insert(key, new);
        }
    }
    if has_traces {
        settle(measured, model);
    }
}
