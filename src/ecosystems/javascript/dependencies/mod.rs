//! What a change to a manifest, a workspace's settings or a lock file concerns.
//!
//! [`manifest`], [`workspace`] and [`locks`] find the keys and the packages that changed. [`readers`] finds the code
//! that the keys concern, and [`users`] the code that the packages do.

mod locks;
mod manifest;
mod peers;
mod ranges;
mod readers;
mod scripts;
mod tools;
mod users;
mod workspace;

use serde_json::Value;

use super::layout::npm;
use crate::analysis::Analysis;
use crate::analysis::dependencies::Concern;
use crate::analysis::impact::{FileChange, ReadText};
use crate::analysis::select::Parts;
use crate::ecosystems::Language;
use crate::workspace::{paths, test_names};
pub use locks::Locks;

const DEPENDENCY_KEYS: [&str; 4] = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];

#[derive(Clone, Copy)]
pub struct Context<'c> {
    pub analysis: &'c Analysis,
    /// The files that changed together.
    pub all: &'c [FileChange],
    pub read: ReadText<'c>,
    pub locks: &'c Locks,
}

impl Context<'_> {
    /// The present `package.json` of a folder, or null.
    fn manifest_in(&self, folder: &str) -> Value {
        (self.read)(&paths::join(folder, "package.json")).and_then(|text| npm::json(&text).ok()).unwrap_or_default()
    }

    fn has_changed(&self, path: &str) -> bool {
        self.all.iter().any(|change| change.path == path)
    }
}

pub fn impact_of(context: Context, change: &FileChange) -> Option<Parts> {
    let (old, new) = (change.old.as_deref()?, change.new.as_deref()?);
    let (folder, name) = (paths::parent(&change.path), paths::file_name(&change.path));
    let packages = &context.analysis.index.layout.packages;
    // Among tests, such a file is mostly their data, of which every byte may count.
    if test_names::in_test_folder(&change.path) && !packages.at(folder).is_some_and(|id| packages.get(id).is_member) {
        return None;
    }
    let mut concern = Concern::new(context.analysis, Language::JavaScript, &change.path, context.read);
    match name {
        "package.json" => manifest::compare(context, old, new, &mut concern)?,
        "pnpm-workspace.yaml" => workspace::compare_pnpm(context, old, new, &mut concern)?,
        "lerna.json" => workspace::compare_lerna(old, new)?,
        _ if locks::FILES.contains(&name) => locks::compare(context, old, new, &mut concern)?,
        _ => return None,
    }
    Some(concern.into_parts(name == "package.json"))
}
