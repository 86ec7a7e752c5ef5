//! For a compiled language, gapscan itself is the shim: it starts itself again to build the tests, run them and report
//! their events.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::ecosystems::Runner;

const FLAG: &str = "--act-as-shim";

/// The arguments that are added to this command reach [`Driver::act_as_shim`](super::driver::Driver::act_as_shim).
pub fn command(runner: Runner) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe().context("cannot find gapscan's own program")?);
    command.args([FLAG, &runner.name()]);
    Ok(command)
}

/// `None` unless this process was started by [`command`].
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

    /// Reports an [`Event`](super::events::Event), such as `json!({"started": {}})`.
    pub fn emit(&self, event: &serde_json::Value) -> Result<()> {
        let mut events =
            std::fs::File::options().create(true).append(true).open(self.work.join(super::work::EVENTS))?;
        Ok(std::io::Write::write_all(&mut events, format!("{event}\n").as_bytes())?)
    }
}
