//! Runs with a mutant, which is either behind a switch or built alone.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::super::rewrite::probes::Note;
use super::build::{Build, Builder, Harness};
use super::cases::{Case, Catalog};
use super::mirror::{Copies, read_copies};
use super::slot::{self, Kind, Slot};
use super::switched::Switched;
use super::transcript::Transcript;
use super::trial::{Outcome, Trial};
use super::{doctests, from_root};
use crate::execution::own_shim::Shim;
use crate::execution::server;

const UNFIT: u8 = server::UNFIT as u8;
const BUILD_TIME: &str = "longest-build";
/// Keeps a command line short.
const MAX_CASES_PER_PROCESS: usize = 256;

/// Builds all switches once, and then runs the tests with one of them on for each request.
pub fn serve_switched(shim: &Shim) -> Result<u8> {
    let (slot, switched) = Switched::build_or_share(shim)?;
    let mut catalog = Catalog::default();
    answer_requests(shim, |files| {
        let switch = shim.listed("switch").first().and_then(|switch| switch.parse().ok());
        // A build script, a macro or a child without gapscan's variable has run the original code instead.
        let is_missed = |switch| Transcript::read(&slot.unclaimed()).numbers().any(|it| it == u64::from(switch));
        match switch {
            Some(switch) if switched.unviable.contains(&switch) => return settle(shim, "unviable"),
            Some(switch) if switched.held.contains(&switch) && !is_missed(switch) => {}
            None if read_copies(shim, "swap")?.values().all(|copy| Note::of(copy).canary.is_none()) => {}
            _ => return Ok(UNFIT),
        }
        let status =
            run(Trial { shim, slot: &slot, build: &switched.build, switch, deadline: None }, &mut catalog, files)?;
        if let Some(switch) = switch {
            if status == 0 && is_missed(switch) {
                return Ok(UNFIT);
            }
            shim.emit(&json!({"loaded": {"canary": switch}}))?;
        }
        Ok(status)
    })
}

/// Builds the mutant of each request alone, unless it is that of the last.
pub fn serve(shim: &Shim) -> Result<u8> {
    let slot = Slot::claim(&slot::home(shim)?, Kind::OneMutant)?;
    let mut alone = Alone::new(shim, &slot)?;
    answer_requests(shim, |files| alone.judge(files))
}

pub fn once(shim: &Shim, files: &[String]) -> Result<u8> {
    let slot = Slot::claim(&slot::home(shim)?, Kind::OneMutant)?;
    // A fault of gapscan's own must not pass for a kill.
    Alone::new(shim, &slot).and_then(|mut alone| alone.judge(files)).or_else(|error| {
        eprintln!("error: {error:#}");
        _ = fs::remove_file(shim.work.join(crate::execution::work::EVENTS));
        settle(shim, "finished")
    })
}

fn answer_requests(shim: &Shim, mut answer: impl FnMut(&[String]) -> Result<u8>) -> Result<u8> {
    println!("ready");
    for _ in std::io::stdin().lines() {
        println!("{}", answer(&from_root(shim, shim.listed("files").iter())?)?);
    }
    Ok(0)
}

fn settle(shim: &Shim, event: &str) -> Result<u8> {
    shim.emit(&json!({event: {}}))?;
    Ok(0)
}

/// A mutant may keep the compiler in a loop, so its build has a limit, which comes from the baseline's.
pub fn note_build_time(home: &Path, time: Duration) {
    _ = fs::write(home.join(BUILD_TIME), time.max(longest_build(home)).as_secs().to_string());
}

fn longest_build(home: &Path) -> Duration {
    Duration::from_secs(fs::read_to_string(home.join(BUILD_TIME)).ok().and_then(|it| it.parse().ok()).unwrap_or(0))
}

struct Alone<'a> {
    shim: &'a Shim,
    slot: &'a Slot,
    builder: Builder<'a>,
    last: Option<(Copies, Build, Catalog)>,
}

impl<'a> Alone<'a> {
    fn new(shim: &'a Shim, slot: &'a Slot) -> Result<Self> {
        Ok(Self { shim, slot, builder: Builder::new(shim, slot)?, last: None })
    }

