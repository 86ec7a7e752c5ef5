//! Symbolic links that stay within the project. They are not walked: a path through one stands for its target.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::workspace::paths;
use crate::workspace::probes::{self, Question};

/// A target holds no link, but what lies below it may. This bounds how many of those one path passes.
const MAX_HOPS: usize = 8;

#[derive(Clone, Default)]
pub struct Links {
    targets: FxHashMap<String, String>,
}

impl Links {
    /// Notes the link at `path`, unless it is broken or leads out of the project.
    pub fn add(&mut self, root: &Path, path: String) {
        probes::note(&root.join(&path), Question::Target);
        let Ok(target) = dunce::canonicalize(root.join(&path)) else { return };
        if let Some(target) = paths::relative_to(root, &target) {
            self.targets.insert(path, target);
        }
    }

    /// Each link with its target, sorted.
    pub fn sorted(&self) -> Vec<(&str, &str)> {
        let mut links: Vec<_> = self.targets.iter().map(|(link, target)| (link.as_str(), target.as_str())).collect();
        links.sort_unstable();
        links
    }

    /// Where `path` really is, if it is a link or lies behind one.
    pub fn follow(&self, path: &str) -> Option<String> {
        if self.targets.is_empty() {
            return None;
        }
        let mut real = self.hop(path)?;
        for _ in 1..MAX_HOPS {
            let Some(next) = self.hop(&real) else { break };
            real = next;
        }
        Some(real)
    }

    fn hop(&self, path: &str) -> Option<String> {
        let (link, target) = paths::ancestors(path).find_map(|start| self.targets.get_key_value(start))?;
        Some(paths::join(target, paths::within(link, path)?))
    }
}
