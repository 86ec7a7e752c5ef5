//! Child processes that never outlive gapscan, however it ends.

use std::ffi::OsString;
use std::fs::{self, File};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::work::{LOG, Work};
use crate::workspace::progress::Progress;

/// A mutant may allocate without end.
const MEMORY_CAP_KIB: u64 = 4 << 20;

/// A process and all that it starts. Dropping it kills them.
pub struct Group {
    pub child: Child,
    /// Leads the group, and kills it when its stdin closes. The system does that even if gapscan gets SIGKILL.
    watchdog: Option<Child>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Exit(i32),
    TimedOut,
}

impl Group {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        #[cfg(not(unix))]
        let watchdog = None;
        #[cfg(unix)]
        let watchdog = {
            use std::os::unix::process::CommandExt;
            let mut watchdog = Command::new("/bin/sh");
            watchdog.args(["-c", "trap '' HUP INT TERM; read _; kill -s KILL 0"]).process_group(0);
            let watchdog = watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
            command.process_group(watchdog.id() as i32);
            Some(watchdog)
        };
        tracing::debug!("starting {command:?}");
        let program = command.get_program().display().to_string();
        let child =
            command.spawn().with_context(|| format!("cannot start {program}; install it, or put it on the PATH"))?;
        Ok(Self { child, watchdog })
    }

    pub fn wait(&mut self, limit: Option<Duration>, progress: &Progress) -> Result<Ending> {
        let started = Instant::now();
        loop {
            if let Some(status) = self.child.try_wait()? {
                tracing::debug!("the child ended after {:.2?} with {status}", started.elapsed());
                return Ok(Ending::Exit(status.code().unwrap_or(-1)));
            }
            progress.check()?;
            if limit.is_some_and(|limit| started.elapsed() > limit) {
                return Ok(Ending::TimedOut);
            }
            std::thread::sleep(Duration::from_millis(4));
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Waiting closes its stdin.
        _ = self.watchdog.as_mut().map(Child::wait);
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Waits for a child of a shim. `None` if the deadline came first, at which it is killed with all that it has started.
pub fn wait_until(child: &mut Child, deadline: Option<Instant>) -> Result<Option<ExitStatus>> {
    let Some(deadline) = deadline else { return Ok(Some(child.wait()?)) };
    let started = Instant::now();
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep((started.elapsed() / 8).clamp(Duration::from_micros(200), Duration::from_millis(5)));
    }
    let descendants = descendants_of(child.id());
    child.kill()?;
    if !descendants.is_empty() {
        // Some may have ended by now.
        _ = shell("kill -s KILL \"$@\"").args(descendants).stdin(Stdio::null()).output();
    }
    child.wait()?;
    Ok(None)
}

/// Only Linux tells. Elsewhere they end with the shim's [`Group`].
fn descendants_of(process: u32) -> Vec<String> {
    let (mut found, mut parents) = (Vec::new(), vec![process.to_string()]);
    while let Some(parent) = parents.pop() {
        for thread in fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten() {
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            parents.extend(children.split_whitespace().map(String::from));
            found.extend(children.split_whitespace().map(String::from));
        }
    }
    found
}

/// Sends a command's output to the work folder's log, or else to stderr. It gets no input.
pub fn redirect(command: &mut Command, log: Option<&Work>) -> Result<()> {
    match log {
        Some(work) => {
            let log = File::create(work.path(LOG))?;
            command.stdout(log.try_clone()?).stderr(log);
        }
        None => {
            command.stdout(std::io::stderr());
        }
    }
    command.stdin(Stdio::null());
    Ok(())
}

/// A line for the shell. Arguments that are added to the command become its `"$@"`.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line, "sh"]);
    command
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

/// The same command under a cap on its memory, where the system has one.
pub fn capped(command: Command) -> Command {
    if !cfg!(unix) {
        return command;
    }
    let mut capped = Command::new("/bin/sh");
    capped.args(["-c", &format!("ulimit -c 0; ulimit -d {MEMORY_CAP_KIB} 2>/dev/null; exec \"$@\""), "sh"]);
    capped.arg(command.get_program()).args(command.get_args());
    if let Some(dir) = command.get_current_dir() {
        capped.current_dir(dir);
    }
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => capped.env(name, value),
            None => capped.env_remove(name),
        };
    }
    capped
}
