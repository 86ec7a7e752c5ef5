//! Runs a project's tests in child processes: a module for each runner, and what they share.

pub mod events;
mod jest;
mod node;
pub mod process;
mod pytest;
mod python;
pub mod server;
mod unittest;
mod vitest;
pub mod work;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};

use crate::index::{FileId, Index};
use crate::lang::Language;
use crate::layout::suites::{Runner, Suite};
use crate::paths;
use process::Ending;
use work::Work;

/// The paths of one command stay well below every system's limit.
const MAX_PATH_BYTES: usize = if cfg!(windows) { 6_000 } else { 100_000 };

/// Tests that one command runs.
pub struct Job<'i> {
    pub index: &'i Index,
    pub launcher: Launcher,
    /// Where it is started.
    pub dir: &'i str,
    suite: Option<&'i Suite>,
    pub tests: Vec<FileId>,
    /// These are all the tests that the runner has there.
    pub is_whole: bool,
}

#[derive(Clone, PartialEq)]
pub enum Launcher {
    Runner(Runner),
    /// The user's own program and arguments.
    Words(Vec<OsString>),
    /// The user's own line for the shell. `{files}` in it stands for the test files.
    Line(String),
}

/// What a run is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Measure,
    /// Finds which tests run which lines, before any mutant does.
    Baseline,
    /// Stops at the first failure.
    Mutant,
}

impl<'i> Job<'i> {
    /// One job for each runner and config. `own` replaces them all.
    pub fn plan(index: &'i Index, tests: &[FileId], own: Option<Launcher>) -> Vec<Self> {
        let is_wanted = !tests.is_empty() || index.runnable().next().is_none();
        if let Some(launcher) = own.or(index.config.test_command.clone().filter(|_| is_wanted).map(Launcher::Line)) {
            let is_whole = tests.len() == index.runnable().count();
            return vec![Self { index, launcher, dir: "", suite: None, tests: tests.to_vec(), is_whole }];
        }
        let mut jobs = BTreeMap::new();
        for (id, test) in index.runnable() {
            let runner = index.runner_of(test);
            let suite = index.suite_of(test).filter(|suite| suite.runner == runner);
            let (config, package) =
                (suite.and_then(|suite| suite.config.as_deref()), &index.layout.packages.get(test.package).dir);
            let dir = config.map(paths::parent).or(suite.map(|suite| suite.dir.as_str())).unwrap_or(package);
            let new =
                || Self { index, launcher: Launcher::Runner(runner), dir, suite, tests: Vec::new(), is_whole: true };
            let job = jobs.entry((dir, runner, config)).or_insert_with(new);
            match tests.binary_search(&id) {
                Ok(_) => job.tests.push(id),
                Err(_) => job.is_whole = false,
            }
        }
        jobs.into_values().filter(|job| !job.tests.is_empty()).collect()
    }

    pub fn runner(&self) -> Option<Runner> {
        if let Launcher::Runner(runner) = self.launcher { Some(runner) } else { None }
    }

    /// Whether its processes may run code of this language.
    pub fn may_run(&self, language: Language) -> bool {
        self.runner().is_none_or(|runner| runner.is_python() == (language == Language::Python))
    }

    pub fn name(&self) -> String {
        self.runner()
            .map_or("the test command".into(), |runner| format!("{} in {}", runner.name(), paths::shown(self.dir)))
    }

    /// Whether it runs just the files that it is given.
    pub fn takes_files(&self) -> bool {
        match &self.launcher {
            Launcher::Runner(runner) => !matches!(runner, Runner::Unknown | Runner::Cypress),
            Launcher::Words(_) => false,
            Launcher::Line(line) => line.contains("{files}"),
        }
    }

    /// pytest has an exit status for that. It is no failure: the files may hold only helpers.
    pub fn found_no_tests(&self, ending: Ending) -> bool {
        self.runner().is_some_and(Runner::is_python) && ending == Ending::Exit(5)
    }

