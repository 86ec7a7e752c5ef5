//! The changes that nobody has asked for yet.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Changes;

/// With more paths than this, a walk is about as quick as looking at each.
const MAX_PATHS: usize = 16_384;

#[derive(Default)]
pub struct Pending {
    paths: BTreeSet<PathBuf>,
    unknown: bool,
}

impl Pending {
    pub fn add(&mut self, path: PathBuf) {
        if !self.unknown {
            self.paths.insert(path);
        }
        if self.paths.len() > MAX_PATHS {
            self.lose_track();
        }
    }

    pub fn lose_track(&mut self) {
        self.unknown = true;
        self.paths.clear();
    }

    pub fn is_empty(&self) -> bool {
        !self.unknown && self.paths.is_empty()
    }

    pub fn take(&mut self) -> Changes {
        let Self { paths, unknown } = std::mem::take(self);
        if unknown { Changes::Unknown } else { Changes::Paths(paths.into_iter().collect()) }
    }
}
