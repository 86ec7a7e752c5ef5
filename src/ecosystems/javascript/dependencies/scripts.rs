//! Which of a package's scripts have a part in running its tests.

use std::collections::BTreeSet;

use serde_json::Value;

use super::tools;
use crate::analysis::dependencies::{changed_keys, entries, fits_any};

/// What tests run on may be made by these.
const PREPARING: &str = "build compile install prepare";

/// Whether two tables of scripts differ in one that prepares or runs tests.
pub fn differ_for_tests(old: &Value, new: &Value) -> bool {
    let changed = changed_keys(old, new);
    let matters = |scripts: &Value| {
        let is_start = |name: &str, command: &str| {
            fits_any(PREPARING, name) || name == "test" || words(command).any(tools::is_runner_command)
        };
        with_called(scripts, is_start).iter().any(|name| changed.contains(name))
    };
    matters(old) || matters(new)
}

/// The words of a package's commands, by what the commands are for.
#[derive(Default)]
pub struct Words {
    /// Of the `test` script, of all that it calls, and of any other command that calls a runner.
    pub testing: BTreeSet<String>,
    /// Of the commands that build or install the package.
    pub preparing: BTreeSet<String>,
    pub all: BTreeSet<String>,
}

impl Words {
    pub fn of(scripts: &Value) -> Self {
        let testing = with_called(scripts, |name, _| name == "test");
        let preparing = with_called(scripts, |name, _| fits_any(PREPARING, name));
        let mut found = Self::default();
        for (name, script) in entries(scripts) {
            for command in script.as_str().unwrap_or_default().split(['&', ';', '|']) {
                let own = || words(command).map(String::from);
                found.all.extend(own());
                if testing.contains(name) || words(command).any(tools::is_runner_command) {
                    found.testing.extend(own());
                } else if preparing.contains(name) {
                    found.preparing.extend(own());
                }
            }
        }
        found
    }
}

fn words(command: &str) -> impl Iterator<Item = &str> {
    command.split(|c: char| c.is_whitespace() || "&|;()\"'=`,".contains(c)).filter(|word| !word.is_empty())
}

/// The names of the scripts for which `is_start` holds, of those that they call, and of those run before and after.
fn with_called(scripts: &Value, is_start: impl Fn(&str, &str) -> bool) -> BTreeSet<&str> {
    let command_of = |name: &str| scripts[name].as_str().unwrap_or_default();
    let names = || entries(scripts).map(|(name, _)| name);
    // A script to run before or after another is run even if that other one does not exist.
    let is_hook_of_start = |name: &str| hooked(name).is_some_and(|name| is_start(name, ""));
    let mut waiting: Vec<_> =
        names().filter(|name| is_start(name, command_of(name)) || is_hook_of_start(name)).collect();
    let mut found = BTreeSet::new();
    while let Some(caller) = waiting.pop() {
        if found.insert(caller) {
            let is_called = |name: &str| words(command_of(caller)).any(|word| calls(word, name));
            waiting.extend(names().filter(|name| hooked(name) == Some(caller) || is_called(name)));
        }
    }
    found
}

fn hooked(name: &str) -> Option<&str> {
    name.strip_prefix("pre").or(name.strip_prefix("post"))
}

/// Besides by its name, a script is called as `npm:test:*` by concurrently, and as `/^test:/` by pnpm.
fn calls(word: &str, name: &str) -> bool {
    let word = ["npm:", "pnpm:", "yarn:"].iter().find_map(|start| word.strip_prefix(start)).unwrap_or(word);
    if let Some(regex) = word.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
        return regex_automata::meta::Regex::new(regex).map_or(true, |regex| regex.is_match(name));
    }
    match word.split_once('*') {
        Some((start, _)) => !word.contains(['/', '.']) && name.starts_with(start),
        None => word == name,
    }
}
