//! How cargo would start a test program or rustdoc. Cargo is given gapscan in their place, which only takes a note. So
//! the tests get all that cargo sets: its own variables, those of build scripts and configs, and the libraries' path.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::slot::Slot;
use crate::execution::own_shim::Shim;

pub const NOTE: &str = "note";
const NOTES: &str = "starts";
/// These are for gapscan's build alone.
const BUILD_VARIABLES: [&str; 4] = ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "RUSTC_WRAPPER", "RUSTDOC"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Start {
    /// A test program, or else rustdoc's arguments.
    pub words: Vec<String>,
    pub folder: PathBuf,
    variables: Vec<(String, String)>,
}

/// Runs in place of a test program or rustdoc.
pub fn note(shim: &Shim, words: Vec<String>) -> Result<u8> {
    let text = |(name, value): (OsString, OsString)| name.into_string().ok().zip(value.into_string().ok());
    let start =
        Start { words, folder: std::env::current_dir()?, variables: std::env::vars_os().filter_map(text).collect() };
    let mut notes = fs::File::options().create(true).append(true).open(shim.work.join(NOTES))?;
    notes.write_all(format!("{}\n", serde_json::to_string(&start)?).as_bytes())?;
    Ok(0)
}

/// The notes since the last call, each with only the variables that cargo has added.
pub fn take(shim: &Shim) -> Result<Vec<Start>> {
    let notes = fs::read_to_string(shim.work.join(NOTES)).unwrap_or_default();
    _ = fs::remove_file(shim.work.join(NOTES));
    let mut starts = Vec::new();
    for line in notes.lines() {
        let mut start: Start = serde_json::from_str(line)?;
        start.variables.retain(|(name, value)| {
            !BUILD_VARIABLES.contains(&&**name) && std::env::var(name).ok().as_ref() != Some(value)
        });
        starts.push(start);
    }
    Ok(starts)
}

impl Start {
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.iter().find(|(other, _)| other == name).map(|(_, value)| &**value)
    }

    /// With cargo's variables, in which the project's own paths stand for the mirror's.
    pub fn command(&self, program: impl AsRef<Path>, slot: &Slot) -> Command {
        let mut command = Command::new(program.as_ref());
        command.envs(self.variables.iter().map(|(name, value)| (name, unmirrored(value, slot))));
        command.current_dir(unmirrored(&self.folder.to_string_lossy(), slot));
        command
    }
}

pub fn unmirrored(text: &str, slot: &Slot) -> String {
    text.replace(&*slot.tree().to_string_lossy(), "")
}
