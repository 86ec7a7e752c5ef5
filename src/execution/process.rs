//! Child processes that never outlive gapscan, however it ends.

use std::fs::File;
use std::process::{Child, Command, Stdio};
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
        let program = command.get_program().display().to_string();
        let child =
            command.spawn().with_context(|| format!("cannot start {program}; install it, or put it on the PATH"))?;
        Ok(Self { child, watchdog })
    }

    pub fn wait(&mut self, limit: Option<Duration>, progress: &Progress) -> Result<Ending> {
        let started = Instant::now();
        loop {
            if let Some(status) = self.child.try_wait()? {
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

/// Sends a command's output to the work folder's log, or else to stderr. It gets no input.
pub fn redirect(command: &mut Command, log: Option<&Work>) -> Result<()> {
    match log.map(|work| File::create(work.path(LOG))).transpose()? {
        Some(log) => command.stdout(log.try_clone()?).stderr(log),
        None => command.stdout(std::io::stderr()),
    }
    .stdin(Stdio::null());
    Ok(())
}

/// A line for the shell. The files take the place of `{files}`, or as Python's dotted names that of `{modules}`, and
/// are never read by the shell.
pub fn shell(line: &str, files: &[String]) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &line.replace("{files}", "\"$@\"").replace("{modules}", "\"$@\""), "sh"]);
    match line.contains("{modules}") {
        true => {
            command.args(files.iter().map(|file| crate::ecosystems::python::runners::interpreter::module_name(file)))
        }
        false => command.args(files),
    };
    command
}

/// The same command under a cap on its memory, where the system has one.
pub fn capped(command: Command) -> Command {
    if !cfg!(unix) {
        return command;
    }
    let mut capped = Command::new("/bin/sh");
    capped.args(["-c", &format!("ulimit -c 0; ulimit -d {MEMORY_CAP_KIB} 2>/dev/null; exec \"$@\""), "sh"]);
    capped.arg(command.get_program()).args(command.get_args());
    command.get_current_dir().into_iter().for_each(|dir| _ = capped.current_dir(dir));
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => capped.env(name, value),
            None => capped.env_remove(name),
        };
    }
    capped
}
