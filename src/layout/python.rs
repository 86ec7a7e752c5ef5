//! Python's manifests, and pytest's settings.

use serde_json::{Map, Value};

use super::Folder;
use super::npm::strings;
use super::packages::Manifest;
use super::suites::{Runner, Suite};
use crate::paths;

/// The files that may configure pytest come first, in the order in which it tries them.
pub const FILES: &[&str] =
    &["pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py"];

pub fn read(folder: &mut Folder) {
    let mut pytest = None;
    for &name in FILES.iter().filter(|name| folder.names.contains(name)) {
        let parse = |text: &str| match paths::split_extension(name).1 {
            ".toml" => toml::from_str(text).map_err(|error| error.message().to_owned()),
            ".py" => Ok(Value::Null),
            _ => Ok(ini(text)),
        };
        let file: Value = folder.read(name, parse).unwrap_or_default();
        let sections =
            [&file["tool"]["pytest"]["ini_options"], &file["tool"]["pytest"], &file["pytest"], &file["tool:pytest"]];
        let section = sections.into_iter().find(|section| section.is_object());
        if pytest.is_none() && (section.is_some() || name.contains("pytest")) {
            pytest = Some(suite(folder, name, section.unwrap_or(&Value::Null)));
        }
        if name == "pyproject.toml" || name == "setup.py" || file["metadata"].is_object() {
            describe(&file, folder.package.python.get_or_insert_default());
        }
        let members = strings(&file["tool"]["uv"]["workspace"]["members"]);
        folder.package.workspace.extend(members.filter_map(|glob| folder.patterns.glob(glob)));
    }
    folder.suites.extend(pytest);
}

/// The name at the start of a requirement, spelt as indexes compare it.
fn project_name(requirement: &str) -> String {
    let name = requirement.trim().split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).next();
    name.unwrap_or_default().to_lowercase().replace(['_', '.'], "-")
}

fn describe(file: &Value, manifest: &mut Manifest) {
    let (project, poetry) = (&file["project"], &file["tool"]["poetry"]);
    if let Some(name) = [project, poetry, &file["metadata"]].iter().find_map(|table| table["name"].as_str()) {
        manifest.name = project_name(name);
    }
    let plugins = project["entry-points"].as_object().into_iter().flat_map(Map::values);
    let scripts = [&project["scripts"], &poetry["scripts"]].into_iter().chain(plugins).filter_map(Value::as_object);
    manifest.entry_points.extend(scripts.flat_map(Map::values).flat_map(strings).map(|it| it.replace(':', ".")));
    let groups = [&project["optional-dependencies"], &file["dependency-groups"]];
    let lists = groups.into_iter().filter_map(Value::as_object).flat_map(Map::values);
    let listed = lists.chain([&project["dependencies"], &file["options"]["install_requires"]]).flat_map(strings);
    let tables = [&poetry["dependencies"], &file["tool"]["uv"]["sources"]];
    let keys = tables.into_iter().filter_map(Value::as_object).flat_map(Map::keys).map(String::as_str);
    manifest.dependencies.extend(listed.flat_map(str::lines).chain(keys).map(project_name));
}

fn suite(folder: &Folder, config: &str, settings: &Value) -> Suite {
    let words = |key: &str| -> Vec<String> {
        match &settings[key] {
            Value::String(text) => shlex::split(text).unwrap_or_default(),
            list => strings(list).map(String::from).collect(),
        }
    };
    let anywhere = |glob: &str| folder.patterns.glob(&format!("**/{glob}"));
    let mut suite = Suite { config: Some(folder.path(config)), ..Suite::new(Runner::Pytest, folder.dir) };
    let files = words("python_files");
    if !files.is_empty() {
        suite.collect_only(files.iter().map(|glob| anywhere(glob)));
    }
    suite.import_roots = words("pythonpath").iter().filter_map(|path| paths::follow(folder.dir, path)).collect();
    let options = words("addopts");
    let values = |flag: &'static str| {
        let attached = options.iter().filter_map(move |it| it.strip_prefix(flag)).map(|it| it.trim_start_matches('='));
        let apart = options.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_str());
        attached.filter(|value| !value.is_empty()).chain(apart).map(String::from)
    };
    suite.setup = values("-p").chain(values("--ds")).chain(words("DJANGO_SETTINGS_MODULE")).collect();
    let ignored = values("--ignore").chain(values("--ignore-glob")).filter_map(|path| folder.patterns.glob(&path));
    suite.exclude =
        words("norecursedirs").iter().filter_map(|name| anywhere(&format!("{name}/*"))).chain(ignored).collect();
    suite.documents = values("--doctest-glob").chain(["test*.txt".into()]).filter_map(|it| anywhere(&it)).collect();
    if options.iter().any(|option| option == "--doctest-modules") {
        suite.inline.extend(anywhere("*.py"));
    }
    suite
}

/// Sections of `key = value`, where an indented line goes on with the value above.
fn ini(text: &str) -> Value {
    let (mut sections, mut section, mut key) = (Value::Object(Map::new()), "", "");
    for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            (section, key) = (name.trim(), "");
            sections[section] = Value::Object(Map::new());
        } else if line.starts_with([' ', '\t']) {
            if let Value::String(value) = &mut sections[section][key] {
                value.extend(["\n", line.trim()]);
            }
        } else if let Some((name, value)) = line.split_once(['=', ':']) {
            key = name.trim();
            sections[section][key] = value.trim().into();
        }
    }
    sections
}
