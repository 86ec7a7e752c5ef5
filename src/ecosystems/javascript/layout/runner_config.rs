//! The JavaScript runners of a folder: from their config files, and from `package.json`.

use serde_json::{Value, json};

use super::{Config, ConfigFolder, aliases, scripts, suite};
use crate::ecosystems::javascript::syntax::settings::{self, PACKAGES};
use crate::ecosystems::{Language, Runner};
use crate::workspace::layout::suites::{Defaults, Suite};
use crate::workspace::layout::survey::strings;
use crate::workspace::{paths, test_names};

/// The runner that reads a config file of this name.
pub fn runner_of(name: &str) -> Option<Runner> {
    if !matches!(name.get(..4), Some(".moc" | "jest" | "vite" | "play" | "cypr")) {
        return None;
    }
    let (stem, extension) = paths::split_extension(name);
    let (first, rest) = stem.split_once(['.', '-']).filter(|_| !name.starts_with('.')).unwrap_or((stem, ""));
    let is_config = rest.split(['.', '-']).any(|part| part == "config" || part == "workspace");
    let runner = match first {
        ".mocharc" => return Some(Runner::Mocha),
        "jest" if extension == ".json" && !matches!(rest, "" | "preset") => return Some(Runner::Jest),
        "jest" => Runner::Jest,
        "vitest" | "vite" => Runner::Vitest,
        "playwright" => Runner::Playwright,
        "cypress" => Runner::Cypress,
        _ => return None,
    };
    let is_code = extension == ".json" || Language::of_plain_code(name) == Some(Language::JavaScript);
    (is_config && is_code && !test_names::is_test_path(name)).then_some(runner)
}

/// Whether its runner reads a config of this name without being told to.
pub fn is_default_name(name: &str) -> bool {
    let stem = paths::split_extension(name).0;
    matches!(stem, "vitest.config" | "vite.config" | "vitest.workspace" | "jest.config" | ".mocharc" | "package")
}

pub fn read(folder: &mut ConfigFolder, manifest: &Value) {
    let mut configs = config_files(folder, manifest);
    for (key, runner) in [("jest", Runner::Jest), ("mocha", Runner::Mocha)] {
        if manifest[key].is_object() {
            configs.push(Config::new(runner, Some(folder.path("package.json")), folder.dir, manifest[key].clone()));
        }
    }
    scripts::read(folder, manifest, &mut configs);
    // Of the suites that collect a file the first one runs it, and that should be the one of a plain run.
    configs.sort_by_key(|config| !config.path.as_deref().is_none_or(|path| is_default_name(paths::file_name(path))));
    mark_bases(&mut configs);
    for config in &configs {
        suite::add(folder, config);
    }
    for (name, runner) in [("vitest", Runner::Vitest), ("jest", Runner::Jest), ("mocha", Runner::Mocha)] {
        let is_installed = folder.package.depends_on(Language::JavaScript, name);
        if is_installed && !folder.suites.iter().any(|suite| suite.runner == runner && !suite.is_bundler) {
            let defaults = if runner == Runner::Mocha { Defaults::OfEveryRunner } else { Defaults::OfRunner };
            folder.suites.push(Suite { is_implied: true, defaults, ..Suite::new(runner, folder.dir) });
        }
    }
    read_babel(folder, manifest);
}

/// Finds the likes of `jest.config.base.js`, beside the config of a plain run.
fn mark_bases(configs: &mut [Config]) {
    let name = |config: &Config| paths::file_name(config.path.as_deref().unwrap_or_default()).to_owned();
    let plain = configs.iter().filter(|config| !config.is_bundler && is_default_name(&name(config)));
    let runners: Vec<_> = plain.map(|config| config.runner).collect();
    for config in configs.iter_mut().filter(|config| !config.is_called && runners.contains(&config.runner)) {
        config.is_base = name(config).split(['.', '-']).any(|word| matches!(word, "base" | "shared" | "common"));
    }
}

fn config_files(folder: &mut ConfigFolder, manifest: &Value) -> Vec<Config> {
    let files = folder.configs;
    // Each runner's own file comes before its variants, as it is the one that a plain run reads.
    let mut found: Vec<_> = folder.names.iter().filter_map(|&name| Some((runner_of(name)?, name))).collect();
    found.sort_by_key(|&(runner, name)| (runner, !name.starts_with("vitest.config"), name.len()));
    let has_vitest_config = found.iter().any(|(_, name)| name.starts_with("vitest.config"));
    let mut configs: Vec<Config> = Vec::new();
    for (runner, name) in found {
        let path = folder.path(name);
        let module = folder.read(name, |text| files.evaluate(&path, text));
        let mut config = config_of(runner, path, folder.dir, module);
        if name.starts_with("vite.") && (has_vitest_config || config.settings["test"].is_null()) {
            // It may only serve the bundler: its aliases hold, but it does not say that Vitest is in use.
            config.is_bundler = has_vitest_config || !manifest.to_string().contains("vitest");
        }
        inline_workspace_file(folder, &mut config);
        let outer = configs.iter_mut().find(|outer| outer.runner == Runner::Vitest);
        match outer.filter(|_| name.starts_with("vitest.workspace.")) {
            // A workspace file gives the projects of the config beside it.
            Some(outer) => {
                outer.is_bundler = false;
                outer.packages.append(&mut config.packages);
                outer.preloads.push(format!("/{}", folder.path(name)));
                settings::merge(&mut outer.settings, config.settings);
            }
            None => configs.push(config),
        }
    }
    configs
}

/// Replaces `workspace: "./file"` by the projects in that file.
fn inline_workspace_file(folder: &ConfigFolder, config: &mut Config) {
    let Some(name) = config.settings["test"]["workspace"].as_str().map(String::from) else { return };
    let module = folder.configs.import(folder.dir, &name);
    let projects = module.map(|module| module["default"].clone()).filter(Value::is_array);
    config.settings["test"]["workspace"] = projects.unwrap_or_else(|| settings::computed([]));
    config.preloads.push(name);
}

/// `module` is what the file exports, if it could be read.
pub(super) fn config_of(runner: Runner, path: String, start_dir: &str, module: Option<Value>) -> Config {
    let mut module = module.unwrap_or_default();
    let settings = match module["default"].take() {
        Value::Array(projects) => json!({"test": {"projects": projects}}),
        Value::Object(fields) if fields.get("test").is_none_or(Value::is_object) => fields.into(),
        _ => settings::computed([]),
    };
    let packages = strings(&module[PACKAGES]).map(String::from).collect();
    Config { packages, ..Config::new(runner, Some(path), start_dir, settings) }
}

fn read_babel(folder: &mut ConfigFolder, manifest: &Value) {
    if manifest["babel"].is_object() {
        folder.suites.push(aliases::babel(folder, "package.json", &manifest["babel"]));
    }
    for name in aliases::BABEL_FILES {
        if !folder.names.contains(name) {
            continue;
        }
        // Babel also reads JSON5, so a file that cannot be read here need not be broken.
        let module = folder.configs.import(folder.dir, &format!("./{name}")).unwrap_or_default();
        folder.suites.push(aliases::babel(folder, name, &module["default"]));
    }
}
