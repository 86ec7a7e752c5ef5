//! A runner that stays up between mutants: pytest by forking, Vitest and Jest by staying loaded.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::job::{Job, Purpose};
use super::process::{self, Ending, Group};
use super::work::Work;
use crate::ecosystems::Runner;
use crate::ecosystems::javascript::runners::node;
use crate::ecosystems::python::runners::{interpreter, pytest};
use crate::scan::index::FileId;
use crate::workspace::progress::Progress;

/// The exit status by which a server says that a mutant needs a slower path.
pub const UNFIT: i32 = 77;

/// From the fastest to the one that is always right.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Path {
    /// pytest collects and imports before the mutant goes in; Vitest runs all files in one process.
    Collected,
    /// The runner is loaded, and the project's code is loaded afresh.
    Fresh,
    /// A new process.
    Plain,
}

pub struct Server {
    group: Group,
    replies: Receiver<String>,
}

impl Job<'_> {
    fn server_command(&self, path: Path, work: &Work) -> Result<Option<Command>> {
        let mode = if path == Path::Fresh { "fresh" } else { "collected" };
        Ok(Some(match (self.runner(), path) {
            (Some(Runner::Pytest), Path::Collected | Path::Fresh) if cfg!(target_os = "linux") => {
                let mut command = Command::new(interpreter::interpreter(self)?);
                command.args(["-m", "gapscan_serve", mode]);
                command.args(pytest::options(Purpose::Mutant));
                command
            }
            (Some(runner @ Runner::Vitest), Path::Collected)
            | (Some(runner @ (Runner::Vitest | Runner::Jest)), Path::Fresh) => {
                let mut command = node::script_command(self, work.shim("javascript/shims/serve.cjs"));
                command.arg(mode).arg(node::installed(self, &runner.name())?).args(node::runner_flags(self));
                command
            }
            _ => return Ok(None),
        }))
    }

    fn list_files(&self, tests: &[FileId], work: &Work) -> Result<()> {
        let files = tests.iter().map(|&test| self.relative(&self.index.file(test).path));
        let is_pytest = self.runner() == Some(Runner::Pytest);
        work.list("files", files.map(|file| if is_pytest { pytest::acceptable(&file).into() } else { file }))
    }
}

impl Server {
    /// `None` if the job's runner has no such server, or it does not come up.
    pub fn start(job: &Job, path: Path, work: &Work, limit: Duration, progress: &Progress) -> Result<Option<Self>> {
        let Some(command) = job.server_command(path, work)? else { return Ok(None) };
        job.list_files(&job.tests, work)?;
        let mut command = process::capped(job.prepare(command, Purpose::Mutant, work));
        process::redirect(&mut command, Some(work))?;
        let mut group = Group::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let ((sender, replies), stdout) = (mpsc::channel(), group.child.stdout.take());
        let mut lines = stdout.into_iter().flat_map(|stdout| BufReader::new(stdout).lines().map_while(Result::ok));
        std::thread::spawn(move || lines.try_for_each(|line| sender.send(line)));
        let server = Self { group, replies };
        Ok((server.reply(limit, progress)? == Ending::Exit(0)).then_some(server))
    }

    /// After a time-out or [`UNFIT`], the server may be of no more use.
    pub fn run(
        &mut self,
        job: &Job,
        tests: &[FileId],
        work: &Work,
        limit: Duration,
        progress: &Progress,
    ) -> Result<Ending> {
        job.list_files(tests, work)?;
        match self.group.child.stdin.as_mut().map(|stdin| stdin.write_all(b"\n")) {
            Some(Ok(())) => self.reply(limit, progress),
            _ => Ok(Ending::Exit(UNFIT)),
        }
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.group.child.try_wait(), Ok(None))
    }

    fn reply(&self, limit: Duration, progress: &Progress) -> Result<Ending> {
        let started = Instant::now();
        while started.elapsed() < limit {
            progress.check()?;
            match self.replies.recv_timeout(Duration::from_millis(50)) {
                Ok(line) if line == "ready" => return Ok(Ending::Exit(0)),
                Ok(line) => return Ok(Ending::Exit(line.parse().unwrap_or(UNFIT))),
                Err(RecvTimeoutError::Disconnected) => return Ok(Ending::Exit(UNFIT)),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        Ok(Ending::TimedOut)
    }
}
