//! What Python's runners share: the project's own interpreter, and what their shims report.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::execution::driver::Abilities;
use crate::execution::job::Job;
use crate::execution::server::StartMode;
use crate::execution::work::Work;
use crate::workspace::paths;

/// All of Python's runners end with status 5 if they find no test.
pub const SHARED_ABILITIES: Abilities = Abilities {
    takes_files: true,
    reports_cases: true,
    reports_finish: true,
    runs_single_cases: true,
    sees_outside_use: true,
    no_tests_status: Some(5),
    ..Abilities::NONE
};

pub const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

const INTERPRETER: &str = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };

/// The interpreter of a folder's own virtual environment.
pub fn environment_in(folder: &Path) -> Option<PathBuf> {
    [".venv", "venv"].iter().map(|name| folder.join(name).join(INTERPRETER)).find(|python| python.exists())
}

/// The interpreter of the nearest environment at or above a job's folder.
pub fn of_project(job: &Job) -> Option<PathBuf> {
    paths::ancestors(job.home).find_map(|folder| environment_in(&job.index.root.join(folder)))
}

/// `./shop/tests/test_cart.py` as `shop.tests.test_cart`.
pub fn module_name(file: &str) -> String {
    paths::split_extension(file.trim_start_matches("./")).0.replace('/', ".")
}

/// The start of a server's command, for a runner's module or script. It forks, which is only safe on Linux.
pub fn server(job: &Job, mode: StartMode, runner: &str) -> Result<Option<Command>> {
    if !cfg!(target_os = "linux") {
        return Ok(None);
    }
    let mut command = Command::new(find(job)?);
    command.args(["-m", "gapscan_serve", mode.argument(), runner]);
    Ok(Some(command))
}

/// Tells a server what its runner must be given for each test file.
pub fn list_labels(job: &Job, work: &Work, label: impl Fn(&str) -> String) -> Result<()> {
    let with_label = |file: String| {
        let label = label(&file);
        [file, label]
    };
    work.list("labels", job.files_or_all(&[]).into_iter().flat_map(with_label))
}

/// `$MUTANT_PYTHON`, else the nearest environment in the project, else the active one, else the one on the path.
pub fn find(job: &Job) -> Result<PathBuf> {
    let active = std::env::var_os("VIRTUAL_ENV").map(|folder| PathBuf::from(folder).join(INTERPRETER));
    let starts =
        |name: &&str| Command::new(name).arg("-V").stdin(Stdio::null()).output().is_ok_and(|it| it.status.success());
    (std::env::var_os("MUTANT_PYTHON").map(PathBuf::from))
        .or_else(|| of_project(job))
        .or(active.filter(|python| python.exists()))
        .or_else(|| ["python3", "python"].into_iter().find(starts).map(PathBuf::from))
        .context("found no Python; create the project's environment with `python3 -m venv .venv`, or activate it")
}
