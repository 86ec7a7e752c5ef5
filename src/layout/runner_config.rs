//! The JavaScript runners of a folder: from their config files, and from `package.json`.

use std::path::Path;

use serde_json::{Value, json};

use super::Folder;
use super::globs::Pattern;
use super::npm::{json, strings};
use super::suites::{Alias, Defaults, Runner, Suite};
use crate::lang::Language;
use crate::lang::js::settings::{self, COMPUTED, REGEX};
use crate::{paths, walk};

/// How far one config's imports of another are followed.
const MAX_IMPORT_DEPTH: u8 = 3;

/// Settings that name files without loading them for the tests.
#[rustfmt::skip]
const NOT_LOADED: &[&str] = &[
    "include", "exclude", "includeSource", "coverage", "collectCoverageFrom", "coverageThreshold", "alias", "typecheck",
    "moduleNameMapper", "projects", "workspace", "root", "rootDir", "roots", "dir", "testDir", "modulePaths", "spec",
    "testMatch", "testPathIgnorePatterns", "coveragePathIgnorePatterns", "moduleDirectories", "name", "displayName",
];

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
    let is_code = extension == ".json" || Language::of(name) == Some(Language::JavaScript);
    (is_config && is_code && !walk::is_test_path(name, walk::Rules::Native)).then_some(runner)
}

pub fn read(folder: &mut Folder, manifest: &Value) {
    let (root, names) = (folder.root, folder.names);
    // Each runner's own file comes before its variants, as it is the one that a plain run reads.
    let mut configs: Vec<_> = names.iter().filter_map(|&name| Some((runner_of(name)?, name))).collect();
    configs.sort_by_key(|&(runner, name)| (runner, !name.starts_with("vitest.config"), name.len()));
    let has_vitest_config = configs.iter().any(|(_, name)| name.starts_with("vitest."));
    for (runner, name) in configs {
        let path = folder.path(name);
        let config = match paths::split_extension(name).1 {
            ".yml" | ".yaml" | ".jsonc" | "" => None,
            _ => folder.read(name, |text| evaluate(root, &path, text, 0)),
        };
        let config = config.and_then(|mut module| module.get_mut("default").map(Value::take));
        let mut config = config.filter(|it| it.is_object() || it.is_array()).unwrap_or_else(|| json!({COMPUTED: []}));
        if config.is_array() {
            config = json!({"test": {"projects": config}});
        }
        let first = folder.suites.len();
        add(folder, runner, &path, &config);
        if name.starts_with("vite.") && (has_vitest_config || config["test"].is_null()) {
            // It may only serve the bundler: its aliases hold, but it does not say that vitest is in use.
            folder.suites[first].is_bundler = has_vitest_config || !manifest.to_string().contains("vitest");
        }
    }
    for (key, runner) in [("jest", Runner::Jest), ("mocha", Runner::Mocha)] {
        if manifest[key].is_object() {
            add(folder, runner, &folder.path("package.json"), &manifest[key]);
        }
    }
    from_scripts(folder, manifest);
    for (name, runner) in [("vitest", Runner::Vitest), ("jest", Runner::Jest), ("mocha", Runner::Mocha)] {
        if folder.package.npm.as_ref().is_some_and(|npm| npm.manifest.dependencies.contains(name)) {
            let is_implied = !folder.suites.iter().any(|suite| suite.runner == runner && !suite.is_bundler);
            let defaults = if runner == Runner::Mocha { Defaults::OfEveryRunner } else { Defaults::OfRunner };
            folder.suites.extend(is_implied.then(|| Suite { is_implied, defaults, ..Suite::new(runner, folder.dir) }));
        }
    }
}

fn evaluate(root: &Path, path: &str, text: &str, depth: u8) -> Result<Value, String> {
    if path.ends_with(".json") {
        return Ok(json!({"default": json(text)?}));
    }
    let load = |specifier: &str| {
        let base = paths::follow(paths::parent(path), specifier).filter(|_| depth < MAX_IMPORT_DEPTH)?;
        let stem = base.strip_suffix(".js").or(base.strip_suffix(".mjs")).unwrap_or(&base);
        let endings = [".ts", ".mts", ".js", ".mjs", ".cjs", ".json"].map(|ending| format!("{stem}{ending}"));
        let read = |path: &String| evaluate(root, path, &walk::read_text(&root.join(path)).ok()?, depth + 1).ok();
        [base.clone()].iter().chain(&endings).find_map(read)
    };
    settings::exported(path, text, &load).map_err(|failure| format!("it {}", failure.describe(text)))
}

fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn add(folder: &mut Folder, runner: Runner, path: &str, config: &Value) {
    let own = if runner == Runner::Vitest { &config["test"] } else { config };
    let places = [&own["dir"], &own["root"], &config["root"], &own["rootDir"], &own["testDir"]];
    let place = places.into_iter().find_map(Value::as_str).map(|dir| dir.replace("<rootDir>", "."));
    let dir = place.and_then(|dir| paths::follow(folder.dir, &dir)).unwrap_or(folder.dir.into());
    let mut suite = Suite { config: Some(path.into()), start_dir: folder.dir.into(), ..Suite::new(runner, &dir) };
    let rooted = |text: &str| text.replace("<rootDir>", &format!("/{dir}"));

    let pattern = |value: &Value, is_regex: bool| -> Option<Pattern> {
        match (value[REGEX].as_str(), value.as_str()) {
            (Some(regex), _) => folder.patterns.regex(regex),
            (None, Some(regex)) if is_regex => folder.patterns.regex(&regex.replace("<rootDir>", "^")),
            (None, Some(glob)) if runner == Runner::Playwright => folder.patterns.glob(&format!("**/{glob}")),
            (None, glob) => folder.patterns.glob(&glob?.replace("<rootDir>", "")),
        }
    };
    let patterns = |keys: &[&str]| -> Vec<Option<Pattern>> {
        let is_regex = |key: &str| key == "testRegex" || key.ends_with("Patterns");
        let all = keys.iter().flat_map(|&key| items(&own[key]).iter().map(move |value| (value, is_regex(key))));
        // Passing over an exclusion only widens the answer.
        let all = all.filter(|(value, _)| !value.as_str().is_some_and(|glob| glob.starts_with('!')));
        all.map(|(value, is_regex)| pattern(value, is_regex)).collect()
    };
    let include = patterns(&["include", "testMatch", "testRegex", "spec"]);
    let is_partial = [config, own].iter().any(|it| !it[COMPUTED].is_null())
        || own["preset"].as_str().is_some_and(|it| it.starts_with('.'));
    if !include.is_empty() {
        suite.collect_only(include.into_iter());
        // Vitest's type tests have patterns of their own.
        suite.include.extend((runner == Runner::Vitest).then(|| folder.patterns.glob("**/*.test-d.ts")).flatten());
    } else if is_partial || runner == Runner::Mocha {
        suite.defaults = Defaults::OfEveryRunner;
    }
    suite.exclude = patterns(&["exclude", "testPathIgnorePatterns", "testIgnore"]).into_iter().flatten().collect();
    suite.inline = patterns(&["includeSource"]).into_iter().flatten().collect();
    let roots = ["modulePaths", "moduleDirectories"].into_iter().flat_map(|key| strings(&own[key]));
    suite.import_roots = roots.filter_map(|root| paths::follow(&dir, &rooted(root))).collect();
    loaded_files(own, &mut |name| suite.setup.push(rooted(name)));
    for aliases in [&own["alias"], &config["resolve"]["alias"], &own["moduleNameMapper"]] {
        add_aliases(folder, &mut suite, aliases, &rooted);
    }

    let projects = [&own["projects"], &own["workspace"]].into_iter().flat_map(items);
    let (inline, elsewhere): (Vec<_>, Vec<_>) = projects.partition(|it| it.is_object() && it[COMPUTED].is_null());
    if !elsewhere.is_empty() && suite.defaults == Defaults::None {
        suite.defaults = Defaults::OfRunner;
    }
    folder.suites.push(suite);
    for project in inline.into_iter().filter(|_| runner != Runner::Playwright) {
        add(folder, runner, path, project);
    }
}

