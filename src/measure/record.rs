//! The rules by which new evidence joins what is stored.
//!
//! Every write first drops what has lapsed, and then notes the code as it is. So the store has one point in time,
//! from which "new or edited" is judged.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use crate::evidence::measured::{CaseResult, Key, Measured, Outcome, State, Status, Version};
use crate::index::{FileId, FunctionId};
use crate::model::Model;
use crate::model::fresh::{Drift, is_current};

/// Brings the store to the present. `rerun` are the tests and functions that were just measured anew.
pub fn catch_up(measured: &mut Measured, model: &Model, rerun: (&[FileId], &FxHashSet<FunctionId>)) {
    let (index, mut drift) = (&model.index, Drift::since(measured, model));
    let unsettled = drift.unsettled_tests(model);
    for (path, test) in &mut measured.tests {
        test.is_exact &= index.find(path).is_some_and(|file| !unsettled.has(file));
    }
    let doubted = |drift: &Drift| -> FxHashSet<Key> {
        model
            .keys()
            .iter()
            .zip(drift.doubts(model))
            .filter(|(_, is_doubted)| *is_doubted)
            .map(|(&key, _)| key)
            .collect()
    };
    let by_anything = doubted(&drift);
    measured.mutants.retain(|_, mutant| mutant.status.is_caught() || !by_anything.contains(&mutant.owner));
    drift.files.retain(|file| rerun.0.binary_search(file).is_err());
    drift.functions.retain(|function| !rerun.1.contains(function));
    for key in doubted(&drift) {
        measured.functions.entry(key).and_modify(|coverage| coverage.never_ran = false);
    }
    measured.files = versions(model);
    // Of an earlier text of a function, only the link to its tests is still of use.
    let mut is_wanted: FxHashSet<Key> =
        model.keys().iter().copied().chain(index.files.iter().map(|file| file.facts.digest)).collect();
    measured.mutants.retain(|_, mutant| is_wanted.contains(&mutant.owner) && mutant.status != Status::NotRun);
    measured.tests.retain(|path, _| index.find(path).is_some());
    measured.results.retain(|path, _| path.is_empty() || index.find(path).is_some());
    is_wanted.extend(measured.tests.values().flat_map(|test| &test.functions));
    measured.functions.retain(|key, _| is_wanted.contains(key));
}

pub fn versions(model: &Model) -> BTreeMap<String, Version> {
    model.index.files.iter().map(|file| (file.path.to_string(), Version::of(&file.path, &file.facts))).collect()
}

/// Calls a function `never_ran` once every test that may reach it has run on the same code without running it.
pub fn settle(measured: &mut Measured, model: &Model, state: State) {
    let (index, calls) = (&model.index, model.calls());
    let has_run = |path: &str, digest| {
        measured.tests.get(path).is_some_and(|it| it.is_complete && (it.digest, it.state) == (digest, state))
    };
    let others = index.runnable().filter(|(_, test)| !has_run(&test.path, test.facts.digest));
    let in_doubt = calls.reach(others.map(|(id, _)| id), true);
    let tests = measured.tests.iter().filter(|(path, test)| is_current(index, path, test.digest).is_some());
    let ran: FxHashSet<_> = tests.flat_map(|(_, test)| &test.functions).collect();
    for (id, key) in (0..).zip(model.keys()) {
        if let Some(coverage) = measured.functions.get_mut(key) {
            let is_missed = coverage.state == state && !calls.is_reached(index, &in_doubt, id);
            coverage.never_ran = (coverage.never_ran || is_missed) && !coverage.ran_untraced && !ran.contains(key);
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
    worst.into_iter().for_each(|(name, case)| results.add(name, case));
}

/// Adds another store, of which the later record of each test and mutant wins.
pub fn merge(measured: &mut Measured, mut other: Measured, model: &Model) {
    catch_up(&mut other, model, (&[], &FxHashSet::default()));
    let states: BTreeSet<_> = other.tests.values().map(|test| test.state).collect();
    for (key, new) in other.functions {
        let old = measured.functions.entry(key).or_insert_with(|| new.clone());
        if old.state == new.state {
            old.ran_untraced |= new.ran_untraced;
            old.shared |= new.shared;
            old.never_ran |= new.never_ran;
        } else if new.at > old.at {
            *old = new;
        }
    }
    for (path, new) in other.tests {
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
    states.into_iter().for_each(|state| settle(measured, model, state));
}
