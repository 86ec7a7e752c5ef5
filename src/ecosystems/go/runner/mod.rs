//! `go test`. gapscan builds each package's test program with the project's own `go`, and runs it as `go test` does.

mod measure;
mod overlay;
mod package;
mod program;
mod switched;
mod toolchain;
mod transcript;
mod trials;

use std::process::Command;

use anyhow::{Result, bail};

use super::copies::hits::EVENTS_VARIABLE;
use crate::ecosystems::Runner;
use crate::execution::driver::{Abilities, Driver};
use crate::execution::job::{Job, Purpose};
use crate::execution::own_shim::{self, Shim};
use crate::execution::server::StartMode;
use crate::execution::work::{EVENTS, Work};
use crate::scan::index::Index;
use crate::workspace::paths;
use overlay::Overlay;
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

    fn command(&self, job: &Job, files: &[String], _purpose: Purpose, _work: &Work) -> Result<Command> {
        let mut command = own_shim::command(Runner::Go)?;
        command.args([RUN, job.dir]).args(files);
        Ok(command)
    }

    fn server_command(&self, job: &Job, mode: StartMode, _work: &Work) -> Result<Option<Command>> {
        let mut command = own_shim::command(Runner::Go)?;
        command.args([SERVE, job.dir, mode.argument()]);
        Ok(Some(command))
    }

    fn act_as_shim(&self, shim: &Shim) -> Result<u8> {
        let arguments: Vec<String> = shim.arguments.iter().map(|it| it.to_string_lossy().into()).collect();
        let [action, dir, rest @ ..] = &arguments[..] else { bail!("the shim needs an action and a folder") };
        let go = Toolchain::find(&shim.root.join(dir))?;
        if action == SERVE {
            return trials::serve(shim, &go, dir, rest == [StartMode::SharedImports.argument()]);
        }
        let files = if rest.is_empty() { shim.listed("wanted") } else { from_root(dir, rest) };
        if shim.mode == "mutant" { trials::run_one(shim, &go, &files) } else { measure::run(shim, &go, &files) }
    }

    fn case_id(&self, _index: &Index, file: &str, name: &str) -> Option<String> {
        Some(format!("./{} -run ^{name}$", paths::parent(file)))
    }

    fn check_installed(&self, job: &Job) -> Result<()> {
        Toolchain::find(&job.index.root.join(job.dir)).map(drop)
    }
}

fn from_root(dir: &str, files: &[String]) -> Vec<String> {
    files.iter().filter_map(|file| paths::follow(dir, file)).collect()
}

/// Makes every `go` that the user's own command starts build the copies, which then report for no test in particular.
pub fn watch_command(job: &Job, command: &mut Command, work: &Work) -> Result<()> {
    let go = Toolchain::find(&job.index.root)?;
    let overlay = Overlay::of_folder(&job.index.root, &work.path("swap"));
    let flags = go.flags_with(&overlay.write(&work.path("overlay.json"))?);
    // A result from the test cache has run nothing, and `vet` would judge the copies.
    command.env("GOFLAGS", format!("{flags} -count=1 -vet=off")).env(EVENTS_VARIABLE, work.path(EVENTS));
    Ok(())
}
