//! From the configs and scripts of JavaScript projects to suites.

pub mod aliases;
pub mod files;
pub mod npm;
pub mod plugins;
pub mod projects;
pub mod runner_config;
pub mod scripts;
pub mod suite;

use serde_json::Value;

use super::syntax::settings::{COMPUTED, REGEX};
use crate::ecosystems::Runner;
pub use crate::workspace::layout::kinds::is_tsconfig;
use crate::workspace::layout::packages::{Npm, Package};

/// What the package's `package.json` says, if it has one.
pub fn npm_of(package: &Package) -> Option<&Npm> {
    package.npm.as_ref()
}

/// A runner's settings, before they become suites.
pub struct Config {
    pub runner: Runner,
    /// `None` if only a script calls the runner.
    pub path: Option<String>,
    pub start_dir: String,
    pub settings: Value,
    /// The packages that the file imports, itself or through other configs.
    pub packages: Vec<String>,
    /// What scripts have the runner load first.
    pub preloads: Vec<String>,
    /// The globs that scripts give it.
    pub globs: Vec<String>,
    pub is_bundler: bool,
    pub is_called: bool,
    /// It is only there for other configs to build on.
    pub is_base: bool,
}

impl Config {
    pub fn new(runner: Runner, path: Option<String>, start_dir: &str, settings: Value) -> Self {
        Self {
            runner,
            path,
            start_dir: start_dir.into(),
            settings,
            packages: Vec::new(),
            preloads: Vec::new(),
            globs: Vec::new(),
            is_bundler: false,
            is_called: false,
            is_base: false,
        }
    }
}

/// A setting that takes one value or a list, as a list.
fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn is_computed(value: &Value) -> bool {
    !value[COMPUTED].is_null()
}

/// The strings that a setting has or may have, as in either branch of a condition.
fn possible_strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(possible_strings).collect(),
        Value::Object(_) if value[REGEX].is_null() => possible_strings(&value[COMPUTED]),
        _ => Vec::new(),
    }
}
