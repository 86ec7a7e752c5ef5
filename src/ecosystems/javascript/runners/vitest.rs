//! Vitest.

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

pub struct Vitest;

impl Driver for Vitest {
    fn abilities(&self) -> Abilities {
        Abilities { lists_tests: true, ..node::FOLLOWED }
    }

    fn command(&self, job: &Job, files: &[String], purpose: Purpose, work: &Work) -> Result<Command> {
        // It reads each as part of a path from its own root, which need not be the folder that it starts in.
        let paths = files.iter().map(|file| job.index.root.join(job.dir).join(file.trim_start_matches("./")));
        if purpose == Purpose::Baseline && files.len() > 1 {
            let mut command = node::script_command(job, shim(work, "vitest-baseline.cjs"));
            command.arg(node::installed(job, "vitest")?).args(node::runner_flags(job)).arg("--").args(paths);
            return Ok(command);
        }
        let mut command = node::program(job, "vitest", "vitest.mjs")?;
        if purpose == Purpose::List {
            command.args(["list", "--filesOnly"]).arg(format!("--json={}", work.path(collect::LIST).display()));
        } else {
            command.args(["run", "--passWithNoTests", "--coverage.enabled=false", "--reporter=default"]);
            command.arg(format!("--reporter={}", shim(work, "vitest-reporter.mjs").display()));
        }
        if files.is_empty() {
            command.args(&job.script.filters);
        }
        command.args(paths).arg("--no-cache").args(node::runner_flags(job));
        if purpose == Purpose::Mutant {
            command.args(["--bail=1", "--no-file-parallelism"]);
        }
        Ok(command)
    }

    fn server_command(&self, job: &Job, mode: StartMode, work: &Work) -> Result<Option<Command>> {
        node::server(job, "vitest", mode, work).map(Some)
    }

    fn script(&self, index: &Index, dir: &str, config: Option<&str>) -> Script {
        script::find(index, Runner::Vitest, dir, config)
    }
}
