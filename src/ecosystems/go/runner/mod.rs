//! `go test`. gapscan builds each package's test program with the project's own `go`, and runs it as `go test` does.

mod measure;
mod overlay;
pub mod own_command;
mod package;
mod program;
mod switched;
mod toolchain;
mod transcript;
mod trials;

use std::process::Command;

use anyhow::{Result, bail};

use crate::ecosystems::Runner;
use crate::execution::driver::{Abilities, Driver};
use crate::execution::job::{Job, Purpose};
use crate::execution::own_shim::{self, Shim};
use crate::execution::server::StartMode;
use crate::execution::work::Work;
use crate::scan::index::Index;
use crate::workspace::paths;
use toolchain::Toolchain;

/// The shim's first argument. The job's folder follows, and then the files or the server's start mode.
const RUN: &str = "run";
const SERVE: &str = "serve";

pub struct GoTest;

impl Driver for GoTest {
    fn abilities(&self) -> Abilities {
        Abilities {
            takes_files: true,
            reports_cases: true,
            reports_finish: true,
            runs_single_cases: true,
            compiles: true,
            ..Abilities::NONE
        }
    }

    fn command(&self, job: &Job, files: &[String], _purpose: Purpose, work: &Work) -> Result<Command> {
        let mut command = own_shim::command(Runner::Go, job, work)?;
        command.args([RUN, job.dir]).args(files);
        Ok(command)
    }

    fn server_command(&self, job: &Job, mode: StartMode, work: &Work) -> Result<Option<Command>> {
        let mut command = own_shim::command(Runner::Go, job, work)?;
        command.args([SERVE, job.dir, mode.argument()]);
        Ok(Some(command))
    }

    fn act_as_shim(&self, shim: &Shim) -> Result<u8> {
        let arguments: Vec<String> = shim.arguments.iter().map(|it| it.to_string_lossy().into()).collect();
        let [action, dir, rest @ ..] = &arguments[..] else { bail!("the shim needs an action and a folder") };
        let go = Toolchain::find(&shim.root.join(dir), &shim.runner_args())?;
        if action == SERVE {
            return trials::serve(shim, &go, dir, rest == [StartMode::SharedImports.argument()]);
        }
        let files = if rest.is_empty() { shim.listed("wanted") } else { from_root(dir, rest) };
        if shim.is_for_trial() { trials::run_one(shim, &go, &files) } else { measure::run(shim, &go, &files) }
    }

    fn case_id(&self, _index: &Index, file: &str, name: &str) -> Option<String> {
        Some(format!("./{} -run ^{name}$", paths::parent(file)))
    }

    fn whole_file_id(&self, _index: &Index, file: &str) -> Option<String> {
        Some(format!("./{}", paths::parent(file)))
    }

    fn check_installed(&self, job: &Job) -> Result<()> {
        Toolchain::find(&job.index.root.join(job.dir), job.index.config.arguments_for(Runner::Go)).map(drop)
    }
}

fn from_root(dir: &str, files: &[String]) -> Vec<String> {
    files.iter().filter_map(|file| paths::follow(dir, file)).collect()
}
