//! `node --test`, and what every JavaScript runner shares.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::work::Work;
use super::{Job, Purpose, nearest, prepend};
use crate::layout::suites::Runner;
use crate::{paths, walk};

pub fn command(job: &Job, files: Vec<String>, work: &Work) -> Command {
    let mut command = Command::new("node");
    for module in job.suite.iter().flat_map(|suite| &suite.setup) {
        command.args(["--import", module]);
    }
    command.args(script_flags(job)).args(["--test", "--test-reporter=spec", "--test-reporter-destination=stdout"]);
    let reporter = work.shim("node/node-reporter.cjs").to_string_lossy().replace('\\', "/");
    command.arg(format!("--test-reporter=file:///{}", paths::as_uri(reporter.trim_start_matches('/'))));
    command.arg("--test-reporter-destination=stdout").args(files);
    command
}

/// Node's experimental flags in the package's test script, without which its tests would not load.
fn script_flags(job: &Job) -> Vec<String> {
    let manifest = nearest(job, "package.json").and_then(|path| walk::read_text(&path).ok()).unwrap_or_default();
    let manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap_or_default();
    let words = manifest["scripts"]["test"].as_str().unwrap_or_default().split([' ', '=', '"', '\'']);
    let is_needed =
        |word: &&str| word.starts_with("--experimental-") && !word.contains("coverage") && !word.contains("loader");
    words.filter(is_needed).map(String::from).collect()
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
    command.args(script_flags(job)).arg(script);
    command
}

/// The job's config, unless the runner finds it by itself.
pub fn named_config<'j>(job: &Job<'j>) -> Option<&'j str> {
    let name = paths::file_name(job.suite?.config.as_deref()?);
    let stem = paths::split_extension(name).0;
    (!matches!(stem, "package" | "jest.config" | "vitest.config" | "vite.config" | "vitest.workspace")).then_some(name)
}

/// Runners that tell gapscan nothing but their exit status.
pub fn other_runner(job: &Job, runner: Runner, files: &[String]) -> Result<Command> {
    let mut command = match runner {
        Runner::Mocha if !files.is_empty() => program(job, "mocha", "bin/mocha.js")?,
        Runner::Playwright => {
            let mut command = program(job, "@playwright/test", "cli.js")?;
            command.arg("test");
            command
        }
        _ if job.suite.is_some() && runner != Runner::Cypress => return Ok(super::process::shell("npm test", &[])),
        _ => bail!(
            "gapscan cannot start the runner of these tests; give the command after `--`, or as `test_command` in gapscan.toml"
        ),
    };
    for module in
        job.suite.filter(|suite| runner == Runner::Mocha && suite.config.is_none()).iter().flat_map(|it| &it.setup)
    {
        command.args(["--require", module]);
    }
    command.args(files);
    Ok(command)
}

pub fn prepare(command: &mut Command, purpose: Purpose, work: &Work) {
    let preload = serde_json::Value::from(work.shim("node/preload.cjs").to_string_lossy());
    prepend(command, "NODE_OPTIONS", format!("--require {preload}"), " ");
    if purpose != Purpose::Measure {
        // So that no runner writes a snapshot of what a mutant returns.
        command.env("CI", "true");
    }
}
