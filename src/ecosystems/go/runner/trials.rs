//! Runs tests with a mutant, up to the first failure. A server keeps what it has built for the next request.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use serde_json::json;
use tempfile::TempDir;

use super::overlay::Overlay;
use super::package::{Case, Package, by_folder};
use super::program::{Program, Settings, batches};
use super::toolchain::Toolchain;
use super::{from_root, switched};
use crate::ecosystems::go::copies::hits::Kind;
use crate::ecosystems::go::copies::switches;
use crate::execution::events::Outcome;
use crate::execution::own_shim::Shim;
use crate::execution::server::UNFIT;

const PASSED: u8 = 0;
const FAILED: u8 = 1;

/// A program runs its cases in the order of their text. Among this many, the likeliest killer is worth a run of its own.
const MIN_CASES_FOR_HEAD_START: usize = 4;

/// One version of the project's sources, and the test programs that have been built from it.
struct Build {
    texts: BTreeMap<PathBuf, String>,
    switches: BTreeSet<u32>,
    overlay: Overlay,
    own: TempDir,
    /// By folder. An error is the compiler's output.
    programs: BTreeMap<String, Result<Program, String>>,
}

/// The builds that are worth keeping.
#[derive(Default)]
struct Builds {
    original: Option<Build>,
    switched: Option<Build>,
    /// That of the last mutant with a copy of its own, whose kill is about to be repeated.
    mutated: Option<Build>,
}

struct Trials<'t> {
    shim: &'t Shim,
    go: &'t Toolchain,
    takes_switches: bool,
    packages: BTreeMap<String, Package>,
    builds: Builds,
}

pub fn run_one(shim: &Shim, go: &Toolchain, files: &[String]) -> Result<u8> {
    Trials::new(shim, go, false).run(files)
}

/// Speaks as a [`Server`](crate::execution::server::Server). `dir` is the job's folder.
pub fn serve(shim: &Shim, go: &Toolchain, dir: &str, takes_switches: bool) -> Result<u8> {
    let mut trials = Trials::new(shim, go, takes_switches);
    println!("ready");
    for _request in std::io::stdin().lines().map_while(Result::ok) {
        println!("{}", trials.run(&from_root(dir, &shim.listed("files")))?);
    }
    Ok(PASSED)
}

impl Build {
    fn new(texts: BTreeMap<PathBuf, String>, work: &Path) -> Result<Self> {
        let own = TempDir::new_in(work)?;
        let switches = texts.values().flat_map(|text| switches::parts(text)).map(|(number, _)| number).collect();
        Ok(Self { overlay: Overlay::of_texts(&texts, own.path())?, texts, switches, own, programs: BTreeMap::new() })
    }

    fn program(&mut self, go: &Toolchain, dir: &str, package: &Package) -> Result<&Result<Program, String>> {
        Ok(match self.programs.entry(dir.into()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Program::build(go, package, &self.overlay, self.own.path())?),
        })
    }
}

impl Builds {
    fn with_switches(&mut self, shim: &Shim, go: &Toolchain) -> Result<&mut Build> {
        let build = match self.switched.take() {
            Some(build) => build,
            None => Build::new(switched::that_compile(go, &shim.root, &shim.work)?, &shim.work)?,
        };
        Ok(self.switched.insert(build))
    }

    fn of(&mut self, texts: BTreeMap<PathBuf, String>, shim: &Shim) -> Result<&mut Build> {
        let kept = if texts.is_empty() { &mut self.original } else { &mut self.mutated };
        let build = match kept.take() {
            Some(build) if build.texts == texts => build,
            _ => Build::new(texts, &shim.work)?,
        };
        Ok(kept.insert(build))
    }
}

impl<'t> Trials<'t> {
    fn new(shim: &'t Shim, go: &'t Toolchain, takes_switches: bool) -> Self {
        Self { shim, go, takes_switches, packages: BTreeMap::new(), builds: Builds::default() }
    }

    /// Returns the exit status.
    fn run(&mut self, files: &[String]) -> Result<u8> {
        self.shim.emit(&json!({"started": {}}))?;
        let status = self.run_packages(files).or_else(|error| self.shim.emit_fault(&error))?;
        self.shim.emit(&json!({"finished": {}}))?;
        Ok(status)
    }

