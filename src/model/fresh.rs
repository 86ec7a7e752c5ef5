//! What of the measured evidence still holds for the code as it is now.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Model;
use super::verdicts::Evidence;
use crate::evidence::measured::{self, Judged, Key, Measured, Outcome, Status};
use crate::graph::imports::Why;
use crate::graph::trail::Trail;
use crate::index::{FileId, FunctionId, Index};
use crate::lang::Role;

/// What is new or edited since the store was last written.
#[derive(Default)]
pub struct Drift {
    /// Tests and helpers, and sources that differ outside their functions.
    pub files: Vec<FileId>,
    pub functions: Vec<FunctionId>,
}

impl Drift {
    pub fn since(measured: &Measured, model: &Model) -> Self {
        let (index, mut drift) = (&model.index, Self::default());
        for (id, file) in (0..).zip(&index.files).filter(|_| !measured.files.is_empty()) {
            let known = measured.files.get(&*file.path);
            if known.is_some_and(|known| known.digest == file.facts.digest) {
                continue;
            }
            if file.role != Role::Source || known.is_none_or(|known| known.outer != file.facts.outer_digest) {
                drift.files.push(id);
            }
            let is_known = |key: Key| known.is_some_and(|known| known.functions.binary_search(&key).is_ok());
            drift
                .functions
                .extend(index.functions_of(id).filter(|&function| !is_known(model.keys()[function as usize])));
        }
        drift
    }

    /// By function: what is new or edited may run it, so that an earlier miss says nothing any more.
    pub fn doubts(&self, model: &Model) -> Vec<bool> {
        let index = &model.index;
        if self.files.is_empty() && self.functions.is_empty() {
            return vec![false; index.function_ids().len()];
        }
        let reach = model.calls().reach_from(index, &self.files, &self.functions, model.reach());
        index.function_ids().map(|function| model.calls().is_reached(index, &reach, function)).collect()
    }

    /// The tests that depend on a file that drifted, and may now take other paths through unchanged functions.
    pub fn unsettled_tests(&self, model: &Model) -> Trail {
        Trail::backward(model.imports(), self.files.iter().copied(), Why::is_certain)
    }
}

pub fn keys(index: &Index) -> Vec<Key> {
    index.files.par_iter().flat_map_iter(|file| measured::keys(&file.path, &file.facts.functions)).collect()
}

pub fn is_current(index: &Index, path: &str, digest: u64) -> Option<FileId> {
    index.find(path.split("::").next().unwrap_or(path)).filter(|&file| index.file(file).facts.digest == digest)
}

#[derive(Default)]
pub struct Fresh {
    /// By function; empty if nothing was measured.
    evidence: Vec<Option<Evidence>>,
    /// The keys of the surviving mutants of each `unchecked` function.
    pub survivors: FxHashMap<FunctionId, Vec<u64>>,
    /// The test files in which a case passed.
    pub passed: FxHashSet<FileId>,
    /// Each as `FILE::CASE`.
    pub flaky: Vec<String>,
    /// When the latest evidence that holds was measured.
    pub at: Option<String>,
}

impl Fresh {
    pub fn of(model: &Model) -> Self {
        let (index, measured, mut fresh) = (&model.index, model.measured(), Self::default());
        for (path, results) in &measured.results {
            let file = is_current(index, path, results.digest);
            fresh.passed.extend(file.filter(|_| results.cases.values().any(|case| case.outcome == Outcome::Passed)));
            let flaky = results.cases.iter().filter(|(_, case)| case.is_flaky && (file.is_some() || path.is_empty()));
            fresh.flaky.extend(flaky.map(|(name, _)| format!("{path}::{name}")));
        }
        if measured.functions.is_empty() && measured.mutants.is_empty() {
            return fresh;
        }
        let doubts = Drift::since(measured, model).doubts(model);
        let tests = measured.tests.iter().filter(|(path, test)| is_current(index, path, test.digest).is_some());
        let ran: FxHashSet<_> = tests.flat_map(|(_, test)| &test.functions).collect();
        let mut mutants = FxHashMap::<_, Vec<_>>::default();
        measured.mutants.iter().for_each(|(&key, mutant)| mutants.entry(mutant.owner).or_default().push((key, mutant)));
        let mut latest = None;
        for (id, key) in (0..).zip(model.keys()) {
            let (coverage, mutants) = (measured.functions.get(key), mutants.get(key).map_or(&[][..], Vec::as_slice));
            let has_test = |mutant: &Judged| {
                mutant.tests.is_empty()
                    || mutant.tests.iter().any(|(test, digest)| is_current(index, test, *digest).is_some())
            };
            let was_run =
                mutants.iter().any(|(_, it)| (it.status.is_caught() || it.status == Status::Survived) && has_test(it));
            let survivors = || mutants.iter().filter(|(_, mutant)| mutant.status == Status::Survived).map(|it| it.0);
            let caught = mutants.iter().filter(|(_, mutant)| mutant.status.is_caught()).count();
            let evidence = if was_run && survivors().next().is_some() && !doubts[id as usize] {
                fresh.survivors.insert(id, survivors().collect());
                Some(Evidence::Unchecked)
            } else if was_run && caught == mutants[0].1.siblings {
                Some(Evidence::Checked)
            } else if was_run || ran.contains(key) || coverage.is_some_and(|it| it.ran_untraced) {
                Some(Evidence::Ran)
            } else {
                (coverage.is_some_and(|it| it.never_ran) && !doubts[id as usize]).then_some(Evidence::NeverRan)
            };
            let times = coverage.map(|it| &it.at).into_iter().chain(mutants.iter().map(|it| &it.1.at));
            latest = latest.max(times.max().filter(|_| evidence.is_some()));
            fresh.evidence.push(evidence);
        }
        Self { at: latest.cloned(), ..fresh }
    }

    pub fn evidence(&self, function: FunctionId) -> Option<Evidence> {
        self.evidence.get(function as usize).copied().flatten()
    }
}
