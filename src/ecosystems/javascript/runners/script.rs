//! The flags with which a package's own test script starts its runner. Without them, its tests may not even load.

use std::path::Path;

use serde_json::Value;

use crate::ecosystems::Runner;
use crate::execution::driver::Script;
use crate::scan::index::Index;
use crate::workspace::{paths, read};

/// How many scripts deep `npm run` is followed.
const MAX_DEPTH: usize = 4;

/// Flags that take no value, so that a word after one of them is a path.
#[rustfmt::skip]
const SWITCHES: &[&str] = &[
    "--runInBand", "-i", "--ci", "--colors", "--color", "--verbose", "--silent", "--forceExit", "--detectOpenHandles",
    "--detectLeaks", "--logHeapUsage", "--passWithNoTests", "--expand", "-e", "--noStackTrace", "--cache", "--watchman",
    "--resetMocks", "--restoreMocks", "--clearMocks", "--resetModules", "--automock", "--errorOnDeprecated", "--globals",
    "--dom", "--isolate", "--typecheck", "--allowOnly", "--browser", "--randomize", "--exit", "--recursive", "--parallel",
    "--check-leaks", "--test", "--test-only", "--test-force-exit", "--expose-gc", "--expose_gc", "--enable-source-maps",
    "--trace-warnings", "--trace-deprecation", "--preserve-symlinks", "--run", "--watch", "--watchAll", "--coverage",
    "--collectCoverage", "--json", "--ui", "--open", "-u", "--update", "--updateSnapshot", "--onlyChanged", "-o",
];

/// The starts of flags that gapscan sets itself, or that would write into the project, wait for input, or stop early.
#[rustfmt::skip]
const REPLACED: &[&str] = &[
    "--watch", "--no-watch", "--run=", "--ui", "--open", "--coverage", "--no-coverage", "--collectCoverage", "--reporter",
    "--outputFile", "--json", "--update", "--bail", "--onlyChanged", "--changed", "--shard", "--passWithNoTests",
    "--cache", "--no-cache", "--test-reporter", "--experimental-test-coverage", "--test-coverage", "--inspect",
];

/// Flags that choose among the test files. They are left out when gapscan names the files itscript.
#[rustfmt::skip]
const FILTERS: &[&str] = &[
    "--project", "--selectProjects", "--ignoreProjects", "--testPathPattern", "--testPathPatterns",
    "--testPathIgnorePatterns", "--exclude",
];

/// The command of a script in `dir` that starts `runner` with this config. A script for another config says nothing.
pub fn find(index: &Index, runner: Runner, dir: &str, config: Option<&str>) -> Script {
    let has_config = |script: &Script| match script.config.as_deref() {
        Some(named) => config.map_or(script.is_main, |config| config == named),
        None => config.is_none_or(|config| super::node::is_found_unnamed(dir, config)),
    };
    let mut scripts = starting(&index.root, dir, runner);
    scripts.retain(has_config);
    // Where `npm test` starts the runner several times, no one command says which files are its tests.
    let is_one_of_several = scripts.iter().filter(|script| script.is_main).count() != 1;
    let mut script = scripts.into_iter().next().unwrap_or_default();
    if is_one_of_several {
        script.filters.clear();
    }
    script
}

/// The commands that start `runner` in the scripts of the package in `folder`, those of `npm test` first.
fn starting(root: &Path, folder: &str, runner: Runner) -> Vec<Script> {
    let manifest = read::read_text(&root.join(folder).join("package.json")).unwrap_or_default();
    let manifest: Value = serde_json::from_str(&manifest).unwrap_or_default();
    let scripts = &manifest["scripts"];
    let others = scripts.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
    let mut found = Vec::new();
    for name in ["test"].into_iter().chain(others.filter(|name| name.starts_with("test") && *name != "test")) {
        for words in commands(scripts, name, MAX_DEPTH) {
            if let Some(script) = read(&words, runner, folder) {
                found.push(Script { is_main: name == "test", ..script });
            }
        }
    }
    found
}

/// The words of each command of a script, with other scripts put in the place of `npm run NAME`.
fn commands(scripts: &Value, name: &str, depth: usize) -> Vec<Vec<String>> {
    let words = scripts[name].as_str().and_then(shlex::split).unwrap_or_default();
    let mut found = Vec::new();
    for command in words.split(|word| matches!(word.as_str(), "&&" | "||" | ";" | "|" | "&")) {
        let manager = command.iter().position(|word| matches!(word.as_str(), "npm" | "pnpm" | "yarn" | "bun"));
        let Some(manager) = manager.filter(|_| depth > 0) else {
            found.push(command.to_vec());
            continue;
        };
        let mut rest = command[manager + 1..].iter().filter(|word| !matches!(word.as_str(), "run" | "--" | "-s"));
        match rest.next().filter(|inner| scripts[inner.as_str()].is_string() && *inner != name) {
            Some(inner) => {
                let more: Vec<_> = rest.cloned().collect();
                for inner in commands(scripts, inner, depth - 1) {
                    found.push([&command[..manager], &inner, &more].concat());
                }
            }
            None => found.push(command.to_vec()),
        }
    }
    found
}

