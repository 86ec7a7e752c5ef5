//! `node --test`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::node::{self, installed};
use super::script;
use crate::ecosystems::Runner;
use crate::ecosystems::javascript::instrumentation::shim;
use crate::execution::driver::Script;
use crate::execution::driver::{Abilities, Driver};
use crate::execution::job::{Job, Purpose};
use crate::execution::server::StartMode;
use crate::execution::work::Work;
use crate::scan::index::Index;
use crate::workspace::paths;

/// From this version on, Node reads the paths after `--test` as globs.
const FIRST_WITH_GLOBS: u32 = 21;
const GLOB_SYNTAX: [char; 8] = ['[', ']', '{', '}', '(', ')', '*', '\\'];

pub struct NodeTest;

impl Driver for NodeTest {
    fn abilities(&self) -> Abilities {
        node::FOLLOWED
    }

    fn command(&self, job: &Job, files: &[String], _purpose: Purpose, work: &Work) -> Result<Command> {
        let files = job.files_or_all(files);
        let mut command = Command::new(interpreter(job)?);
        command.args(&job.script.flags);
        command.args(["--test", "--test-reporter=spec", "--test-reporter-destination=stdout"]);
        let reporter = shim(work, "node-reporter.cjs").to_string_lossy().replace('\\', "/");
        command.arg(format!("--test-reporter=file:///{}", paths::as_uri(reporter.trim_start_matches('/'))));
        command.arg("--test-reporter-destination=stdout");
        // Braces cannot be escaped, but a question mark stands for any of these characters.
        let reads_globs = files.iter().any(|file| file.contains(GLOB_SYNTAX)) && major_version(job) >= FIRST_WITH_GLOBS;
        command.args(files.into_iter().map(|file| if reads_globs { file.replace(GLOB_SYNTAX, "?") } else { file }));
        Ok(command)
    }

    fn server_command(&self, job: &Job, mode: StartMode, work: &Work) -> Result<Option<Command>> {
        // The runner's own process acts on these, and the server takes its place.
        let needs_runner = |flag: &String| ["test-isolation", "test-global-setup"].iter().any(|it| flag.contains(it));
        if job.script.flags.iter().any(needs_runner) {
            return Ok(None);
        }
        // Switches serve only that mode. ts-node checks types, and would judge them in place of the mutant.
        if mode == StartMode::SharedImports && installed(job, "ts-node").is_ok() {
            return Ok(None);
        }
        let mut command = Command::new("node");
        command.arg(shim(work, "serve.cjs")).args([mode.argument(), "node"]);
        command.arg(interpreter(job)?).args(&job.script.flags);
        Ok(Some(command))
    }

    fn script(&self, index: &Index, dir: &str, config: Option<&str>) -> Script {
        script::find(index, Runner::Node, dir, config)
    }
}

fn interpreter(job: &Job) -> Result<PathBuf> {
    match &job.script.interpreter {
        Some(program) => installed(job, &format!(".bin/{program}")),
        None => Ok("node".into()),
    }
}

fn major_version(job: &Job) -> u32 {
    let asked = Command::new("node").arg("--version").current_dir(job.index.root.join(job.dir)).output();
    let version = asked.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    version.trim_start_matches('v').split('.').next().and_then(|major| major.parse().ok()).unwrap_or(0)
}
