//! unittest.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::Result;

use super::interpreter;
use crate::execution::driver::{Abilities, Driver};
use crate::execution::job::{Job, Purpose};
use crate::execution::process::prepend;
use crate::execution::work::Work;
use crate::workspace::paths;

pub struct Unittest;

impl Driver for Unittest {
    fn abilities(&self) -> Abilities {
        interpreter::SHARED_ABILITIES
    }

    fn command(&self, job: &Job, files: &[String], purpose: Purpose, _work: &Work) -> Result<Command> {
        let files = job.files_or_all(files);
        let mut command = Command::new(interpreter::find(job)?);
        command.args(["-m", "unittest"]).args((purpose == Purpose::Mutant).then_some("--failfast")).arg("--");
        command.args(files.iter().map(|file| file.trim_start_matches("./")));
        // As `unittest discover -s tests` would, so that tests find the helpers beside them.
        let here = job.index.root.join(job.dir);
        let folders = BTreeSet::from_iter(files.iter().map(|file| here.join(paths::parent(file))));
        for folder in folders.into_iter().filter(|folder| !folder.join("__init__.py").exists()) {
            prepend(&mut command, "PYTHONPATH", folder, interpreter::PATH_SEPARATOR);
        }
        Ok(command)
    }
}
