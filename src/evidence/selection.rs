//! The map of which tests ran which functions, as far as it still holds.

use roaring::RoaringBitmap;
use rustc_hash::FxHashSet;

use super::measured::{Measured, Traced, place_of};
use super::model::Model;
use super::readers::Reading;
use crate::analysis::calls::search::Reach;
use crate::analysis::select::{Changed, Concerned, Observations};
use crate::ecosystems::Language;
use crate::scan::index::{FileId, FunctionId, Index};
use crate::workspace::read;

/// For a selection by the code alone.
pub struct NothingObserved;

impl Observations for NothingObserved {
    fn exists(&self, index: &Index, path: &str) -> bool {
        read::exists(&index.root.join(path))
    }

    fn tests_that_used(&self, _: &Changed) -> Vec<FileId> {
        Vec::new()
    }

    fn tests_of(&self, _: &[FunctionId]) -> Option<Concerned> {
        None
    }

    /// The caller, who has left the file to the traces, asks those itself.
    fn tests_reading(&self, _: &str, _: &[FileId]) -> Concerned {
        Concerned::default()
    }

    fn narrow(&self, _: &[FunctionId], suspects: Vec<FileId>) -> Concerned {
        Concerned::whole(suspects)
    }

    fn narrow_spawners(&self, tests: Vec<FileId>) -> Concerned {
        Concerned::whole(tests)
    }
}

impl Observations for Model {
    fn exists(&self, index: &Index, path: &str) -> bool {
        read::exists(&index.root.join(path))
    }

    fn tests_that_used(&self, changed: &Changed) -> Vec<FileId> {
        let mut functions = Vec::new();
        for (path, extent) in changed {
            let files = extent.parts().map_or(Vec::from_iter(self.index.find(path)), |parts| parts.modules.clone());
            functions.extend(files.into_iter().flat_map(|file| self.index.functions_of(file)));
        }
        let mut tests = tests_that_ran(self, &functions);
        tests.extend(tests_where(self, |traced| has_read_a_change(traced, changed)));
        tests
    }

    /// As measured, and as inferred where that cannot be relied on.
    fn tests_of(&self, functions: &[FunctionId]) -> Option<Concerned> {
        let (index, measured) = (&self.index, self.measured());
        if measured.tests.is_empty() {
            return None;
        }
        let reliability = self.reliability();
        let (traced, untraced): (Vec<_>, Vec<_>) = functions.iter().partition(|&&it| reliability.is_traced(self, it));
        let mut whole = tests_that_ran(self, &untraced);
        whole.extend(self.calls().tests_reaching(index, &untraced));
        whole.extend(reliability.tests_beyond_the_scan(measured, self, &untraced));
        let mut in_part = tests_that_ran(self, &traced);
        in_part.extend(self.narrow(&traced, self.calls().tests_reaching(index, &traced)).in_part);
        Some(Concerned { whole, in_part })
    }

    fn tests_reading(&self, path: &str, suspects: &[FileId]) -> Concerned {
        let mut in_part = tests_where(self, |traced| traced.reading(path) == Reading::Cases);
        in_part.extend(suspects.iter().filter(|&&test| !has_exact_trace(self, test)));
        Concerned { whole: tests_where(self, |traced| traced.reading(path) == Reading::Whole), in_part }
    }

    fn narrow(&self, functions: &[FunctionId], mut suspects: Vec<FileId>) -> Concerned {
        if self.measured().tests.is_empty() || !functions.iter().all(|&it| self.reliability().is_traced(self, it)) {
            return Concerned::whole(suspects);
        }
        suspects.retain(|&test| !has_exact_trace(self, test));
        Concerned { whole: Vec::new(), in_part: suspects }
    }

    fn narrow_spawners(&self, tests: Vec<FileId>) -> Concerned {
        let mut concerned = Concerned::default();
        for test in tests {
            let traced = self.measured().tests.get(&*self.index.file(test).path);
            match traced.and_then(|traced| traced.spawning_cases.as_ref()) {
                Some(cases) if cases.is_empty() && has_exact_trace(self, test) => {}
                Some(_) => concerned.in_part.push(test),
                None => concerned.whole.push(test),
            }
        }
        concerned
    }
}

/// Whether a test opened a changed file, unless those who are concerned by reading that are known in another way.
pub fn has_read_a_change(traced: &Traced, changed: &Changed) -> bool {
    let mut extents = traced.reads.iter().filter_map(|path| changed.get(path));
    extents.any(|extent| !extent.parts().is_some_and(|parts| parts.includes_readers))
}

fn tests_where(model: &Model, is_wanted: impl Fn(&Traced) -> bool) -> Vec<FileId> {
    let tests = model.measured().tests.iter().filter(|(_, traced)| is_wanted(traced));
    tests.filter_map(|(path, _)| model.index.find(path)).collect()
}

/// The tests that ran one of these functions, in this or an earlier text.
fn tests_that_ran(model: &Model, functions: &[FunctionId]) -> Vec<FileId> {
    if model.measured().tests.is_empty() || functions.is_empty() {
        return Vec::new();
    }
    let ids = ids_of_any_text(model, functions);
    tests_where(model, |traced| !traced.functions.is_disjoint(&ids))
}

/// The ids under which the store knows these functions, in this or an earlier text.
pub fn ids_of_any_text(model: &Model, functions: &[FunctionId]) -> RoaringBitmap {
    let places: FxHashSet<_> = functions.iter().map(|&function| place_of(&model.index, function)).collect();
    model.measured().ids_where(|_, coverage| places.contains(&coverage.place))
}

/// The ids of the texts of functions that the project no longer has.
pub fn outdated_functions(measured: &Measured, model: &Model) -> RoaringBitmap {
    let current: FxHashSet<_> = model.keys().iter().collect();
    measured.ids_where(|key, _| !current.contains(&key))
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
}

impl Reliability {
    pub fn of(measured: &Measured) -> Self {
        let (mut watched, mut shared) = (FxHashSet::default(), FxHashSet::default());
        for coverage in measured.functions.values() {
            watched.insert(coverage.place);
            if coverage.shared || coverage.ran_untraced || coverage.may_have_run {
                shared.insert(coverage.place);
            }
        }
        Self { watched, shared }
    }

    pub fn is_traced(&self, model: &Model, function: FunctionId) -> bool {
        let place = place_of(&model.index, function);
        self.watched.contains(&place) && !self.shared.contains(&place) && !model.is_behind_cache(function)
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
pub fn behind_caches(model: &Model) -> Reach {
    let index = &model.index;
    let caching: Vec<_> = index.function_ids().filter(|&function| index.function(function).1.memoizes).collect();
    model.calls().reach_within(index, &caching, model.reach())
}
