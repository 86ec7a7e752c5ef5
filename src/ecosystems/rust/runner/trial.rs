//! Runs some cases of one program in one process.

use std::fs::{self, File};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::json;

use super::build::{Build, Harness};
use super::cases::Case;
use super::doctests;
use super::slot::Slot;
use super::transcript::Transcript;
use crate::execution::own_shim::Shim;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Skipped,
    Passed,
    Failed,
}

#[derive(Clone, Copy)]
pub struct Trial<'t> {
    pub shim: &'t Shim,
    pub slot: &'t Slot,
    pub build: &'t Build,
    pub switch: Option<u32>,
    pub deadline: Option<Instant>,
}

pub struct Ran {
    /// One for each case. If several of libtest's ran together and one failed, all have.
    pub results: Vec<CaseResult>,
    pub output: String,
}

pub struct CaseResult {
    pub outcome: Outcome,
    pub seconds: f64,
    /// What its probes reported.
    pub numbers: Vec<u64>,
}

impl CaseResult {
    pub fn emit(&self, case: &Case, shim: &Shim) -> Result<()> {
        let Self { outcome, seconds, .. } = self;
        shim.emit(&json!({"case": {"file": case.file, "name": case.name, "outcome": outcome, "seconds": seconds}}))
    }
}

impl Trial<'_> {
    /// `None` if the deadline came first.
    pub fn run(&self, cases: &[&Case]) -> Result<Option<Ran>> {
        let program = &self.build.programs[cases[0].program];
        let path = tempfile::NamedTempFile::new_in(&self.shim.work)?.into_temp_path();
        let log = File::options().append(true).open(&path)?;
        let mut command = self.command(cases);
        let switch = self.switch.map(|switch| switch.to_string()).unwrap_or_default();
        command.env(self.slot.variable(), format!("{switch}:{}", path.display()));
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        let started = Instant::now();
        let mut child = command.spawn().with_context(|| format!("cannot start the tests of {}", program.root))?;
        let Some(status) = wait(&mut child, self.deadline)? else { return Ok(None) };
        let seconds = started.elapsed().as_secs_f64() / cases.len() as f64;

        let transcript = Transcript::read(&path);
        let mut results = Vec::new();
        if program.harness == Harness::Rustdoc {
            let found = doctests::results(&transcript, program, self.shim, self.slot);
            let is_unexplained = !status.success() && found.values().all(|(outcome, _)| *outcome != Outcome::Failed);
            for case in cases {
                let own = found.get(&case.id()).filter(|_| !is_unexplained).cloned();
                let (outcome, numbers) = own.unwrap_or((Outcome::Failed, Vec::new()));
                results.push(CaseResult { outcome, seconds, numbers });
            }
        } else {
            let outcome = outcome_of(status, program.harness, &transcript, cases.len());
            let result = |_| CaseResult { outcome, seconds, numbers: transcript.numbers().collect() };
            results.extend(cases.iter().map(result));
        }
        let mut output = transcript.output;
        if !output.contains("test result: FAILED") {
            output += &format!("the process ended with {status}\n");
        }
        Ok(Some(Ran { results, output }))
    }

    fn command(&self, cases: &[&Case]) -> Command {
        let (program, filters) = (&self.build.programs[cases[0].program], cases.iter().map(|case| &case.filter));
        if program.harness == Harness::Rustdoc {
            let mut command = doctests::command(program, self.slot);
            command.arg("--test-args=--test-threads=1").args(filters.map(|filter| format!("--test-args={filter}")));
            // Output in the midst of a result's line would hide that.
            command.env_remove("RUST_TEST_NOCAPTURE");
            return command;
        }
        let mut command = program.start.command(&program.start.words[0], self.slot);
        if program.harness == Harness::Libtest {
            command.arg("--exact").args(filters).args((cases.len() > 1).then_some("--test-threads=1"));
        }
        command
    }
}

/// A test that ends its process has not passed, whatever the status.
fn outcome_of(status: ExitStatus, harness: Harness, transcript: &Transcript, cases: usize) -> Outcome {
    match (transcript.count("passed"), transcript.count("ignored")) {
        _ if !status.success() => Outcome::Failed,
        _ if harness == Harness::Own => Outcome::Passed,
        (Some(0), Some(ignored)) if ignored == cases => Outcome::Skipped,
        (Some(passed), Some(ignored)) if passed + ignored == cases => Outcome::Passed,
        _ => Outcome::Failed,
    }
}

/// `None` if the deadline came first, at which the child is killed with all that it has started.
pub fn wait(child: &mut Child, deadline: Option<Instant>) -> Result<Option<ExitStatus>> {
    let Some(deadline) = deadline else { return Ok(Some(child.wait()?)) };
    let started = Instant::now();
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep((started.elapsed() / 8).clamp(Duration::from_micros(200), Duration::from_millis(5)));
    }
    let descendants = descendants_of(child.id());
    child.kill()?;
    if !descendants.is_empty() {
        Command::new("/bin/sh").args(["-c", "kill -s KILL \"$@\"", "sh"]).args(descendants).output()?;
    }
    child.wait()?;
    Ok(None)
}

/// Only Linux tells. Elsewhere they end with the shim's process group.
fn descendants_of(process: u32) -> Vec<String> {
    let (mut found, mut parents) = (Vec::new(), vec![process.to_string()]);
    while let Some(parent) = parents.pop() {
        for thread in fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten() {
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            parents.extend(children.split_whitespace().map(String::from));
            found.extend(children.split_whitespace().map(String::from));
        }
    }
    found
}
