//! What configs put in an import's place: Vite's `alias`, Jest's `moduleNameMapper` and Babel's module-resolver.

use serde_json::{Value, json};

use super::{is_computed, items, possible_strings};
use crate::ecosystems::javascript::syntax::pragmas;
use crate::ecosystems::javascript::syntax::settings::{COMPUTED, REGEX};
use crate::ecosystems::{Language, Runner};
use crate::workspace::layout::details::Details;
use crate::workspace::layout::globs::Pattern;
use crate::workspace::layout::packages::Packages;
use crate::workspace::layout::suites::Suite;
use crate::workspace::layout::survey::Folder;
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

/// What replaces the start of an import, or all of it.
pub enum Alias {
    Prefix(String, String),
    /// The target replaces the part that matches, as in Vite.
    Part(Pattern, String),
    /// The target replaces the whole import, as in Jest.
    Whole(Pattern, String),
}

/// What a suite's config says about the files that imports mean.
#[derive(Default)]
pub struct Resolution {
    pub aliases: Vec<Alias>,
    /// Not all of its aliases are written literally.
    pub hides_aliases: bool,
    /// The targets of aliases that stand in for an asset or a module, wherever that is imported.
    pub stubs: Vec<String>,
    /// The words that mark a variant of a module, as `ios` does in `button.ios.js`.
    pub platforms: Vec<String>,
}

impl Resolution {
    pub fn of(suite: &Suite) -> &Self {
        static PLAIN: Resolution =
            Resolution { aliases: Vec::new(), hides_aliases: false, stubs: Vec::new(), platforms: Vec::new() };
        suite.details.get().unwrap_or(&PLAIN)
    }

    /// Adds a table or a list of aliases. `<rootDir>` in a target is the suite's folder.
    pub fn add_aliases(&mut self, folder: &Folder, suite: &Suite, aliases: &Value) {
        let Value::Object(table) = aliases else {
            for alias in items(aliases) {
                self.add_alias(folder, suite, &alias["find"], &alias["replacement"]);
            }
            return;
        };
        for (key, targets) in table {
            if key == COMPUTED {
                self.hides_aliases = true;
                // Either branch of a condition may be a table of its own.
                for branch in items(targets).iter().filter(|branch| branch.is_object() || branch.is_array()) {
                    self.add_aliases(folder, suite, branch);
                }
            } else if suite.runner == Runner::Jest {
                self.add_alias(folder, suite, &json!({REGEX: key}), targets);
            } else {
                self.add_alias(folder, suite, &json!(key), targets);
            }
        }
    }

    fn add_alias(&mut self, folder: &Folder, suite: &Suite, find: &Value, targets: &Value) {
        let regex = find[REGEX].as_str().and_then(|regex| folder.patterns.regex(regex));
        self.hides_aliases |= is_computed(targets) || targets.is_null() || (regex.is_none() && !find.is_string());
        for target in possible_strings(targets) {
            let target = target.replace("<rootDir>", &format!("/{}", suite.dir));
            let is_for_assets = find[REGEX].as_str().is_some_and(|regex| regex.contains("\\.") && regex.ends_with('$'));
            let is_stub = is_for_assets || ["mock", "Mock", "stub", "Stub"].iter().any(|word| target.contains(word));
            if is_stub && !target.contains('$') {
                self.stubs.push(target.clone());
            }
            match (find.as_str(), regex.clone()) {
                (Some(prefix), _) => self.aliases.push(Alias::Prefix(prefix.into(), target)),
                (None, Some(regex)) if suite.runner == Runner::Jest => self.aliases.push(Alias::Whole(regex, target)),
                (None, Some(regex)) => self.aliases.push(Alias::Part(regex, target)),
                (None, None) => {}
            }
        }
    }
}

/// An alias is only tried on the imports in its suite's folder, but a stub also serves the packages in use there.
pub fn load_stubs_first(suite: &mut Suite, packages: &Packages) {
    let Some(resolution) = suite.details.get_mut::<Resolution>() else { return };
    let package = packages.get(packages.holding_code(&suite.dir, Some(Language::JavaScript)));
    if !suite.dir.is_empty() && !package.needs.is_empty() {
        suite.setup.append(&mut resolution.stubs);
    }
}

/// A Babel config, as a suite that collects nothing. Its `setup` is what it loads: itself, its plugins and presets.
pub fn babel(folder: &Folder, name: &str, settings: &Value) -> Suite {
    let mut suite = Suite { is_bundler: true, ..Suite::new(Runner::Jest, folder.dir) };
    if name != "package.json" {
        suite.setup.push(format!("/{}", folder.path(name)));
    }
    let mut resolution = Resolution::default();
    add_babel_plugins(folder, &mut suite, &mut resolution, settings);
    suite.details = Details::new(resolution);
    suite
}

/// Plugins may be listed at any depth: under `env`, under `overrides`, or in a condition.
fn add_babel_plugins(folder: &Folder, suite: &mut Suite, resolution: &mut Resolution, value: &Value) {
    match value {
        Value::Array(entry) if entry.first().and_then(Value::as_str).is_some_and(is_module_resolver) => {
            add_module_resolver(folder, suite, resolution, &value[1]);
        }
        Value::Array(entries) => {
            for entry in entries {
                add_babel_plugins(folder, suite, resolution, entry);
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
                add_babel_plugins(folder, suite, resolution, field);
            }
        }
        _ => {}
    }
}

fn is_module_resolver(plugin: &str) -> bool {
    matches!(plugin, "module-resolver" | "babel-plugin-module-resolver")
}

fn add_module_resolver(folder: &Folder, suite: &mut Suite, resolution: &mut Resolution, options: &Value) {
    for root in possible_strings(&options["root"]) {
        suite.import_roots.extend(paths::follow(folder.dir, root.trim_end_matches('*')));
    }
    resolution.hides_aliases |= is_computed(options) || !options["resolvePath"].is_null();
    for (key, target) in items(&options["alias"]).iter().filter_map(Value::as_object).flatten() {
        let find = if key.starts_with('^') || key.ends_with('$') { json!({REGEX: key}) } else { json!(key) };
        match target.as_str() {
            // Its targets name a group as `\1`.
            Some(target) => resolution.add_alias(folder, suite, &find, &json!(target.replace('\\', "$"))),
            None => resolution.hides_aliases = true,
        }
    }
}
