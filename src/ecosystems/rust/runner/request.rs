//! Runs the cases that a mutant is to meet, in their order but with doctests last, up to the first failure.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use serde_json::json;

use super::build::Harness;
use super::cases::{Case, Catalog};
use super::doctests;
use super::trial::{Outcome, Trial};

/// Keeps a command line short.
const MAX_CASES_PER_PROCESS: usize = 256;
const RUSTDOC_TIME: Duration = Duration::from_secs(5);

struct Request<'r> {
    trial: Trial<'r>,
    /// By the id of each case, its part of the time limit.
    shares: FxHashMap<&'r str, Duration>,
    /// The rest of the limit, which each process gets too.
    allowance: Duration,
}

/// Returns the exit status.
pub fn run(trial: Trial, catalog: &mut Catalog, files: &[String]) -> Result<u8> {
    let (shim, ids) = (trial.shim, trial.shim.listed("cases"));
    let times = |list| shim.listed(list).into_iter().flat_map(|time| time.parse()).map(Duration::from_millis);
    let shares: FxHashMap<_, _> = ids.iter().map(String::as_str).zip(times("shares_of_limit")).collect();
    let allowance = times("limit").next().context("no time limit was given")?.saturating_sub(shares.values().sum());
    let request = Request { trial, shares, allowance };

    let (doctests, others): (Vec<_>, Vec<_>) = ids.iter().partition(|id| id.ends_with(doctests::SUFFIX));
    shim.emit(&json!({"started": {}}))?;
    let mut has_passed = true;
    for (ids, are_doctests) in [(others, false), (doctests, true)] {
        if ids.is_empty() || !has_passed {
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
        has_passed = request.all_pass(cases)?;
    }
    shim.emit(&json!({"finished": {}}))?;
    Ok(u8::from(!has_passed))
}

impl Request<'_> {
    /// The likeliest killer comes first and runs alone. Later cases share processes, more and more of them.
    fn all_pass(&self, mut cases: Vec<&Case>) -> Result<bool> {
        let mut size = 1;
        while let Some(first) = cases.first() {
            let program = first.program;
            let batch: Vec<_> = cases.extract_if(.., |case| case.program == program).take(size).collect();
            if !self.passes(&batch)? {
                return Ok(false);
            }
            size = (4 * size).min(MAX_CASES_PER_PROCESS);
        }
        Ok(true)
    }

    fn passes(&self, batch: &[&Case]) -> Result<bool> {
        let is_rustdoc = self.trial.build.programs[batch[0].program].harness == Harness::Rustdoc;
        // rustdoc may run other examples too, and takes as long to start for one as for many.
        let own = batch.iter().filter_map(|case| self.shares.get(&*case.id())).sum::<Duration>();
        let deadline = Instant::now() + self.allowance + own + if is_rustdoc { RUSTDOC_TIME } else { Duration::ZERO };
        let Some(ran) = (Trial { deadline: Some(deadline), ..self.trial }).run(batch)? else {
            self.trial.shim.emit(&json!({"timed_out": {}}))?;
            return Ok(false);
        };
        let Some(failed) = ran.results.iter().position(|it| it.outcome == Outcome::Failed) else { return Ok(true) };
        if batch.len() == 1 || is_rustdoc {
            ran.results[failed].emit(batch[failed], self.trial.shim)?;
            return Ok(false);
        }
        // Only a case that fails alone counts, as it ran alone in the baseline. Those that libtest blames go first.
        let blamed: BTreeSet<_> = ran.output.lines().filter_map(|line| line.strip_prefix("    ")).collect();
        let mut suspects = batch.to_vec();
        suspects.sort_by_key(|case| !blamed.contains(&*case.filter));
        for case in suspects {
            if !self.passes(&[case])? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
