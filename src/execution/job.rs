//! Runs a project's tests in child processes: a module for each runner, and what they share.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};

use super::process::{self, Ending};
use super::work::Work;
use crate::ecosystems::javascript::runners::script::Script;
use crate::ecosystems::javascript::runners::{jest, node, vitest};
use crate::ecosystems::python::runners::{django, interpreter, pytest, unittest};
use crate::ecosystems::{Language, Runner};
use crate::scan::index::{FileId, Index};
use crate::workspace::layout::suites::Suite;
use crate::workspace::paths;

/// The paths of one command stay well below every system's limit.
const MAX_PATH_BYTES: usize = if cfg!(windows) { 6_000 } else { 100_000 };

/// Tests that one command runs.
pub struct Job<'i> {
    pub index: &'i Index,
    pub launcher: Launcher,
    /// Where it is started.
    pub dir: &'i str,
    /// The folder that it is known by: its package's, where packages that share a config each have a job.
    pub home: &'i str,
    pub config: Option<&'i str>,
    pub suite: Option<&'i Suite>,
    pub script: Script,
    pub tests: Vec<FileId>,
    /// These are all the tests that the runner has there.
    pub is_whole: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Launcher {
    Runner(Runner),
    /// The user's own program and arguments.
    Words(Vec<OsString>),
    /// What `gapscan run` was last given for these tests. The shims keep it to the tests that are wanted.
    Remembered(Vec<String>),
    /// The user's own line for the shell. `{files}` or `{modules}` in it stands for the test files.
    Line(String),
}

impl Launcher {
    /// The user's own command, in the form that the shims keep to some tests.
    pub fn narrowable(&self) -> Self {
        match self {
            Self::Words(words) => Self::Remembered(words.iter().map(|word| word.to_string_lossy().into()).collect()),
            other => other.clone(),
        }
    }
}

/// What a run is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Only asks which files the runner collects.
    List,
    Measure,
    /// Finds which tests run which lines, before any mutant does.
    Baseline,
    /// Stops at the first failure.
    Mutant,
}

impl<'i> Job<'i> {
    pub fn runner(&self) -> Option<Runner> {
        if let Launcher::Runner(runner) = self.launcher { Some(runner) } else { None }
    }

    pub fn remembered_command(&self) -> Option<&[String]> {
        if let Launcher::Remembered(words) = &self.launcher { Some(words) } else { None }
    }

    pub fn command_to_remember(&self) -> Option<Vec<String>> {
        if let Launcher::Remembered(words) = self.launcher.narrowable() { Some(words) } else { None }
    }

    /// Whether its processes may run code of this language.
    pub fn may_run(&self, language: Language) -> bool {
        self.runner().is_none_or(|runner| runner.is_python() == (language == Language::Python))
    }

    pub fn name(&self) -> String {
        self.runner()
            .map_or("the test command".into(), |runner| format!("{} in {}", runner.name(), paths::shown(self.home)))
    }

    /// Whether it runs just the files that it is given.
    pub fn takes_files(&self) -> bool {
        match &self.launcher {
            Launcher::Runner(runner) => !matches!(runner, Runner::Unknown | Runner::Cypress),
            Launcher::Words(_) => false,
            Launcher::Remembered(_) => true,
            Launcher::Line(line) => line.contains("{files}") || line.contains("{modules}"),
        }
    }

    /// Whether its runner is known to report each case, so that silence is a fault.
    pub fn reports_cases(&self) -> bool {
        self.runner()
            .is_some_and(|runner| runner.is_python() || matches!(runner, Runner::Vitest | Runner::Jest | Runner::Node))
    }

    /// Whether gapscan chose the files, and not the runner or the user's command.
    pub fn has_chosen_files(&self) -> bool {
        !self.is_whole && self.takes_files()
    }

    /// The tests that a run of the job names. `None` leaves the choice to the runner.
    pub fn named_tests(&self) -> Option<&[FileId]> {
        (!self.is_whole || self.home != self.dir).then_some(&self.tests)
    }

    /// pytest has an exit status for that. It is no failure: the files may hold only helpers.
    pub fn found_no_tests(&self, ending: Ending) -> bool {
        (self.runner().is_some_and(Runner::is_python) || self.remembered_command().is_some())
            && ending == Ending::Exit(5)
    }

    /// Says how to install the runner, if that is why a run failed.
    pub fn check_installed(&self) -> Result<()> {
        if self.runner() == Some(Runner::Pytest) { pytest::check_installed(self) } else { Ok(()) }
    }

    /// Paths as the command is given them. None can be taken for an option.
    pub fn relative(&self, path: &str) -> String {
        format!("./{}", paths::from_folder(self.dir, path))
    }

