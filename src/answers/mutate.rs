//! `gapscan mutate`: whether the tests would notice small bugs.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use super::Project;
use crate::evidence::shard::Shard;
use crate::execution::mutate::outcome::Mutated;
use crate::execution::mutate::{Options, mutate};

#[derive(Default)]
pub struct Request {
    /// Mutate all of these files and folders. With none, only changed lines are mutated.
    pub files: Vec<PathBuf>,
    pub since: Option<String>,
    /// The user's own test command, for the shell.
    pub command: Option<String>,
    /// List the mutants, and run no test.
    pub list: bool,
    pub max_mutants: Option<usize>,
    pub shard: Option<Shard>,
    /// Give every mutant a new process, and reuse no stored verdict.
    pub plain: bool,
    /// Stop by then, and leave the rest to the next request.
    pub deadline: Option<Instant>,
}

pub fn answer(project: &Project, request: &Request) -> Result<Mutated> {
    let options = Options {
        within: project.locate_all(&request.files)?,
        since: request.since.clone(),
        command: request.command.clone(),
        list: request.list,
        max_mutants: request.max_mutants,
        shard: request.shard,
        plain: request.plain,
        deadline: request.deadline,
    };
    mutate(project.model, &options, project.progress)
}
