//! The measured evidence that still holds, by function. [`super::lapse`] decides what does.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lapse::{Owner, Owners, is_current};
use super::measured::{self, Judged, Key, Status};
use super::model::Model;
use super::verdicts::Evidence;
use crate::scan::index::{FileId, FunctionId, Index};

pub fn keys(index: &Index) -> Vec<Key> {
    index.files.par_iter().flat_map_iter(|file| measured::keys(&file.path, &file.facts.functions)).collect()
}

#[derive(Default)]
pub struct Fresh {
    /// By function; empty if nothing was measured.
    evidence: Vec<Option<Evidence>>,
    /// The keys of each function's surviving mutants.
    pub survivors: FxHashMap<FunctionId, Vec<u64>>,
    /// The keys of the surviving mutants that lie outside functions.
    pub survivors_outside: FxHashMap<FileId, Vec<u64>>,
    /// Likewise, the mutants that no test ran.
    pub uncovered: FxHashMap<FunctionId, Vec<u64>>,
    pub uncovered_outside: FxHashMap<FileId, Vec<u64>>,
    /// How many mutants survived that must be tried again, as their tests have changed.
    pub lapsed_survivors: usize,
    /// The test files in which a case passed.
    pub passed: FxHashSet<FileId>,
    /// Each as `FILE::CASE`.
    pub flaky: Vec<String>,
    /// When the latest evidence that holds was measured.
    pub at: Option<String>,
}

impl Fresh {
    pub fn of(model: &Model) -> Self {
        let (measured, mut fresh) = (model.measured(), Self::default());
        fresh.add_results(model);
        if measured.functions.is_empty() && measured.mutants.is_empty() {
            return fresh;
        }
        let (lapse, mutants) = (model.lapse(), fresh.add_mutants(model));
        let still_run = lapse.still_run(measured, model);
        let mut latest = None;
        for (function, key) in model.index.function_ids().zip(model.keys()) {
            let coverage = measured.functions.get(key);
            let mutants = mutants.get(&function).map_or(&[][..], Vec::as_slice);
            let has_run = coverage.is_some_and(|it| still_run.contains(it.id))
                || mutants.iter().any(|mutant| mutant.shows_that_body_runs())
                || coverage.is_some_and(|it| it.ran_untraced && lapse.untraced_run_holds(model, function, it));
            let evidence = match has_run {
                true => Some(by_mutants(mutants)),
                false if coverage.is_some_and(|it| it.never_ran) && lapse.miss_holds(model, function) => {
                    Some(Evidence::NeverRan)
                }
                false => None,
            };
            if evidence.is_some() {
                let times = coverage.map(|it| &*it.at).into_iter().chain(mutants.iter().map(|it| &*it.at));
                latest = latest.max(times.max());
            }
            fresh.evidence.push(evidence);
        }
        Self { at: latest.map(String::from), ..fresh }
    }

    fn add_results(&mut self, model: &Model) {
        for (path, results) in model.results() {
            let file = is_current(&model.index, path, results.digest);
            self.passed.extend(file.filter(|_| results.tally.passed > 0));
            if file.is_some() || path.is_empty() {
                self.flaky.extend(results.flaky.iter().map(|name| format!("{path}::{name}")));
            }
        }
    }

    /// Notes the survivors, and returns each function's verdicts that hold.
    fn add_mutants<'m>(&mut self, model: &'m Model) -> FxHashMap<FunctionId, Vec<&'m Judged>> {
        let mut by_function = FxHashMap::<_, Vec<_>>::default();
        if model.measured().mutants.is_empty() {
            return by_function;
        }
        let owners = Owners::new(model);
        for (&key, judged) in &model.measured().mutants {
            let Some(owner) = owners.of(judged) else { continue };
            let has_survived = judged.status == Status::Survived;
            if !model.lapse().verdict_holds(model, owner, judged) {
                self.lapsed_survivors += usize::from(has_survived);
                continue;
            }
            let (survivors, uncovered) = match owner {
                Owner::Function(function) => {
                    by_function.entry(function).or_default().push(judged);
                    (self.survivors.entry(function).or_default(), self.uncovered.entry(function).or_default())
                }
                Owner::File(file) => {
                    (self.survivors_outside.entry(file).or_default(), self.uncovered_outside.entry(file).or_default())
                }
            };
            survivors.extend(has_survived.then_some(key));
            uncovered.extend((judged.status == Status::Uncovered).then_some(key));
        }
        by_function
    }

    pub fn evidence(&self, function: FunctionId) -> Option<Evidence> {
        self.evidence.get(function.index()).copied().flatten()
    }
}

/// The evidence for a function that ran.
fn by_mutants(mutants: &[&Judged]) -> Evidence {
    let caught = mutants.iter().filter(|mutant| mutant.status.is_caught()).count();
    let unviable = mutants.iter().filter(|mutant| mutant.status == Status::Unviable).count();
    if mutants.iter().any(|mutant| mutant.status == Status::Survived) {
        Evidence::Unchecked
    } else if caught > 0 && mutants.iter().all(|mutant| mutant.siblings <= caught + unviable) {
        Evidence::Checked
    } else {
        Evidence::Ran
    }
}
