//! `pnpm-lock.yaml`, in versions 5, 6 and 9.
//!
//! A package has one entry for each set of peers that it is installed with. Its key is `/a/1.0.0_b@2.0.0` in version 5,
//! `/a@1.0.0(b@2.0.0)` in 6, and `a@1.0.0(b@2.0.0)` in 9. The peers are among its dependencies too, so the suffix only
//! serves to find the entry.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::super::{DEPENDENCY_KEYS, ranges};
use super::{LockFile, split_at_version, text_of};
use crate::analysis::dependencies::{Lock, Locked, Needs, entries, fits_any};
use crate::ecosystems::javascript::layout::files::yaml;

/// The keys that hold the trees, and those whose whole effect shows in them.
const KNOWN_KEYS: &str = "\
    lockfileVersion importers packages snapshots specifiers dependencies devDependencies optionalDependencies catalogs \
    overrides patchedDependencies packageExtensionsChecksum pnpmfileChecksum ignoredOptionalDependencies settings time";

pub fn parse(text: &str) -> Option<LockFile> {
    // The project's document is the last. One before it locks pnpm itself and its plugins.
    let text = text.replace("\r\n", "\n");
    let (first, last) = text.rsplit_once("\n---\n").unwrap_or(("", &text));
    let file = yaml(last).ok()?;
    let major =
        text_of(&file["lockfileVersion"]).split('.').next().filter(|major| matches!(*major, "5" | "6" | "9"))?;
    let mut reader = Reader { major, places: FxHashMap::default(), lock: Lock::default() };

    let snapshots = &file[if major == "9" { "snapshots" } else { "packages" }];
    let mut peers = BTreeSet::new();
    for (key, snapshot) in entries(snapshots) {
        let plain_key = key.split('(').next()?;
        let package = if major == "9" { file["packages"].get(plain_key)? } else { snapshot };
        let (name, version) = reader.name_and_version(plain_key, package)?;
        let resolution = &package["resolution"];
        let mut source = resolution.get("integrity").unwrap_or(resolution).to_string();
        for (patched, patch) in entries(&file["patchedDependencies"]) {
            let (patched_name, range) = split_at_version(patched).unwrap_or((patched, "*"));
            if patched_name == name && ranges::allows(range, version) != Some(false) {
                source += &format!(" {patched} {}", patch.get("hash").unwrap_or(patch));
            }
        }
        source.extend(key.split('(').nth(1).filter(|suffix| suffix.starts_with("patch_hash=")));
        peers.extend(entries(&package["peerDependencies"]).map(|(name, _)| name.to_owned()));
        reader.add(key, Locked { name: name.into(), version: version.into(), source, needs: Needs::new() });
    }
    for (place, (_, snapshot)) in entries(snapshots).enumerate() {
        reader.lock.packages[place].needs = reader.needs(snapshot)?;
    }
    let importers = match file.get("importers") {
        Some(importers) => entries(importers).collect(),
        None => vec![(".", &file)],
    };
    for (folder, importer) in importers {
        let needs = reader.needs(importer)?;
        reader.lock.projects.insert(if folder == "." { String::new() } else { folder.into() }, needs);
        // These decide whether a workspace's package is linked or copied, and which of its folders.
        for key in ["dependenciesMeta", "publishDirectory"] {
            reader.lock.settings.extend(importer.get(key).map(|value| format!("{folder} {key} {value}\n")));
        }
    }
    for (key, value) in entries(&file).filter(|(key, _)| !fits_any(KNOWN_KEYS, key)) {
        reader.lock.settings += &format!("{key} {value}\n");
    }
    let plugins = &yaml(first).ok()?["importers"]["."]["configDependencies"];
    reader.lock.settings.extend(entries(plugins).map(|(name, plugin)| format!("{name} {plugin}\n")));
    Some(LockFile { lock: reader.lock, peers: Some(peers) })
}

struct Reader<'r> {
    major: &'r str,
    places: FxHashMap<String, usize>,
    lock: Lock,
}

impl Reader<'_> {
    fn add(&mut self, key: &str, package: Locked) -> usize {
        self.places.insert(key.into(), self.lock.packages.len());
        self.lock.packages.push(package);
        self.lock.packages.len() - 1
    }

    /// A package that is not from a registry has them in fields of its own.
    fn name_and_version<'k>(&self, key: &'k str, package: &'k Value) -> Option<(&'k str, &'k str)> {
        if let Some(name) = package["name"].as_str() {
            return Some((name, text_of(&package["version"])));
        }
        let key = key.trim_start_matches('/');
        let (name, version) = match self.major {
            "5" => key.rsplit_once('/').and_then(|(name, rest)| Some((name, rest.split('_').next()?)))?,
            _ => split_at_version(key)?,
        };
        Some((name, package["version"].as_str().unwrap_or(version)))
    }

    /// `None` if a dependency has no entry.
    fn needs(&mut self, dependent: &Value) -> Option<Needs> {
        let mut needs = Needs::new();
        let lists = DEPENDENCY_KEYS.iter().filter(|&&key| key != "peerDependencies");
        for (name, reference) in lists.flat_map(|key| entries(&dependent[key])) {
            let reference = reference.get("version").unwrap_or(reference).as_str()?;
            let key = match self.major {
                "5" => format!("/{name}/{reference}"),
                "6" => format!("/{name}@{reference}"),
                _ => format!("{name}@{reference}"),
            };
            // An alias refers to its package by the whole key.
            let place = match self.places.get(&key).or(self.places.get(reference)) {
                Some(&place) => place,
                None if reference.starts_with("link:") => {
                    self.add(&key, Locked { name: name.into(), source: reference.into(), ..Locked::default() })
                }
                None => return None,
            };
            needs.insert(name.into(), place);
        }
        Some(needs)
    }
}
