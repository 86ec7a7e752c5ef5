//! `node --test`, and what every JavaScript runner shares.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::ecosystems::Runner;
use crate::execution::job::{Job, Launcher, Purpose, nearest, prepend};
use crate::execution::work::Work;
use crate::workspace::paths;

/// From this version on, Node reads the paths after `--test` as globs.
const FIRST_WITH_GLOBS: u32 = 21;
const GLOB_SYNTAX: [char; 8] = ['[', ']', '{', '}', '(', ')', '*', '\\'];

pub fn command(job: &Job, files: Vec<String>, work: &Work) -> Result<Command> {
    let mut command = match &job.script.interpreter {
        Some(program) => Command::new(installed(job, &format!(".bin/{program}"))?),
        None => Command::new("node"),
    };
    command.args(&job.script.flags);
    command.args(["--test", "--test-reporter=spec", "--test-reporter-destination=stdout"]);
    let reporter = work.shim("javascript/shims/node-reporter.cjs").to_string_lossy().replace('\\', "/");
    command.arg(format!("--test-reporter=file:///{}", paths::as_uri(reporter.trim_start_matches('/'))));
    command.arg("--test-reporter-destination=stdout");
    // Braces cannot be escaped, but a question mark stands for any of these characters.
    let reads_globs = files.iter().any(|file| file.contains(GLOB_SYNTAX)) && major_version(job) >= FIRST_WITH_GLOBS;
    command.args(files.into_iter().map(|file| if reads_globs { file.replace(GLOB_SYNTAX, "?") } else { file }));
    Ok(command)
}

fn major_version(job: &Job) -> u32 {
    let asked = Command::new("node").arg("--version").current_dir(job.index.root.join(job.dir)).output();
    let version = asked.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    version.trim_start_matches('v').split('.').next().and_then(|major| major.parse().ok()).unwrap_or(0)
}

/// The folder of an installed package.
pub fn installed(job: &Job, package: &str) -> Result<PathBuf> {
    nearest(job, format!("node_modules/{package}")).with_context(|| {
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

pub fn script_command(job: &Job, script: PathBuf) -> Command {
    let mut command = Command::new("node");
    command.args(&job.script.node_flags).arg(script);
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

/// Runners that tell gapscan nothing but their exit status.
pub fn other_runner(job: &Job, runner: Runner, files: &[String]) -> Result<Command> {
    let mut command = match runner {
        Runner::Mocha if !files.is_empty() => {
            let mut command = program(job, "mocha", "bin/mocha.js")?;
            command.args(&job.script.flags);
            command
        }
        Runner::Playwright => {
            let mut command = program(job, "@playwright/test", "cli.js")?;
            command.arg("test");
            command
        }
        _ if job.suite.is_some() && runner != Runner::Cypress => {
            return Ok(crate::execution::process::shell("npm test", &[]));
        }
        _ => bail!(
            "gapscan cannot start the runner of these tests; give the command after `--`, or as `test_command` in gapscan.toml"
        ),
    };
    command.args(files);
    Ok(command)
}

pub fn prepare(job: &Job, command: &mut Command, purpose: Purpose, work: &Work) {
    for (name, value) in &job.script.environment {
        match name.as_str() {
            "NODE_OPTIONS" => prepend(command, name, value, " "),
            _ => _ = command.env(name, value),
        }
    }
    if let Launcher::Remembered(_) = job.launcher {
        command.env("GAPSCAN_NARROW", "1");
    }
    let preload = serde_json::Value::from(work.shim("javascript/shims/preload.cjs").to_string_lossy());
    prepend(command, "NODE_OPTIONS", format!("--require {preload}"), " ");
    if matches!(purpose, Purpose::Baseline | Purpose::Mutant) {
        // So that no runner writes a snapshot of what a mutant returns.
        command.env("CI", "true");
    }
}
