//! pytest.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashMap;

use super::interpreter;
use crate::execution::driver::{Abilities, Driver};
use crate::execution::job::{Job, Purpose};
use crate::execution::server::StartMode;
use crate::execution::work::Work;
use crate::scan::index::{FileId, Index};
use crate::workspace::paths;

pub struct Pytest;

impl Driver for Pytest {
    fn abilities(&self) -> Abilities {
        Abilities { lists_tests: true, ..interpreter::SHARED_ABILITIES }
    }

    fn command(&self, job: &Job, files: &[String], purpose: Purpose, _work: &Work) -> Result<Command> {
        let mut command = Command::new(interpreter::find(job)?);
        command.args(["-m", "pytest"]).args(options(purpose)).args(files.iter().map(|file| self.argument_for(file)));
        Ok(command)
    }

    fn server_command(&self, job: &Job, mode: StartMode, _work: &Work) -> Result<Option<Command>> {
        let Some(mut command) = interpreter::server(job, mode, "pytest")? else { return Ok(None) };
        command.args(options(Purpose::Mutant));
        Ok(Some(command))
    }

    /// pytest reads brackets and `::` as part of a case's name, so the folder above them stands in for such a path.
    fn argument_for<'f>(&self, file: &'f str) -> &'f str {
        paths::ancestors(file).find(|path| !path.contains('[') && !path.contains("::")).unwrap_or(file)
    }

    fn case_id(&self, _index: &Index, file: &str, name: &str) -> Option<String> {
        // pytest takes a word that starts so for an option, or for a file of arguments.
        let start = if file.starts_with(['-', '@']) { "./" } else { "" };
        let is_nameable = !name.is_empty() && !name.contains(char::is_control) && self.argument_for(file) == file;
        is_nameable.then(|| format!("{start}{file}::{name}"))
    }

    fn check_installed(&self, job: &Job) -> Result<()> {
        let python = interpreter::find(job)?;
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

    fn needs_a_process_per_package(&self, index: &Index, dir: &str, tests: &[FileId]) -> bool {
        let folders: BTreeSet<_> =
            tests.iter().map(|&test| &index.layout.packages.get(index.file(test).package).dir).collect();
        let has_own_environment =
            |folder: &&String| *folder != dir && interpreter::environment_in(&index.root.join(folder)).is_some();
        folders.iter().any(has_own_environment) || have_clashing_modules(index, tests)
    }
}

fn options(purpose: Purpose) -> &'static [&'static str] {
    match purpose {
        Purpose::Measure => &["--continue-on-collection-errors"],
        Purpose::List => &["--collect-only", "-q"],
        Purpose::Baseline => &["--continue-on-collection-errors", "-q", "-p", "no:randomly"],
        Purpose::Mutant => &["-x", "-q", "-p", "no:randomly"],
    }
}

/// Whether tests of two packages are imported under one top-level name, such as `tests`.
fn have_clashing_modules(index: &Index, tests: &[FileId]) -> bool {
    let mut packages_by_name = FxHashMap::default();
    for test in tests.iter().map(|&test| index.file(test)) {
        let is_package =
            |folder: &&str| !folder.is_empty() && index.find(&paths::join(folder, "__init__.py")).is_some();
        let top = paths::ancestors(paths::parent(&test.path)).take_while(is_package).last().unwrap_or(&test.path);
        if *packages_by_name.entry(paths::file_name(top)).or_insert(test.package) != test.package {
            return true;
        }
    }
    false
}
