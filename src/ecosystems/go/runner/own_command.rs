//! The user's own command, as in `gapscan run -- go test ./...`.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::overlay::Overlay;
use super::toolchain::Toolchain;
use crate::ecosystems::go::copies::hits::EVENTS_VARIABLE;
use crate::execution::job::Job;
use crate::execution::work::{EVENTS, LOG, Work};
use crate::workspace::paths;

const OVERLAY: &str = "overlay.json";

/// Makes every `go` that it starts build the copies, which then report for no test in particular.
pub fn watch(job: &Job, command: &mut Command, work: &Work) -> Result<()> {
    let go = Toolchain::find(&job.index.root, &[])?;
    let overlay = Overlay::of_folder(&job.index.root, &work.path("swap"));
    let flags = go.flags_with(&overlay.write(&work.path(OVERLAY))?);
    // A result from the test cache has run nothing, and `vet` would judge the copies.
    command.env("GOFLAGS", format!("{flags} -count=1 -vet=off")).env(EVENTS_VARIABLE, work.path(EVENTS));
    Ok(())
}

/// Whether it has failed because the mutant of the file at `path` does not compile.
pub fn is_unviable(job: &Job, path: &str, work: &Work) -> Result<bool> {
    // `go test` knows best, as it had the command's own tags, and built the tests and the importers too.
    let output = String::from_utf8_lossy(&fs::read(work.path(LOG))?).into_owned();
    if output.contains(" [build failed]") && output.contains(".go:") {
        return Ok(true);
    }
    // The command may have kept that to itself.
    let (go, folder) = (Toolchain::find(&job.index.root, &[])?, job.index.root.join(paths::parent(path)));
    let compiles = |overlay| go.ask(&folder, overlay, &["list", "-export", "."]).map(|answer| answer.is_ok());
    let overlay = work.path(OVERLAY);
    Ok(!compiles(Some(&overlay))? && compiles(None)?)
}
