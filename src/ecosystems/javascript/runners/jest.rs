//! Jest.

use std::process::Command;

use anyhow::Result;

use super::node;
use super::script;
use crate::ecosystems::Runner;
use crate::ecosystems::javascript::instrumentation::shim;
use crate::execution::collect;
use crate::execution::driver::Script;
use crate::execution::driver::{Abilities, Driver};
use crate::execution::job::{Job, Purpose};
use crate::execution::server::StartMode;
use crate::execution::work::Work;
use crate::scan::index::Index;

pub struct Jest;

impl Driver for Jest {
    fn abilities(&self) -> Abilities {
        Abilities { lists_tests: true, ..node::FOLLOWED }
    }

    fn command(&self, job: &Job, files: &[String], purpose: Purpose, work: &Work) -> Result<Command> {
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
            _ => command.args(["--reporters", "default"]).arg(shim(work, "jest-reporter.cjs")),
        };
        command.args(["--passWithNoTests", "--coverage=false", "--watchAll=false"]);
        command.args((!files.is_empty()).then_some("--runTestsByPath")).args(files);
        Ok(command)
    }

    fn server_command(&self, job: &Job, mode: StartMode, work: &Work) -> Result<Option<Command>> {
        // Switches serve only that mode. ts-jest checks types, and would judge them in place of the mutant.
        if mode == StartMode::SharedImports && node::installed(job, "ts-jest").is_ok() {
            return Ok(None);
        }
        node::server(job, "jest", mode, work).map(Some)
    }

    fn script(&self, index: &Index, dir: &str, config: Option<&str>) -> Script {
        script::find(index, Runner::Jest, dir, config)
    }
}
