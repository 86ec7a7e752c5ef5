//! `package.json`, and the files that list a workspace's packages.

use std::sync::LazyLock;

use regex_automata::meta::Regex;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::files::yaml;
use crate::scan::syntax::patterns::regex;
use crate::workspace::layout::Folder;
use crate::workspace::layout::packages::Npm;
use crate::workspace::paths;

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
    let pnpm = folder.read("pnpm-workspace.yaml", yaml).unwrap_or_default();
    let lists = [&manifest["workspaces"], &manifest["workspaces"]["packages"], &lerna["packages"], &pnpm["packages"]];
    let globs = lists.into_iter().flat_map(strings);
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
    let mut npm = Npm {
        exports: SubpathMap::of(&manifest["exports"]),
        imports: SubpathMap::of(&manifest["imports"]),
        ..Npm::default()
    };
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
        if let Some(real) = version.as_str().and_then(real_name) {
            npm.renamed.insert(name.clone(), real.into());
        }
    }
    let entries = ["source", "module", "main", "browser", "react-native", "svelte", "types"];
    npm.entries = entries.iter().filter_map(|&key| Some(manifest[key].as_str()?.into())).collect();
    let programs = manifest["bin"].as_object().into_iter().flat_map(|named| named.values()).chain([&manifest["bin"]]);
    npm.programs = programs.filter_map(|path| paths::follow(dir, path.as_str()?)).collect();
    npm
}

/// The package that a version such as `workspace:name@*` or `npm:name@1` installs under another name.
fn real_name(version: &str) -> Option<&str> {
    let rest = version.strip_prefix("workspace:").or(version.strip_prefix("npm:"))?;
    let end = rest.match_indices('@').map(|(at, _)| at).find(|&at| at > 0).unwrap_or(rest.len());
    rest.starts_with(|first: char| first == '@' || first.is_alphabetic()).then(|| &rest[..end])
}

/// `exports` or `imports`. Runners and bundlers disagree on the conditions, so a subpath has the targets of all.
#[derive(Clone, Default)]
pub struct SubpathMap(FxHashMap<String, Vec<String>>);

impl SubpathMap {
    fn of(map: &Value) -> Self {
        match map.as_object().filter(|fields| fields.keys().any(|key| key.starts_with(['.', '#']))) {
            Some(fields) => Self(fields.iter().map(|(key, value)| (key.clone(), leaves(value))).collect()),
            None if map.is_null() => Self::default(),
            None => Self([(".".to_owned(), leaves(map))].into_iter().collect()),
        }
    }

    /// The targets of the key that fits `subpath` best, by Node's rules.
    pub fn targets(&self, subpath: &str) -> Vec<String> {
        if let Some(targets) = self.0.get(subpath) {
            return targets.clone();
        }
        let fitting = self.0.iter().filter_map(|(key, targets)| {
            let (start, end) = key.split_once('*').or(key.ends_with('/').then_some((key, "")))?;
            let middle = subpath.strip_prefix(start)?.strip_suffix(end)?;
            Some(((start.len(), key.len()), middle, targets))
        });
        let Some((_, middle, targets)) = fitting.max_by_key(|(rank, ..)| *rank) else { return Vec::new() };
        let fill = |target: &String| match target.ends_with('/') {
            true => format!("{target}{middle}"),
            false => target.replace('*', middle),
        };
        targets.iter().map(fill).collect()
    }
}

fn leaves(value: &Value) -> Vec<String> {
    match value {
        Value::String(target) => vec![target.clone()],
        Value::Array(fallbacks) => fallbacks.iter().flat_map(leaves).collect(),
        Value::Object(conditions) => conditions.values().flat_map(leaves).collect(),
        _ => Vec::new(),
    }
}

/// With its name, the imports of a package still resolve while its manifest has a stray comma.
fn salvaged_name(text: &str) -> String {
    static NAME: LazyLock<Regex> = LazyLock::new(|| regex(r#""name"\s*:\s*"([^"]*)""#));
    let name = NAME.captures_iter(text).find_map(|found| found.get_group(1));
    name.map(|span| text[span.range()].into()).unwrap_or_default()
}
