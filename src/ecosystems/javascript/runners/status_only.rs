//! The runners that tell gapscan nothing but their exit status.

use std::process::Command;

use anyhow::{Result, bail};

use super::{node, script};
use crate::ecosystems::Runner;
use crate::execution::driver::{Abilities, Driver, Script};
use crate::execution::job::{Job, Purpose};
use crate::execution::process;
use crate::execution::work::Work;
use crate::scan::index::Index;

pub struct Mocha;

impl Driver for Mocha {
    fn abilities(&self) -> Abilities {
        Abilities { takes_files: true, ..Abilities::NONE }
    }

    fn command(&self, job: &Job, files: &[String], purpose: Purpose, work: &Work) -> Result<Command> {
        if files.is_empty() {
            return TestScript.command(job, files, purpose, work);
        }
        let mut command = node::program(job, "mocha", "bin/mocha.js")?;
        command.args(&job.script.flags).args(files);
        Ok(command)
    }

    fn script(&self, index: &Index, dir: &str, config: Option<&str>) -> Script {
        script::find(index, Runner::Mocha, dir, config)
    }
}

pub struct Playwright;

impl Driver for Playwright {
    fn abilities(&self) -> Abilities {
        Abilities { takes_files: true, ..Abilities::NONE }
    }

    fn command(&self, job: &Job, files: &[String], _purpose: Purpose, _work: &Work) -> Result<Command> {
        let mut command = node::program(job, "@playwright/test", "cli.js")?;
        command.arg("test").args(files);
        Ok(command)
    }

    fn script(&self, index: &Index, dir: &str, config: Option<&str>) -> Script {
        script::find(index, Runner::Playwright, dir, config)
    }
}

/// The package's `npm test`, for a runner that gapscan does not know.
pub struct TestScript;

impl Driver for TestScript {
    fn abilities(&self) -> Abilities {
        Abilities::NONE
    }

    fn command(&self, job: &Job, _files: &[String], _purpose: Purpose, _work: &Work) -> Result<Command> {
        if !job.has_suite || job.runner() == Some(Runner::Cypress) {
            bail!(
                "gapscan cannot start the runner of these tests; give the command after `--`, or as `test_command` in gapscan.toml"
            );
        }
        Ok(process::shell("npm test"))
    }
}