fn starts(word: &str, runner: Runner) -> bool {
    let program = paths::split_extension(paths::file_name(word)).0;
    match runner {
        Runner::Node => matches!(word, "node" | "tsx"),
        Runner::Mocha => matches!(program, "mocha" | "_mocha"),
        _ => program == runner.name(),
    }
}

fn read(words: &[String], runner: Runner, folder: &str) -> Option<Script> {
    let at = words.iter().position(|word| starts(word, runner))?;
    let (before, arguments) = (&words[..at], &words[at + 1..]);
    if runner == Runner::Node && !arguments.iter().any(|word| word == "--test") {
        return None;
    }
    let node = before.iter().position(|word| word == "node");
    let mut script = Script {
        interpreter: (words[at] == "tsx").then(|| words[at].clone()),
        interpreter_flags: node.map_or_else(Vec::new, |node| before[node + 1..].to_vec()),
        ..Script::default()
    };
    for word in &before[..node.unwrap_or(at)] {
        if let Some((name, value)) = word.split_once('=').filter(|_| !word.starts_with('-')) {
            // The variable's earlier value is kept by whoever sets it for the command.
            let value = value.replace(&format!("${{{name}}}"), "").replace(&format!("${name}"), "");
            script.environment.extend((!value.contains(['$', '`'])).then(|| (name.into(), value)));
        }
    }
    sort_arguments(&mut script, arguments, runner, folder);
    Some(script)
}

fn sort_arguments(script: &mut Script, arguments: &[String], runner: Runner, folder: &str) {
    let is_vitest_command = |word: &String| matches!(word.as_str(), "run" | "watch" | "dev");
    let mut words = arguments.iter().skip_while(|word| runner == Runner::Vitest && is_vitest_command(word)).peekable();
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            script.filters.push(word.clone());
            continue;
        }
        let (name, attached) = word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
        let is_switch = SWITCHES.contains(&name)
            || name.starts_with("--no-")
            || (name.starts_with("--experimental-") && !name.ends_with("loader"));
        let apart = words.next_if(|next| attached.is_none() && !is_switch && !next.starts_with('-'));
        let both = [word].into_iter().chain(apart).cloned();
        if matches!(name, "--config" | "-c") && matches!(runner, Runner::Jest | Runner::Vitest) {
            script.config = attached.or(apart.map(String::as_str)).and_then(|path| paths::follow(folder, path));
        } else if FILTERS.contains(&name) {
            script.filters.extend(both);
        } else if !is_replaced(name) && !apart.unwrap_or(word).contains('$') {
            script.flags.extend(both);
        }
    }
}

fn is_replaced(flag: &str) -> bool {
    matches!(flag, "--run" | "--test" | "-u" | "-o" | "-b") || REPLACED.iter().any(|start| flag.starts_with(start))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn main_script(scripts: Value, runner: Runner) -> Script {
        commands(&scripts, "test", MAX_DEPTH).iter().find_map(|words| read(words, runner, "web")).unwrap()
    }

    #[test]
    fn a_script_is_followed_through_others_and_taken_apart() {
        let scripts = json!({
            "test": "tsc && cross-env TZ=UTC npm run unit -- --env jsdom",
            "unit": "node --experimental-vm-modules node_modules/jest/bin/jest.js -c ci/jest.js --coverage -i src",
        });
        let expected = Script {
            environment: vec![("TZ".into(), "UTC".into())],
            interpreter_flags: vec!["--experimental-vm-modules".into()],
            flags: vec!["-i".into(), "--env".into(), "jsdom".into()],
            filters: vec!["src".into()],
            config: Some("web/ci/jest.js".into()),
            ..Script::default()
        };
        assert_eq!(main_script(scripts, Runner::Jest), expected);
    }

    #[test]
    fn flags_that_wait_or_write_are_dropped_with_their_values() {
        let script = main_script(
            json!({"test": "vitest watch --reporter junit --project unit -u --pool=forks"}),
            Runner::Vitest,
        );
        assert_eq!(script.flags, ["--pool=forks"]);
        assert_eq!(script.filters, ["--project", "unit"]);
    }
}
