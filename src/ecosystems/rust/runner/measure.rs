//! A run with probes: `gapscan run`, or the baseline of `mutate`. Each case has a process of its own, so all that runs
//! there is that case's doing, even behind a `OnceLock`.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::json;

use super::super::rewrite::probes::{IS_CALL, Note, without_those_in_macros};
use super::arguments::Arguments;
use super::build::{Build, Builder, Failure, Harness, Program};
use super::cases::{Case, Catalog};
use super::judge::note_build_time;
use super::mirror::{Copies, read_copies};
use super::slot::{self, Kind, Slot};
use super::transcript::Transcript;
use super::trial::{Ran, Trial};
use super::{from_root, unbuilt};
use crate::ecosystems::rust::conventions::MANIFEST;
use crate::execution::events::Outcome;
use crate::execution::own_shim::{self, Shim};
use crate::workspace::{paths, read};

/// rustc's code for a second panic handler, which the probes bring to a `no_std` crate that has its own.
const DUPLICATE_LANG_ITEM: &str = "E0152";
/// Tests that take turns by one of these rely on sharing a process, or on running one at a time.
const SIGNS_OF_TAKING_TURNS: [&str; 4] = ["serial_test", "#[serial", "Mutex<()>", "RwLock<()>"];

/// With no `files`, it runs all that was built, but for the list `unwanted`.
pub fn run(shim: &Shim, arguments: &Arguments, files: &[String]) -> Result<u8> {
    let mut wanted = if files.is_empty() { shim.listed("wanted") } else { files.to_vec() };
    wanted.retain(|file| file.ends_with(".rs"));
    let (home, started) = (slot::home(shim)?, Instant::now());
    let slot = Slot::claim(&home, Kind::Probes)?;
    let mut copies = read_copies(shim, "swap")?;
    let notes: BTreeMap<_, _> = copies.iter().map(|(path, copy)| (path.clone(), Note::of(copy))).collect();
    let built = build_with_fallback(&mut Builder::new(shim, arguments, &slot)?, &mut copies)?;
    shim.emit(&json!({"started": {}}))?;
    let has_passed = match built {
        Ok(build) => {
            note_build_time(&home, started.elapsed());
            report(shim, None, unbuilt::report_code(shim, &build, &notes, &copies)?.into_iter())?;
            let (trial, mut catalog) = (Trial::new(shim, &slot, &build), Catalog::default());
            let listed = catalog.cases(shim, &slot, &build, Some(files).filter(|it| !it.is_empty()), true)?;
            let is_filtered = |program: &Program| program.options().leaves_cases_out();
            if arguments.for_cargo.contains(&"--doc".into()) || build.programs.iter().any(is_filtered) {
                shim.emit(&json!({"partial": {}}))?;
            }
            let cases = plan(&trial, listed, &wanted, files.is_empty())?;
            let has_passed = run_all(&trial, cases)?;
            report(shim, None, Transcript::read(&slot.unclaimed()).numbers())?;
            has_passed
        }
        Err(failure) => {
            eprintln!("{}", failure.output);
            // It is not known which tests the user's own command would have run.
            if arguments.is_own_command && files.is_empty() {
                wanted = from_root(shim, [MANIFEST].into_iter())?;
            }
            for file in wanted {
                shim.emit_case(&file, "", Outcome::Failed, 0.0)?;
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
            Err(failure) if !copies.is_empty() => failure,
            built => return Ok(built),
        };
        let errors = failure.errors.iter().filter(|error| error.code() != DUPLICATE_LANG_ITEM);
        let mut blamed: BTreeSet<_> = errors.flat_map(|it| it.files()).filter_map(|it| builder.file_at(it)).collect();
        blamed.retain(|path| copies.contains_key(path));
        // The error lies elsewhere, but any copy may be its cause.
        if blamed.is_empty() {
            copies.clear();
        }
        for path in blamed {
            match without_those_in_macros(&copies[&path]) {
                Some(copy) => copies.insert(path, copy),
                None => copies.remove(&path),
            };
        }
    }
}

/// What ran for no case may be relied on by all.
fn report(shim: &Shim, case: Option<&Case>, numbers: impl Iterator<Item = u64>) -> Result<()> {
    let (shared, (test, case)) = (case.is_none(), case.map_or(("", ""), |case| (&case.file, &case.name)));
    let numbers: BTreeSet<_> = numbers.collect();
    if shim.is_for_baseline() {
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
        let is_in_package = build.packages.iter().any(|package| paths::within(package, file).is_some());
        if is_in_package || build.programs.iter().any(|it| it.harness != Harness::Rustdoc && it.files.contains(file)) {
            unbuilt::report_tests(shim, build, file)?;
        }
        // Or `include!` or a macro has put them into another file's module.
        let may_have_them = |program: &Program| program.harness != Harness::Rustdoc && program.files.contains(file);
        whole_programs.extend((0..build.programs.len()).filter(|&place| may_have_them(&build.programs[place])));
    }
    let wanted: BTreeSet<_> = wanted.iter().collect();
    let widens = |case: &Case| !shim.is_for_baseline() && whole_programs.contains(&case.program);
    let unwanted: BTreeSet<_> = shim.listed("unwanted").into_iter().collect();
    let is_chosen = |case: &Case| if takes_all { !unwanted.contains(&case.file) } else { wanted.contains(&case.file) };
    cases.retain(|case| is_chosen(case) || widens(case));

    let mut names = BTreeMap::<_, BTreeSet<_>>::new();
    for case in &cases {
        names.entry(&case.file).or_default().insert(&case.name);
    }
    for (file, names) in names {
        shim.emit(&json!({"planned": {"file": file, "cases": names.len()}}))?;
    }
    let left_out: BTreeSet<_> = shim.listed("cases_left_out").into_iter().collect();
    for case in cases.extract_if(.., |case| left_out.contains(&case.id())) {
        shim.emit_case(&case.file, &case.name, Outcome::Skipped, 0.0)?;
    }
    Ok(cases)
}

/// Runs one program after the other, as cargo does, and the cases of each side by side. Returns whether all passed.
fn run_all(trial: &Trial, cases: Vec<&Case>) -> Result<bool> {
    let mut has_passed = true;
    for cases in cases.chunk_by(|a, b| a.program == b.program) {
        let program = trial.program_of(cases[0]);
        let threads = thread_count(trial.shim, program).min(cases.len());
        let per_process = if program.harness == Harness::Rustdoc { cases.len().div_ceil(threads) } else { 1 };
        let failures = own_shim::side_by_side(threads, cases.chunks(per_process), |cases| {
            let ran = run_apart(trial, cases)?;
            if has_failed(&ran) {
                return Ok(Some((cases, ran)));
            }
            report_cases(trial.shim, cases, &ran).map(|()| None)
        })?;
        for (cases, mut ran) in failures.into_iter().flatten() {
            // In one process, tests may count up to get a port or a path of their own. Apart, they all get the same.
            if threads > 1 && program.harness == Harness::Libtest {
                ran = run_apart(trial, cases)?;
            }
            if has_failed(&ran) {
                eprintln!("{}", ran.output);
                has_passed = false;
            } else {
                let message = "failed beside other tests and passed alone; if it is not flaky, set RUST_TEST_THREADS=1";
                trial.shim.emit_notice(&cases[0].id(), message)?;
            }
            report_cases(trial.shim, cases, &ran)?;
        }
    }
    Ok(has_passed)
}

/// With a temporary folder of their own.
fn run_apart(trial: &Trial, cases: &[&Case]) -> Result<Ran> {
    let scratch = tempfile::Builder::new().prefix("gs").tempdir()?;
    Trial { scratch: Some(scratch.path()), ..*trial }.run(cases)?.context("a test without a limit has timed out")
}

fn has_failed(ran: &Ran) -> bool {
    ran.results.iter().any(|result| result.outcome == Outcome::Failed)
}

fn thread_count(shim: &Shim, program: &Program) -> usize {
    let name = "RUST_TEST_THREADS";
    let variable = program.start.variable(name).map(String::from).or(std::env::var(name).ok());
    let asked = program.options().threads.or(variable);
    let takes_turns = |file: &String| {
        let text = file.ends_with(".rs").then(|| read::read_text(&shim.root.join(file)).ok()).flatten();
        text.is_some_and(|text| SIGNS_OF_TAKING_TURNS.iter().any(|sign| text.contains(sign)))
    };
    match asked.and_then(|count| count.parse().ok()) {
        Some(count @ 1..) => count,
        _ if program.harness == Harness::Libtest && program.files.iter().any(takes_turns) => 1,
        _ => own_shim::cores(),
    }
}

fn report_cases(shim: &Shim, cases: &[&Case], ran: &Ran) -> Result<()> {
    for (case, result) in cases.iter().zip(&ran.results) {
        report(shim, Some(case), result.numbers.iter().copied())?;
        shim.emit_case(&case.file, &case.name, result.outcome, result.seconds)?;
        if result.outcome == Outcome::Failed {
            eprintln!("{} failed", case.id());
        }
    }
    Ok(())
}