    fn run_packages(&mut self, files: &[String]) -> Result<u8> {
        let (shim, go) = (self.shim, self.go);
        let number_in = |list| shim.listed(list).first().and_then(|it| it.parse::<u32>().ok());
        let texts = Overlay::of_folder(&shim.root, &shim.work.join("swap")).texts()?;
        let is_switched = self.takes_switches && texts.values().any(|text| switches::parts(text).next().is_some());
        let build = if is_switched { self.builds.with_switches(shim, go)? } else { self.builds.of(texts, shim)? };
        let switch = number_in("switch");
        if switch.is_some_and(|number| !build.switches.contains(&number)) {
            return Ok(UNFIT as u8);
        }
        let mut time_left = Duration::from_millis(number_in("limit").unwrap_or(u32::MAX).into());
        for (dir, files) in by_folder(files) {
            let package = match self.packages.entry(dir.into()) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(Package::list(go, &shim.root, dir)?.map_err(|it| anyhow!(it))?),
            };
            let cases = wanted_cases(shim, package, &files);
            if cases.is_empty() {
                continue;
            }
            let Ok(program) = build.program(go, dir, package)? else {
                return if is_switched { Ok(UNFIT as u8) } else { blame_mutant(shim, go, package, build) };
            };
            let deadline = Instant::now() + time_left;
            let settings = Settings { deadline: Some(deadline), stops_at_failure: true, switch };
            if !passes(shim, go, program, &cases, settings)? {
                return Ok(FAILED);
            }
            time_left = deadline.saturating_duration_since(Instant::now());
        }
        Ok(PASSED)
    }
}

/// A build failed. The mutant is unviable only if the compiler says so, and not if a disk is full.
fn blame_mutant(shim: &Shim, go: &Toolchain, package: &Package, build: &Build) -> Result<u8> {
    let complaints = build.programs.values().filter_map(|program| program.as_ref().err());
    let names_code = complaints.into_iter().any(|complaint| complaint.contains(".go:"));
    if !names_code && let Err(complaint) = Program::build(go, package, &Overlay::default(), &shim.work)? {
        bail!("{complaint}");
    }
    shim.emit(&json!({"unviable": {}}))?;
    Ok(FAILED)
}

/// In the order in which they were asked for.
fn wanted_cases<'p>(shim: &Shim, package: &'p Package, files: &[&str]) -> Vec<&'p Case> {
    let ranks: BTreeMap<String, usize> = shim.listed("cases").into_iter().zip(0..).collect();
    let left_out: BTreeSet<_> = shim.listed("cases_left_out").into_iter().collect();
    let mut cases: Vec<_> = package.cases.iter().filter(|case| files.contains(&&*case.file)).collect();
    cases.retain(|case| (ranks.is_empty() || ranks.contains_key(&case.id())) && !left_out.contains(&case.id()));
    cases.sort_by_cached_key(|case| ranks.get(&case.id()).copied());
    cases
}

/// Reports the canary, and the failure or time-out if there is one.
fn passes(shim: &Shim, go: &Toolchain, program: &Program, cases: &[&Case], settings: Settings) -> Result<bool> {
    let mut runs = batches(cases.iter().map(|case| &*case.name));
    if cases.len() >= MIN_CASES_FOR_HEAD_START {
        runs.insert(0, BTreeSet::from([&*cases[0].name]));
    }
    for names in &runs {
        let run = program.run(go, names, settings)?;
        for canary in run.hits.iter().filter(|hit| hit.kind == Kind::Canary) {
            shim.emit(&json!({"loaded": {"canary": canary.number}}))?;
        }
        if run.has_timed_out {
            shim.emit(&json!({"timed_out": {}}))?;
            return Ok(false);
        }
        let outcome = |case: &Case| run.transcript.results.get(&case.name).map(|result| result.outcome);
        let mut asked = cases.iter().filter(|case| names.contains(&*case.name));
        let failed = asked.clone().find(|case| outcome(case) == Some(Outcome::Failed));
        // A program that fails outside its cases, or never gets to them, fails with any of them.
        let culprit = failed.or(asked.find(|case| !run.has_succeeded || (case.must_run() && outcome(case).is_none())));
        if let Some(Case { file, name }) = culprit {
            shim.emit_case(file, name, Outcome::Failed, 0.0)?;
            return Ok(false);
        }
    }
    Ok(true)
}
