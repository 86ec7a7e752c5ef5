//! The system says which paths have changed, so that nobody has to walk the project to find out.
//!
//! Linux has a watch for each folder (`inotify.rs`). Other systems have one for the whole tree (`recursive.rs`).

#[cfg(target_os = "linux")]
mod file_systems;
#[cfg(target_os = "linux")]
mod inotify;
mod pending;
#[cfg(any(test, not(target_os = "linux")))]
mod recursive;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::time::Duration;

#[cfg(target_os = "linux")]
use inotify::Inotify as Native;
#[cfg(not(target_os = "linux"))]
use recursive::Recursive as Native;

#[derive(Debug, PartialEq)]
pub enum Changes {
    /// Files and folders that were made, written, removed, renamed or given other attributes, sorted and each once.
    /// A folder stands for all that is below it, and a moved one has lost its watches: walk it and add them again.
    Paths(Vec<PathBuf>),
    /// Anything may have changed. Walk the whole project, and add each folder again.
    Unknown,
}

/// One system's way to tell of changes. [`Watcher`] says what the methods promise.
trait Backend: Send + Sync {
    fn add_folder(&self, path: &Path) -> Result<(), String>;
    fn changes(&self) -> Changes;
    fn wait(&self, limit: Option<Duration>) -> bool;
}

/// All methods may be called from several threads at once.
pub struct Watcher(Native);

impl Watcher {
    /// Watches the folder `root`, which must be canonical. The error says why that is impossible, and the cure.
    pub fn new(root: &Path) -> Result<Self, String> {
        if std::env::var_os("GAPSCAN_WATCH").is_some_and(|value| value == "0") {
            return Err("GAPSCAN_WATCH is 0; unset it to watch".into());
        }
        Native::new(root).map(Self)
    }

    /// Watches the entries of one folder, in the root or outside it. Call it before listing the folder, so that nothing
    /// falls between the two. It is no error if the folder is watched already, is gone, or may not be read.
    pub fn add_folder(&self, path: &Path) -> Result<(), String> {
        self.0.add_folder(path)
    }

    /// What has changed since the last call. Each write that returned before this call is included.
    pub fn changes(&self) -> Changes {
        self.0.changes()
    }

    /// Sleeps until [`Self::changes`] has something to tell, and leaves that to it. False if `limit` passed first.
    pub fn wait(&self, limit: Option<Duration>) -> bool {
        self.0.wait(limit)
    }
}
