//! `cargo test`. gapscan is its own shim here: it has cargo build a mirror of the project with its copies of the sources,
//! and then starts the test programs itself, as cargo would have.
//!
//! | file | job |
//! | --- | --- |
//! | `slot.rs`, `mirror.rs` | a folder in the cache to build in, and the project's files within it |
//! | `build.rs`, `messages.rs`, `start.rs` | running cargo; what it says; how it would start each program |
//! | `arguments.rs`, `workspace.rs`, `own_command.rs` | what the user has asked of cargo; of which packages; by a command |
//! | `cases.rs`, `modules.rs`, `doctests.rs`, `ids.rs` | the programs' tests; the file of each; how cargo is given one |
//! | `request.rs`, `trial.rs`, `transcript.rs` | the cases that a mutant meets; one process of them; what it said |
//! | `measure.rs`, `unbuilt.rs` | a run with probes; what it cannot see |
//! | `judge.rs`, `switched.rs`, `kept.rs` | a run with a mutant; the build with all switches; its compiled doctests |

mod arguments;
mod build;
mod cases;
mod doctests;
mod ids;
mod judge;
mod kept;
mod measure;
mod messages;
mod mirror;
mod modules;
pub mod own_command;
mod request;
mod slot;
mod start;
mod switched;
mod transcript;
mod trial;
mod unbuilt;
mod workspace;

use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::ecosystems::Runner;
use crate::execution::driver::{Abilities, Driver};
use crate::execution::job::{Job, Purpose};
use crate::execution::own_shim::{self, Shim};
use crate::execution::server::StartMode;
use crate::execution::work::Work;
use crate::scan::index::Index;
use crate::scan::syntax::STACK_BYTES;
use crate::workspace::paths;
use arguments::Arguments;

/// The list of the folders that hold Rust or its manifests, and that of all the job's test files.
const FOLDERS: &str = "rust_folders";
const JOB_TESTS: &str = "rust_tests";

pub struct CargoTest;

impl Driver for CargoTest {
    fn abilities(&self) -> Abilities {
        Abilities {
            takes_files: true,
            reports_cases: true,
            reports_finish: true,
            runs_single_cases: true,
            isolates_cases: true,
            compiles: true,
            ..Abilities::NONE
        }
    }

    fn command(&self, job: &Job, files: &[String], _purpose: Purpose, work: &Work) -> Result<Command> {
        let mut command = shim_command(job, work)?;
        command.arg("run").args(files);
        Ok(command)
    }

    fn server_command(&self, job: &Job, mode: StartMode, work: &Work) -> Result<Option<Command>> {
        let mut command = shim_command(job, work)?;
        command.arg(if mode == StartMode::SharedImports { "serve-switched" } else { "serve" });
        Ok(Some(command))
    }

    fn act_as_shim(&self, shim: &Shim) -> Result<u8> {
        // Sources may be nested deeply.
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || act(shim))?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn case_id(&self, index: &Index, file: &str, name: &str) -> Option<String> {
        ids::of_case(index, file, name)
    }

    fn whole_file_id(&self, index: &Index, file: &str) -> Option<String> {
        ids::of_file(index, file)
    }

    fn check_installed(&self, job: &Job) -> Result<()> {
        let version = Command::new("cargo").arg("--version").current_dir(job.index.root.join(job.dir)).output();
        match version {
            Ok(version) if version.status.success() => Ok(()),
            Ok(version) => bail!("cargo does not start: {}", String::from_utf8_lossy(&version.stderr).trim()),
            Err(_) => bail!("cargo is not installed; install Rust with rustup, or put its cargo on the PATH"),
        }
    }
}

fn shim_command(job: &Job, work: &Work) -> Result<Command> {
    if !cfg!(unix) {
        bail!("gapscan runs Rust's tests only on Linux and macOS; use WSL, or `gapscan ingest` with an lcov report");
    }
    list_job(job, work)?;
    own_shim::command(Runner::Cargo, job, work)
}

fn list_job(job: &Job, work: &Work) -> Result<()> {
    let code = job.index.files.iter().filter(|file| file.language == Runner::Cargo.language());
    let mut folders: Vec<_> = code.map(|file| paths::parent(&file.path)).collect();
    folders.dedup();
    work.list(FOLDERS, folders.into_iter())?;
    work.list(JOB_TESTS, job.tests.iter().map(|&test| &*job.index.file(test).path))
}

fn act(shim: &Shim) -> Result<u8> {
    let (verb, rest) = shim.arguments.split_first().context("the shim was given no task")?;
    let rest: Vec<String> = rest.iter().map(|word| word.to_string_lossy().into()).collect();
    let configured = || Arguments::configured(shim.runner_args());
    match verb.to_str().unwrap_or_default() {
        start::NOTE => start::note(shim, rest),
        kept::KEEP => kept::keep(&rest),
        own_command::STAND_IN => own_command::stand_in(shim, &rest),
        "serve-switched" => judge::serve_switched(shim, &configured()),
        "serve" => judge::serve(shim, &configured()),
        _ => run(shim, &configured(), &from_root(shim, rest.iter())?),
    }
}

/// With no `files`, it runs all that cargo would, but for the list `unwanted`.
fn run(shim: &Shim, arguments: &Arguments, files: &[String]) -> Result<u8> {
    if shim.is_for_trial() { judge::once(shim, arguments, files) } else { measure::run(shim, arguments, files) }
}

/// Turns paths from the job's folder into paths from the project's root.
fn from_root(shim: &Shim, files: impl Iterator<Item = impl AsRef<str>>) -> Result<Vec<String>> {
    let folder = std::env::current_dir()?;
    Ok(files.filter_map(|file| paths::relative_to(&shim.root, &folder.join(file.as_ref()))).collect())
}
