//! For a compiled language, gapscan itself is the shim: it starts itself again to build the tests, run them and report
//! their events.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::json;

use super::events::Outcome;
use super::job::Job;
use super::work::Work;
use crate::ecosystems::Runner;

const FLAG: &str = "--act-as-shim";
const RUNNER_ARGS: &str = "runner_args";

/// The program and first arguments of a shim. Any further ones reach
/// [`Driver::act_as_shim`](super::driver::Driver::act_as_shim).
pub fn words(runner: Runner) -> Result<[String; 3]> {
    let program = std::env::current_exe().context("cannot find gapscan's own program")?;
    Ok([program.to_string_lossy().into(), FLAG.into(), runner.name()])
}

/// The start of the command that runs a job.
pub fn command(runner: Runner, job: &Job, work: &Work) -> Result<Command> {
    work.list(RUNNER_ARGS, job.index.config.arguments_for(runner).iter())?;
    let [program, arguments @ ..] = words(runner)?;
    let mut command = Command::new(program);
    command.args(arguments);
    Ok(command)
}

/// `None` unless this process was started with [`words`].
pub fn run_if_asked() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    arguments.next().filter(|flag| flag == FLAG)?;
    let runner = Runner::from_str(arguments.next()?.to_str()?, false).ok()?;
    let status = Shim::of_this_process(arguments.collect()).and_then(|shim| runner.driver().act_as_shim(&shim));
    Some(ExitCode::from(status.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        1
    })))
}

/// What a shim was told, and its way to answer.
pub struct Shim {
    pub arguments: Vec<OsString>,
    pub root: PathBuf,
    /// The folder of [`super::work::Work`].
    pub work: PathBuf,
    /// As [`super::job::Job::load_shims`] sets it.
    pub mode: String,
}

impl Shim {
    fn of_this_process(arguments: Vec<OsString>) -> Result<Self> {
        let variable = |name| std::env::var_os(name).with_context(|| format!("{name} is not set"));
        let (root, work) = (variable("GAPSCAN_ROOT")?.into(), variable("GAPSCAN_WORK")?.into());
        Ok(Self { arguments, root, work, mode: variable("GAPSCAN_MODE")?.to_string_lossy().into() })
    }

    /// A list that [`super::work::Work::list`] left. One that is missing is empty.
    pub fn listed(&self, name: &str) -> Vec<String> {
        let text = std::fs::read_to_string(self.work.join(name)).unwrap_or_default();
        text.split_terminator('\0').map(String::from).collect()
    }

    /// What `gapscan.toml` has for this runner.
    pub fn runner_args(&self) -> Vec<String> {
        self.listed(RUNNER_ARGS)
    }

    pub fn is_for_baseline(&self) -> bool {
        self.mode == "lines"
    }

    /// Whether it runs a mutant, or the control for one.
    pub fn is_for_trial(&self) -> bool {
        self.mode == "mutant"
    }

    /// Reports an [`Event`](super::events::Event), such as `json!({"started": {}})`.
    pub fn emit(&self, event: &serde_json::Value) -> Result<()> {
        let mut events =
            std::fs::File::options().create(true).append(true).open(self.work.join(super::work::EVENTS))?;
        Ok(std::io::Write::write_all(&mut events, format!("{event}\n").as_bytes())?)
    }

    /// With an empty name, the outcome is that of the whole file.
    pub fn emit_case(&self, file: &str, name: &str, outcome: Outcome, seconds: f64) -> Result<()> {
        self.emit(&json!({"case": {"file": file, "name": name, "outcome": outcome, "seconds": seconds}}))
    }

    pub fn emit_notice(&self, file: &str, message: &str) -> Result<()> {
        self.emit(&json!({"notice": {"file": file, "message": message}}))
    }

    /// Keeps an error of gapscan's own from looking like a kill or a pass. Returns the exit status.
    pub fn emit_fault(&self, error: &anyhow::Error) -> Result<u8> {
        eprintln!("error: {error:#}");
        self.emit(&json!({"fault": {}}))?;
        Ok(1)
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Works through the tasks on so many threads. The results come in any order.
pub fn side_by_side<T: Send, R: Send>(
    threads: usize,
    tasks: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let waiting = Mutex::new(tasks);
    let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work_through = || std::iter::from_fn(next).map(&work).collect::<Result<Vec<R>>>();
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..threads).map(|_| scope.spawn(work_through)).collect();
        let mut results = Vec::new();
        for thread in threads {
            results.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(results)
    })
}
