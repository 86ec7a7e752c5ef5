//! Runs the cases that a mutant is to meet, in their order but with doctests last, up to the first failure.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use serde_json::json;

use super::build::Harness;
use super::cases::{Case, Catalog};
use super::slot::Kind;
use super::trial::Trial;
use super::{doctests, kept};
use crate::execution::events::Outcome;
use crate::execution::own_shim::Shim;

pub const PASSED: u8 = 0;
pub const FAILED: u8 = 1;

/// Keeps a command line short.
const MAX_CASES_PER_PROCESS: usize = 256;
/// rustdoc may run other examples too, and takes as long to start for one as for many.
const RUSTDOC_TIME: Duration = Duration::from_secs(5);

struct Request<'r> {
    trial: Trial<'r>,
    /// By the id of each case, its part of the time limit.
    shares: FxHashMap<&'r str, Duration>,
    /// The rest of the limit, which each process gets too.
    allowance: Option<Duration>,
}

/// Runs the list `cases`, which lie in `files`. Returns the exit status.
pub fn run_listed(trial: Trial, catalog: &mut Catalog, files: &[String]) -> Result<u8> {
    let (shim, ids) = (trial.shim, trial.shim.listed("cases"));
    let shares: FxHashMap<_, _> = ids.iter().map(String::as_str).zip(times(shim, "shares_of_limit")).collect();
    let limit = times(shim, "limit").next().context("no time limit was given")?;
    let request = Request { trial, allowance: Some(limit.saturating_sub(shares.values().sum())), shares };

    // Even to list doctests takes its time, so that waits until the others have passed.
    let (doctests, others): (Vec<_>, Vec<_>) = ids.iter().partition(|id| id.ends_with(doctests::SUFFIX));
    for (ids, are_doctests) in [(others, false), (doctests, true)] {
        if ids.is_empty() {
            continue;
        }
        let mut by_id = FxHashMap::<_, Vec<_>>::default();
        for case in catalog.cases(shim, trial.slot, trial.build, Some(files), are_doctests)? {
            by_id.entry(case.id()).or_default().push(case);
        }
        let mut cases = Vec::new();
        for id in ids {
            cases.extend(by_id.get(id).with_context(|| format!("the build with the mutant lacks {id}"))?);
        }
        if !request.all_pass(cases)? {
            return Ok(FAILED);
        }
    }
    Ok(PASSED)
}

/// Runs what the user's own command has asked for. The command as a whole has a time limit.
pub fn run_all(trial: Trial, catalog: &mut Catalog, files: &[String]) -> Result<u8> {
    let request = Request { trial, shares: FxHashMap::default(), allowance: None };
    let unwanted: BTreeSet<_> = trial.shim.listed("unwanted").into_iter().collect();
    for are_doctests in [false, true] {
        let mut cases = catalog.cases(trial.shim, trial.slot, trial.build, None, are_doctests)?;
        cases.retain(|case| (trial.program_of(case).harness == Harness::Rustdoc) == are_doctests);
        cases.retain(|case| !unwanted.contains(&case.file) && (files.is_empty() || files.contains(&case.file)));
        if !request.all_pass(cases)? {
            return Ok(FAILED);
        }
    }
    Ok(PASSED)
}

fn times(shim: &Shim, list: &str) -> impl Iterator<Item = Duration> + use<> {
    shim.listed(list).into_iter().flat_map(|time| time.parse()).map(Duration::from_millis)
}

impl<'r> Request<'r> {
    /// The likeliest killer comes first and runs alone. Later cases share processes, more and more of them.
    fn all_pass(&self, mut cases: Vec<&Case>) -> Result<bool> {
        let mut size = 1;
        while let Some(first) = cases.first() {
            let program = first.program;
            let batch: Vec<_> = cases.extract_if(.., |case| case.program == program).take(size).collect();
            let has_passed = match self.trial.program_of(batch[0]).harness {
                Harness::Rustdoc => self.doctests_pass(&batch)?,
                Harness::Libtest | Harness::Own => self.passes(&batch)?,
            };
            if !has_passed {
                return Ok(false);
            }
            size = (4 * size).min(MAX_CASES_PER_PROCESS);
        }
        Ok(true)
    }

    fn passes(&self, batch: &[&Case]) -> Result<bool> {
        let Some(ran) = self.limited(batch, Duration::ZERO).run(batch)? else { return self.time_out() };
        if ran.results[0].outcome != Outcome::Failed {
            return Ok(true);
        }
        if let [only] = batch {
            return self.fail(only);
        }
        // Only a case that fails alone counts, as it ran alone in the baseline. Those that libtest blames go first.
        let blamed: BTreeSet<_> = ran.output.lines().filter_map(|line| line.strip_prefix("    ")).collect();
        let mut suspects = batch.to_vec();
        suspects.sort_by_key(|case| !case.filters.iter().any(|name| blamed.contains(&**name)));
        for case in suspects {
            if !self.passes(&[case])? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn doctests_pass(&self, batch: &[&Case]) -> Result<bool> {
        let mut for_rustdoc = Vec::new();
        for &case in batch {
            let can_be_kept = self.trial.slot.kind == Kind::Switches;
            let Some(examples) = (if can_be_kept { kept::examples_of(case, &self.trial)? } else { None }) else {
                for_rustdoc.push(case);
                continue;
            };
            match kept::all_pass(&examples, case, &self.limited(&[case], Duration::ZERO))? {
                Some(true) => {}
                Some(false) => return self.fail(case),
                None => return self.time_out(),
            }
        }
        if for_rustdoc.is_empty() {
            return Ok(true);
        }
        let Some(ran) = self.limited(&for_rustdoc, RUSTDOC_TIME).run(&for_rustdoc)? else { return self.time_out() };
        let failed = ran.results.iter().position(|result| result.outcome == Outcome::Failed);
        failed.map_or(Ok(true), |place| self.fail(for_rustdoc[place]))
    }

    /// The trial of these cases, whose time starts now.
    fn limited(&self, batch: &[&Case], extra: Duration) -> Trial<'r> {
        let own = batch.iter().filter_map(|case| self.shares.get(&*case.id())).sum::<Duration>();
        Trial { deadline: self.allowance.map(|allowance| Instant::now() + allowance + own + extra), ..self.trial }
    }

    fn fail(&self, case: &Case) -> Result<bool> {
        self.trial.shim.emit_case(&case.file, &case.name, Outcome::Failed, 0.0)?;
        Ok(false)
    }

    fn time_out(&self) -> Result<bool> {
        self.trial.shim.emit(&json!({"timed_out": {}}))?;
        Ok(false)
    }
}
