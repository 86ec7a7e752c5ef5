//! `gapscan.toml`. No project needs one.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobSet};
use serde::Deserialize;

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
        match crate::walk::read_text(&root.join(FILE)) {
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
