//! `package-lock.json` and `npm-shrinkwrap.json`, which list the folders that npm installs.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::super::DEPENDENCY_KEYS;
use super::{LockFile, Manifests, text_of};
use crate::analysis::dependencies::{Lock, Locked, Needs, entries};
use crate::workspace::paths;

pub fn parse(text: &str, manifests: impl Fn() -> Option<Manifests>) -> Option<LockFile> {
    let file: Value = serde_json::from_str(text).ok()?;
    match file["lockfileVersion"].as_u64()? {
        1 => {
            let mut folders = manifests()?;
            flatten("", &file["dependencies"], &mut folders);
            Some(LockFile { lock: link(folders.iter().map(|(path, it)| (path.as_str(), it)).collect()), peers: None })
        }
        2 | 3 => {
            file["packages"].get("")?;
            let folders: Vec<_> = entries(&file["packages"]).collect();
            let installed = folders.iter().filter(|(path, _)| installed_name(path).is_some());
            let peers = installed.flat_map(|(_, it)| entries(&it["peerDependencies"])).map(|(name, _)| name.into());
            Some(LockFile { peers: Some(peers.collect::<BTreeSet<_>>()), lock: link(folders) })
        }
        _ => None,
    }
}

/// Puts the nested packages of version 1 into the form of later versions.
fn flatten(folder: &str, nested: &Value, folders: &mut BTreeMap<String, Value>) {
    for (name, package) in entries(nested) {
        let mut path = paths::join(folder, &format!("node_modules/{name}"));
        let entry = json!({
            "version": package["version"],
            "resolved": package["resolved"],
            "integrity": package["integrity"],
            "dependencies": package["requires"],
        });
        folders.insert(path.clone(), entry);
        // What a workspace's member needs for itself is installed in its own folder.
        if let Some(member) = text_of(&package["version"]).strip_prefix("file:").filter(|it| folders.contains_key(*it))
        {
            folders.insert(path, json!({"resolved": member}));
            path = member.into();
        }
        flatten(&path, &package["dependencies"], folders);
    }
}

/// The name under which a folder is installed. The project's own folders have none.
fn installed_name(path: &str) -> Option<&str> {
    path.rsplit_once("node_modules/").map(|(_, name)| name)
}

fn link(folders: Vec<(&str, &Value)>) -> Lock {
    let installed = folders.iter().filter(|(path, _)| installed_name(path).is_some());
    let places: FxHashMap<_, _> = installed.enumerate().map(|(place, &(path, _))| (path, place)).collect();
    let mut lock = Lock::default();
    for (path, entry) in folders {
        let mut needs = Needs::new();
        for (name, _) in DEPENDENCY_KEYS.iter().flat_map(|key| entries(&entry[key])) {
            let place_in = |folder| places.get(paths::join(folder, &format!("node_modules/{name}")).as_str());
            // An optional dependency or peer may be missing.
            needs.extend(paths::ancestors(path).find_map(place_in).map(|&place| (name.into(), place)));
        }
        let Some(name) = installed_name(path) else {
            lock.projects.insert(path.into(), needs);
            continue;
        };
        if path.strip_prefix("node_modules/") == Some(name) {
            lock.hoisted.insert(name.into(), lock.packages.len());
        }
        // The same content may come from another mirror.
        let source = entry["integrity"].as_str().unwrap_or(text_of(&entry["resolved"]));
        let name = entry["name"].as_str().unwrap_or(name);
        lock.packages.push(Locked {
            name: name.into(),
            version: text_of(&entry["version"]).into(),
            source: source.into(),
            needs,
        });
    }
    lock
}
