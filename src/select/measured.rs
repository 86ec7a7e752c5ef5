//! The map of which tests ran which functions, as far as it still holds.

use rustc_hash::FxHashSet;

use crate::evidence::measured::{Key, Measured, place_of};
use crate::graph::calls::search::Reach;
use crate::index::{FileId, FunctionId};
use crate::lang::Language;
use crate::model::Model;

/// The keys of every text that these functions were measured with.
fn keys_of(model: &Model, functions: impl Iterator<Item = FunctionId>) -> FxHashSet<Key> {
    let places: FxHashSet<_> = functions.map(|function| place_of(&model.index, function)).collect();
    model.measured().functions.iter().filter(|(_, it)| places.contains(&it.place)).map(|(&key, _)| key).collect()
}

/// The tests that ran one of these functions, in this or an earlier text.
pub fn tests_that_ran(model: &Model, functions: impl Iterator<Item = FunctionId>) -> Vec<FileId> {
    if model.measured().tests.is_empty() {
        return Vec::new();
    }
    let keys = keys_of(model, functions);
    let tests = model.measured().tests.iter().filter(|(_, test)| test.functions.iter().any(|key| keys.contains(key)));
    tests.filter_map(|(path, _)| model.index.find(path)).collect()
}

/// The tests that opened one of these files of data.
pub fn tests_that_read(model: &Model, is_changed: impl Fn(&str) -> bool) -> Vec<FileId> {
    let tests = model.measured().tests.iter().filter(|(_, test)| test.reads.iter().any(|path| is_changed(path)));
    tests.filter_map(|(path, _)| model.index.find(path)).collect()
}

/// The tests that a change to the bodies of `functions` may concern: as measured, and as inferred where that
/// cannot be relied on.
pub fn tests_of(model: &Model, functions: &[FunctionId]) -> Vec<FileId> {
    let (index, measured, calls) = (&model.index, model.measured(), model.calls());
    if measured.tests.is_empty() {
        return calls.tests_reaching(index, functions);
    }
    let reliability = Reliability::of(measured, model);
    let (traced, untraced): (Vec<_>, Vec<_>) = functions.iter().partition(|&&it| reliability.is_traced(model, it));
    let mut tests = tests_that_ran(model, functions.iter().copied());
    tests.extend(calls.tests_reaching(index, &untraced));
    tests.extend(reliability.tests_beyond_the_scan(measured, model, &untraced));
    tests.extend(calls.tests_reaching(index, &traced).into_iter().filter(|&test| !has_exact_trace(model, test)));
    tests
}

/// Leaves out the tests whose traces tell for certain whether they run `functions`.
pub fn drop_certain(model: &Model, functions: &[FunctionId], tests: &mut Vec<FileId>) {
    if model.measured().tests.is_empty() {
        return;
    }
    let reliability = Reliability::of(model.measured(), model);
    if functions.iter().all(|&function| reliability.is_traced(model, function)) {
        tests.retain(|&test| !has_exact_trace(model, test));
    }
}

fn has_exact_trace(model: &Model, test: FileId) -> bool {
    let traced = model.measured().tests.get(&*model.index.file(test).path);
    traced.is_some_and(|traced| traced.is_exact && model.lapse().trace_holds(&model.index, test, traced))
}

/// For which functions the traces tell all the tests that depend on them.
pub struct Reliability {
    /// The places of the functions that a run watched.
    watched: FxHashSet<u64>,
    /// Those that ran under an unknown test, or once for many.
    shared: FxHashSet<u64>,
    behind_caches: Reach,
}

impl Reliability {
    pub fn of(measured: &Measured, model: &Model) -> Self {
        let (mut watched, mut shared) = (FxHashSet::default(), FxHashSet::default());
        for coverage in measured.functions.values() {
            watched.insert(coverage.place);
            if coverage.shared || coverage.ran_untraced || coverage.may_have_run {
                shared.insert(coverage.place);
            }
        }
        Self { watched, shared, behind_caches: cached(model) }
    }

    pub fn is_traced(&self, model: &Model, function: FunctionId) -> bool {
        let place = place_of(&model.index, function);
        self.watched.contains(&place)
            && !self.shared.contains(&place)
            && !model.calls().is_reached(&model.index, &self.behind_caches, function)
    }

    /// If one of `functions` ran for no test in particular, and no calls lead to it, any test may depend on it.
    pub fn tests_beyond_the_scan(&self, measured: &Measured, model: &Model, functions: &[FunctionId]) -> Vec<FileId> {
        let index = &*model.index;
        let mut languages: Vec<Language> = Vec::new();
        for &function in functions {
            let language = index.function(function).0.language;
            let is_shared = self.shared.contains(&place_of(index, function));
            if is_shared && !languages.contains(&language) && !model.calls().is_reached(index, model.reach(), function)
            {
                languages.push(language);
            }
        }
        let tests = index.runnable().filter(|(_, test)| languages.contains(&test.language));
        tests.filter(|(_, test)| measured.tests.contains_key(&*test.path)).map(|(id, _)| id).collect()
    }
}

/// What may run within a function that keeps its result, which only the first test to ask sees.
fn cached(model: &Model) -> Reach {
    let index = &model.index;
    let caching: Vec<_> = index.function_ids().filter(|&function| index.function(function).1.memoizes).collect();
    model.calls().reach_within(index, &caching, model.reach())
}

pub fn behind_caches(model: &Model) -> impl Fn(FunctionId) -> bool {
    let reach = cached(model);
    move |function| model.calls().is_reached(&model.index, &reach, function)
}
