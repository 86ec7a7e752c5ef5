//! Jest.

use std::process::Command;

use anyhow::Result;

use super::work::{RESULTS, Work};
use super::{Job, Purpose, node};

pub fn command(job: &Job, files: &[String], purpose: Purpose, work: &Work) -> Result<Command> {
    let mut command = node::program(job, "jest", "bin/jest.js")?;
    command.args(["--passWithNoTests", "--coverage=false", "--watchAll=false", "--json"]);
    command.arg(format!("--outputFile={}", work.path(RESULTS).display()));
    command.args(node::named_config(job).map(|config| format!("--config=./{config}")));
    // `--bail` would end it before it writes its results.
    command.args((purpose == Purpose::Mutant).then_some("--runInBand"));
    command.args((!files.is_empty()).then_some("--runTestsByPath")).args(files);
    Ok(command)
}
