//! A workspace's packages, as `cargo metadata` lists them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Deserialize)]
pub struct Workspace {
    pub packages: Vec<Package>,
    #[serde(rename = "workspace_root")]
    pub root: PathBuf,
}

#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub manifest_path: PathBuf,
    pub features: BTreeMap<String, IgnoredAny>,
}

impl Package {
    pub fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(&self.manifest_path)
    }

    /// `feature` is written as on the command line.
    fn has(&self, feature: &str) -> bool {
        match feature.split_once('/') {
            Some((package, _)) => package == self.name,
            None => self.features.contains_key(feature),
        }
    }
}

impl Workspace {
    /// The packages to build for these test files. A file in none of them may be any one's module. cargo refuses a
    /// feature unless it is to build a package that has it.
    pub fn packages_for(&self, tests: impl Iterator<Item = PathBuf>, features: &[String]) -> Vec<&Package> {
        let (all, mut chosen) = (&self.packages, BTreeSet::new());
        for test in tests {
            let around = (0..all.len()).filter(|&place| test.starts_with(all[place].folder()));
            match around.max_by_key(|&place| all[place].folder().as_os_str().len()) {
                Some(place) => _ = chosen.insert(place),
                None => chosen.extend(0..all.len()),
            }
        }
        chosen.extend((0..all.len()).filter(|&place| features.iter().any(|feature| all[place].has(feature))));
        chosen.into_iter().map(|place| &all[place]).collect()
    }
}
