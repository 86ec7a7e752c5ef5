//! Keeps a list of tests to one runner, or to one shard of a CI matrix.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::Project;
use crate::ecosystems::Runner;
use crate::evidence::shard::{Durations, Shard};
use crate::scan::index::{FileId, Index};

/// The part of a request that asks for one shard.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Sharding {
    /// I/N: keep to part I of N
    #[serde(default, deserialize_with = "read_shard")]
    #[schemars(with = "String")]
    pub shard: Option<Shard>,
    /// An evidence.db or JSON file by whose times to balance shards
    pub durations: Option<PathBuf>,
}

fn read_shard<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Shard>, D::Error> {
    String::deserialize(input)?.parse().map(Some).map_err(D::Error::custom)
}

/// Reads a runner's name, in capitals or not.
pub fn read_runner<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Runner>, D::Error> {
    if let Ok(runner) = Runner::from_str(&String::deserialize(input)?, true) {
        return Ok(Some(runner));
    }
    let names: Vec<_> = Runner::value_variants().iter().map(|runner| runner.name()).collect();
    Err(D::Error::custom(format!("`runner` must be one of {}", names.join(", "))))
}

/// Which of the selected tests are wanted.
#[derive(Default)]
pub struct Filter {
    runner: Option<Runner>,
    shard: Option<Shard>,
    durations: Option<Durations>,
}

impl Filter {
    pub fn new(project: &Project, runner: Option<Runner>, sharding: &Sharding) -> Result<Self> {
        let durations = match &sharding.durations {
            Some(path) => Some(Durations::read(&project.path_to_open(path))?),
            None => None,
        };
        Ok(Self { runner, shard: sharding.shard, durations })
    }

    /// For a test that no runner collects.
    pub fn keeps_uncollected(&self, path: &str) -> bool {
        self.runner.is_none() && self.shard.is_none_or(|shard| shard.holds(path))
    }

    pub fn apply(&self, index: &Index, tests: &mut Vec<FileId>) {
        if let Some(runner) = self.runner {
            tests.retain(|&test| index.runner_of(index.file(test)) == runner);
        }
        if let Some(shard) = self.shard {
            let own = shard.tests(index, self.durations.as_ref());
            tests.retain(|test| own.binary_search(test).is_ok());
        }
    }
}
