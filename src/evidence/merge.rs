//! Adds one store to another. The later record of each test and mutant wins.

use std::collections::{BTreeMap, BTreeSet};

use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;

use super::cases::{Cases, Results};
use super::lapse::is_current;
use super::measured::{Contents, Coverage, Key, Measured, Traced};
use super::model::Model;
use super::record;

/// Leads from the ids of the other store to those of this one.
#[derive(Default)]
struct OwnIds(FxHashMap<u32, u32>);

impl OwnIds {
    fn of(&self, others: &RoaringBitmap) -> RoaringBitmap {
        let mut ids: Vec<_> = others.iter().filter_map(|id| self.0.get(&id).copied()).collect();
        ids.sort_unstable();
        ids.into_iter().collect()
    }
}

/// `contents` must have caught up.
pub fn merge(contents: &mut Contents, mut other: Contents, model: &Model) {
    record::catch_up(&mut other, model);
    let Contents { measured, cases, lines, .. } = contents;
    let has_traces = !other.measured.tests.is_empty();
    measured.files.append(&mut other.measured.files);
    measured.shared_reads.append(&mut other.measured.shared_reads);
    let function_ids = merge_functions(measured, other.measured.functions);
    let case_ids = merge_results(cases, other.cases.results, model);

    let (mut taken_tests, mut taken_cases, mut replaced_cases) =
        (BTreeSet::new(), RoaringBitmap::new(), RoaringBitmap::new());
    for (path, new) in other.measured.tests {
        let old = measured.tests.entry(path.clone()).or_default();
        if old.at >= new.at && !old.at.is_empty() {
            continue;
        }
        replaced_cases |= &old.cases;
        taken_cases |= &new.cases;
        let own_cases = case_ids.of(&new.cases);
        *old = Traced {
            // A store from elsewhere must not decide which commands are run here.
            command: old.command.take(),
            functions: function_ids.of(&new.functions),
            outside_cases: function_ids.of(&new.outside_cases),
            cases_hold: new.cases_hold && own_cases.len() == new.cases.len(),
            cases: own_cases,
            failed_cases: case_ids.of(&new.failed_cases),
            lapsed_cases: case_ids.of(&new.lapsed_cases),
            spawning_cases: new.spawning_cases.as_ref().map(|cases| case_ids.of(cases)),
            ..new
        };
        if old.cases_hold {
            old.renumber_reading_cases(|case| case_ids.0.get(&case).copied());
        } else if let Some(reading_cases) = &mut old.reading_cases {
            reading_cases.clear();
        }
        taken_tests.insert(path);
    }
    cases.forget_calls(&replaced_cases);
    for (function, ran_by) in other.cases.by_function {
        if let Some(&own_id) = function_ids.0.get(&function) {
            *cases.by_function.entry(own_id).or_default() |= case_ids.of(&(ran_by & &taken_cases));
        }
    }
    // A trace that comes without lines, as one of format 1 does, must not pass for the one that had them.
    lines.tests.retain(|path, _| !taken_tests.contains(path) || other.lines.tests.contains_key(path));
    lines.merge(other.lines, |path| taken_tests.contains(path));

    for (key, new) in other.measured.mutants {
        if measured.mutants.get(&key).is_none_or(|old| old.at < new.at) {
            measured.mutants.insert(key, new);
        }
    }
    if has_traces {
        record::settle(contents, model);
    }
}

fn merge_functions(measured: &mut Measured, others: BTreeMap<Key, Coverage>) -> OwnIds {
    let mut ids = OwnIds::default();
    for (key, new) in others {
        let is_unknown = !measured.functions.contains_key(&key);
        let old = measured.coverage_mut(key);
        ids.0.insert(new.id, old.id);
        if is_unknown {
            *old = Coverage { id: old.id, ..new };
        } else if old.state == new.state {
            old.ran_untraced |= new.ran_untraced;
            old.shared |= new.shared;
            old.may_have_run |= new.may_have_run;
            old.never_ran |= new.never_ran;
        } else if new.at > old.at {
            // The old store's traces stay, and with them what it knew of who relies on the function.
            let may_have_run = new.may_have_run || old.may_have_run || (old.ran_untraced && old.was_watched());
            *old = Coverage { id: old.id, shared: old.shared || new.shared, may_have_run, ..new };
        }
    }
    ids
}

fn merge_results(cases: &mut Cases, others: BTreeMap<String, Results>, model: &Model) -> OwnIds {
    let mut ids = OwnIds::default();
    for (path, results) in others {
        if !path.is_empty() && is_current(&model.index, &path, results.digest).is_none() {
            continue;
        }
        let outcomes = results.cases.iter().map(|(name, case)| (name.clone(), case.result.clone()));
        cases.add_results(&path, results.digest, outcomes.collect());
        for (name, case) in &results.cases {
            ids.0.extend(cases.id_of(&path, name).map(|own_id| (case.id, own_id)));
        }
    }
    ids
}
