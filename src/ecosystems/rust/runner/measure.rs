//! A run with probes: `gapscan run`, or the baseline of `mutate`. Each case has a process of its own, so all that runs
//! there is that case's doing, even behind a `OnceLock`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use super::super::rewrite::probes::{IS_CALL, Note};
use super::build::{Build, Builder, Failure, Harness, Program};
use super::cases::{Case, Catalog};
use super::judge::note_build_time;
use super::mirror::{Copies, read_copies};
use super::slot::{self, Kind, Slot};
use super::transcript::Transcript;
use super::trial::{CaseResult, Outcome, Trial};
use crate::execution::own_shim::Shim;
use crate::workspace::read;

/// rustc's code for a second panic handler, which the probes bring to a `no_std` crate that has its own.
const DUPLICATE_LANG_ITEM: &str = "E0152";
/// Tests that take turns by one of these rely on sharing a process, or on running one at a time.
const SIGNS_OF_TAKING_TURNS: [&str; 4] = ["serial_test", "#[serial", "Mutex<()>", "RwLock<()>"];

/// With no `files`, it runs all that the job's packages have.
pub fn run(shim: &Shim, files: &[String]) -> Result<u8> {
    let wanted = if files.is_empty() { shim.listed("wanted") } else { files.to_vec() };
    let (home, started) = (slot::home(shim)?, Instant::now());
    let slot = Slot::claim(&home, Kind::Probes)?;
    let mut copies = read_copies(shim, "swap")?;
    let notes: BTreeMap<_, _> = copies.iter().map(|(path, copy)| (path.clone(), Note::of(copy))).collect();
    let built = build_with_fallback(&mut Builder::new(shim, &slot)?, &mut copies)?;
    shim.emit(&json!({"started": {}}))?;
    let has_passed = match built {
        Ok(build) => {
            note_build_time(&home, started.elapsed());
            let trial = Trial { shim, slot: &slot, build: &build, switch: None, deadline: None };
            report_build(shim, &build, &notes, &copies)?;
            let mut catalog = Catalog::default();
            let listed = catalog.cases(shim, &slot, &build, Some(files).filter(|it| !it.is_empty()), true)?;
            let cases = plan(&trial, listed, &wanted, files.is_empty())?;
            let has_passed = run_all(&trial, cases)?;
            report(shim, None, Transcript::read(&slot.unclaimed()).numbers())?;
            has_passed
        }
        Err(failure) => {
            eprintln!("{}", failure.output);
            for file in wanted {
                shim.emit(&json!({"case": {"file": file, "name": "", "outcome": Outcome::Failed, "seconds": 0}}))?;
            }
            false
        }
    };
    shim.emit(&json!({"finished": {}}))?;
    Ok(u8::from(!has_passed))
}

/// Takes the copies that do not compile out of `copies`. If the originals do not either, that is the failure.
fn build_with_fallback(builder: &mut Builder, copies: &mut Copies) -> Result<Result<Build, Failure>> {
    loop {
        let failure = match builder.build(copies, None)? {
            Ok(build) => return Ok(Ok(build)),
            Err(failure) => failure,
        };
        let errors = failure.errors.iter().filter(|error| error.code() != DUPLICATE_LANG_ITEM);
        let blamed: Vec<_> = errors.filter_map(|error| builder.file_at(&error.places().first()?.file_name)).collect();
        let before = copies.len();
        copies.retain(|path, _| !blamed.is_empty() && !blamed.contains(path));
        if copies.len() == before {
            return Ok(Err(failure));
        }
    }
}

/// Says which files were built, and which functions may run unseen.
fn report_build(shim: &Shim, build: &Build, notes: &BTreeMap<String, Note>, copies: &Copies) -> Result<()> {
    for (path, note) in notes {
        let is_outside = build.files_outside_mirror.contains(path);
        if !build.files.contains(path) && !is_outside {
            continue;
        }
        let has_probes = copies.contains_key(path) && !is_outside;
        let (unwatched, assumed) = if has_probes { (&[][..], &[][..]) } else { (&note.watched[..], &note.probes[..]) };
        if !has_probes {
            eprintln!("{path} was built without probes, so its functions are not measured");
        }
        shim.emit(&json!({"text_taken": {"calls": ([&note.unwatched, unwatched].concat())}}))?;
        report(shim, None, note.when_built.iter().chain(assumed).copied())?;
    }
    Ok(())
}

