//! Some tests, and the commands that run them.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::process::Command;

use anyhow::{Result, bail};

use super::driver::{Abilities, Script};
use super::process::{self, Ending};
use super::work::Work;
use crate::ecosystems::{Language, Runner};
use crate::scan::index::{FileId, Index};
use crate::workspace::paths;

/// The paths of one command stay well below every system's limit.
const MAX_PATH_BYTES: usize = if cfg!(windows) { 6_000 } else { 100_000 };
/// What an argument costs beyond its text: a pointer and a zero byte.
const BYTES_PER_ARGUMENT: usize = 9;

/// In a user's line for the shell, these stand for the test files.
const FILES: &str = "{files}";
const MODULES: &str = "{modules}";

/// Tests that one command runs.
pub struct Job<'i> {
    pub index: &'i Index,
    pub launcher: Launcher,
    /// Where it is started.
    pub dir: &'i str,
    /// The folder that it is known by: its package's, where packages that share a config each have a job.
    pub home: &'i str,
    pub config: Option<&'i str>,
    /// A manifest or a config sets its runner up; it is not only guessed from the tests' names.
    pub has_suite: bool,
    pub script: Script,
    pub tests: Vec<FileId>,
    /// These are all the tests that the runner has there.
    pub is_whole: bool,
    /// Other jobs have the same runner and config, so the runner must not be left to find the tests itself.
    pub shares_config: bool,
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
    /// Finds which tests run which functions.
    Measure,
    /// Finds which tests run which lines, before any mutant does.
    Baseline,
    /// Stops at the first failure.
    Mutant,
}

