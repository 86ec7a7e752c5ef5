//! `uv.lock` and `poetry.lock`. An environment holds one version of a distribution, so where a lock has several for
//! different platforms, they count as one package.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::Context;
use super::users::{self, Changes};
use crate::analysis::dependencies::{Concern, Lock, Locked, Needs, entries, fits_any};
use crate::ecosystems::Language;
use crate::ecosystems::python::layout::project_name;
use crate::workspace::paths;

pub const FILES: [&str; 2] = ["uv.lock", "poetry.lock"];

pub fn compare(context: Context, old: &str, new: &str, concern: &mut Concern) -> Option<()> {
    let (path, home) = (concern.path, paths::parent(concern.path));
    let (old, new) = (parse(path, old)?, context.locks.get(path, new, || parse(path, new))?);
    let changed = old.differences(&new, |_, _| true)?.anywhere;
    let mut direct = BTreeSet::new();
    for lock in [&old, &*new] {
        // Poetry does not note what the project asked for, but it must have asked for what nothing else needs.
        let needed: BTreeSet<_> = lock.packages.iter().flat_map(|package| package.needs.keys()).collect();
        direct.extend(lock.hoisted.keys().filter(|name| !needed.contains(name)).cloned());
        direct.extend(lock.projects.values().flat_map(Needs::keys).cloned());
    }
    let packages = &context.analysis.index.layout.packages;
    let manifest = packages.at(home).and_then(|id| packages.get(id).manifest(Language::Python));
    direct.extend(manifest.into_iter().flat_map(|manifest| manifest.dependencies.iter().cloned()));
    let present = new.hoisted.keys().cloned().collect();
    users::add(context, Changes { home: home.into(), changed, direct, present, has_trees: true }, concern);
    Some(())
}

pub fn parse(path: &str, text: &str) -> Option<Lock> {
    let file: Value = toml::from_str(text).ok()?;
    if paths::file_name(path) == "uv.lock" { uv(&file) } else { poetry(&file) }
}

/// All that is said of one distribution.
#[derive(Default)]
pub struct Distribution {
    pub versions: BTreeSet<String>,
    /// Where it comes from, and when it is installed.
    pub details: BTreeSet<String>,
    pub needs: BTreeSet<String>,
    /// Its folder, if it is one of the project's own.
    pub folder: Option<String>,
}

pub fn link(distributions: &BTreeMap<String, Distribution>, settings: String) -> Lock {
    let hoisted: Needs = distributions.keys().cloned().zip(0..).collect();
    let mut lock = Lock { settings, ..Lock::default() };
    let joined = |texts: &BTreeSet<String>| texts.iter().map(String::as_str).collect::<Vec<_>>().join(" and ");
    for (name, distribution) in distributions {
        let needs = distribution.needs.iter().filter_map(|name| Some((name.clone(), *hoisted.get(name)?))).collect();
        lock.packages.push(match &distribution.folder {
            // Imports tell what its code uses, and its version is that of a release.
            Some(folder) => {
                lock.projects.insert(if folder == "." { String::new() } else { folder.clone() }, needs);
                Locked { name: name.clone(), source: folder.clone(), ..Locked::default() }
            }
            None => {
                let (version, source) = (joined(&distribution.versions), joined(&distribution.details));
                Locked { name: name.clone(), version, source, needs }
            }
        });
    }
    Lock { hoisted, ..lock }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn uv(file: &Value) -> Option<Lock> {
    if file["version"] != 1 {
        return None;
    }
    let mut distributions = BTreeMap::<String, Distribution>::new();
    // By name, the conditions under which something asks for it. One that always holds is empty.
    let mut conditions = BTreeMap::<String, BTreeSet<String>>::new();
    for package in file["package"].as_array()? {
        let distribution = distributions.entry(project_name(package["name"].as_str()?)).or_default();
        let (source, version) = (&package["source"], package["version"].as_str().unwrap_or_default());
        distribution.folder =
            ["editable", "virtual", "directory"].iter().find_map(|key| source[key].as_str()).map(String::from);
        distribution.versions.insert(version.into());
        distribution.details.insert(format!("{version} {source} {}", package["resolution-markers"]));
        // An index may gain wheels for a release. Any other archive may be replaced under the same address.
        if source["registry"].is_null() {
            let archives = items(&package["wheels"]).iter().chain([&package["sdist"]]);
            distribution.details.extend(archives.map(|archive| archive["hash"].to_string()));
        }
        let groups = entries(&package["optional-dependencies"]).chain(entries(&package["dev-dependencies"]));
        for (group, list) in groups.chain([("", &package["dependencies"])]) {
            for dependency in items(list) {
                let name = project_name(dependency["name"].as_str()?);
                let condition = [group, dependency["marker"].as_str().unwrap_or_default()].concat();
                conditions.entry(name.clone()).or_default().insert(condition);
                distribution.needs.insert(name);
            }
        }
    }
    for (name, conditions) in conditions.into_iter().filter(|(_, conditions)| !conditions.contains("")) {
        distributions.get_mut(&name)?.details.extend(conditions);
    }
    let settings =
        entries(file).filter(|(key, _)| !fits_any("package revision options manifest resolution-markers", key));
    Some(link(&distributions, settings.map(|(key, value)| format!("{key} {value}\n")).collect()))
}

fn poetry(file: &Value) -> Option<Lock> {
    if !matches!(file["metadata"]["lock-version"].as_str()?, "1.0" | "1.1" | "2.0" | "2.1") {
        return None;
    }
    let mut distributions = BTreeMap::<String, Distribution>::new();
    for package in file["package"].as_array()? {
        let distribution = distributions.entry(project_name(package["name"].as_str()?)).or_default();
        let (source, version) = (&package["source"], package["version"].as_str()?);
        distribution.folder = source["url"].as_str().filter(|_| source["type"] == "directory").map(String::from);
        distribution.versions.insert(version.into());
        distribution.details.insert(format!("{version} {source} {} {}", package["markers"], package["optional"]));
        if source["type"] == "file" || source["type"] == "url" {
            distribution.details.insert(package["files"].to_string());
        }
        distribution.needs.extend(entries(&package["dependencies"]).map(|(name, _)| project_name(name)));
    }
    Some(link(&distributions, file["metadata"]["python-versions"].to_string()))
}
