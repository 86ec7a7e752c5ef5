//! What an index took from files that it does not list as code: configs, manifests, links, and that some are missing.

use std::collections::BTreeMap;
use std::path::Path;

use crate::workspace::paths;
use crate::workspace::probes::{Probes, Question};
use crate::workspace::walk::relist::Walked;

#[derive(Default)]
pub struct Premises {
    /// By path. The watcher tells when one of these may have changed.
    watched: BTreeMap<String, Probes>,
    /// These lie above the root, behind a link or in a folder that is not watched, and are checked on each call.
    unwatched: Probes,
}

impl Premises {
    pub fn add(&mut self, root: &Path, walked: &Walked, probes: Probes) {
        for probe in probes {
            let is_watched = |path: &String| {
                let outermost = walked.outermost_unknown(path);
                let found = root.join(outermost).symlink_metadata();
                let is_of_entry = matches!(probe.question, Question::Kind | Question::Content);
                let is_in_sight = found.map_or(true, |found| outermost == path && !found.is_symlink());
                // It may have changed before its folder was watched.
                is_of_entry && is_in_sight && !probe.is_outdated()
            };
            match paths::relative_to(root, &probe.path).filter(is_watched) {
                Some(path) => self.watched.entry(path).or_default().extend([probe]),
                None => self.unwatched.extend([probe]),
            }
        }
    }

    /// Whether all still hold, given the paths of which the watcher has told.
    pub fn hold<'p>(&mut self, changed: impl Iterator<Item = &'p String>) -> bool {
        // What was made at a changed path may be a link or an ignored folder, which is not watched.
        for path in changed {
            self.unwatched.extend(self.watched.remove(path).into_iter().flatten());
            let below = self.watched.extract_if(format!("{path}/")..format!("{path}0"), |_, _| true);
            self.unwatched.extend(below.flat_map(|(_, probes)| probes));
        }
        self.unwatched.hold()
    }
}
