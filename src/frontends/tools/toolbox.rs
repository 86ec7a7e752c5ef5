//! What the tools work with, and what they keep from one call to the next.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

use super::kept::KeptResults;
use crate::answers::session::Session;
use crate::answers::{Origin, Project};
use crate::evidence::model::Model;
use crate::workspace::error::Usage;
use crate::workspace::rules::Rules;

/// A far larger budget would overflow the clock.
const MAX_BUDGET_SECONDS: f64 = 1e7;

pub struct Toolbox {
    pub session: Session,
    /// The rules of gapproof's tools, unless a call names its own.
    pub(super) rules: Rules,
    /// How long a tool that runs tests may take, unless a call says.
    pub time_budget: Option<Duration>,
    pub(super) results: Arc<KeptResults>,
}

/// The argument of every tool that runs tests.
#[derive(Deserialize, JsonSchema)]
pub struct TimeBudget {
    /// Return after this many seconds; over MCP, 45 by default
    time_budget: Option<f64>,
}

impl Toolbox {
    pub fn new(session: Session, rules: Rules) -> Self {
        Self { session, rules, time_budget: None, results: Arc::default() }
    }

    /// The same settings and memory, with a progress of its own.
    pub fn for_one_call(&self) -> Self {
        Self { session: self.session.for_one_call(), results: Arc::clone(&self.results), ..*self }
    }

    /// The project at `root`, by gapscan's own rules.
    pub(super) fn model(&self, root: impl AsRef<Path>) -> Result<Arc<Model>> {
        self.session.model(root.as_ref(), Rules::Native)
    }

    pub(super) fn project<'m>(&'m self, model: &'m Model) -> Project<'m> {
        Project { model, origin: Origin::Root, progress: &self.session.progress }
    }

    pub(super) fn deadline(&self, given: &TimeBudget) -> Option<Instant> {
        let given = given.time_budget.map(|seconds| Duration::from_secs_f64(seconds.min(MAX_BUDGET_SECONDS)));
        Some(Instant::now() + given.or(self.time_budget)?)
    }
}

/// The folder in the argument `name`: trimmed, and without its trailing slashes.
pub fn folder<'a>(name: &str, given: &'a str) -> Result<&'a str> {
    let given = given.trim();
    match given.trim_end_matches('/') {
        "" if given.is_empty() => bail!(Usage(format!("`{name}` is empty; give the folder of the project"))),
        "" => Ok("/"),
        folder => Ok(folder),
    }
}
