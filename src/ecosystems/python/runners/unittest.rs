//! unittest.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::Result;

use super::interpreter;
use crate::execution::driver::{Abilities, Driver};
use crate::execution::job::{Job, Purpose};
use crate::execution::process::prepend;
use crate::execution::server::StartMode;
use crate::execution::work::Work;
use crate::scan::index::Index;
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
        add_folders_to_path(&mut command, job, &files);
        Ok(command)
    }

    fn server_command(&self, job: &Job, mode: StartMode, work: &Work) -> Result<Option<Command>> {
        let Some(mut command) = interpreter::server(job, mode, "unittest")? else { return Ok(None) };
        command.args(["--failfast", "--"]);
        add_folders_to_path(&mut command, job, &job.files_or_all(&[]));
        interpreter::list_labels(job, work, |file| file.trim_start_matches("./").into())?;
        Ok(Some(command))
    }

    /// A case's name starts with its module as it was imported, which depends on the folder where the search began.
    fn case_id(&self, _index: &Index, file: &str, name: &str) -> Option<String> {
        let class_and_method = class_and_method(file, name)?;
        let has_dotted_name = !paths::split_extension(file).0.contains('.') && !file.starts_with('-');
        has_dotted_name.then(|| format!("{}.{class_and_method}", interpreter::module_name(file)))
    }
}

/// As `unittest discover -s tests` would, so that tests find the helpers beside them.
fn add_folders_to_path(command: &mut Command, job: &Job, files: &[String]) {
    let here = job.index.root.join(job.dir);
    let folders = BTreeSet::from_iter(files.iter().map(|file| here.join(paths::parent(file))));
    for folder in folders.into_iter().filter(|folder| !folder.join("__init__.py").exists()) {
        prepend(command, "PYTHONPATH", folder, interpreter::PATH_SEPARATOR);
    }
}

/// The `Class.method` of a case named `module.Class.method`, if the module is the one in `file`. No label leads to any
/// other case, such as a doctest, or one whose class was made in a function.
pub fn class_and_method<'n>(file: &str, name: &'n str) -> Option<&'n str> {
    let (last_but_one_dot, _) = name.rmatch_indices('.').nth(1)?;
    let (module, class_and_method) = (&name[..last_but_one_dot], &name[last_but_one_dot + 1..]);
    let own_module = interpreter::module_name(file);
    let is_own = format!(".{}", own_module.trim_end_matches(".__init__")).ends_with(&format!(".{module}"));
    (is_own && !name.contains(char::is_control)).then_some(class_and_method)
}
