//! `package.json`, and the files that list a workspace's packages.

use std::sync::LazyLock;

use regex_automata::meta::Regex;
use serde_json::Value;

use super::Folder;
use super::packages::Npm;
use crate::lang::patterns::regex;
use crate::paths;

pub const FILES: &[&str] = &["package.json", "pnpm-workspace.yaml", "lerna.json"];
const DEPENDENCIES: &[&str] = &["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

pub fn json(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|error| error.to_string())
}

/// A string, or the strings in a list.
pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}

/// Notes the package, and returns its manifest.
pub fn read(folder: &mut Folder) -> Value {
    let mut name = None;
    let manifest = folder.read("package.json", |text| json(text).inspect_err(|_| name = Some(salvaged_name(text))));
    let manifest = manifest.unwrap_or_default();
    let lerna = folder.read("lerna.json", json).unwrap_or_default();
    let pnpm = folder.read("pnpm-workspace.yaml", |text| Ok(pnpm_packages(text))).unwrap_or_default();
    let lists = [&manifest["workspaces"], &manifest["workspaces"]["packages"], &lerna["packages"]];
    let globs = lists.into_iter().flat_map(strings).chain(pnpm.iter().map(String::as_str));
    let workspace = globs.filter_map(|glob| folder.patterns.glob(&glob.replace("**", "**/*").replace("*/*/*", "*/*")));
    folder.package.workspace.extend(workspace);

    // `{"type": "module"}` alone only tells Node how to read a folder.
    let says_more = |fields: &serde_json::Map<_, _>| folder.dir.is_empty() || fields.keys().any(|key| key != "type");
    if name.is_some() || manifest.as_object().is_some_and(says_more) {
        let mut npm = describe(&manifest, folder.dir);
        npm.manifest.name = name.unwrap_or_else(|| manifest["name"].as_str().unwrap_or_default().into());
        folder.package.npm = Some(npm);
    }
    manifest
}

fn describe(manifest: &Value, dir: &str) -> Npm {
    let mut npm = Npm { has_exports: !manifest["exports"].is_null(), ..Npm::default() };
    for (name, version) in DEPENDENCIES.iter().filter_map(|&key| manifest[key].as_object()).flatten() {
        npm.manifest.dependencies.insert(name.clone());
        match version.as_str().and_then(|version| version.split_once(':')) {
            Some(("file" | "link" | "portal", path)) if !path.ends_with("gz") => {
                npm.local.insert(name.clone(), paths::follow(dir, path));
            }
            Some(("workspace", path)) => {
                npm.local.insert(name.clone(), paths::follow(dir, path).filter(|_| path.starts_with('.')));
            }
            _ => {}
        }
    }
    let entries = ["source", "module", "main", "browser", "react-native", "svelte", "types"];
    npm.entries = entries.iter().filter_map(|&key| Some(manifest[key].as_str()?.into())).collect();
    let programs = manifest["bin"].as_object().into_iter().flat_map(|named| named.values()).chain([&manifest["bin"]]);
    npm.programs = programs.filter_map(|path| paths::follow(dir, path.as_str()?)).collect();
    let mut maps = vec![&manifest["exports"], &manifest["imports"]];
    while let Some(map) = maps.pop() {
        for (key, inner) in map.as_object().into_iter().flatten() {
            npm.conditions.extend((!key.starts_with(['.', '#'])).then(|| key.clone()));
            maps.push(inner);
        }
    }
    npm
}

/// With its name, the imports of a package still resolve while its manifest has a stray comma.
fn salvaged_name(text: &str) -> String {
    static NAME: LazyLock<Regex> = LazyLock::new(|| regex(r#""name"\s*:\s*"([^"]*)""#));
    let name = NAME.captures_iter(text).find_map(|found| found.get_group(1));
    name.map(|span| text[span.range()].into()).unwrap_or_default()
}

/// The list under `packages:`, in either of YAML's styles.
fn pnpm_packages(text: &str) -> Vec<String> {
    let mut lines = text.lines().map(|line| line.split('#').next().unwrap_or_default());
    let first = lines.find_map(|line| line.strip_prefix("packages:"));
    let block = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '-', ']']));
    let items = first
        .into_iter()
        .chain(block)
        .flat_map(|line| line.split(',').take(if line.contains('{') { 0 } else { usize::MAX }));
    let globs = items.map(|item| item.trim_matches([' ', '\t', '-', '[', ']', '"', '\'']));
    globs.filter(|glob| !glob.is_empty()).map(String::from).collect()
}
