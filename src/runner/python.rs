//! What pytest and unittest share: the project's own interpreter, and the tracer's way into it.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::work::Work;
use super::{Job, Purpose, prepend};
use crate::layout::suites::Runner;
use crate::paths;

pub const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

/// `$MUTANT_PYTHON`, else the nearest environment in the project, else the active one, else the one on the path.
pub fn interpreter(job: &Job) -> Result<PathBuf> {
    let inside = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };
    let folders = paths::ancestors(job.dir).map(|folder| job.index.root.join(folder));
    let own = folders.flat_map(|folder| [".venv", "venv"].map(|name| folder.join(name)));
    let mut environments =
        own.chain(std::env::var_os("VIRTUAL_ENV").map(PathBuf::from)).map(|folder| folder.join(inside));
    let starts =
        |name: &&str| Command::new(name).arg("-V").stdin(Stdio::null()).output().is_ok_and(|it| it.status.success());
    (std::env::var_os("MUTANT_PYTHON").map(PathBuf::from))
        .or_else(|| environments.find(|python| python.exists()))
        .or_else(|| ["python3", "python"].into_iter().find(starts).map(PathBuf::from))
        .context("found no Python; create the project's environment with `python3 -m venv .venv`, or activate it")
}

pub fn prepare(job: &Job, command: &mut Command, purpose: Purpose, work: &Work) {
    prepend(command, "PYTHONPATH", work.shim("python"), PATH_SEPARATOR);
    if job.runner() != Some(Runner::Unittest) {
        prepend(command, "PYTEST_PLUGINS", "gapscan_pytest", ",");
        let cache = format!("cache_dir={}", work.path("pytest").display());
        prepend(command, "PYTEST_ADDOPTS", format!("-o {}", shlex::try_quote(&cache).unwrap_or_default()), " ");
    }
    if job.runner() != Some(Runner::Pytest) {
        command.env("GAPSCAN_UNITTEST", "1");
    } else {
        command.env("GAPSCAN_CHOSE_FILES", "1");
    }
    // No bytecode goes into the project. Many runs share a folder of it; for one, filling that would not pay.
    match purpose {
        Purpose::Measure => command.env("PYTHONDONTWRITEBYTECODE", "1"),
        _ => command
            .env_remove("PYTHONDONTWRITEBYTECODE")
            .env("PYTHONPYCACHEPREFIX", work.shim("bytecode"))
            .env("PYTHONHASHSEED", "0"),
    };
}
