//! The runners that a package's scripts call, with the configs, files and set-up that they pass.

use serde_json::{Value, json};

use super::{Config, ConfigFolder, runner_config};
use crate::ecosystems::Runner;
use crate::ecosystems::javascript::syntax::settings;
use crate::workspace::{paths, test_names};

/// Flags whose value is a module that is loaded before the tests.
#[rustfmt::skip]
const PRELOADING: &[&str] = &[
    "--require", "-r", "--import", "--loader", "--experimental-loader", "--file", "--setupFiles",
    "--setupFilesAfterEnv", "--globalSetup", "--globalTeardown", "--test-global-setup", "--testEnvironment",
];

/// One call of a runner.
struct Call<'c> {
    runner: Runner,
    start_dir: &'c str,
    /// The words before the runner's name, which hold Node's own flags.
    before: &'c [String],
    arguments: &'c [String],
    /// It is the `test` script, or one which that runs.
    is_main: bool,
}

pub fn read(folder: &ConfigFolder, manifest: &Value, configs: &mut Vec<Config>) {
    let main = manifest["scripts"]["test"].as_str().unwrap_or_default();
    let mut scripts: Vec<_> = manifest["scripts"].as_object().into_iter().flatten().collect();
    scripts.sort_by_key(|(name, _)| *name != "test");
    for (name, script) in scripts {
        let mut start_dir = folder.dir.to_owned();
        for words in script.as_str().unwrap_or_default().split(['&', ';']).filter_map(shlex::split) {
            if let [command, place] = &words[..]
                && command == "cd"
            {
                start_dir = paths::follow(&start_dir, place).unwrap_or(start_dir);
            }
            let found = (0..words.len()).find_map(|at| Some((at, runner_named(&words[at], &words, name)?)));
            let Some((at, runner)) = found else { continue };
            let is_main = name == "test" || main.split_whitespace().any(|word| word == name);
            let call =
                Call { runner, start_dir: &start_dir, before: &words[..at], arguments: &words[at + 1..], is_main };
            apply(folder, &call, configs);
        }
    }
}

fn runner_named(word: &str, command: &[String], script: &str) -> Option<Runner> {
    match paths::file_name(word) {
        "vitest" | "vitest.mjs" => Some(Runner::Vitest),
        "jest" | "jest.js" => Some(Runner::Jest),
        "mocha" | "_mocha" | "mocha.js" => Some(Runner::Mocha),
        "node" | "tsx" if command.iter().any(|word| word == "--test") => Some(Runner::Node),
        "ava" | "tap" | "tape" | "uvu" | "karma" | "jasmine" | "qunit" | "borp" | "wtr" => Some(Runner::Unknown),
        "bun" | "deno" | "ng" | "react-scripts" if script == "test" => Some(Runner::Unknown),
        _ => None,
    }
}

/// `--flag=value` as two words, and `NODE_OPTIONS` as the words in it.
fn split_flags(words: &[String]) -> Vec<&str> {
    let mut split = Vec::new();
    for word in words {
        match word.strip_prefix("NODE_OPTIONS=") {
            Some(options) => split.extend(options.split([' ', '='])),
            None => split.extend(word.splitn(2, '=')),
        }
    }
    split
}

/// The words after each use of one of the flags.
fn values<'w>(words: &[&'w str], flags: &[&str]) -> Vec<&'w str> {
    words.windows(2).filter(|pair| flags.contains(&pair[0])).map(|pair| pair[1]).collect()
}

fn apply(folder: &ConfigFolder, call: &Call, configs: &mut Vec<Config>) {
    let words = split_flags(call.arguments);
    let named = values(&words, &["--config", "-c"]).pop().and_then(|path| paths::follow(call.start_dir, path));
    let is_meant = |config: &Config| {
        let is_named = if named.is_some() { config.path == named } else { !config.is_bundler && config.is_default() };
        config.runner == call.runner && config.start_dir == call.start_dir && is_named
    };
    let at = match configs.iter().position(is_meant) {
        Some(at) => at,
        // The config in the folder that the script moves to is read with that folder.
        None if named.is_none() && call.start_dir != folder.dir && call.runner != Runner::Node => return,
        None => {
            let module = named.as_ref().and_then(|path| folder.configs.import("", &format!("/{path}")));
            configs.push(match named.filter(|_| module.is_some()) {
                Some(path) => runner_config::config_of(call.runner, path, call.start_dir, module),
                None => Config::new(call.runner, None, call.start_dir, json!({})),
            });
            configs.len() - 1
        }
    };
    let config = &mut configs[at];
    config.is_called = true;
    config.is_bundler = false;
    let mut preloads = values(&split_flags(call.before), PRELOADING);
    // To Vitest, `-r` is the root.
    preloads.extend(values(&words, PRELOADING).into_iter().filter(|_| call.runner != Runner::Vitest));
    config.preloads.extend(preloads.into_iter().map(String::from));
    match call.runner {
        // A path only filters what the config collects. Another script's flags are not those of a plain run.
        Runner::Jest | Runner::Vitest if call.is_main => override_settings(config, &words),
        Runner::Jest | Runner::Vitest => {}
        _ => config.globs.extend(globs(&words)),
    }
}

impl Config {
    /// Whether the runner finds it without `--config`.
    fn is_default(&self) -> bool {
        let Some(path) = &self.path else { return true };
        paths::parent(path) == self.start_dir && runner_config::is_default_name(paths::file_name(path))
    }
}

fn globs(words: &[&str]) -> Vec<String> {
    let mut globs = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let flag = at.checked_sub(1).map_or("", |before| words[before]);
        let is_value = PRELOADING.contains(&flag)
            || ["--config", "-c", "--ignore", "--exclude", "--reporter", "-R", "--test-reporter"].contains(&flag);
        let is_tests = word.contains('*') || word.contains("spec") || test_names::is_test_folder(word);
        if is_tests && !is_value && !word.starts_with('-') {
            globs.push(word.to_string());
        }
    }
    if globs.is_empty() && words.contains(&"--recursive") {
        globs.push("test".into());
    }
    globs
}

/// The flags that move or widen what Jest and Vitest collect.
fn override_settings(config: &mut Config, words: &[&str]) {
    let mut more = json!({});
    if config.runner == Runner::Vitest {
        if words.iter().any(|word| word.starts_with("--typecheck")) {
            more["test"]["typecheck"]["enabled"] = true.into();
        }
        if let Some(root) = values(words, &["--root", "-r"]).pop() {
            more["test"]["root"] = root.into();
        }
    } else {
        if let Some(root) = values(words, &["--rootDir"]).pop() {
            more["rootDir"] = format!("/{}/{root}", config.start_dir).into();
        }
        for key in ["testMatch", "testRegex", "projects"] {
            let after = words.iter().skip_while(|word| word.strip_prefix("--") != Some(key)).skip(1);
            let given: Vec<_> = after.take_while(|word| !word.starts_with('-')).copied().collect();
            if !given.is_empty() {
                more[key] = given.into();
            }
        }
    }
    settings::merge(&mut config.settings, more);
}
