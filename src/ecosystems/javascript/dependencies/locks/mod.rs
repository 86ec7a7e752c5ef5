//! The lock files of npm, pnpm and Yarn.

mod npm;
mod pnpm;
mod yarn;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

use super::users::{self, Change, Changes};
use super::{Context, ranges, tools};
use crate::analysis::dependencies::{Concern, Lock, Parsed, old_text};
use crate::ecosystems::javascript::layout;
use crate::workspace::paths;

pub const FILES: [&str; 4] = ["pnpm-lock.yaml", "yarn.lock", "npm-shrinkwrap.json", "package-lock.json"];

pub struct LockFile {
    lock: Lock,
    /// The names that some package has as a peer. `None` if the format does not record them.
    peers: Option<BTreeSet<String>>,
}

/// By their folders as seen from the lock file, the manifests that it was written for. The older formats need them.
type Manifests = BTreeMap<String, Value>;

/// The present lock files.
#[derive(Default)]
pub struct Locks(Parsed<LockFile>);

impl Locks {
    fn present(&self, context: Context, path: &str, text: &str) -> Option<Arc<LockFile>> {
        self.0.get(path, text, || parse(context, path, text, context.read))
    }

    /// Whether the lock file for a folder changed too.
    pub fn has_changed(&self, context: Context, folder: &str) -> bool {
        nearest(context, folder).is_some_and(|path| context.has_changed(&path))
    }

    /// Whether a lock file is up to date with the ranges of a folder's dependency, and so tells whether it changed.
    /// One that was removed has no ranges.
    pub fn settles(&self, context: Context, folder: &str, name: &str, ranges: &[&str]) -> bool {
        let Some(path) = nearest(context, folder) else { return false };
        let Some(file) = (context.read)(&path).and_then(|text| self.present(context, &path, &text)) else {
            return false;
        };
        let Some(needs) = paths::within(paths::parent(&path), folder).and_then(|own| file.lock.projects.get(own))
        else {
            return false;
        };
        let has_changed = context.has_changed(&path);
        let Some(&place) = needs.get(name) else { return has_changed && ranges.is_empty() };
        let version = &file.lock.packages[place].version;
        !ranges.is_empty() && ranges.iter().all(|range| ranges::allows(range, version).unwrap_or(has_changed))
    }
}

/// The path of the lock file at or above a folder.
fn nearest(context: Context, folder: &str) -> Option<String> {
    let index = &context.analysis.index;
    let mut candidates = paths::ancestors(folder).flat_map(|folder| FILES.map(|name| paths::join(folder, name)));
    candidates.find(|path| index.others.contains(path))
}

/// `read` gives the manifests of the same time as `text`.
fn parse(context: Context, path: &str, text: &str, read: &dyn Fn(&str) -> Option<String>) -> Option<LockFile> {
    let manifests = || {
        let mut manifests = Manifests::new();
        for package in &context.analysis.index.layout.packages.all {
            if let Some(own) = paths::within(paths::parent(path), &package.dir)
                && (own.is_empty() || package.is_member)
                && let Some(text) = read(&paths::join(&package.dir, "package.json"))
            {
                manifests.insert(own.into(), layout::npm::json(&text).ok()?);
            }
        }
        manifests.contains_key("").then_some(manifests)
    };
    match paths::file_name(path) {
        "pnpm-lock.yaml" => pnpm::parse(text),
        "yarn.lock" => yarn::parse(text, manifests),
        _ => npm::parse(text, manifests),
    }
}

pub fn compare(context: Context, old: &str, new: &str, concern: &mut Concern) -> Option<()> {
    let (path, home) = (concern.path, paths::parent(concern.path));
    let old = parse(context, path, old, &|path| old_text(path, context.all, context.read))?;
    let new = context.locks.present(context, path, new)?;
    let of_code = old.lock.differences(&new.lock, tools::always_loads)?;
    let of_types = old.lock.differences(&new.lock, |_, _| true)?;

    let mut changes = Changes { home: home.into(), peers: new.peers.clone(), ..Changes::default() };
    if let (Some(peers), Some(earlier)) = (&mut changes.peers, old.peers) {
        peers.extend(earlier);
    }
    for (folder, needs) in &new.lock.projects {
        let Some(folder) = paths::follow(home, folder) else { continue };
        changes.unchanged.extend(needs.keys().map(|name| (folder.clone(), name.clone())));
    }
    for (differences, is_only_of_types) in [(of_types, true), (of_code, false)] {
        for ((folder, name), cause) in differences.direct {
            let declared = (paths::follow(home, &folder)?, name);
            changes.unchanged.remove(&declared);
            changes.direct.insert(declared, Change { cause, is_only_of_types });
        }
        let anywhere = differences.anywhere.into_iter();
        changes.anywhere.extend(anywhere.map(|(name, cause)| (name, Change { cause, is_only_of_types })));
    }
    users::add(context, changes, concern);
    Some(())
}

/// `name` and `rest` of `name@rest`, where the name may start with `@`.
fn split_at_version(text: &str) -> Option<(&str, &str)> {
    let at = text.match_indices('@').map(|(at, _)| at).find(|&at| at > 0)?;
    Some((&text[..at], &text[at + 1..]))
}

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
