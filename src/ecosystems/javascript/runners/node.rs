//! Starts the programs of installed packages, for every JavaScript runner.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::ecosystems::javascript::instrumentation::shim;
use crate::execution::driver::Abilities;
use crate::execution::job::Job;
use crate::execution::server::StartMode;
use crate::execution::work::Work;
use crate::workspace::paths;

/// What the shims can do with every runner whose cases they follow.
pub const FOLLOWED: Abilities = Abilities {
    takes_files: true,
    reports_cases: true,
    runs_single_cases: true,
    server_keeps_state: true,
    sees_outside_use: true,
    ..Abilities::NONE
};

/// The folder of an installed package.
pub fn installed(job: &Job, package: &str) -> Result<PathBuf> {
    let start = job.index.root.join(job.dir);
    let mut candidates = start.ancestors().map(|folder| folder.join("node_modules").join(package));
    candidates.find(|folder| folder.exists()).with_context(|| {
        let folder = paths::shown(job.dir);
        format!(
            "{package} is not installed for {folder}; run `npm install` there, or `npm install --save-dev {package}`"
        )
    })
}

/// Starts a program of an installed package.
pub fn program(job: &Job, package: &str, script: &str) -> Result<Command> {
    Ok(script_command(job, installed(job, package)?.join(script)))
}

/// Starts the shim that keeps an installed runner loaded between mutants.
pub fn server(job: &Job, package: &str, mode: StartMode, work: &Work) -> Result<Command> {
    let mut command = script_command(job, shim(work, "serve.cjs"));
    command.args([mode.argument(), package]).arg(installed(job, package)?).args(runner_flags(job));
    Ok(command)
}

pub fn script_command(job: &Job, script: PathBuf) -> Command {
    let mut command = Command::new("node");
    command.args(&job.script.interpreter_flags).arg(script);
    command
}

/// Whether a runner that is started in `dir` finds this config without being told.
pub fn is_found_unnamed(dir: &str, config: &str) -> bool {
    let stem = paths::split_extension(paths::file_name(config)).0;
    let is_usual = matches!(stem, "package" | "jest.config" | "vitest.config" | "vite.config" | "vitest.workspace");
    paths::parent(config) == dir && (is_usual || stem == ".mocharc")
}

/// The flags of the project's test script, and the job's config.
pub fn runner_flags(job: &Job) -> Vec<String> {
    let config = job.script.config.as_deref().or(job.config.filter(|config| !is_found_unnamed(job.dir, config)));
    let config = config.map(|config| format!("--config={}", job.relative(config)));
    job.script.flags.iter().cloned().chain(config).collect()
}
