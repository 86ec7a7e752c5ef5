//! `gapscan.toml`. No project needs one.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobSet};
use serde::Deserialize;

use super::read::read_text;

pub const FILE: &str = "gapscan.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// If given, only the sources that match are listed.
    pub include: Globs,
    pub exclude: Globs,
    /// More test files.
    pub tests: Globs,
    /// More folders from which Python imports start.
    pub python_roots: Vec<String>,
    /// The start of a JavaScript import, and the path that it stands for.
    pub aliases: BTreeMap<String, String>,
    pub depends: Vec<Depends>,
    /// A line for the shell that runs the tests, in place of the detected runners.
    pub test_command: Option<String>,
    pub check: Conditions,
}

/// What `gapscan check` holds a project to. A flag replaces the key of its name.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct Conditions {
    /// Fail on gaps in functions added since the merge base of REF and HEAD, and on measured gaps in touched ones
    #[arg(long, value_name = "REF")]
    pub since: Option<String>,
    /// With --since, fail on inferred gaps in touched functions too
    #[arg(long)]
    pub strict: bool,
    /// Fail if less than this percentage of the functions is tested
    #[arg(long, value_name = "N")]
    pub min_tested: Option<f64>,
    /// With --since, fail if less than this percentage of the changed lines ran, or if changed code is unmeasured
    #[arg(long, value_name = "N")]
    pub min_diff_coverage: Option<f64>,
    /// Fail if gapproof's score is below this
    #[arg(long, value_name = "N")]
    pub min_score: Option<f64>,
    /// Fail on more gaps than this; with --since or --baseline, of those that they would fail on
    #[arg(long, value_name = "N")]
    pub max_gaps: Option<usize>,
    /// Fail on more surviving mutants than this, of those that `gapscan mutate` stored
    #[arg(long, value_name = "N")]
    pub max_survivors: Option<usize>,
    /// Accept the gaps in this file, and fail on others
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
}

impl Conditions {
    pub fn is_empty(&self) -> bool {
        *self == Self { strict: self.strict, ..Self::default() }
    }

    pub fn or(self, configured: &Self, root: &Path) -> Self {
        Self {
            since: self.since.or(configured.since.clone()),
            strict: self.strict || configured.strict,
            min_tested: self.min_tested.or(configured.min_tested),
            min_diff_coverage: self.min_diff_coverage.or(configured.min_diff_coverage),
            min_score: self.min_score.or(configured.min_score),
            max_gaps: self.max_gaps.or(configured.max_gaps),
            max_survivors: self.max_survivors.or(configured.max_survivors),
            baseline: self.baseline.or(configured.baseline.as_ref().map(|path| root.join(path))),
        }
    }
}

/// A dependency that no import shows.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Depends {
    pub tests: Globs,
    pub on: Globs,
}

impl Config {
    pub fn load(root: &Path) -> Result<Self> {
        match read_text(&root.join(FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            text => Ok(toml::from_str(&text.with_context(|| format!("cannot read {FILE}"))?)
                .with_context(|| format!("{FILE} is not valid; docs/configuration.md lists its keys"))?),
        }
    }
}

/// Patterns as in `.gitignore`: one without a slash matches at any depth, and a folder stands for all that is in it.
#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "OneOrMany")]
pub struct Globs(GlobSet);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a glob, or a list of globs")]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl TryFrom<OneOrMany> for Globs {
    type Error = globset::Error;

    fn try_from(patterns: OneOrMany) -> Result<Self, Self::Error> {
        let patterns = match patterns {
            OneOrMany::One(pattern) => vec![pattern],
            OneOrMany::Many(patterns) => patterns,
        };
        let mut set = GlobSet::builder();
        for pattern in &patterns {
            let pattern = pattern.trim_end_matches('/');
            let anywhere = if pattern.contains('/') { "" } else { "**/" };
            let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
            for inside in ["", "/**"] {
                set.add(GlobBuilder::new(&[anywhere, pattern, inside].concat()).literal_separator(true).build()?);
            }
        }
        set.build().map(Self)
    }
}

impl Globs {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, path: &str) -> bool {
        !self.is_empty() && self.0.is_match(path)
    }
}