    /// The commands that run these tests between them; with `None`, all that the runner finds by itself.
    pub fn commands(&self, tests: Option<&[FileId]>, purpose: Purpose, work: &Work) -> Result<Vec<Command>> {
        self.list_wanted(tests, work)?;
        let has_arguments = self.takes_files() && !matches!(self.launcher, Launcher::Remembered(_));
        let mut batches = vec![Vec::new()];
        let mut bytes = 0;
        for &test in tests.filter(|_| has_arguments).into_iter().flatten() {
            let path = self.relative(&self.index.file(test).path);
            bytes += path.len() + 9;
            if bytes > MAX_PATH_BYTES {
                batches.push(Vec::new());
                bytes = path.len();
            }
            batches.last_mut().expect("there is a batch").push(path);
        }
        batches.iter().map(|files| Ok(self.prepare(self.command(files, purpose, work)?, purpose, work))).collect()
    }

    /// Tells the shims which test files are wanted, for the commands that cannot be given just those.
    fn list_wanted(&self, tests: Option<&[FileId]>, work: &Work) -> Result<()> {
        let path = |test: FileId| &*self.index.file(test).path;
        work.list("wanted", tests.unwrap_or(&self.tests).iter().map(|&test| path(test)))?;
        let needs_help = matches!(self.launcher, Launcher::Remembered(_) | Launcher::Runner(Runner::Django));
        let mut unwanted = BTreeSet::new();
        if let Some(tests) = tests.filter(|_| needs_help) {
            unwanted.extend(self.index.runnable().map(|(id, _)| id));
            for test in tests {
                unwanted.remove(test);
            }
        }
        work.list("unwanted", unwanted.into_iter().map(path))
    }

    fn command(&self, files: &[String], purpose: Purpose, work: &Work) -> Result<Command> {
        let all = || self.tests.iter().map(|&test| self.relative(&self.index.file(test).path)).collect::<Vec<_>>();
        match &self.launcher {
            Launcher::Runner(Runner::Pytest) => pytest::command(self, files, purpose),
            Launcher::Runner(Runner::Unittest) if files.is_empty() => unittest::command(self, &all(), purpose),
            Launcher::Runner(Runner::Unittest) => unittest::command(self, files, purpose),
            Launcher::Runner(Runner::Django) => django::command(self, files, purpose),
            Launcher::Runner(Runner::Vitest) => vitest::command(self, files, purpose, work),
            Launcher::Runner(Runner::Jest) => jest::command(self, files, purpose, work),
            Launcher::Runner(Runner::Node) => {
                node::command(self, if files.is_empty() { all() } else { files.to_vec() }, work)
            }
            Launcher::Runner(runner) => node::other_runner(self, *runner, files),
            Launcher::Line(line) => Ok(process::shell(line, files)),
            Launcher::Words(words) => self.own_command(words),
            Launcher::Remembered(words) => self.own_command(words),
        }
    }

    fn own_command(&self, words: &[impl AsRef<OsStr>]) -> Result<Command> {
        let [program, arguments @ ..] = words else { bail!("the test command is empty") };
        let mut command = Command::new(program);
        command.args(arguments);
        Ok(command)
    }

    /// Makes every Python and Node.js process that the command starts load gapscan's shims.
    pub fn prepare(&self, mut command: Command, purpose: Purpose, work: &Work) -> Command {
        let mode = match purpose {
            Purpose::Measure if self.runner().is_none() => "calls-beside",
            Purpose::Measure => "calls",
            Purpose::List => "list",
            Purpose::Baseline => "lines",
            Purpose::Mutant => "mutant",
        };
        command.current_dir(self.index.root.join(self.dir)).env("GAPSCAN_MODE", mode);
        command.env("GAPSCAN_ROOT", &self.index.root).env("GAPSCAN_WORK", work.path(""));
        // These would be left from a test run that is running gapscan itself.
        for name in ["GAPSCAN_TEST", "GAPSCAN_NODE_TEST", "GAPSCAN_NARROW", "NODE_TEST_CONTEXT"] {
            command.env_remove(name);
        }
        if self.may_run(Language::Python) {
            interpreter::prepare(self, &mut command, purpose, work);
        }
        if self.may_run(Language::JavaScript) {
            node::prepare(self, &mut command, purpose, work);
        }
        command
    }
}

/// Puts `value` in front of what a variable holds, for this command.
pub fn prepend(command: &mut Command, name: &str, value: impl Into<OsString>, separator: &str) {
    let own = command.get_envs().find(|(key, _)| *key == name).and_then(|(_, value)| value.map(OsString::from));
    let mut value = value.into();
    if let Some(old) = own.or(std::env::var_os(name)).filter(|old| !old.is_empty()) {
        value.extend([separator.as_ref(), old.as_os_str()]);
    }
    command.env(name, value);
}

/// The nearest file of this relative path at or above a job's folder.
pub fn nearest(job: &Job, path: impl AsRef<Path>) -> Option<std::path::PathBuf> {
    job.index.root.join(job.dir).ancestors().map(|folder| folder.join(&path)).find(|file| file.exists())
}