    /// Says how to install the runner, if that is why a run failed.
    pub fn check_installed(&self) -> Result<()> {
        if self.runner() == Some(Runner::Pytest) { pytest::check_installed(self) } else { Ok(()) }
    }

    /// Paths as the command is given them. None can be taken for an option.
    fn relative(&self, path: &str) -> String {
        format!("./{}", paths::from_folder(self.dir, path))
    }

    /// The commands that run these tests between them; with `None`, all that the runner finds by itself.
    pub fn commands(&self, tests: Option<&[FileId]>, purpose: Purpose, work: &Work) -> Result<Vec<Command>> {
        let mut batches = vec![Vec::new()];
        let mut bytes = 0;
        for &test in tests.filter(|_| self.takes_files()).into_iter().flatten() {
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

    fn command(&self, files: &[String], purpose: Purpose, work: &Work) -> Result<Command> {
        let all = || self.tests.iter().map(|&test| self.relative(&self.index.file(test).path)).collect::<Vec<_>>();
        match &self.launcher {
            Launcher::Runner(Runner::Pytest) => pytest::command(self, files, purpose),
            Launcher::Runner(Runner::Unittest) if files.is_empty() => unittest::command(self, &all(), purpose),
            Launcher::Runner(Runner::Unittest) => unittest::command(self, files, purpose),
            Launcher::Runner(Runner::Vitest) => vitest::command(self, files, purpose, work),
            Launcher::Runner(Runner::Jest) => jest::command(self, files, purpose, work),
            Launcher::Runner(Runner::Node) => {
                Ok(node::command(self, if files.is_empty() { all() } else { files.to_vec() }, work))
            }
            Launcher::Runner(runner) => node::other_runner(self, *runner, files),
            Launcher::Line(line) => Ok(process::shell(line, files)),
            Launcher::Words(words) => {
                let [program, arguments @ ..] = &words[..] else { bail!("the test command is empty") };
                let mut command = Command::new(program);
                command.args(arguments);
                Ok(command)
            }
        }
    }

    /// Makes every Python and Node.js process that the command starts load gapscan's shims.
    fn prepare(&self, mut command: Command, purpose: Purpose, work: &Work) -> Command {
        let mode = match purpose {
            Purpose::Measure if self.runner().is_none() => "calls-beside",
            Purpose::Measure => "calls",
            Purpose::Baseline => "lines",
            Purpose::Mutant => "mutant",
        };
        command.current_dir(self.index.root.join(self.dir)).env("GAPSCAN_MODE", mode);
        command.env("GAPSCAN_ROOT", &self.index.root).env("GAPSCAN_WORK", work.path(""));
        // These would be left from a test run that is running gapscan itself.
        for name in ["GAPSCAN_TEST", "GAPSCAN_NODE_TEST", "NODE_TEST_CONTEXT"] {
            command.env_remove(name);
        }
        if self.may_run(Language::Python) {
            python::prepare(self, &mut command, purpose, work);
        }
        if self.may_run(Language::JavaScript) {
            node::prepare(&mut command, purpose, work);
        }
        command
    }
}

/// Puts `value` in front of what a variable holds, for this command.
fn prepend(command: &mut Command, name: &str, value: impl Into<OsString>, separator: &str) {
    let own = command.get_envs().find(|(key, _)| *key == name).and_then(|(_, value)| value.map(OsString::from));
    let mut value = value.into();
    if let Some(old) = own.or(std::env::var_os(name)).filter(|old| !old.is_empty()) {
        value.extend([separator.as_ref(), old.as_os_str()]);
    }
    command.env(name, value);
}

/// The nearest file of this relative path at or above a job's folder.
fn nearest(job: &Job, path: impl AsRef<Path>) -> Option<std::path::PathBuf> {
    job.index.root.join(job.dir).ancestors().map(|folder| folder.join(&path)).find(|file| file.exists())
}