/// Any string in a config may name a file that the runner loads: set-up, a transformer, an environment.
fn loaded_files(value: &Value, found: &mut impl FnMut(&str)) {
    match value {
        Value::String(text) => found(text),
        Value::Array(items) => items.iter().for_each(|item| loaded_files(item, found)),
        Value::Object(fields) => {
            let loaded = fields.iter().filter(|(key, _)| !NOT_LOADED.contains(&key.as_str()));
            loaded.for_each(|(_, field)| loaded_files(field, found));
        }
        _ => {}
    }
}

fn add_aliases(folder: &Folder, suite: &mut Suite, aliases: &Value, rooted: &dyn Fn(&str) -> String) {
    let key = |key: &String| if suite.runner == Runner::Jest { json!({REGEX: key}) } else { json!(key) };
    let pairs: Vec<(Value, &Value)> = match aliases {
        Value::Object(fields) => fields.iter().map(|(name, target)| (key(name), target)).collect(),
        _ => items(aliases).iter().map(|alias| (alias["find"].clone(), &alias["replacement"])).collect(),
    };
    for (find, targets) in pairs {
        let before = suite.aliases.len();
        for target in strings(targets).map(rooted) {
            let regex = find[REGEX].as_str().and_then(|regex| folder.patterns.regex(regex));
            suite.aliases.extend(match find.as_str() {
                Some(prefix) => Some(Alias::Prefix(prefix.into(), target)),
                None => regex.map(|regex| Alias::Regex(regex, target)),
            });
        }
        suite.hides_aliases |= suite.aliases.len() == before;
    }
}

/// The runners that the package's scripts call, with the files and set-up that they pass.
fn from_scripts(folder: &mut Folder, manifest: &Value) {
    let scripts = manifest["scripts"].as_object().into_iter().flatten();
    for (name, script) in scripts.filter_map(|(name, script)| Some((name, script.as_str()?))) {
        for command in script.split(['&', ';']).filter_map(shlex::split) {
            let runner = |word: &String| match paths::file_name(word) {
                "vitest" => Some(Runner::Vitest),
                "jest" | "jest.js" => Some(Runner::Jest),
                "mocha" | "_mocha" => Some(Runner::Mocha),
                "node" | "tsx" if command.iter().any(|word| word == "--test") => Some(Runner::Node),
                "ava" | "tap" | "tape" | "uvu" | "karma" | "jasmine" | "qunit" | "borp" | "wtr" => {
                    Some(Runner::Unknown)
                }
                "bun" | "deno" | "ng" | "react-scripts" if name == "test" => Some(Runner::Unknown),
                _ => None,
            };
            if let Some((at, runner)) = command.iter().enumerate().find_map(|(at, word)| Some((at, runner(word)?))) {
                from_command(folder, runner, &command[at + 1..]);
            }
        }
    }
}

fn from_command(folder: &mut Folder, runner: Runner, arguments: &[String]) {
    let mut suite = Suite::new(runner, folder.dir);
    let mut words = arguments.iter().flat_map(|word| word.splitn(2, '='));
    while let Some(word) = words.next() {
        match word {
            "--require" | "-r" | "--import" | "--loader" | "--file" | "--setupFiles" | "--setupFilesAfterEnv" => {
                suite.setup.extend(words.next().map(String::from));
            }
            "--config" | "-c" => {
                let path = words.next().and_then(|path| paths::follow(folder.dir, path)).unwrap_or_default();
                let text = walk::read_text(&folder.root.join(&path))
                    .ok()
                    .filter(|_| runner_of(paths::file_name(&path)).is_none());
                if let Some(config) = text.and_then(|text| evaluate(folder.root, &path, &text, 0).ok()) {
                    add(folder, runner, &path, &config["default"]);
                }
            }
            // For jest and vitest a path only filters what the config collects.
            _ if word.starts_with('-') || matches!(runner, Runner::Jest | Runner::Vitest) => {}
            _ if word.contains('*')
                || walk::is_test_path(&paths::join(word, "a.js"), walk::Rules::Native)
                || word.contains("spec") =>
            {
                suite.include.extend(folder.patterns.glob(word));
            }
            _ => {}
        }
    }
    let configured = folder.suites.iter_mut().find(|it| it.runner == runner && !it.is_bundler);
    match configured {
        Some(configured) => {
            configured.setup.append(&mut suite.setup);
            configured.include.append(&mut suite.include);
        }
        None => folder.suites.push(suite),
    }
}
