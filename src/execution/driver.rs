//! What gapscan must know of a test runner in order to run it.

use std::process::Command;

use anyhow::{Result, bail};

use super::job::{Job, Purpose};
use super::own_shim::Shim;
use super::server::StartMode;
use super::work::Work;
use crate::scan::index::{FileId, Index};

/// Starts one runner. What the runner then does is reported by its shim, as [`super::events`].
pub trait Driver: Sync {
    fn abilities(&self) -> Abilities;

    /// The command that runs `files`, which are paths from the job's folder. With none, it runs all of the job's tests.
    fn command(&self, job: &Job, files: &[String], purpose: Purpose, work: &Work) -> Result<Command>;

    /// The command of a [`super::server::Server`] that keeps the runner loaded between mutants, if there is one.
    fn server_command(&self, _job: &Job, _mode: StartMode, _work: &Work) -> Result<Option<Command>> {
        Ok(None)
    }

    /// Does the work of a process that [`super::own_shim::command`] started, and returns its exit status.
    fn act_as_shim(&self, _shim: &Shim) -> Result<u8> {
        bail!("this runner has a shim in its own language")
    }

    /// What the runner must be given in order to run the file at this path.
    fn argument_for<'f>(&self, file: &'f str) -> &'f str {
        file
    }

    /// What the runner must be given in order to run one case of the file at this path, if it has such ids.
    fn case_id(&self, _index: &Index, _file: &str, _name: &str) -> Option<String> {
        None
    }

    /// What stands among such ids for all cases of a file, if the runner does not take its path.
    fn whole_file_id(&self, _index: &Index, _file: &str) -> Option<String> {
        None
    }

    /// Called after a run in which no test ran. Fails with the way to install the runner, if it is missing.
    fn check_installed(&self, _job: &Job) -> Result<()> {
        Ok(())
    }

    /// How the project's own test script starts the runner in `dir` with this config.
    fn script(&self, _index: &Index, _dir: &str, _config: Option<&str>) -> Script {
        Script::default()
    }

    /// Whether these tests, which lie in several packages, cannot share a process that is started in `dir`.
    fn needs_a_process_per_package(&self, _index: &Index, _dir: &str, _tests: &[FileId]) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub struct Abilities {
    /// It can be given the files to run.
    pub takes_files: bool,
    /// It may run more than the files that it is given, so its shim needs the list of those to leave out.
    pub overshoots: bool,
    /// Its shim reports every case, so that silence about a file is a fault.
    pub reports_cases: bool,
    /// Its shim reports the end of every run, so that a run without that report was cut short.
    pub reports_finish: bool,
    /// It can say which files it collects without running them.
    pub lists_tests: bool,
    /// It keeps to the lists `cases` and `cases_left_out`, and its shim tells which case runs which line.
    pub runs_single_cases: bool,
    /// It measures each case in a process of its own, so none relies on what another has left in memory.
    pub isolates_cases: bool,
    /// With shared imports, its server runs one request after the other in one process, so that a mutant may leave
    /// something behind for the next.
    pub server_keeps_state: bool,
    /// Its shim reports the tests that use files, ports or databases which another run could use at the same time.
    pub sees_outside_use: bool,
    /// Its tests must be built first, which may take any time. So its shim holds them to the list `limit` by itself.
    pub compiles: bool,
    /// The exit status by which it says that it found no test, which is no failure by itself.
    pub no_tests_status: Option<i32>,
}

impl Abilities {
    /// Those of a runner that tells nothing but its exit status.
    pub const NONE: Self = Self {
        takes_files: false,
        overshoots: false,
        reports_cases: false,
        reports_finish: false,
        lists_tests: false,
        runs_single_cases: false,
        isolates_cases: false,
        server_keeps_state: false,
        sees_outside_use: false,
        compiles: false,
        no_tests_status: None,
    };
}

/// The command with which a project's own test script starts a runner, taken apart.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    pub environment: Vec<(String, String)>,
    /// The program that stands in for the language's usual interpreter.
    pub interpreter: Option<String>,
    pub interpreter_flags: Vec<String>,
    pub flags: Vec<String>,
    /// The flags and paths that choose among the test files.
    pub filters: Vec<String>,
    /// The config that it names, as a path from the project's root.
    pub config: Option<String>,
    /// It is the script that the project's users run to test it.
    pub is_main: bool,
}
