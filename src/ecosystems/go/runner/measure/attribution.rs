//! Tells what each case ran, by running it again in a process of its own. Only there does it fill every cache and
//! `sync.Once` itself, and only there is all that goroutines and children do its own doing.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use super::Together;
use crate::ecosystems::go::copies::hits::{Hit, Kind};
use crate::ecosystems::go::runner::package::Case;
use crate::ecosystems::go::runner::program::{Program, Settings};
use crate::ecosystems::go::runner::toolchain::Toolchain;
use crate::execution::events::Outcome;
use crate::execution::own_shim::Shim;

/// The runs alone get this long, and twice the time of the run together. A slow `TestMain` is repeated for each.
const BASE_BUDGET: Duration = Duration::from_secs(20);

pub struct Attribution<'a> {
    together: &'a Together,
    /// What runs without any case: variables, `init` and `TestMain`.
    start_up: BTreeSet<Hit>,
    /// The cases that had the same outcome alone. Each of the others may have run all that ran together.
    alone: BTreeMap<&'a str, BTreeSet<Hit>>,
    /// What ran together, and for no case alone. Any may rely on it.
    in_company: BTreeSet<Hit>,
}

impl<'a> Attribution<'a> {
    pub fn find(go: &Toolchain, program: &Program, together: &'a Together) -> Result<Self> {
        let deadline = Instant::now() + BASE_BUDGET + 2 * together.duration;
        let settings = Settings { deadline: Some(deadline), ..Settings::default() };
        let mut found =
            Self { together, start_up: BTreeSet::new(), alone: BTreeMap::new(), in_company: BTreeSet::new() };
        if together.is_broken || together.results.is_empty() {
            found.in_company = together.hits.clone();
            return Ok(found);
        }
        let start_up = program.run(go, &BTreeSet::new(), settings)?;
        found.start_up = start_up.hits;
        if together.results.len() == 1 {
            return Ok(found);
        }
        let mut cases: Vec<_> = together.results.iter().filter(|(_, it)| it.outcome != Outcome::Failed).collect();
        cases.sort_by(|(_, a), (_, b)| a.seconds.total_cmp(&b.seconds));
        for (name, result) in cases {
            let left = deadline.saturating_duration_since(Instant::now());
            if left.as_secs_f64() < start_up.duration.as_secs_f64() + result.seconds {
                break;
            }
            let run = program.run(go, &BTreeSet::from([&**name]), settings)?;
            if run.has_succeeded && run.transcript.results.get(name).is_some_and(|it| it.outcome == result.outcome) {
                found.alone.insert(name, &run.hits - &found.start_up);
            }
        }
        if found.alone.len() == together.results.len() {
            found.in_company = &together.hits - &found.start_up;
            for hit in found.alone.values().flatten() {
                found.in_company.remove(hit);
            }
        }
        Ok(found)
    }

    pub fn report(&self, shim: &Shim, file: &str, cases: &[&Case]) -> Result<()> {
        let report = |case: &str, shared: bool, hits: &BTreeSet<Hit>| {
            let numbers = |kind| hits.iter().filter(move |hit| hit.kind == kind).map(|hit| hit.number);
            for probe in numbers(Kind::Probe) {
                shim.emit(&json!({"probe": {"probe": probe, "test": file, "case": case, "shared": shared}}))?;
            }
            let (calls, lines) = (Vec::from_iter(numbers(Kind::Call)), Vec::from_iter(numbers(Kind::Line)));
            shim.emit(&json!({"ran": {"test": file, "case": case, "shared": shared, "calls": calls, "lines": lines}}))
        };
        report("", true, &self.start_up)?;
        report("", false, &self.in_company)?;
        for case in cases.iter().filter(|case| self.together.results.contains_key(&case.name)) {
            report(&case.name, false, self.alone.get(&*case.name).unwrap_or(&self.together.hits))?;
        }
        Ok(())
    }
}
