//! What a change to a manifest, a lock file or a list of requirements concerns.
//!
//! [`pyproject`], [`locks`] and [`requirements`] find the distributions that changed, and [`users`] the code that they
//! concern. Each is known by its name as indexes compare it.

mod installed;
mod locks;
mod names;
mod pyproject;
mod requirements;
mod specifiers;
mod tools;
mod users;

use crate::analysis::Analysis;
use crate::analysis::dependencies::{Concern, Lock, Parsed};
use crate::analysis::impact::{FileChange, ReadText};
use crate::analysis::select::Parts;
use crate::ecosystems::Language;
use crate::workspace::layout::kinds;
use crate::workspace::{paths, test_names};

/// The present lock files.
pub type Locks = Parsed<Lock>;

#[derive(Clone, Copy)]
pub struct Context<'c> {
    pub analysis: &'c Analysis,
    /// The files that changed together.
    pub all: &'c [FileChange],
    pub read: ReadText<'c>,
    pub locks: &'c Locks,
}

impl Context<'_> {
    fn has_changed(&self, path: &str) -> bool {
        self.all.iter().any(|change| change.path == path)
    }
}

pub fn impact_of(context: Context, change: &FileChange) -> Option<Parts> {
    let (old, new) = (change.old.as_deref()?, change.new.as_deref()?);
    let (folder, name) = (paths::parent(&change.path), paths::file_name(&change.path));
    // Among tests, such a file is mostly their data, of which every byte may count. Their own requirements are not.
    let is_among_tests = test_names::in_test_folder(&change.path);
    let is_of_tests = requirements::is_list(&change.path) && !test_names::in_test_folder(folder);
    if kinds::in_data_folder(&change.path) || (is_among_tests && !is_of_tests) {
        return None;
    }
    let mut concern = Concern::new(context.analysis, Language::Python, &change.path, context.read);
    match name {
        "pyproject.toml" => pyproject::compare(context, old, new, &mut concern)?,
        _ if locks::FILES.contains(&name) => locks::compare(context, old, new, &mut concern)?,
        _ if requirements::is_list(&change.path) => requirements::compare(context, old, new, &mut concern)?,
        _ => return None,
    }
    Some(concern.into_parts(name == "pyproject.toml"))
}
