//! Stores which functions each test file ran, and each of its cases.

use std::collections::{BTreeMap, BTreeSet};

use roaring::{MultiOps, RoaringBitmap};
use rustc_hash::FxHashMap;

use super::Recording;
use crate::evidence::cases::Cases;
use crate::evidence::measured::{Contents, Measured, Outcome, Traced};
use crate::scan::index::{FileId, FunctionId};

/// How a new trace of a test file relates to the stored one.
pub struct Update {
    pub test: FileId,
    pub kind: Kind,
    /// The ids of the functions that only cases ran which have now run again.
    pub measured_anew: RoaringBitmap,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Replaces,
    /// The user's command ran only some of the file, and what is stored still holds.
    Adds,
    /// gapscan chose the cases, and what is stored still holds for the others.
    RenewsSomeCases,
}

/// The ids that the store has for functions.
struct FunctionIds(Vec<Option<u32>>);

impl Recording<'_> {
    pub(super) fn add_tests(&self, contents: &mut Contents, tests: &BTreeSet<FileId>) -> Vec<Update> {
        let (Contents { measured, cases, .. }, index) = (contents, self.job.index);
        let ids = self.function_ids(measured);
        let (mut updates, mut forgotten) = (Vec::new(), Vec::new());
        let mut new_calls = FxHashMap::<u32, Vec<u32>>::default();
        for &test in tests {
            let path = &*index.file(test).path;
            let old = measured.tests.remove(path).unwrap_or_default();
            let kind = self.kind_of_update(test, &old);
            let mut traced = self.what_is_kept(test, kind, &old, cases);
            forgotten.push(&old.cases - &traced.cases);
            updates.push(Update { test, kind, measured_anew: &old.functions - &traced.functions });
            if kind != Kind::Adds {
                self.add_cases(test, &mut traced, cases);
            }
            for (name, functions) in self.trace.ran.get(&Some(test)).into_iter().flat_map(|seen| &seen.calls) {
                let functions = ids.of(functions);
                match cases.id_of(path, name).filter(|&case| !name.is_empty() && traced.cases.contains(case)) {
                    Some(case) => {
                        for function in &functions {
                            new_calls.entry(function).or_default().push(case);
                        }
                    }
                    None => traced.outside_cases |= &functions,
                }
                traced.functions |= functions;
            }
            traced.spawning_cases = self.spawning_cases(test, kind, &old, &traced, cases);
            for (file, names) in self.trace.read.get(&Some(test)).into_iter().flatten() {
                for name in names {
                    let case = cases.id_of(path, name).filter(|&case| !name.is_empty() && traced.cases.contains(case));
                    traced.add_read(file, case);
                }
            }
            traced.has_lapsed = !traced.lapsed_cases.is_empty();
            traced.is_exact &= !traced.has_lapsed;
            measured.tests.insert(path.into(), traced);
        }
        for file in self.circumstances.uncollected.iter().map(|&test| index.file(test)) {
            let traced = Traced { is_uncollected: true, ..self.blank(file.facts.digest) };
            measured.tests.insert(file.path.to_string(), traced);
        }
        cases.forget_calls(&forgotten.union());
        for (function, mut ran_by) in new_calls {
            ran_by.sort_unstable();
            *cases.by_function.entry(function).or_default() |= ran_by.into_iter().collect::<RoaringBitmap>();
        }
        updates
    }

    /// It is not known which they are if a process served more than one case.
    fn spawning_cases(
        &self,
        test: FileId,
        kind: Kind,
        old: &Traced,
        new: &Traced,
        cases: &Cases,
    ) -> Option<RoaringBitmap> {
        let is_watched = self.trace.watches_spawns && self.job.index.file(test).language.ecosystem().reports_spawns();
        if !is_watched || self.trace.spawners.contains_key(&None) {
            return None;
        }
        let names = self.trace.spawners.get(&Some(test));
        let mut spawning = match kind {
            Kind::Replaces => RoaringBitmap::new(),
            Kind::Adds | Kind::RenewsSomeCases => old.spawning_cases.clone()?,
        };
        for name in names.into_iter().flatten() {
            let case = cases.id_of(&self.job.index.file(test).path, name);
            spawning.insert(case.filter(|&case| new.cases.contains(case))?);
        }
        Some(spawning)
    }

    fn function_ids(&self, measured: &mut Measured) -> FunctionIds {
        let mut ids = vec![None; self.model.keys().len()];
        for &id in self.trace.ran.values().flat_map(|seen| seen.calls.values()).flatten() {
            ids[id.index()].get_or_insert_with(|| {
                let (file, function) = self.job.index.function(id);
                let coverage = measured.coverage_mut(self.model.keys()[id.index()]).describe(&file.path, function);
                coverage.at = self.at.as_str().into();
                coverage.id
            });
        }
        FunctionIds(ids)
    }

    fn blank(&self, digest: u64) -> Traced {
        Traced { digest, state: self.state, at: self.at.clone(), ..Traced::default() }
    }

    fn kind_of_update(&self, test: FileId, old: &Traced) -> Kind {
        let has_left_cases_out = self.trace.left_out.contains_key(&test);
        if self.is_complete(test) && !has_left_cases_out {
            Kind::Replaces
        } else if self.is_complete(test) && old.cases_hold {
            Kind::RenewsSomeCases
        } else if old.digest == self.job.index.file(test).facts.digest && !old.has_lapsed {
            Kind::Adds
        } else {
            Kind::Replaces
        }
    }

    /// The new trace, before anything that ran now is added to it.
    fn what_is_kept(&self, test: FileId, kind: Kind, old: &Traced, cases: &Cases) -> Traced {
        if kind == Kind::Adds {
            return old.clone();
        }
        let (file, outcomes) = (self.job.index.file(test), &self.trace.outcomes);
        let left_out = self.trace.left_out.get(&test);
        let is_complete = self.is_complete(test) && (left_out.is_none() || kind == Kind::RenewsSomeCases);
        let has_attribution = outcomes.has_reports() || self.trace.ran.keys().any(Option::is_some);
        let is_all_on_record = is_complete && has_attribution && !self.trace.loaded.is_empty();
        let mut traced = Traced {
            is_complete,
            // A test that fails stops short of what it would run.
            is_exact: is_all_on_record && !outcomes.has_failed(&file.path),
            cases_hold: is_all_on_record,
            reading_cases: (is_all_on_record && file.language.ecosystem().sees_every_read()).then(BTreeMap::new),
            command: self.job.command_to_remember().filter(|_| is_complete),
            ..self.blank(file.facts.digest)
        };
        if kind == Kind::RenewsSomeCases {
            let left_out = left_out.into_iter().flatten().filter_map(|name| cases.id_of(&file.path, name));
            traced.cases = left_out.collect::<RoaringBitmap>() & &old.cases;
            traced.failed_cases = &old.failed_cases & &traced.cases;
            traced.lapsed_cases = &old.lapsed_cases & &traced.cases;
            traced.is_exact &= traced.failed_cases.is_empty();
            let is_still_run =
                |function: &u32| cases.by_function.get(function).is_some_and(|it| !it.is_disjoint(&traced.cases));
            traced.functions =
                old.functions.iter().filter(is_still_run).collect::<RoaringBitmap>() | &old.outside_cases;
            (traced.outside_cases, traced.reads) = (old.outside_cases.clone(), old.reads.clone());
            traced.reading_cases = old.reading_cases.clone();
            let kept = traced.cases.clone();
            traced.renumber_reading_cases(|case| kept.contains(case).then_some(case));
        }
        traced
    }

    /// Adds the cases that were reported now. Their outcomes are already stored.
    fn add_cases(&self, test: FileId, traced: &mut Traced, cases: &Cases) {
        let file = self.job.index.file(test);
        let results = cases.results.get(&*file.path).filter(|results| results.digest == file.facts.digest);
        let left_out = self.trace.left_out.get(&test);
        for (name, case) in results.into_iter().flat_map(|results| &results.cases) {
            if name.is_empty() || left_out.is_some_and(|names| names.contains(name)) {
                continue;
            }
            traced.cases.insert(case.id);
            if case.result.outcome == Outcome::Failed {
                traced.failed_cases.insert(case.id);
            }
        }
        // Where a failure belongs to no case, any of them may have stopped short.
        traced.cases_hold &= !traced.failed_cases.is_empty() || !self.trace.outcomes.has_failed(&file.path);
        traced.cases_hold &= !self.trace.outcomes.has_failed_around_cases(&file.path);
    }
}

impl FunctionIds {
    fn of(&self, functions: &[FunctionId]) -> RoaringBitmap {
        let mut ids: Vec<_> = functions.iter().filter_map(|function| self.0[function.index()]).collect();
        ids.sort_unstable();
        ids.into_iter().collect()
    }
}
