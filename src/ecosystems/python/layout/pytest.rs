//! pytest's settings, and which files a plain run of it collects.

use serde_json::Value;

use super::plain_suite;
use crate::ecosystems::Runner;
use crate::workspace::layout::globs::Pattern;
use crate::workspace::layout::suites::Suite;
use crate::workspace::layout::survey::{Folder, strings};
use crate::workspace::paths;
use crate::workspace::read;

const DEFAULT_PYTHON_FILES: &[&str] = &["test_*.py", "*_test.py"];

const DEFAULT_NORECURSEDIRS: &[&str] =
    &["*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv", "{arch}"];

/// The table that configures pytest, if this file is one that pytest would settle on.
pub fn settings_in<'f>(name: &str, file: &'f Value) -> Option<&'f Value> {
    let tool = &file["tool"]["pytest"];
    let sections = [&tool["ini_options"], tool, &file["pytest"], &file["tool:pytest"]];
    let section = sections.into_iter().find(|section| section.is_object());
    section.or(name.contains("pytest").then_some(&Value::Null))
}

pub fn suite(folder: &Folder, config: &str, settings: &Value) -> Suite {
    let options = words(&settings["addopts"]);
    let mut suite = Suite { config: Some(folder.path(config)), ..plain_suite(Runner::Pytest, folder.dir) };
    let test_paths = test_paths(folder, settings);
    collect(folder, &mut suite, words(&settings["python_files"]), &test_paths);

    let mut skipped_folders = words(&settings["norecursedirs"]);
    if settings["norecursedirs"].is_null() {
        skipped_folders.extend(DEFAULT_NORECURSEDIRS.iter().map(|name| name.to_string()));
    }
    // pytest enters a folder that it is given, whatever its name.
    let given = || test_paths.iter().map(String::as_str).chain([folder.dir]).flat_map(|path| path.split('/'));
    skipped_folders.retain(|name| given().all(|part| part != name));
    for name in skipped_folders {
        suite.exclude.extend(folder.patterns.regex(&format!("{}/", path_pattern(name.trim_end_matches('/')))));
    }
    for path in values_of("--ignore", &options) {
        suite.exclude.extend(folder.patterns.glob(&path));
    }
    for glob in values_of("--ignore-glob", &options) {
        suite.exclude.extend(folder.patterns.regex(&format!("^/{}(?:/|$)", fnmatch(&glob, "."))));
    }

    let roots = words(&settings["pythonpath"]);
    suite.import_roots = roots.iter().filter_map(|path| paths::follow(folder.dir, path)).collect();
    suite.setup = values_of("-p", &options);
    suite.setup.extend(values_of("--ds", &options));
    suite.setup.extend(words(&settings["DJANGO_SETTINGS_MODULE"]));
    // pytest-env sets variables before Django starts.
    for variable in words(&settings["env"]) {
        suite.setup.extend(variable.split_once("DJANGO_SETTINGS_MODULE=").map(|(_, module)| module.to_owned()));
    }

    let anywhere = |glob: &str| folder.patterns.glob(&format!("**/{glob}"));
    let documents = values_of("--doctest-glob", &options).into_iter().chain(["test*.txt".into()]);
    suite.documents = documents.filter_map(|glob| anywhere(&glob)).collect();
    if options.iter().any(|option| option == "--doctest-modules") {
        suite.inline.extend(anywhere("*.py"));
    }
    suite
}

/// The entries of `testpaths`. pytest ignores the setting if none of them exists.
fn test_paths(folder: &Folder, settings: &Value) -> Vec<String> {
    let listed = words(&settings["testpaths"]);
    let listed: Vec<_> = listed.iter().filter_map(|path| paths::follow("", path)).collect();
    let exists = |path: &String| path.contains(['*', '?', '[']) || read::exists(&folder.root.join(folder.path(path)));
    if listed.iter().any(exists) { listed } else { Vec::new() }
}

/// Says which files are tests: those that `testpaths` names, and in its folders those that fit `python_files`.
fn collect(folder: &Folder, suite: &mut Suite, mut python_files: Vec<String>, test_paths: &[String]) {
    if python_files.is_empty() && test_paths.is_empty() {
        return;
    }
    if python_files.is_empty() {
        python_files.extend(DEFAULT_PYTHON_FILES.iter().map(|glob| glob.to_string()));
    }
    // The members of a workspace are also tested from their own folders, where `testpaths` does not apply.
    let is_confined = !test_paths.is_empty() && folder.package.workspace.is_empty();
    let mut patterns: Vec<Option<Pattern>> = Vec::new();
    for glob in &python_files {
        if !is_confined || glob.contains('/') {
            patterns.push(folder.patterns.regex(&format!("{}$", path_pattern(glob))));
            continue;
        }
        for path in test_paths {
            patterns.push(folder.patterns.glob(&paths::join(path, &format!("**/{glob}"))));
        }
    }
    for file in test_paths.iter().filter(|path| path.ends_with(".py")) {
        patterns.push(folder.patterns.glob(file));
    }
    suite.collect_only(patterns.into_iter());
}

/// A pattern without a slash is matched against a name. One with a slash is matched against the end of a path, and
/// its stars cross folders.
fn path_pattern(glob: &str) -> String {
    let glob = glob.trim_start_matches("./");
    format!("/{}", fnmatch(glob, if glob.contains('/') { "." } else { "[^/]" }))
}

/// A regular expression for a pattern of Python's `fnmatch`, in which a wildcard stands for `any`.
fn fnmatch(glob: &str, any: &str) -> String {
    let mut source = String::new();
    let mut rest = glob;
    while let Some(c) = rest.chars().next() {
        let mut length = c.len_utf8();
        match (c, rest.find(']')) {
            ('*', _) => source.extend([any, "*"]),
            ('?', _) => source.push_str(any),
            ('[', Some(end)) => {
                length = end + 1;
                source.push_str(&rest[..length].replace("[!", "[^"));
            }
            _ => source.push_str(&format!(r"\x{{{:x}}}", u32::from(c))),
        }
        rest = &rest[length..];
    }
    source
}

fn words(setting: &Value) -> Vec<String> {
    match setting {
        Value::String(text) => shlex::split(text).unwrap_or_default(),
        list => strings(list).map(String::from).collect(),
    }
}

/// The values of a flag, written as `--flag value`, `--flag=value` or `-fvalue`.
fn values_of(flag: &str, options: &[String]) -> Vec<String> {
    let mut values = Vec::new();
    for (at, option) in options.iter().enumerate() {
        let Some(rest) = option.strip_prefix(flag) else { continue };
        if rest.is_empty() {
            values.extend(options.get(at + 1).cloned());
        } else if rest.starts_with(['=', ' ']) || !flag.starts_with("--") {
            values.push(rest.trim_start_matches(['=', ' ']).to_owned());
        }
    }
    values
}
