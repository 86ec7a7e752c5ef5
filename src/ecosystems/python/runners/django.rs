//! Django's runner, `manage.py test`.

use std::process::Command;

use anyhow::Result;

use super::{interpreter, unittest};
use crate::execution::driver::{Abilities, Driver};
use crate::execution::job::{Job, Purpose};
use crate::execution::server::StartMode;
use crate::execution::work::Work;
use crate::scan::index::Index;
use crate::workspace::paths;

/// Without `--noinput` it would ask before it replaces a test database that an interrupted run left.
const ARGUMENTS: [&str; 2] = ["test", "--noinput"];

pub struct Django;

impl Driver for Django {
    fn abilities(&self) -> Abilities {
        Abilities { overshoots: true, lists_tests: true, ..interpreter::SHARED_ABILITIES }
    }

    fn command(&self, job: &Job, files: &[String], purpose: Purpose, _work: &Work) -> Result<Command> {
        let mut command = Command::new(interpreter::find(job)?);
        command.arg(script(job)).args(ARGUMENTS);
        if purpose == Purpose::Mutant {
            command.arg("--failfast");
        }
        // It takes dotted labels, which depend on the project's import path. A folder is a label too, and the shim then
        // keeps to the wanted files in it.
        let mut labels: Vec<_> = files.iter().map(|file| label(job, file)).collect();
        labels.sort_unstable();
        labels.dedup();
        command.args(labels);
        Ok(command)
    }

    fn server_command(&self, job: &Job, mode: StartMode, work: &Work) -> Result<Option<Command>> {
        let Some(mut command) = interpreter::server(job, mode, script(job))? else { return Ok(None) };
        command.args(ARGUMENTS).arg("--failfast");
        interpreter::list_labels(job, work, |file| label(job, file))?;
        Ok(Some(command))
    }

    /// A case's name is its label, as both follow the project's import path.
    fn case_id(&self, _index: &Index, file: &str, name: &str) -> Option<String> {
        unittest::class_and_method(file, name).map(|_| name.to_owned())
    }
}

fn script<'j>(job: &Job<'j>) -> &'j str {
    job.config.map_or("manage.py", paths::file_name)
}

fn label(job: &Job, file: &str) -> String {
    let module = interpreter::module_name(file);
    let top = paths::join(job.dir, module.split('.').next().unwrap_or_default());
    let is_importable = !module.contains(['-', ' ']) && !module.starts_with('.');
    let is_in_package = !module.contains('.') || job.index.find(&paths::join(&top, "__init__.py")).is_some();
    if is_importable && is_in_package { module } else { paths::parent(file).into() }
}
