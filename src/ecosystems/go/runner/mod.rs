//! `go test`.

use std::process::Command;

use anyhow::Result;

use crate::ecosystems::Runner;
use crate::execution::driver::{Abilities, Driver};
use crate::execution::job::{Job, Purpose};
use crate::execution::own_shim;
use crate::execution::work::Work;

pub struct GoTest;

impl Driver for GoTest {
    fn abilities(&self) -> Abilities {
        Abilities { compiles: true, ..Abilities::NONE }
    }

    fn command(&self, _job: &Job, _files: &[String], _purpose: Purpose, _work: &Work) -> Result<Command> {
        own_shim::command(Runner::Go)
    }
}
