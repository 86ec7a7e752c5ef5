//! A package's built test program, and one run of it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tempfile::{NamedTempFile, TempDir};

use super::overlay::Overlay;
use super::package::Package;
use super::toolchain::Toolchain;
use super::transcript::{CaseResult, Transcript};
use crate::ecosystems::go::copies::hits::{EVENTS_VARIABLE, Hit, SWITCH_VARIABLE};
use crate::execution::events::Outcome;
use crate::execution::process::wait_until;

/// The pattern of one run stays well below every system's limit on an argument.
const MAX_PATTERN_BYTES: usize = if cfg!(windows) { 20_000 } else { 100_000 };

pub struct Program {
    /// Holds the program and its overlay's file.
    own: TempDir,
    path: PathBuf,
    overlay: PathBuf,
    package_folder: PathBuf,
    case_names: BTreeSet<String>,
}

#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub deadline: Option<Instant>,
    pub stops_at_failure: bool,
    pub switch: Option<u32>,
}

pub struct Run {
    pub transcript: Transcript,
    /// Those of the program and of the processes that it started.
    pub hits: BTreeSet<Hit>,
    pub has_succeeded: bool,
    pub has_timed_out: bool,
    pub duration: Duration,
}

/// The names in lists that each fit into one run. There is at least one list.
pub fn batches<'n>(names: impl IntoIterator<Item = &'n str>) -> Vec<BTreeSet<&'n str>> {
    let (mut batches, mut batch, mut bytes) = (Vec::new(), BTreeSet::new(), 0);
    for name in names {
        if bytes + name.len() > MAX_PATTERN_BYTES {
            batches.push(std::mem::take(&mut batch));
            bytes = 0;
        }
        bytes += name.len() + 1;
        batch.insert(name);
    }
    batches.push(batch);
    batches
}

impl Program {
    /// The inner error is the compiler's output.
    pub fn build(go: &Toolchain, package: &Package, overlay: &Overlay, work: &Path) -> Result<Result<Self, String>> {
        let own = TempDir::new_in(work)?;
        // Some code tells by this name that it is being tested.
        let name = package.folder.file_name().unwrap_or_default().to_string_lossy();
        let path = own.path().join(format!("{name}.test{}", std::env::consts::EXE_SUFFIX));
        let overlay = overlay.write(&own.path().join("overlay.json"))?;
        let built = package.build(go, &overlay, &path)?;
        let case_names = package.cases.iter().map(|case| case.name.clone()).collect();
        Ok(built.map(|_| Self { own, path, overlay, package_folder: package.folder.clone(), case_names }))
    }

    /// Runs the cases with these names in one process. The case during which it dies has failed.
    pub fn run(&self, go: &Toolchain, names: &BTreeSet<&str>, settings: Settings) -> Result<Run> {
        let (mut output, events) = (tempfile::tempfile_in(self.own.path())?, NamedTempFile::new_in(self.own.path())?);
        let mut command = self.command(go, names, settings)?;
        command.env(EVENTS_VARIABLE, events.path()).stdout(output.try_clone()?).stderr(output.try_clone()?);
        let started = Instant::now();
        let mut child = command.spawn().with_context(|| format!("cannot start {}", self.path.display()))?;
        let ending = wait_until(&mut child, settings.deadline)?;
        let (duration, has_succeeded) = (started.elapsed(), ending.is_some_and(|status| status.success()));
        // A mutant that loops may have printed without end.
        let output = if ending.is_some() { read_all(&mut output)? } else { String::new() };
        let mut transcript = Transcript::read(&output, names, has_succeeded);
        if let Some(name) = transcript.unfinished.clone().filter(|_| !transcript.has_failure()) {
            transcript.complaints += &format!("the test program ended during {name}\n");
            transcript.results.insert(name, CaseResult { outcome: Outcome::Failed, seconds: 0.0 });
        }
        let hits = String::from_utf8_lossy(&fs::read(events.path())?).lines().filter_map(Hit::of_event).collect();
        Ok(Run { transcript, hits, has_succeeded, has_timed_out: ending.is_none(), duration })
    }

    fn command(&self, go: &Toolchain, names: &BTreeSet<&str>, settings: Settings) -> Result<Command> {
        let mut command = Command::new(&self.path);
        command.args(go.test_flags()).arg("-test.v=true");
        if names.is_empty() || names.len() < self.case_names.len() {
            command.arg(format!("-test.run=^({})$", Vec::from_iter(names.iter().copied()).join("|")));
        }
        command.args(settings.stops_at_failure.then_some("-test.failfast"));
        command.current_dir(&self.package_folder).env("PWD", &self.package_folder).stdin(Stdio::null());
        // A program that a test builds gets the copies too.
        command.env("GOFLAGS", go.flags_with(&self.overlay)).env("PATH", go.search_path()?);
        command.env(SWITCH_VARIABLE, settings.switch.map(|number| number.to_string()).unwrap_or_default());
        Ok(command)
    }
}

fn read_all(file: &mut File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
