//! One config's settings to its suites: what they collect, and what they load first.

use serde_json::Value;

use super::aliases::Resolution;
use super::{Config, ConfigFolder, is_computed, items, plain_suite, plugins, possible_strings};
use crate::ecosystems::Runner;
use crate::ecosystems::javascript::syntax::settings::{self, PACKAGES, REGEX};
use crate::ecosystems::javascript::syntax::{pragmas, styles};
use crate::workspace::layout::details::Details;
use crate::workspace::layout::globs::Pattern;
use crate::workspace::layout::suites::{Defaults, Suite};
use crate::workspace::paths;

/// Settings that name files without loading them for the tests.
#[rustfmt::skip]
const NOT_LOADED: &[&str] = &[
    "include", "exclude", "includeSource", "coverage", "collectCoverageFrom", "coverageThreshold", "alias", "typecheck",
    "moduleNameMapper", "projects", "workspace", "root", "rootDir", "roots", "dir", "testDir", "modulePaths", "spec",
    "testMatch", "testPathIgnorePatterns", "coveragePathIgnorePatterns", "moduleDirectories", "name", "displayName",
    "modulePathIgnorePatterns", "watchPathIgnorePatterns", "transformIgnorePatterns", "ignore", "watch-files",
];

const TYPE_TESTS: &str = "**/*.{test,spec}-d.?(c|m)[jt]s?(x)";

/// Adds the config's suite, and one for each project that is written inside it.
pub fn add(folder: &mut ConfigFolder, config: &Config) {
    let runner = config.runner;
    let mut outer = build(folder, config, &config.settings);
    let own = own_part(runner, &config.settings);
    let mut inner = Vec::new();
    let projects = [&own["projects"], &own["workspace"]].into_iter().flat_map(items);
    let projects: Vec<_> = projects.collect();
    // The projects replace it, unless some are computed. Playwright's own projects inherit its patterns.
    outer.only_lists_projects =
        runner != Runner::Playwright && !projects.is_empty() && !projects.iter().any(|project| is_computed(project));
    outer.only_lists_projects |= config.is_base;
    let home = if runner == Runner::Jest { &outer.dir } else { &root_of(config, &config.settings) };
    for project in projects {
        for glob in possible_strings(project) {
            let (sign, glob) = glob.strip_prefix('!').map_or(("", glob), |glob| ("!", glob));
            let path = paths::follow(home, &glob.replace("<rootDir>", "."));
            outer.project_globs.extend(path.map(|path| format!("{sign}{path}")));
        }
        let is_suite = match runner {
            // Most of its projects only choose a browser.
            Runner::Playwright => !project["testDir"].is_null() || !project["testMatch"].is_null(),
            _ => project.as_object().is_some_and(|fields| fields.len() > usize::from(is_computed(project))),
        };
        if is_suite {
            inner.push(build(folder, config, &inherited(folder, config, project)));
        }
    }
    folder.suites.push(outer);
    folder.suites.append(&mut inner);
}

/// Vitest's settings are one part of Vite's.
fn own_part(runner: Runner, settings: &Value) -> &Value {
    if runner == Runner::Vitest { &settings["test"] } else { settings }
}

fn config_folder(config: &Config) -> &str {
    config.path.as_deref().map_or(&config.start_dir, paths::parent)
}

/// A project's settings, with those that it takes from another config.
fn inherited(folder: &ConfigFolder, config: &Config, project: &Value) -> Value {
    let mut whole = match (config.runner, &project["extends"]) {
        (Runner::Vitest, Value::Bool(true)) => config.settings.clone(),
        (Runner::Vitest, Value::String(path)) => {
            let module = folder.configs.import(config_folder(config), &format!("./{path}"));
            module.map_or_else(|| settings::computed([]), |module| module["default"].clone())
        }
        (Runner::Playwright, _) => return overridden(&config.settings, project),
        (Runner::Jest, _) if project["rootDir"].is_null() && config.settings["rootDir"].is_string() => {
            serde_json::json!({"rootDir": config.settings["rootDir"]})
        }
        _ => Value::Null,
    };
    settings::merge(&mut whole, project.clone());
    whole
}

fn overridden(base: &Value, more: &Value) -> Value {
    let mut fields = base.as_object().cloned().unwrap_or_default();
    fields.extend(more.as_object().cloned().unwrap_or_default());
    fields.into()
}

/// The folder from which the config's paths start. Jest and Playwright go by the config's place; the others by
/// where they are started.
fn root_of(config: &Config, settings: &Value) -> String {
    let own = own_part(config.runner, settings);
    let is_by_config = matches!(config.runner, Runner::Jest | Runner::Playwright);
    let home = if is_by_config { config_folder(config) } else { &config.start_dir };
    let place = [&own["root"], &settings["root"], &own["rootDir"]].into_iter().find_map(Value::as_str);
    place.and_then(|place| paths::follow(home, &place.replace("<rootDir>", "."))).unwrap_or(home.into())
}

