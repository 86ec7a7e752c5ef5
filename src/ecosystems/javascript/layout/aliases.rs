//! What configs put in an import's place: Vite's `alias`, Jest's `moduleNameMapper` and Babel's module-resolver.

use serde_json::{Value, json};

use super::{is_computed, items, possible_strings};
use crate::ecosystems::Runner;
use crate::ecosystems::javascript::syntax::pragmas;
use crate::ecosystems::javascript::syntax::settings::{COMPUTED, REGEX};
use crate::workspace::layout::Folder;
use crate::workspace::layout::suites::{Alias, Suite};
use crate::workspace::paths;

pub const BABEL_FILES: &[&str] = &[
    ".babelrc",
    ".babelrc.json",
    ".babelrc.js",
    ".babelrc.cjs",
    "babel.config.json",
    "babel.config.js",
    "babel.config.cjs",
    "babel.config.mjs",
];

/// Adds a table or a list of aliases. `<rootDir>` in a target is the suite's folder.
pub fn add(folder: &Folder, suite: &mut Suite, aliases: &Value) {
    let Value::Object(table) = aliases else {
        for alias in items(aliases) {
            add_one(folder, suite, &alias["find"], &alias["replacement"]);
        }
        return;
    };
    for (key, targets) in table {
        if key == COMPUTED {
            suite.hides_aliases = true;
            // Either branch of a condition may be a table of its own.
            for branch in items(targets).iter().filter(|branch| branch.is_object() || branch.is_array()) {
                add(folder, suite, branch);
            }
        } else if suite.runner == Runner::Jest {
            add_one(folder, suite, &json!({REGEX: key}), targets);
        } else {
            add_one(folder, suite, &json!(key), targets);
        }
    }
}

fn add_one(folder: &Folder, suite: &mut Suite, find: &Value, targets: &Value) {
    let regex = find[REGEX].as_str().and_then(|regex| folder.patterns.regex(regex));
    suite.hides_aliases |= is_computed(targets) || targets.is_null() || (regex.is_none() && !find.is_string());
    for target in possible_strings(targets) {
        let target = target.replace("<rootDir>", &format!("/{}", suite.dir));
        let is_for_assets = find[REGEX].as_str().is_some_and(|regex| regex.contains("\\.") && regex.ends_with('$'));
        let is_stub = is_for_assets || ["mock", "Mock", "stub", "Stub"].iter().any(|word| target.contains(word));
        if is_stub && !target.contains('$') {
            suite.stubs.push(target.clone());
        }
        match (find.as_str(), regex.clone()) {
            (Some(prefix), _) => suite.aliases.push(Alias::Prefix(prefix.into(), target)),
            (None, Some(regex)) if suite.runner == Runner::Jest => suite.aliases.push(Alias::Whole(regex, target)),
            (None, Some(regex)) => suite.aliases.push(Alias::Part(regex, target)),
            (None, None) => {}
        }
    }
}

/// A Babel config, as a suite that collects nothing. Its `setup` is what it loads: itself, its plugins and presets.
pub fn babel(folder: &Folder, name: &str, settings: &Value) -> Suite {
    let mut suite = Suite { is_bundler: true, ..Suite::new(Runner::Jest, folder.dir) };
    if name != "package.json" {
        suite.setup.push(format!("/{}", folder.path(name)));
    }
    add_babel_plugins(folder, &mut suite, settings);
    suite
}

/// Plugins may be listed at any depth: under `env`, under `overrides`, or in a condition.
fn add_babel_plugins(folder: &Folder, suite: &mut Suite, value: &Value) {
    match value {
        Value::Array(entry) if entry.first().and_then(Value::as_str).is_some_and(is_module_resolver) => {
            add_module_resolver(folder, suite, &value[1]);
        }
        Value::Array(entries) => {
            for entry in entries {
                add_babel_plugins(folder, suite, entry);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                if matches!(key.as_str(), "plugins" | "presets") {
                    for name in items(field).iter().filter_map(|entry| items(entry).first()?.as_str()) {
                        let is_relative = name.starts_with('.');
                        suite.setup.push(if is_relative { format!("/{}", folder.path(name)) } else { name.into() });
                    }
                }
                if let Some(source) = field.as_str().filter(|_| key == "importSource") {
                    suite.setup.extend(pragmas::jsx_runtimes(source));
                }
                add_babel_plugins(folder, suite, field);
            }
        }
        _ => {}
    }
}

fn is_module_resolver(plugin: &str) -> bool {
    matches!(plugin, "module-resolver" | "babel-plugin-module-resolver")
}

fn add_module_resolver(folder: &Folder, suite: &mut Suite, options: &Value) {
    for root in possible_strings(&options["root"]) {
        suite.import_roots.extend(paths::follow(folder.dir, root.trim_end_matches('*')));
    }
    suite.hides_aliases |= is_computed(options) || !options["resolvePath"].is_null();
    for (key, target) in items(&options["alias"]).iter().filter_map(Value::as_object).flatten() {
        let find = if key.starts_with('^') || key.ends_with('$') { json!({REGEX: key}) } else { json!(key) };
        match target.as_str() {
            // Its targets name a group as `\1`.
            Some(target) => add_one(folder, suite, &find, &json!(target.replace('\\', "$"))),
            None => suite.hides_aliases = true,
        }
    }
}
