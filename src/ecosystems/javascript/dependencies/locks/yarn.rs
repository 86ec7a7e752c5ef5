//! `yarn.lock`, of Yarn 1 and of its successors. An entry's key lists the `name@range` descriptors that resolve to it.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::{LockFile, Manifests, split_at_version, text_of};
use crate::analysis::dependencies::{Lock, Locked, Needs, entries};
use crate::ecosystems::javascript::layout::files::yaml;

/// The versions of `__metadata` that Yarn 2 to 4 write.
const KNOWN_VERSIONS: std::ops::RangeInclusive<u32> = 4..=10;

pub fn parse(text: &str, manifests: impl Fn() -> Option<Manifests>) -> Option<LockFile> {
    if !text.lines().any(|line| line.starts_with("__metadata:")) {
        let mut reader = Reader::new(&classic(text)?)?;
        for (folder, manifest) in manifests()? {
            let needs = reader.needs(&manifest);
            reader.lock.projects.insert(folder, needs);
        }
        return Some(LockFile { lock: reader.lock, peers: None });
    }
    let mut file = yaml(text).ok()?;
    let metadata = file.as_object_mut()?.shift_remove("__metadata")?;
    text_of(&metadata["version"]).parse().ok().filter(|version| KNOWN_VERSIONS.contains(version))?;
    let mut reader = Reader::new(&file)?;
    let peers = reader.link_peers(&file);
    Some(LockFile { lock: reader.lock, peers: Some(peers) })
}

/// Yarn 1 writes `key value`, or `key:` before lines that are indented further.
fn classic(text: &str) -> Option<Value> {
    text.lines().take(5).find(|line| line.trim_end() == "# yarn lockfile v1")?;
    let mut file = Value::Object(Map::new());
    let mut open: Vec<String> = Vec::new();
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
        let depth = (line.len() - line.trim_start().len()) / 2;
        if depth > open.len() || depth > 2 {
            return None;
        }
        open.truncate(depth);
        let table = open.iter().try_fold(&mut file, |table, key| table.get_mut(key))?.as_object_mut()?;
        let line = line.trim().replace('"', "");
        if let Some(key) = line.strip_suffix(':') {
            table.insert(key.into(), Value::Object(Map::new()));
            open.push(key.into());
        } else {
            let (key, value) = line.split_once(' ').filter(|_| depth > 0)?;
            table.insert(key.into(), value.into());
        }
    }
    Some(file)
}

#[derive(Default)]
struct Reader {
    lock: Lock,
    by_descriptor: FxHashMap<String, usize>,
    by_name: FxHashMap<String, BTreeSet<usize>>,
    patched: BTreeSet<String>,
    /// By name, the package that stands for all of its versions.
    any_version: FxHashMap<String, usize>,
}

impl Reader {
    fn new(file: &Value) -> Option<Self> {
        let mut reader = Self::default();
        for (place, (key, entry)) in entries(file).enumerate() {
            let mut own_name = "";
            for descriptor in key.split(", ") {
                let (name, range) = split_at_version(descriptor)?;
                own_name = name;
                reader.by_descriptor.insert(descriptor.into(), place);
                reader.by_name.entry(name.into()).or_default().insert(place);
                if range.starts_with("patch:") {
                    reader.patched.insert(name.into());
                }
            }
            let source = match entry["integrity"].as_str() {
                Some(integrity) => integrity.into(),
                None => ["resolved", "resolution", "checksum"].map(|key| text_of(&entry[key])).join(" "),
            };
            let version = if workspace_of(entry).is_some() { "" } else { entry["version"].as_str()? };
            reader.lock.packages.push(Locked {
                name: own_name.into(),
                version: version.into(),
                source,
                needs: Needs::new(),
            });
        }
        for (place, (_, entry)) in entries(file).enumerate() {
            let needs = reader.needs(entry);
            match workspace_of(entry) {
                Some(folder) => _ = reader.lock.projects.insert(folder.into(), needs),
                None => reader.lock.packages[place].needs = needs,
            }
        }
        Some(reader)
    }

    fn needs(&mut self, dependent: &Value) -> Needs {
        let mut needs = Needs::new();
        let lists = ["dependencies", "devDependencies", "optionalDependencies"];
        for (name, range) in lists.iter().flat_map(|key| entries(&dependent[key])) {
            let descriptors = [format!("{name}@{}", text_of(range)), format!("{name}@npm:{}", text_of(range))];
            let exact = descriptors.iter().find_map(|descriptor| self.by_descriptor.get(descriptor)).copied();
            // A patch, `resolutions` or a catalog puts another descriptor in the place of the one that is written.
            let place = exact.filter(|_| !self.patched.contains(name)).or_else(|| self.any_version_of(name));
            needs.extend(place.map(|place| (name.into(), place)));
        }
        needs
    }

    fn any_version_of(&mut self, name: &str) -> Option<usize> {
        if !self.any_version.contains_key(name) {
            let place = self.add_group(name, self.by_name.get(name)?.clone());
            self.any_version.insert(name.into(), place);
        }
        Some(self.any_version[name])
    }

    /// Adds a package whose tree changes whenever that of a member does. A group of one is that member.
    fn add_group(&mut self, name: &str, members: BTreeSet<usize>) -> usize {
        if let Some(&only) = members.first().filter(|_| members.len() == 1) {
            return only;
        }
        let needs =
            members.into_iter().enumerate().map(|(count, place)| (format!("copy {} of {name}", count + 1), place));
        self.lock.packages.push(Locked { name: name.into(), needs: needs.collect(), ..Locked::default() });
        self.lock.packages.len() - 1
    }

    /// The lock does not say who provides a peer. If another package does, both are in that package's tree. So it is
    /// enough to link what the workspaces provide. Returns the names of all peers.
    fn link_peers(&mut self, file: &Value) -> BTreeSet<String> {
        let mut provided = BTreeMap::<String, BTreeSet<usize>>::new();
        for (name, &place) in self.lock.projects.values().flatten() {
            provided.entry(name.clone()).or_default().insert(place);
        }
        let provided: Needs =
            provided.into_iter().map(|(name, places)| (name.clone(), self.add_group(&name, places))).collect();
        let mut peers = BTreeSet::new();
        for (place, (_, entry)) in entries(file).enumerate().filter(|(_, (_, entry))| workspace_of(entry).is_none()) {
            for (name, _) in entries(&entry["peerDependencies"]).chain(entries(&entry["peerDependenciesMeta"])) {
                peers.insert(name.to_owned());
                if let Some(&peer) = provided.get(name) {
                    self.lock.packages[place].needs.entry(name.into()).or_insert(peer);
                }
            }
        }
        peers
    }
}

/// The folder of an entry that is one of the project's own packages.
fn workspace_of(entry: &Value) -> Option<&str> {
    let folder = split_at_version(entry["resolution"].as_str()?)?.1.strip_prefix("workspace:")?;
    Some(if folder == "." { "" } else { folder })
}