/// Jest's settings with those of its preset, if that is in the project.
fn with_preset(folder: &ConfigFolder, root: &str, settings: &Value) -> Option<Value> {
    let name = settings["preset"].as_str()?.replace("<rootDir>", ".");
    let module = folder.configs.import(root, &format!("{name}/jest-preset"));
    let module = module.or_else(|| folder.configs.import(root, &name));
    let Some(module) = module.filter(|module| module["default"].is_object()) else {
        return name.starts_with('.').then(|| overridden(&settings::computed([]), settings));
    };
    let mut preset = module["default"].clone();
    // Nx's preset has Jest's default patterns, and resolves by tsconfig.
    if possible_strings(&module[PACKAGES]).iter().any(|package| matches!(*package, "@nx/jest" | "@nrwl/jest")) {
        preset.as_object_mut()?.remove(settings::COMPUTED);
    }
    let mut whole = overridden(&preset, settings);
    for key in ["setupFiles", "setupFilesAfterEnv", "moduleNameMapper", "transform"] {
        if !preset[key].is_null() && !settings[key].is_null() {
            whole[key] = preset[key].clone();
            settings::merge(&mut whole[key], settings[key].clone());
        }
    }
    Some(whole)
}

fn build(folder: &ConfigFolder, config: &Config, settings: &Value) -> Suite {
    let (runner, root) = (config.runner, root_of(config, settings));
    let preset = with_preset(folder, &root, settings);
    let settings = preset.as_ref().unwrap_or(settings);
    let own = own_part(runner, settings);
    let rooted = |text: &str| text.replace("<rootDir>", &format!("/{root}"));
    let place = [&own["dir"], &own["testDir"]].into_iter().find_map(Value::as_str);
    let mut suite = Suite {
        config: config.path.clone(),
        start_dir: config.start_dir.clone(),
        is_bundler: config.is_bundler,
        is_called: config.is_called,
        ..plain_suite(runner, &root)
    };
    suite.pattern_dir = place.and_then(|place| paths::follow(&root, place));
    if !items(&own["roots"]).iter().any(is_computed) {
        let roots = possible_strings(&own["roots"]);
        suite.roots = roots.iter().filter_map(|place| paths::follow(&root, &rooted(place))).collect();
    }
    // An installed package that imports a mocked one gets the mock too.
    suite.setup.extend(suite.roots.iter().map(|root| format!("/{root}/__mocks__")));
    suite.roots.extend(suite.pattern_dir.clone());
    add_patterns(folder, &mut suite, config, settings);

    for place in [&own["modulePaths"], &own["moduleDirectories"]].into_iter().flat_map(possible_strings) {
        suite.import_roots.extend(paths::follow(&root, &rooted(place)));
    }
    loaded_files(own, &mut |name| suite.setup.push(rooted(name)));
    suite.setup.extend(config.preloads.iter().map(|name| rooted(name)));
    if let Some(name) = own["testEnvironment"].as_str().or(own["environment"].as_str()) {
        suite.setup.push(format!("{}-environment-{name}", runner.name()));
    }
    let jsx_sources = [&settings["esbuild"]["jsxImportSource"], &settings["oxc"]["jsx"]["importSource"]];
    suite.setup.extend(jsx_sources.into_iter().filter_map(Value::as_str).flat_map(pragmas::jsx_runtimes));
    for options in settings["css"]["preprocessorOptions"].as_object().into_iter().flat_map(|table| table.values()) {
        let prelude = possible_strings(&options["additionalData"]).join("\n");
        suite.setup.extend(styles::imports(&prelude).iter().map(|name| format!("{}{name}", styles::LOADER)));
    }
    let mut resolution = Resolution { platforms: plugins::platforms(settings, own), ..Resolution::default() };
    for table in [&own["alias"], &settings["resolve"]["alias"], &own["moduleNameMapper"]] {
        resolution.add_aliases(folder, &suite, table);
    }
    if !config.is_bundler {
        suite.unmodelled = plugins::unmodelled(config, &resolution, settings, own);
    }
    suite.details = Details::new(resolution);
    suite
}

/// Any string in a config may name a file that the runner loads: set-up, a transformer, an environment.
fn loaded_files(value: &Value, found: &mut impl FnMut(&str)) {
    match value {
        Value::String(text) => found(text),
        Value::Array(items) => {
            for item in items {
                loaded_files(item, found);
            }
        }
        Value::Object(fields) => {
            for (_, field) in fields.iter().filter(|(key, _)| !NOT_LOADED.contains(&key.as_str())) {
                loaded_files(field, found);
            }
        }
        _ => {}
    }
}

