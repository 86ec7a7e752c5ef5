//! Runs some cases of one program in one process.

use std::fs::File;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};

use super::build::{Build, Harness, Program};
use super::cases::{self, Case};
use super::doctests;
use super::slot::Slot;
use super::transcript::Transcript;
use crate::execution::events::Outcome;
use crate::execution::own_shim::Shim;
use crate::execution::process::wait_until;

#[derive(Clone, Copy)]
pub struct Trial<'t> {
    pub shim: &'t Shim,
    pub slot: &'t Slot,
    pub build: &'t Build,
    pub switch: Option<u32>,
    pub deadline: Option<Instant>,
    /// The tests' temporary folder, if that is not the shim's.
    pub scratch: Option<&'t Path>,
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

impl<'t> Trial<'t> {
    /// Without a mutant or a limit.
    pub fn new(shim: &'t Shim, slot: &'t Slot, build: &'t Build) -> Self {
        Self { shim, slot, build, switch: None, deadline: None, scratch: None }
    }

    pub fn program_of(&self, case: &Case) -> &'t Program {
        &self.build.programs[case.program]
    }

    /// `None` if the deadline came first.
    pub fn run(&self, cases: &[&Case]) -> Result<Option<Ran>> {
        let (program, started) = (self.program_of(cases[0]), Instant::now());
        let Some((status, transcript)) = self.execute(self.command(cases))? else { return Ok(None) };
        let seconds = started.elapsed().as_secs_f64() / cases.len() as f64;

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

    /// Runs any command with this trial's switch. `None` if the deadline came first.
    pub fn execute(&self, mut command: Command) -> Result<Option<(ExitStatus, Transcript)>> {
        let path = tempfile::NamedTempFile::new_in(&self.shim.work)?.into_temp_path();
        let log = File::options().append(true).open(&path)?;
        let switch = self.switch.map(|switch| switch.to_string()).unwrap_or_default();
        command.env(self.slot.variable(), format!("{switch}:{}", path.display()));
        command.envs(self.scratch.map(|folder| ("TMPDIR", folder)));
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        let mut child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
        Ok(wait_until(&mut child, self.deadline)?.map(|status| (status, Transcript::read(&path))))
    }

    pub fn command(&self, cases: &[&Case]) -> Command {
        let program = self.program_of(cases[0]);
        let mut arguments: Vec<_> = cases.iter().flat_map(|case| &case.filters).cloned().collect();
        if let [only] = cases {
            arguments.extend(only.skips.iter().cloned());
        }
        if program.harness == Harness::Libtest {
            arguments.push("--exact".into());
        }
        if program.harness == Harness::Rustdoc || cases.len() > 1 {
            arguments.push("--test-threads=1".into());
        }
        cases::command(program, self.slot, arguments.into_iter())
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
