//! The arguments of gapproof's tools. Clients see the doc comment of each field.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::evidence::model::Model;
use crate::frontends::tools::Toolbox;
use crate::frontends::tools::paging::Paged;
use crate::frontends::tools::toolbox::folder;
use crate::workspace::error::Usage;
use crate::workspace::rules::Rules;

#[derive(Deserialize, JsonSchema)]
pub struct Root {
    /// The project's folder
    root: String,
    /// Follow gapproof's rules, for exactly its numbers
    compat: Option<bool>,
}

impl Root {
    pub fn folder(&self) -> Result<&str> {
        folder("root", &self.root)
    }

    pub fn model(&self, toolbox: &Toolbox) -> Result<Arc<Model>> {
        let rules = self.compat.map_or(toolbox.rules, Rules::compat_if);
        toolbox.session.model(Path::new(self.folder()?), rules)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Listing {
    #[serde(flatten)]
    pub project: Root,
    #[serde(flatten)]
    _paged: Paged,
}

#[derive(Deserialize, JsonSchema)]
pub struct FindTestGaps {
    #[serde(flatten)]
    pub project: Root,
    /// At most this many
    pub limit: Option<usize>,
    #[serde(flatten)]
    _paged: Paged,
}

#[derive(Deserialize, JsonSchema)]
pub struct ChangedImpact {
    #[serde(flatten)]
    pub project: Root,
    /// The changed files
    pub files: Vec<String>,
    #[serde(flatten)]
    _paged: Paged,
}

#[derive(Deserialize, JsonSchema)]
pub struct RecordRun {
    #[serde(flatten)]
    pub project: Root,
    /// A test case's name, or part of a test file's path
    pub test: String,
    /// How the test ended
    pub outcome: Outcome,
    /// More function names that it proves
    pub functions: Option<Vec<String>>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Pass,
    Fail,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ExplainTest {
    #[serde(flatten)]
    pub project: Root,
    /// Part of the test file's path
    pub test: String,
    #[serde(flatten)]
    _paged: Paged,
}

/// Refuses an empty name, which is part of every path and so would stand for every test.
pub fn test_name(test: &str) -> Result<&str, Usage> {
    if test.trim().is_empty() {
        return Err(Usage("`test` is empty; give a test's name or part of its path".into()));
    }
    Ok(test)
}
