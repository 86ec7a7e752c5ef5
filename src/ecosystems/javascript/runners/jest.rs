//! Jest.

use std::process::Command;

use anyhow::Result;

use super::node;
use crate::execution::collect;
use crate::execution::job::{Job, Purpose};
use crate::execution::work::Work;

pub fn command(job: &Job, files: &[String], purpose: Purpose, work: &Work) -> Result<Command> {
    let mut command = node::program(job, "jest", "bin/jest.js")?;
    // Some flags take any number of values, so the script's own paths come before them.
    if files.is_empty() {
        command.args(&job.script.filters);
    }
    let is_sized =
        |flag: &String| flag == "-i" || flag == "-w" || flag.starts_with("--maxWorkers") || flag == "--runInBand";
    // `--bail` would end it before it reports.
    if purpose == Purpose::Mutant && !job.script.flags.iter().any(is_sized) {
        command.arg("--runInBand");
    }
    command.args(node::runner_flags(job));
    match purpose {
        Purpose::List => command.args(["--listTests", "--json", "--outputFile"]).arg(work.path(collect::LIST)),
        _ => command.args(["--reporters", "default"]).arg(work.shim("javascript/shims/jest-reporter.cjs")),
    };
    command.args(["--passWithNoTests", "--coverage=false", "--watchAll=false"]);
    command.args((!files.is_empty()).then_some("--runTestsByPath")).args(files);
    Ok(command)
}
