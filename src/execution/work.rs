//! The temporary folder through which gapscan and a test run talk. Nothing is written into the project.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::ecosystems::Language;

/// The runner's output, where it is not shown.
pub const LOG: &str = "log";
pub const EVENTS: &str = "events";
const LOG_TAIL_BYTES: usize = 6000;

pub struct Work {
    /// Holds the shims, for all runs.
    shared: Arc<TempDir>,
    /// Holds what belongs to one run at a time: its lists, copies, events and log.
    own: TempDir,
    /// The tests' own temporary folder, apart from that of any other run. Its path is short, as a socket's must be.
    scratch: TempDir,
}

impl Work {
    pub fn new() -> Result<Self> {
        let shared = Arc::new(temporary_folder("gapscan-")?);
        for shim in Language::ALL.iter().flat_map(|language| language.ecosystem().shims()) {
            write(&shared.path().join(shim.path), shim.text.as_bytes())?;
        }
        Self::within(shared)
    }

    /// A folder for a run that goes on at the same time.
    pub fn sibling(&self) -> Result<Self> {
        Self::within(Arc::clone(&self.shared))
    }

    fn within(shared: Arc<TempDir>) -> Result<Self> {
        Ok(Self { own: TempDir::new_in(shared.path())?, scratch: temporary_folder("gs")?, shared })
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn shim(&self, path: &str) -> PathBuf {
        self.shared.path().join(path)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.own.path().join(name)
    }

    /// Makes the tests load `text` in place of the project's file at `path`.
    pub fn swap(&self, path: &str, text: &str) -> Result<()> {
        write(&self.path("swap").join(path), text.as_bytes())
    }

    /// Leaves the copy of a file that has its mutants behind switches, for a server that builds them all at once.
    pub fn add_switched(&self, path: &str, text: &str) -> Result<()> {
        write(&self.path("switched").join(path), text.as_bytes())
    }

    pub fn unswap(&self) {
        _ = fs::remove_dir_all(self.path("swap"));
    }

    /// Leaves a list for the shims.
    pub fn list(&self, name: &str, items: impl Iterator<Item = impl AsRef<str>>) -> Result<()> {
        write(&self.path(name), items.map(|item| format!("{}\0", item.as_ref())).collect::<String>().as_bytes())
    }

    /// The end of the runner's output.
    pub fn log_tail(&self) -> String {
        let log = fs::read(self.path(LOG)).unwrap_or_default();
        let tail = String::from_utf8_lossy(&log[log.len().saturating_sub(LOG_TAIL_BYTES)..]).into_owned();
        anstream::adapter::strip_str(&tail).to_string().trim().into()
    }
}

fn temporary_folder(prefix: &str) -> Result<TempDir> {
    let folder = tempfile::Builder::new().prefix(prefix).tempdir();
    folder.context("cannot make a temporary folder; set TMPDIR to one with room")
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(path, bytes));
    written.with_context(|| format!("cannot write {}; set TMPDIR to a folder with room", path.display()))
}