/// What ran for no case may be relied on by all.
fn report(shim: &Shim, case: Option<&Case>, numbers: impl Iterator<Item = u64>) -> Result<()> {
    let (shared, (test, case)) = (case.is_none(), case.map_or(("", ""), |case| (&case.file, &case.name)));
    let numbers: BTreeSet<_> = numbers.collect();
    if shim.mode == "lines" {
        for probe in numbers {
            shim.emit(&json!({"probe": {"probe": probe, "test": test, "case": case, "shared": shared}}))?;
        }
        return Ok(());
    }
    let calls: Vec<_> = numbers.range(IS_CALL..).map(|number| number - IS_CALL).collect();
    let lines: Vec<_> = numbers.range(..IS_CALL).collect();
    shim.emit(&json!({"ran": {"test": test, "case": case, "shared": shared, "calls": calls, "lines": lines}}))
}

/// Reports what will run, and returns it.
fn plan<'c>(trial: &Trial, mut cases: Vec<&'c Case>, wanted: &[String], takes_all: bool) -> Result<Vec<&'c Case>> {
    let Trial { shim, build, .. } = *trial;
    let files_with_cases: BTreeSet<_> = cases.iter().map(|case| &case.file).collect();
    let mut whole_programs = BTreeSet::new();
    for file in wanted.iter().filter(|file| !files_with_cases.contains(file)) {
        // Its tests are for another platform or feature. One that is not even in a package stays silent, as a fault.
        if build.files.contains(file) || build.packages.iter().any(|it| shim.root.join(file).starts_with(it)) {
            shim.emit(&json!({"left_alone": {"file": file}}))?;
        }
        // Or `include!` or a macro has put them into another file's module.
        let may_have_them = |program: &Program| program.harness != Harness::Rustdoc && program.files.contains(file);
        whole_programs.extend((0..build.programs.len()).filter(|&place| may_have_them(&build.programs[place])));
    }
    let wanted: BTreeSet<_> = wanted.iter().collect();
    let widens = |case: &Case| shim.mode != "lines" && whole_programs.contains(&case.program);
    cases.retain(|case| takes_all || wanted.contains(&case.file) || widens(case));

    let mut names = BTreeMap::<_, BTreeSet<_>>::new();
    for case in &cases {
        names.entry(&case.file).or_default().insert(&case.name);
    }
    for (file, names) in names {
        shim.emit(&json!({"planned": {"file": file, "cases": names.len()}}))?;
    }
    let left_out: BTreeSet<_> = shim.listed("cases_left_out").into_iter().collect();
    for case in cases.extract_if(.., |case| left_out.contains(&case.id())) {
        CaseResult { outcome: Outcome::Skipped, seconds: 0.0, numbers: Vec::new() }.emit(case, shim)?;
    }
    Ok(cases)
}

/// Runs one program after the other, as cargo does, and the cases of each side by side. Returns whether all passed.
fn run_all(trial: &Trial, cases: Vec<&Case>) -> Result<bool> {
    let mut has_passed = true;
    for cases in cases.chunk_by(|a, b| a.program == b.program) {
        let program = &trial.build.programs[cases[0].program];
        let threads = thread_count(trial.shim, program);
        let per_process = if program.harness == Harness::Rustdoc { cases.len().div_ceil(threads) } else { 1 };
        let queue = Mutex::new(cases.chunks(per_process));
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || std::iter::from_fn(next).try_fold(true, |all, cases| Ok(run_and_report(trial, cases)? && all));
        let results: Vec<Result<bool>> = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..threads.min(cases.len())).map(|_| scope.spawn(work)).collect();
            threads.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
        });
        for result in results {
            has_passed &= result?;
        }
    }
    Ok(has_passed)
}

fn thread_count(shim: &Shim, program: &Program) -> usize {
    let name = "RUST_TEST_THREADS";
    let asked = program.start.variable(name).map(String::from).or(std::env::var(name).ok());
    let takes_turns = |file: &String| {
        let text = file.ends_with(".rs").then(|| read::read_text(&shim.root.join(file)).ok()).flatten();
        text.is_some_and(|text| SIGNS_OF_TAKING_TURNS.iter().any(|sign| text.contains(sign)))
    };
    match asked.and_then(|count| count.parse().ok()) {
        Some(count @ 1..) => count,
        _ if program.harness == Harness::Libtest && program.files.iter().any(takes_turns) => 1,
        _ => std::thread::available_parallelism().map_or(1, usize::from),
    }
}

fn run_and_report(trial: &Trial, cases: &[&Case]) -> Result<bool> {
    let Some(ran) = trial.run(cases)? else { return Ok(false) };
    let mut has_passed = true;
    for (case, result) in cases.iter().zip(&ran.results) {
        report(trial.shim, Some(case), result.numbers.iter().copied())?;
        result.emit(case, trial.shim)?;
        if result.outcome == Outcome::Failed {
            eprintln!("{} failed", case.id());
            has_passed = false;
        }
    }
    if !has_passed {
        eprintln!("{}", ran.output);
    }
    Ok(has_passed)
}
