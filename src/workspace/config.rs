//! `gapscan.toml`. No project needs one.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use globset::{GlobBuilder, GlobSet};
use schemars::JsonSchema;
use serde::Deserialize;

use super::languages::Languages;
use super::read::read_text;
use crate::ecosystems::Runner;

pub const FILE: &str = "gapscan.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// If given, only the sources that match are listed.
    pub include: Globs,
    pub exclude: Globs,
    /// The languages to read, unless a flag says so.
    pub languages: Option<Languages>,
    /// More test files.
    pub tests: Globs,
    /// More folders from which Python imports start.
    pub python_roots: Vec<String>,
    /// The start of a JavaScript import, and the path that it stands for.
    pub aliases: BTreeMap<String, String>,
    /// How closely a selection follows a diff, unless a request says so.
    pub by: By,
    /// Once the file is loaded, this also holds the entries of the two tables below.
    pub depends: Vec<Depends>,
    only_loads: BTreeMap<String, Globs>,
    only_read_by: BTreeMap<String, Globs>,
    /// A line for the shell that runs the tests, in place of the detected runners.
    pub test_command: Option<String>,
    /// More arguments for a detected runner, by its name.
    runner_args: BTreeMap<String, Vec<String>>,
    pub check: Conditions,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum By {
    /// Every test that imports a changed file, however indirectly
    #[default]
    File,
    /// Only the tests that may use a changed function or declaration; docs/accuracy.md has the measured safety
    Function,
    /// As function, and of those only the cases that were measured to run it
    Case,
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
    #[serde(skip)]
    pub claim: Claim,
}

/// What a [`Depends`] says besides that the dependency exists.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Claim {
    #[default]
    Nothing,
    /// The processes, and the computed and unresolved imports, of `tests` load nothing else. They may be any code.
    OnlyLoads,
    /// No other test reads the files of `on`, unless code imports or names them.
    OnlyReadBy,
}

/// The line that says that a file's processes and unknown imports load nothing of the project.
pub fn only_loads_line(path: &str) -> String {
    format!("only_loads.{} = []", key_of(&globset::escape(path)))
}

/// The line that says that no test reads the files of a glob.
pub fn only_read_by_line(glob: &str) -> String {
    format!("only_read_by.{} = []", key_of(glob))
}

/// A glob without a slash would match at any depth. TOML reads a string of JSON as JSON does.
fn key_of(glob: &str) -> serde_json::Value {
    if glob.contains('/') { glob.into() } else { format!("/{glob}").into() }
}

impl Config {
    pub fn load(root: &Path) -> Result<Self> {
        match read_text(&root.join(FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            text => Self::parse(&text.with_context(|| format!("cannot read {FILE}"))?)
                .with_context(|| format!("{FILE} is not valid; docs/configuration.md lists its keys")),
        }
    }

    fn parse(text: &str) -> Result<Self> {
        let mut config: Self = toml::from_str(text)?;
        for (files, on) in std::mem::take(&mut config.only_loads) {
            config.depends.push(Depends { tests: OneOrMany::One(files).try_into()?, on, claim: Claim::OnlyLoads });
        }
        for (files, tests) in std::mem::take(&mut config.only_read_by) {
            config.depends.push(Depends { tests, on: OneOrMany::One(files).try_into()?, claim: Claim::OnlyReadBy });
        }
        let runners = Runner::value_variants().iter().filter(|runner| runner.takes_arguments());
        let names: Vec<_> = runners.map(|runner| runner.name()).collect();
        if let Some(other) = config.runner_args.keys().find(|name| !names.contains(name)) {
            bail!("runner_args is for {}, and not for {other}; set test_command instead", names.join(" and "));
        }
        Ok(config)
    }

    pub fn arguments_for(&self, runner: Runner) -> &[String] {
        self.runner_args.get(&runner.name()).map_or(&[], Vec::as_slice)
    }
}

/// Patterns as in `.gitignore`: one without a slash matches at any depth, and a folder stands for all that is in it.
#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "OneOrMany")]
pub struct Globs {
    patterns: Vec<String>,
    /// Two globs for each pattern: one for what it names, and one for what lies in that.
    set: GlobSet,
}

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
        Ok(Self { set: set.build()?, patterns })
    }
}

impl Globs {
    pub fn is_empty(&self) -> bool {
        self.set.is_empty()
    }

    pub fn matches(&self, path: &str) -> bool {
        !self.is_empty() && self.set.is_match(path)
    }

    /// The first pattern that matches none of `paths`.
    pub fn unmatched<'p>(&self, mut paths: impl Iterator<Item = &'p str>) -> Option<&str> {
        let mut is_matched = vec![false; self.patterns.len()];
        while let Some(waiting) = is_matched.iter().position(|&it| !it) {
            let Some(path) = paths.next() else { return Some(&self.patterns[waiting]) };
            for glob in self.set.matches(path) {
                is_matched[glob / 2] = true;
            }
        }
        None
    }
}
