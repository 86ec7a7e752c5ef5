//! Vitest.

use std::process::Command;

use anyhow::Result;

use super::work::{RESULTS, Work};
use super::{Job, Purpose, node};

pub fn command(job: &Job, files: &[String], purpose: Purpose, work: &Work) -> Result<Command> {
    let mut command = node::program(job, "vitest", "vitest.mjs")?;
    command.args([
        "run",
        "--passWithNoTests",
        "--no-cache",
        "--coverage.enabled=false",
        "--reporter=default",
        "--reporter=json",
    ]);
    command.arg(format!("--outputFile.json={}", work.path(RESULTS).display()));
    command.args(node::named_config(job).map(|config| format!("--config=./{config}")));
    if purpose == Purpose::Mutant {
        command.args(["--bail=1", "--no-file-parallelism"]);
    }
    command.args(files);
    Ok(command)
}