impl Job<'_> {
    /// `None` for a command of the user's own.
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
        self.runner().map_or(self.index.languages().contains(language), |runner| runner.language() == language)
    }

    /// Whether its test files may share one process and its loaded modules.
    pub fn shares_modules(&self) -> bool {
        self.runner().is_none_or(|runner| runner.language().ecosystem().tests_share_modules())
    }

    pub fn name(&self) -> String {
        match self.runner() {
            Some(runner) => format!("{} in {}", runner.name(), paths::shown(self.home)),
            None => "the test command".into(),
        }
    }

    pub fn abilities(&self) -> Abilities {
        match &self.launcher {
            Launcher::Runner(runner) => runner.driver().abilities(),
            Launcher::Words(_) => Abilities::NONE,
            Launcher::Line(line) => {
                Abilities { takes_files: line.contains(FILES) || line.contains(MODULES), ..Abilities::NONE }
            }
            Launcher::Remembered(_) => {
                // It has presumably started the runner that these tests have.
                let runner = self.tests.first().map(|&test| self.index.runner_of(self.index.file(test)));
                let no_tests_status = runner.and_then(|runner| runner.driver().abilities().no_tests_status);
                Abilities { takes_files: true, overshoots: true, no_tests_status, ..Abilities::NONE }
            }
        }
    }

    /// Whether gapscan chose the files, and not the runner or the user's command.
    pub fn has_chosen_files(&self) -> bool {
        !self.is_whole && self.abilities().takes_files
    }

    /// The tests that a run of the job names. `None` leaves the choice to the runner.
    pub fn named_tests(&self) -> Option<&[FileId]> {
        let is_all_that_the_runner_finds = self.is_whole && !self.shares_config;
        if is_all_that_the_runner_finds { None } else { Some(&self.tests) }
    }

    pub fn found_no_tests(&self, ending: Ending) -> bool {
        self.abilities().no_tests_status.is_some_and(|status| ending == Ending::Exit(status))
    }

    /// Says how to install the runner, if that is why a run failed.
    pub fn check_installed(&self) -> Result<()> {
        self.runner().map_or(Ok(()), |runner| runner.driver().check_installed(self))
    }

    /// A path as the command is given it. It cannot be taken for an option.
    pub fn relative(&self, path: &str) -> String {
        format!("./{}", paths::from_folder(self.dir, path))
    }

    /// `files`, or all of the job's tests if there are none. It serves runners that do not find tests by themselves.
    pub fn files_or_all(&self, files: &[String]) -> Vec<String> {
        if !files.is_empty() {
            return files.to_vec();
        }
        self.tests.iter().map(|&test| self.relative(&self.index.file(test).path)).collect()
    }

    /// The commands that run these tests between them; with `None`, all that the runner finds by itself.
    pub fn commands(&self, tests: Option<&[FileId]>, purpose: Purpose, work: &Work) -> Result<Vec<Command>> {
        self.list_wanted(tests, work)?;
        let takes_arguments = self.abilities().takes_files && self.remembered_command().is_none();
        let mut commands = Vec::new();
        for files in self.batches(tests.filter(|_| takes_arguments).unwrap_or_default()) {
            let mut command = self.command(&files, purpose, work)?;
            self.load_shims(&mut command, purpose, work);
            commands.push(command);
        }
        Ok(commands)
    }

    /// The tests' paths, in lists that each fit on a command line. There is at least one list.
    fn batches(&self, tests: &[FileId]) -> Vec<Vec<String>> {
        let (mut batches, mut batch, mut bytes) = (Vec::new(), Vec::new(), 0);
        for &test in tests {
            let path = self.relative(&self.index.file(test).path);
            if bytes + path.len() > MAX_PATH_BYTES {
                batches.push(std::mem::take(&mut batch));
                bytes = 0;
            }
            bytes += path.len() + BYTES_PER_ARGUMENT;
            batch.push(path);
        }
        batches.push(batch);
        batches
    }

    /// Tells the shims which test files are wanted, for the commands that cannot be given just those.
    fn list_wanted(&self, tests: Option<&[FileId]>, work: &Work) -> Result<()> {
        let path = |test: FileId| &*self.index.file(test).path;
        work.list("wanted", tests.unwrap_or(&self.tests).iter().map(|&test| path(test)))?;
        let mut unwanted = BTreeSet::new();
        if let Some(tests) = tests.filter(|_| self.abilities().overshoots) {
            unwanted.extend(self.index.runnable().map(|(id, _)| id));
            for test in tests {
                unwanted.remove(test);
            }
        }
        work.list("unwanted", unwanted.into_iter().map(path))
    }

    fn command(&self, files: &[String], purpose: Purpose, work: &Work) -> Result<Command> {
        match &self.launcher {
            Launcher::Runner(runner) => runner.driver().command(self, files, purpose, work),
            Launcher::Line(line) => Ok(shell_command(line, files)),
            Launcher::Words(words) => program_command(words),
            Launcher::Remembered(words) => program_command(words),
        }
    }

    /// Makes every process that the command starts load gapscan's shims, and tells them what to do.
    pub fn load_shims(&self, command: &mut Command, purpose: Purpose, work: &Work) {
        let mode = match purpose {
            Purpose::List => "list",
            // The user's command may have a tracer of its own, which must not be displaced.
            Purpose::Measure if self.runner().is_none() => "calls-beside",
            Purpose::Measure => "calls",
            Purpose::Baseline => "lines",
            Purpose::Mutant => "mutant",
        };
        command.current_dir(self.index.root.join(self.dir)).env("GAPSCAN_MODE", mode);
        command.env("GAPSCAN_ROOT", &self.index.root).env("GAPSCAN_WORK", work.path(""));
        if matches!(purpose, Purpose::Baseline | Purpose::Mutant) {
            command.env("TMPDIR", work.scratch());
        }
        for language in Language::ALL {
            if self.may_run(language) {
                language.ecosystem().load_shims(self, command, purpose, work);
            }
        }
    }
}

/// The files are passed as arguments, so the shell never reads their names.
fn shell_command(line: &str, files: &[String]) -> Command {
    let mut command = process::shell(&line.replace(FILES, "\"$@\"").replace(MODULES, "\"$@\""));
    for file in files {
        let language = Language::of(file).filter(|_| line.contains(MODULES));
        let module = language.and_then(|language| language.ecosystem().module_name(file));
        command.arg(module.as_ref().unwrap_or(file));
    }
    command
}

fn program_command(words: &[impl AsRef<OsStr>]) -> Result<Command> {
    let [program, arguments @ ..] = words else { bail!("the test command is empty") };
    let mut command = Command::new(program);
    command.args(arguments);
    Ok(command)
}
