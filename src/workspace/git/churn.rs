//! How often each file changed of late. git is asked again only when the history has changed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::{Git, RECENT_COMMITS, paths_in, state};
use crate::workspace::probes::Version;

const MAX_KEPT: usize = 4;

/// The latest comes last.
static KEPT: Mutex<Vec<Kept>> = Mutex::new(Vec::new());

struct Kept {
    root: PathBuf,
    history: Version,
    counts: Arc<FxHashMap<String, u32>>,
}

impl Git {
    /// For each path, how many of the recent commits changed it. Without git or history, nothing.
    pub fn churn(root: &Path) -> Arc<FxHashMap<String, u32>> {
        let lock = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        let history = state::history_version(root);
        if let Some(kept) = lock().iter().find(|kept| kept.root == root && kept.history.is_same(history)) {
            return Arc::clone(&kept.counts);
        }
        let counts = Arc::new(Self::at(root).count_changes());
        let mut kept = lock();
        kept.retain(|kept| kept.root != root);
        if kept.len() == MAX_KEPT {
            kept.remove(0);
        }
        kept.push(Kept { root: root.to_owned(), history, counts: Arc::clone(&counts) });
        counts
    }

    fn count_changes(&self) -> FxHashMap<String, u32> {
        let limit = format!("--max-count={RECENT_COMMITS}");
        // The commit that starts a history, or a shallow clone, adds every file and says nothing.
        let log = ["log", &limit, "--no-merges", "--min-parents=1", "--format=", "--name-only", "-z", "--no-renames"];
        let ask = || self.ask(&[&log[..], &["--no-show-signature", "--relative"]].concat(), Vec::new()).ok();
        let mut counts = FxHashMap::default();
        let listed = self.is_in_checkout.then(ask).flatten().unwrap_or_default();
        for path in paths_in(&listed) {
            *counts.entry(path).or_default() += 1;
        }
        counts
    }
}
