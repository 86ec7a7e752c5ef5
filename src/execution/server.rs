//! A runner that stays up between mutants, so that it is not started again for each.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::job::{Job, Purpose};
use super::process::{self, Ending, Group};
use super::work::Work;
use crate::scan::index::FileId;
use crate::workspace::progress::Progress;

/// The exit status by which a server says that a mutant needs a slower start mode.
pub const UNFIT: i32 = 77;

/// How much is loaded afresh for a run, from the fastest way to the one that is always right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum StartMode {
    /// Loaded code is used again: modules were imported before the mutant goes in, or all test files share them.
    SharedImports,
    /// The runner stays loaded, and the project's code is loaded afresh.
    FreshImports,
    NewProcess,
}

impl StartMode {
    /// As the servers' shims are told it.
    pub fn argument(self) -> &'static str {
        if self == Self::SharedImports { "collected" } else { "fresh" }
    }
}

/// Each line on its stdin asks for a run, and it answers with that run's exit status as a line on stdout.
pub struct Server {
    group: Group,
    replies: Receiver<String>,
}

/// Leaves the list of the files that the next run is of.
fn list_files(job: &Job, tests: &[FileId], work: &Work) -> Result<()> {
    let mut arguments = Vec::new();
    for &test in tests {
        let file = job.relative(&job.index.file(test).path);
        arguments.push(job.runner().map_or(&*file, |runner| runner.driver().argument_for(&file)).to_owned());
    }
    work.list("files", arguments.iter())
}

impl Server {
    /// `None` if the job's runner has no such server, or it does not come up.
    pub fn start(
        job: &Job,
        mode: StartMode,
        work: &Work,
        limit: Duration,
        progress: &Progress,
    ) -> Result<Option<Self>> {
        let Some(runner) = job.runner() else { return Ok(None) };
        let Some(mut command) = runner.driver().server_command(job, mode, work)? else { return Ok(None) };
        list_files(job, &job.tests, work)?;
        job.load_shims(&mut command, Purpose::Mutant, work);
        let mut command = process::capped(command);
        process::redirect(&mut command, Some(work))?;
        let mut group = Group::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let (sender, replies) = mpsc::channel();
        let Some(stdout) = group.child.stdout.take() else { return Ok(None) };
        std::thread::spawn(move || {
            for line in BufReader::new(stdout).lines().map_while(Result::ok) {
                if sender.send(line).is_err() {
                    break;
                }
            }
        });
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
        list_files(job, tests, work)?;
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
