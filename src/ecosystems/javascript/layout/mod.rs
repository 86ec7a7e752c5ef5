//! From the configs and scripts of JavaScript projects to suites.

pub mod aliases;
pub mod dependencies;
pub mod files;
pub mod npm;
pub mod plugins;
mod projects;
pub mod runner_config;
mod scripts;
mod suite;

use std::ops::{Deref, DerefMut};

use rayon::prelude::*;
use serde_json::Value;

use super::syntax::settings::{COMPUTED, REGEX};
use crate::ecosystems::{Language, Runner};
use crate::workspace::layout::packages::Package;
use crate::workspace::layout::suites::{Defaults, Suite};
use crate::workspace::layout::survey::{Folder, Survey};
use files::ConfigFiles;
use npm::Npm;

/// Reads every `package.json`, and returns the suites of all configs and scripts.
pub fn read(survey: &mut Survey) -> Vec<Suite> {
    // The manifests come first, because a config may import another by its package's name.
    let manifests: Vec<_> = survey.folders.par_iter_mut().map(npm::read).collect();
    let configs = ConfigFiles::new(survey.root, survey.folders.iter().map(|folder| &folder.package));
    let suites_in = |(folder, manifest): (&mut Folder, Value)| {
        let mut folder = ConfigFolder { folder, configs: &configs, suites: Vec::new() };
        runner_config::read(&mut folder, &manifest);
        folder.suites
    };
    let mut suites = survey.folders.par_iter_mut().zip(manifests).flat_map_iter(suites_in).collect();
    let mut root = ConfigFolder { folder: &mut survey.folders[0], configs: &configs, suites: Vec::new() };
    projects::link(&mut root, survey.listing, &mut suites);
    suites
}

/// What the package's `package.json` says besides its name and dependencies, if it has one.
pub fn npm_of(package: &Package) -> Option<&Npm> {
    package.manifest(Language::JavaScript)?.details.get()
}

pub fn is_tsconfig(name: &str) -> bool {
    (name.starts_with("tsconfig") || name.starts_with("jsconfig")) && name.ends_with(".json")
}

/// A folder whose configs are being read, with the suites that they have made so far.
pub struct ConfigFolder<'c, 'f> {
    folder: &'c mut Folder<'f>,
    configs: &'c ConfigFiles<'c>,
    suites: Vec<Suite>,
}

impl<'f> Deref for ConfigFolder<'_, 'f> {
    type Target = Folder<'f>;

    fn deref(&self) -> &Self::Target {
        self.folder
    }
}

impl DerefMut for ConfigFolder<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.folder
    }
}

/// A suite without settings. A runner that is not known may collect what any runner does.
fn plain_suite(runner: Runner, dir: &str) -> Suite {
    let defaults = if runner == Runner::Unknown { Defaults::OfEveryRunner } else { Defaults::OfRunner };
    Suite { defaults, ..Suite::new(runner, dir) }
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
