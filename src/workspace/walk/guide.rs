//! What a project that is watched adds to a walk.

use std::collections::BTreeSet;

use super::Tracked;
use crate::workspace::paths;

pub struct Guide<'g> {
    /// It is called for each folder before anything in that folder is looked at.
    pub enter: &'g (dyn Fn(&str) + Sync),
    /// It is kept from one walk to the next.
    pub tracked: &'g Tracked,
    /// If given, only these files and folders are listed, with all that is below them.
    pub only: Option<&'g BTreeSet<String>>,
}

impl Guide<'_> {
    /// The only names in a folder that are wanted, unless all are.
    pub(super) fn names_in(&self, folder: &str) -> Option<BTreeSet<&str>> {
        let only = self.only?;
        if paths::ancestors(folder).any(|outer| only.contains(outer)) {
            return None;
        }
        let start = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let below = only.range(start.clone()..).map_while(|path| path.strip_prefix(&start));
        Some(below.map(|rest| rest.split_once('/').map_or(rest, |(name, _)| name)).collect())
    }
}
