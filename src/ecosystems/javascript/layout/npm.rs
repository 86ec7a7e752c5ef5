//! `package.json`, and the files that list a workspace's packages.

use std::sync::LazyLock;

use regex_automata::meta::Regex;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::files::yaml;
use crate::ecosystems::Language;
use crate::scan::syntax::patterns::regex;
use crate::workspace::layout::details::Details;
use crate::workspace::layout::packages::Manifest;
use crate::workspace::layout::survey::{Folder, strings};
use crate::workspace::paths;

pub const FILES: &[&str] = &["package.json", "pnpm-workspace.yaml", "lerna.json"];
const DEPENDENCIES: &[&str] = &["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

/// What a `package.json` says besides its name and dependencies.
#[derive(Default)]
pub struct Npm {
    /// Dependencies that are plainly in this repository, each with its folder if the manifest gives that.
    pub local: FxHashMap<String, Option<String>>,
    /// Dependencies that are installed under another name, each with its real one.
    pub renamed: FxHashMap<String, String>,
    pub exports: SubpathMap,
    pub imports: SubpathMap,
    /// `main` and its like, most telling first.
    pub entries: Vec<String>,
    pub programs: Vec<String>,
}

pub fn json(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|error| error.to_string())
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
        folder.package.manifests.push(Manifest {
            language: Language::JavaScript,
            name: name.unwrap_or_else(|| manifest["name"].as_str().unwrap_or_default().into()),
            dependencies: dependencies(&manifest).map(|(name, _)| name.clone()).collect(),
            details: Details::new(describe(&manifest, folder.dir)),
        });
    }
    manifest
}

/// Each dependency of any kind, with its version.
fn dependencies(manifest: &Value) -> impl Iterator<Item = (&String, &Value)> {
    DEPENDENCIES.iter().filter_map(|&key| manifest[key].as_object()).flatten()
}

fn describe(manifest: &Value, dir: &str) -> Npm {
    let mut npm = Npm {
        exports: SubpathMap::of(&manifest["exports"]),
        imports: SubpathMap::of(&manifest["imports"]),
        ..Npm::default()
    };
    for (name, version) in dependencies(manifest) {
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

/// `@scope/name/inner` as `@scope/name` and `inner`.
pub fn split_package(specifier: &str) -> (&str, &str) {
    let end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    end.map_or((specifier, ""), |(at, _)| (&specifier[..at], &specifier[at + 1..]))
}
