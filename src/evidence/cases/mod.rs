//! Test cases: their outcomes, and which functions each ran.

mod choice;
mod run_by;

use std::collections::BTreeMap;

use roaring::RoaringBitmap;
use serde::Deserialize;

use super::measured::{Outcome, State};
use super::tally::Tally;
pub use choice::{CaseChoice, choose};
pub use run_by::{CaseMap, RanBy, run_by};

/// What the store holds of cases.
#[derive(Clone, Default, PartialEq)]
pub struct Cases {
    /// By path, empty if unknown.
    pub results: BTreeMap<String, Results>,
    /// By the id of a function, the ids of the cases that ran it.
    pub by_function: BTreeMap<u32, RoaringBitmap>,
    /// No id is given out twice.
    pub next_id: u32,
}

/// The cases of one text of a test file, by their names.
#[derive(Clone, Default, PartialEq)]
pub struct Results {
    pub digest: u64,
    pub cases: BTreeMap<String, Case>,
}

#[derive(Clone, PartialEq)]
pub struct Case {
    pub id: u32,
    /// Its latest.
    pub result: CaseResult,
}

#[derive(Clone, PartialEq, Deserialize)]
pub struct CaseResult {
    pub outcome: Outcome,
    pub seconds: f64,
    pub state: State,
    pub at: String,
    /// It has both passed and failed on the same code.
    pub is_flaky: bool,
}

/// What most answers need to know of a test file's [`Results`].
#[derive(Default)]
pub struct Overview {
    pub digest: u64,
    pub tally: Tally,
    pub flaky: Vec<String>,
}

impl Cases {
    /// Adds the outcomes of one run. Cases of one name, as in two projects of a runner, count as their worst.
    pub fn add_results(&mut self, path: &str, digest: u64, cases: Vec<(String, CaseResult)>) {
        let results = self.results.entry(path.into()).or_default();
        // The outcomes of another text are dropped. Its cases hand on their ids, so that fewer sets are written anew.
        let mut of_other_text = BTreeMap::new();
        if std::mem::replace(&mut results.digest, digest) != digest {
            of_other_text = std::mem::take(&mut results.cases);
        }
        for (name, result) in worst_by_name(cases) {
            if let Some(case) = results.cases.get_mut(&name) {
                case.result = later_of(&case.result, result);
                continue;
            }
            let id = of_other_text.get(&name).map_or(self.next_id, |earlier: &Case| earlier.id);
            self.next_id = self.next_id.max(id + 1);
            results.cases.insert(name, Case { id, result });
        }
    }

    pub fn id_of(&self, path: &str, name: &str) -> Option<u32> {
        Some(self.results.get(path)?.cases.get(name)?.id)
    }

    /// Forgets what the cases with these ids ran.
    pub fn forget_calls(&mut self, cases: &RoaringBitmap) {
        for ran_by in self.by_function.values_mut() {
            *ran_by -= cases;
        }
    }
}

fn worst_by_name(cases: Vec<(String, CaseResult)>) -> BTreeMap<String, CaseResult> {
    let mut worst = BTreeMap::<_, CaseResult>::new();
    for (name, case) in cases {
        let seconds = case.seconds + worst.get(&name).map_or(0.0, |other| other.seconds);
        let outcome = worst.get(&name).map_or(Outcome::Skipped, |other| other.outcome).max(case.outcome);
        worst.insert(name, CaseResult { seconds, outcome, ..case });
    }
    worst
}

fn later_of(old: &CaseResult, new: CaseResult) -> CaseResult {
    let differs = old.outcome != new.outcome && old.outcome.min(new.outcome) != Outcome::Skipped;
    let is_flaky = old.is_flaky || new.is_flaky || (differs && old.state == new.state);
    CaseResult { is_flaky, ..if old.at > new.at { old.clone() } else { new } }
}

impl Results {
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        for case in self.cases.values() {
            tally.count(case.result.outcome);
        }
        tally
    }

    pub fn overview(&self) -> Overview {
        let flaky = self.cases.iter().filter(|(_, case)| case.result.is_flaky).map(|(name, _)| name.clone());
        Overview { digest: self.digest, tally: self.tally(), flaky: flaky.collect() }
    }
}
