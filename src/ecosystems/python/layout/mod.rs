//! Python's manifests, and the runners that they call for.

mod django;
mod entry_points;
mod ini;
mod pytest;

use rustc_hash::FxHashSet;
use serde_json::{Map, Value};

use crate::ecosystems::{Language, Runner};
use crate::workspace::layout::details::Details;
use crate::workspace::layout::packages::{Manifest, Package};
use crate::workspace::layout::suites::Suite;
use crate::workspace::layout::survey::{Folder, strings};
use crate::workspace::paths;

/// The files that may configure pytest come first, in the order in which it tries them.
#[rustfmt::skip]
pub const FILES: &[&str] = &[
    "pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py",
    "manage.py",
];

/// What the files of one folder declare together.
#[derive(Default)]
struct Project {
    name: String,
    dependencies: FxHashSet<String>,
    entry_points: Vec<String>,
}

/// The details of a Python manifest.
struct EntryPoints(Vec<String>);

/// Notes the folder's package, if it declares one, and returns its suite.
pub fn read(folder: &mut Folder) -> Option<Suite> {
    let mut project: Option<Project> = None;
    let mut pytest = None;
    for &name in FILES {
        if name == django::SCRIPT || !folder.names.contains(&name) {
            continue;
        }
        let file = folder.read(name, |text| parse(name, text)).unwrap_or_default();
        if pytest.is_none() {
            pytest = pytest::settings_in(name, &file).map(|settings| pytest::suite(folder, name, settings));
        }
        if name == "pyproject.toml" || name == "setup.py" || file["metadata"].is_object() {
            describe(&file, project.get_or_insert_default());
        }
        let entry_points = entry_points::declared_in(&file);
        if !entry_points.is_empty() {
            project.get_or_insert_default().entry_points.extend(entry_points);
        }
        let members = strings(&file["tool"]["uv"]["workspace"]["members"]);
        folder.package.workspace.extend(members.filter_map(|glob| folder.patterns.glob(glob)));
    }
    if let Some(Project { name, dependencies, entry_points }) = project {
        let details = Details::new(EntryPoints(entry_points));
        folder.package.manifests.push(Manifest { language: Language::Python, name, dependencies, details });
    }
    django::suite(folder, pytest)
}

/// A suite without settings. pytest also matches its patterns against the whole path.
fn plain_suite(runner: Runner, dir: &str) -> Suite {
    Suite { matches_whole_paths: true, ..Suite::new(runner, dir) }
}

fn parse(name: &str, text: &str) -> Result<Value, String> {
    match paths::split_extension(name).1 {
        ".toml" => toml::from_str(text).map_err(|error| error.message().to_owned()),
        ".py" => Ok(entry_points::of_setup_script(text)),
        _ => ini::parse(text),
    }
}

/// The name at the start of a requirement, spelt as indexes compare it.
pub fn project_name(requirement: &str) -> String {
    let name = requirement.trim().split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).next();
    name.unwrap_or_default().to_lowercase().replace(['_', '.'], "-")
}

fn describe(file: &Value, declared: &mut Project) {
    let (project, poetry) = (&file["project"], &file["tool"]["poetry"]);
    if let Some(name) = [project, poetry, &file["metadata"]].iter().find_map(|table| table["name"].as_str()) {
        declared.name = project_name(name);
    }
    let groups = [&project["optional-dependencies"], &file["dependency-groups"]];
    let lists = groups.into_iter().filter_map(Value::as_object).flat_map(Map::values);
    let listed = lists.chain([&project["dependencies"], &file["options"]["install_requires"]]).flat_map(strings);
    let mut tables = vec![&poetry["dependencies"], &poetry["dev-dependencies"], &file["tool"]["uv"]["sources"]];
    tables.extend(poetry["group"].as_object().into_iter().flat_map(Map::values).map(|group| &group["dependencies"]));
    let keys = tables.into_iter().filter_map(Value::as_object).flat_map(Map::keys).map(String::as_str);
    declared.dependencies.extend(listed.flat_map(str::lines).chain(keys).map(project_name));
}

/// The package's scripts and plugins, each as `GROUP module.function`.
pub fn entry_points_of(package: &Package) -> &[String] {
    let declared = package.manifest(Language::Python).and_then(|manifest| manifest.details.get::<EntryPoints>());
    declared.map_or(&[], |entry_points| &entry_points.0)
}