fn add_patterns(folder: &ConfigFolder, suite: &mut Suite, config: &Config, settings: &Value) {
    let own = own_part(suite.runner, settings);
    let mut is_configured = false;
    let mut is_readable = true;
    for key in ["include", "testMatch", "testRegex", "spec"] {
        let values = items(&own[key]);
        let is_negated = |value: &Value| value.as_str().is_some_and(|glob| glob.starts_with('!'));
        for (at, value) in values.iter().enumerate() {
            if !is_negated(value) {
                is_configured = true;
                is_readable &= include(folder, suite, key, value);
            } else if values[at..].iter().all(is_negated) {
                // A later pattern could take the files back in.
                exclude(folder, suite, key, &value.as_str().unwrap_or_default()[1..].into());
            }
        }
    }
    for glob in &config.globs {
        include(folder, suite, "spec", &glob.as_str().into());
    }
    let is_partial = is_computed(settings) || is_computed(own);
    if is_configured && is_readable {
        suite.defaults = Defaults::None;
    } else if is_configured || is_partial || (suite.runner == Runner::Mocha && config.path.is_some()) {
        suite.defaults = Defaults::OfEveryRunner;
    }
    for key in ["exclude", "ignore", "testPathIgnorePatterns", "modulePathIgnorePatterns", "testIgnore"] {
        for value in items(&own[key]) {
            exclude(folder, suite, key, value);
        }
    }
    let globs = |value| possible_strings(value).into_iter().filter_map(|glob| folder.patterns.glob(glob)).collect();
    suite.inline = globs(&own["includeSource"]);
    let typecheck = &own["typecheck"];
    if !matches!(typecheck["enabled"], Value::Null | Value::Bool(false)) {
        suite.type_tests = globs(&typecheck["include"]);
        if suite.type_tests.is_empty() {
            suite.type_tests.extend(folder.patterns.glob(TYPE_TESTS));
        }
        suite.type_tests_excluded = globs(&typecheck["exclude"]);
    }
}

/// Says whether the pattern could be read.
fn include(folder: &ConfigFolder, suite: &mut Suite, key: &str, value: &Value) -> bool {
    if is_computed(value) {
        for glob in possible_strings(value) {
            include(folder, suite, key, &glob.into());
        }
        return false;
    }
    match compile(folder, suite, key, value) {
        Some(Compiled::FromSuite(pattern)) => suite.include.push(pattern),
        Some(Compiled::FromProject(pattern)) => {
            suite.include_paths.push(pattern);
            suite.outer_folders.extend(value.as_str().and_then(|glob| outer_folder(suite, glob)));
        }
        None => return false,
    }
    true
}

/// Passing over an exclusion that cannot be read only widens the answer.
fn exclude(folder: &ConfigFolder, suite: &mut Suite, key: &str, value: &Value) {
    match compile(folder, suite, key, value) {
        Some(Compiled::FromSuite(pattern)) => suite.exclude.push(pattern),
        Some(Compiled::FromProject(pattern)) => suite.exclude_paths.push(pattern),
        None => {}
    }
}

/// Where the paths start that a pattern is matched against.
enum Compiled {
    FromSuite(Pattern),
    FromProject(Pattern),
}

fn compile(folder: &ConfigFolder, suite: &Suite, key: &str, value: &Value) -> Option<Compiled> {
    if let Some(regex) = value[REGEX].as_str() {
        return folder.patterns.regex(regex).map(Compiled::FromProject);
    }
    let text = value.as_str()?;
    if key == "testRegex" || key.ends_with("Patterns") {
        return match text.trim_start_matches('^').strip_prefix("<rootDir>") {
            Some(rest) => folder.patterns.regex(&format!("^{rest}")).map(Compiled::FromSuite),
            None => folder.patterns.regex(text).map(Compiled::FromProject),
        };
    }
    // Elsewhere a pattern that fits a folder stands for all that is in it.
    let is_for_files = matches!(key, "include" | "testMatch") && text.contains('*');
    let glob = |glob: &str| if is_for_files { folder.patterns.file_glob(glob) } else { folder.patterns.glob(glob) };
    let text = text.replace("<rootDir>", ".");
    if text.starts_with('/') || text.contains("../") {
        glob(&paths::follow(suite.pattern_dir(), &text)?).map(Compiled::FromProject)
    } else if suite.runner == Runner::Playwright || (suite.runner == Runner::Jest && text.starts_with("**/")) {
        glob(&format!("**/{}", text.trim_start_matches("./"))).map(Compiled::FromProject)
    } else {
        glob(&text).map(Compiled::FromSuite)
    }
}

/// The folder in which a glob such as `../shared/*.test.js` starts, if that is not within the suite's own.
fn outer_folder(suite: &Suite, glob: &str) -> Option<String> {
    let path = paths::follow(suite.pattern_dir(), &glob.replace("<rootDir>", "."))?;
    let start = paths::parent(crate::workspace::layout::globs::literal_start(&path));
    paths::within(&suite.dir, start).is_none().then(|| start.to_owned())
}