    fn judge(&mut self, files: &[String]) -> Result<u8> {
        let (shim, slot, copies) = (self.shim, self.slot, read_copies(self.shim, "swap")?);
        let (copies, build, catalog) = match self.last.take().filter(|(last, ..)| *last == copies) {
            Some(last) => self.last.insert(last),
            None => {
                let limit = Duration::from_secs(30) + 10 * longest_build(&slot::home(shim)?);
                match self.builder.build(&copies, Some(limit))? {
                    Ok(build) => self.last.insert((copies, build, Catalog::default())),
                    Err(failure) if failure.is_out_of_time => return settle(shim, "timed_out"),
                    Err(_) => return settle(shim, "unviable"),
                }
            }
        };
        let status = run(Trial { shim, slot, build, switch: None, deadline: None }, catalog, files)?;
        for (_, copy) in copies.iter().filter(|(path, _)| build.files.contains(*path)) {
            shim.emit(&json!({"loaded": {"canary": Note::of(copy).canary}}))?;
        }
        Ok(status)
    }
}

/// Runs the request's cases in their order, but doctests last, up to the first failure.
fn run(mut trial: Trial, catalog: &mut Catalog, files: &[String]) -> Result<u8> {
    let (shim, ids) = (trial.shim, trial.shim.listed("cases"));
    let (doctests, others): (Vec<_>, Vec<_>) = ids.iter().partition(|id| id.ends_with(doctests::SUFFIX));
    let mut time_left =
        Duration::from_millis(shim.listed("limit").first().map_or(Ok(u32::MAX.into()), |it| it.parse())?);
    shim.emit(&json!({"started": {}}))?;
    let mut status = 0;
    for (ids, are_doctests) in [(others, false), (doctests, true)] {
        if ids.is_empty() || status != 0 {
            continue;
        }
        let mut by_id = FxHashMap::<_, Vec<_>>::default();
        for case in catalog.cases(shim, trial.slot, trial.build, Some(files), are_doctests)? {
            by_id.entry(case.id()).or_default().push(case);
        }
        let mut cases = Vec::new();
        for id in ids {
            cases.extend(by_id.get(id).ok_or_else(|| anyhow::anyhow!("the build with the mutant lacks {id}"))?);
        }
        let started = Instant::now();
        trial.deadline = Some(started + time_left);
        status = run_until_failure(&trial, cases)?;
        time_left = time_left.saturating_sub(started.elapsed());
    }
    shim.emit(&json!({"finished": {}}))?;
    Ok(status)
}

/// The likeliest killers come first and run alone. Later cases share processes, more and more of them.
fn run_until_failure(trial: &Trial, mut cases: Vec<&Case>) -> Result<u8> {
    let mut size = 1;
    while let Some(first) = cases.first() {
        let program = first.program;
        let batch: Vec<_> = cases.extract_if(.., |case| case.program == program).take(size).collect();
        let status = run_batch(trial, &batch)?;
        if status != 0 {
            return Ok(status);
        }
        size = (4 * size).min(MAX_CASES_PER_PROCESS);
    }
    Ok(0)
}

fn run_batch(trial: &Trial, batch: &[&Case]) -> Result<u8> {
    let Some(ran) = trial.run(batch)? else {
        settle(trial.shim, "timed_out")?;
        return Ok(1);
    };
    let Some(failed) = ran.results.iter().position(|result| result.outcome == Outcome::Failed) else { return Ok(0) };
    if batch.len() == 1 || trial.build.programs[batch[0].program].harness == Harness::Rustdoc {
        ran.results[failed].emit(batch[failed], trial.shim)?;
        return Ok(1);
    }
    // Only a case that fails alone counts, as it ran alone in the baseline. Those that libtest blames go first.
    let blamed: BTreeSet<_> = ran.output.lines().filter_map(|line| line.strip_prefix("    ")).collect();
    let mut suspects = batch.to_vec();
    suspects.sort_by_key(|case| !blamed.contains(&*case.filter));
    for case in suspects {
        if run_batch(trial, &[case])? != 0 {
            return Ok(1);
        }
    }
    Ok(0)
}
