//! What Python's runners share: the project's own interpreter, and the tracer's way into it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::ecosystems::Runner;
use crate::execution::job::{Job, Purpose, prepend};
use crate::execution::work::Work;
use crate::workspace::paths;

pub const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

const INTERPRETER: &str = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };

/// The interpreter of a folder's own virtual environment.
pub fn environment_in(folder: &Path) -> Option<PathBuf> {
    [".venv", "venv"].iter().map(|name| folder.join(name).join(INTERPRETER)).find(|python| python.exists())
}

/// `./shop/tests/test_cart.py` as `shop.tests.test_cart`.
pub fn module_name(file: &str) -> String {
    paths::split_extension(file.trim_start_matches("./")).0.replace('/', ".")
}

/// `$MUTANT_PYTHON`, else the nearest environment in the project, else the active one, else the one on the path.
pub fn interpreter(job: &Job) -> Result<PathBuf> {
    let own = paths::ancestors(job.home).find_map(|folder| environment_in(&job.index.root.join(folder)));
    let active = std::env::var_os("VIRTUAL_ENV").map(|folder| PathBuf::from(folder).join(INTERPRETER));
    let starts =
        |name: &&str| Command::new(name).arg("-V").stdin(Stdio::null()).output().is_ok_and(|it| it.status.success());
    (std::env::var_os("MUTANT_PYTHON").map(PathBuf::from))
        .or(own)
        .or(active.filter(|python| python.exists()))
        .or_else(|| ["python3", "python"].into_iter().find(starts).map(PathBuf::from))
        .context("found no Python; create the project's environment with `python3 -m venv .venv`, or activate it")
}

pub fn prepare(job: &Job, command: &mut Command, purpose: Purpose, work: &Work) {
    prepend(command, "PYTHONPATH", work.shim("python/shims"), PATH_SEPARATOR);
    if matches!(job.runner(), None | Some(Runner::Pytest)) {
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
        Purpose::Measure | Purpose::List => command.env("PYTHONDONTWRITEBYTECODE", "1"),
        _ => command
            .env_remove("PYTHONDONTWRITEBYTECODE")
            .env("PYTHONPYCACHEPREFIX", work.shim("bytecode"))
            .env("PYTHONHASHSEED", "0"),
    };
}
