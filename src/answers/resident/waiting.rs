//! Waits until a project differs from its last model.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::{Resident, State};
use crate::scan::index::Index;
use crate::workspace::config::{self, Config};
use crate::workspace::rules::Rules;
use crate::workspace::walk::{self, Stamp};

/// The least time between two walks of a project that cannot be watched.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

impl Resident {
    /// False if `limit` passed first. Calls for the model go on meanwhile.
    pub fn wait_for_change(&self, limit: Option<Duration>) -> bool {
        let deadline = limit.map(|limit| Instant::now() + limit);
        let left = || deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        loop {
            let mut state = self.state();
            let watcher = state.tree.as_ref().map(|tree| tree.watcher());
            if let Some(watcher) = watcher {
                // After a call that failed, any event is worth another try.
                let has_failed = state.has_failed;
                if !has_failed && state.has_changed() {
                    return true;
                }
                drop(state);
                let has_events = left() != Some(Duration::ZERO) && watcher.wait(left());
                if has_failed || !has_events {
                    return has_events;
                }
                continue;
            }
            let pause = state.next_poll.map_or(Duration::ZERO, |next| next.saturating_duration_since(Instant::now()));
            if pause.is_zero() {
                let start = Instant::now();
                let index = state.current.as_ref().map(|current| Arc::clone(&current.model.index));
                let has_changed = differs(&self.root, index.as_deref(), state.read_at);
                // A large project is walked for no more than a fifth of the time.
                state.next_poll = Some(Instant::now() + POLL_INTERVAL.max(4 * start.elapsed()));
                if has_changed {
                    return true;
                }
            }
            drop(state);
            if left() == Some(Duration::ZERO) {
                return false;
            }
            std::thread::sleep(left().map_or(pause, |left| left.min(pause)));
        }
    }
}

impl State {
    fn has_changed(&mut self) -> bool {
        let (Some(tree), Some(current)) = (&mut self.tree, &self.current) else { return true };
        let is_same = tree.patch(&current.model.index).is_some_and(|patch| patch.is_empty());
        if is_same {
            tree.settle();
        }
        !is_same
    }
}

/// Walks the project to tell whether a file has come, gone or been written since `read_at`.
fn differs(root: &Path, index: Option<&Index>, read_at: Option<SystemTime>) -> bool {
    let Some(read_at) = read_at else { return true };
    let is_written = |path: &str| root.join(path).metadata().is_ok_and(|it| Stamp::of(&it, read_at).is_none());
    let Ok(config) = Config::load(root) else { return is_written(config::FILE) };
    let listing = walk::list(root, Rules::Native.policy(), &config, false);
    let mut listed = listing.code.iter().map(|entry| &*entry.path).chain(listing.others.iter());
    let Some(index) = index else { return listed.any(is_written) };
    let count = listing.code.len() + listing.others.len() as usize;
    let is_new = |path: &str| index.find(path).is_none() && !index.others.contains(path);
    count != index.files.len() + index.others.len() as usize || listed.any(|path| is_new(path) || is_written(path))
}
