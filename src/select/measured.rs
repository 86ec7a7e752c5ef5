//! The map of which tests ran which functions, as far as it still holds.

use rustc_hash::FxHashSet;

use crate::evidence::measured::{Key, place_of};
use crate::index::{FileId, FunctionId};
use crate::model::Model;
use crate::model::fresh::Drift;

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

/// The tests that a change to the bodies of `functions` may concern: as measured, and as inferred where that
/// cannot be relied on.
pub fn tests_of(model: &Model, functions: &[FunctionId]) -> Vec<FileId> {
    let (index, measured, calls) = (&model.index, model.measured(), model.calls());
    if measured.tests.is_empty() {
        return calls.tests_reaching(index, functions);
    }
    let (mut watched, mut unreliable) = (FxHashSet::default(), FxHashSet::default());
    for coverage in measured.functions.values() {
        watched.insert(coverage.place);
        unreliable.extend((coverage.shared || coverage.ran_untraced).then_some(coverage.place));
    }
    let behind_cache = behind_caches(model);
    let is_mapped = |&function: &FunctionId| {
        let place = place_of(index, function);
        watched.contains(&place) && !unreliable.contains(&place) && !behind_cache(function)
    };
    let (mapped, unmapped): (Vec<_>, Vec<_>) = functions.iter().partition(|function| is_mapped(function));
    let (current, unsettled) =
        (FxHashSet::from_iter(model.keys()), Drift::since(measured, model).unsettled_tests(model));
    let is_stale = |&test: &FileId| {
        let file = index.file(test);
        let traced = measured.tests.get(&*file.path).filter(|it| it.is_exact && it.digest == file.facts.digest);
        unsettled.has(test) || !traced.is_some_and(|traced| traced.functions.iter().all(|key| current.contains(key)))
    };
    let mut tests = tests_that_ran(model, functions.iter().copied());
    tests.extend(calls.tests_reaching(index, &unmapped));
    tests.extend(calls.tests_reaching(index, &mapped).into_iter().filter(is_stale));
    tests
}

/// Says of a function whether it may run within one that keeps its result, which only the first test to ask sees.
pub fn behind_caches(model: &Model) -> impl Fn(FunctionId) -> bool {
    let index = &model.index;
    let caching: Vec<_> = index.function_ids().filter(|&function| index.function(function).1.memoizes).collect();
    let reach = model.calls().reach_within(index, &caching, model.reach());
    move |function| model.calls().is_reached(index, &reach, function)
}
