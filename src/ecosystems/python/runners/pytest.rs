//! pytest.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::interpreter;
use crate::execution::job::{Job, Purpose};
use crate::workspace::paths;

pub fn command(job: &Job, files: &[String], purpose: Purpose) -> Result<Command> {
    let mut command = Command::new(interpreter::interpreter(job)?);
    command.args(["-m", "pytest"]).args(options(purpose)).args(files.iter().map(|file| acceptable(file)));
    Ok(command)
}

pub fn options(purpose: Purpose) -> &'static [&'static str] {
    match purpose {
        Purpose::Measure => &["--continue-on-collection-errors"],
        Purpose::List => &["--collect-only", "-q"],
        Purpose::Baseline => &["--continue-on-collection-errors", "-q", "-p", "no:randomly"],
        Purpose::Mutant => &["-x", "-q", "-p", "no:randomly"],
    }
}

/// pytest reads brackets and `::` as part of a case's name, so the folder above them stands in for such a path.
pub fn acceptable(file: &str) -> &str {
    paths::ancestors(file).find(|path| !path.contains('[') && !path.contains("::")).unwrap_or(file)
}

pub fn check_installed(job: &Job) -> Result<()> {
    let python = interpreter::interpreter(job)?;
    let name = python.display();
    let asked = Command::new(&python).args(["-B", "-c", "import pytest"]).stdin(Stdio::null()).output();
    if !asked
        .with_context(|| format!("cannot start {name}; name the project's interpreter in MUTANT_PYTHON"))?
        .status
        .success()
    {
        bail!(
            "pytest is not installed for {name}; run `{name} -m pip install pytest`, or activate the project's environment"
        );
    }
    Ok(())
}
