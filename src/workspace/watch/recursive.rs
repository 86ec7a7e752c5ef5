//! macOS and Windows: one watch on the whole tree, through `notify`.
//!
//! Events arrive late, on another thread. So whoever asks first makes a file of its own, a *cookie*, and waits for the
//! event of that. The order of events holds only within one watch, so the cookie has to lie in the tree.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::pending::Pending;
use super::{Backend, Changes};

const COOKIE_PREFIX: &str = ".gapscan-cookie-";
/// A cookie that takes longer counts as lost.
const COOKIE_LIMIT: Duration = Duration::from_secs(2);

pub struct Recursive {
    root: PathBuf,
    root_identity: same_file::Handle,
    inbox: Arc<Inbox>,
    /// The few folders outside the root have no watch. They are listed at each call, and compared with this.
    outside: Mutex<BTreeMap<PathBuf, Entries>>,
    _watch: Mutex<RecommendedWatcher>,
}

/// The size and the time of each entry of a folder.
type Entries = BTreeMap<PathBuf, Option<(u64, SystemTime)>>;

#[derive(Default)]
struct Inbox {
    state: Mutex<State>,
    arrival: Condvar,
}

#[derive(Default)]
struct State {
    pending: Pending,
    /// The cookie whose event has yet to come.
    awaited: Option<PathBuf>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn entries(folder: &Path) -> Entries {
    let stamp = |path: &Path| path.metadata().and_then(|found| Ok((found.len(), found.modified()?))).ok();
    let found = folder.read_dir().into_iter().flatten().flatten();
    found.map(|entry| (entry.path(), stamp(&entry.path()))).collect()
}

impl Inbox {
    fn receive(&self, event: notify::Result<Event>) {
        let mut state = lock(&self.state);
        match event {
            Ok(event) if !event.need_rescan() => event.paths.into_iter().for_each(|path| state.note(path, event.kind)),
            _ => state.pending.lose_track(),
        }
        self.arrival.notify_all();
    }

    /// False if `limit` passed before the state was as wanted.
    fn wait_until(&self, limit: Duration, is_reached: impl Fn(&State) -> bool) -> bool {
        let waited = self.arrival.wait_timeout_while(lock(&self.state), limit, |state| !is_reached(state));
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }
}

impl State {
    fn note(&mut self, path: PathBuf, kind: EventKind) {
        if path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(COOKIE_PREFIX)) {
            self.awaited.take_if(|awaited| *awaited == path);
            return;
        }
        // Windows also tells of the folder around each changed entry, the cookie's included.
        if !(kind == EventKind::Modify(ModifyKind::Any) && path.is_dir()) {
            self.pending.add(path);
        }
    }
}

impl Recursive {
    pub fn new(root: &Path) -> Result<Self, String> {
        let failure = |error: &dyn std::fmt::Display| format!("{} cannot be watched: {error}", root.display());
        let inbox = Arc::new(Inbox::default());
        let receiver = Arc::clone(&inbox);
        let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let mut watch =
            RecommendedWatcher::new(move |event| receiver.receive(event), config).map_err(|e| failure(&e))?;
        watch.watch(root, RecursiveMode::Recursive).map_err(|error| failure(&error))?;
        let root_identity = same_file::Handle::from_path(root).map_err(|error| failure(&error))?;
        let this = Self { root: root.into(), root_identity, inbox, outside: Mutex::default(), _watch: watch.into() };
        if !this.catch_up() {
            return Err(failure(&"no events arrive from it; keep the project on a local disk that can be written"));
        }
        Ok(this)
    }

    /// Waits for the events of all that has happened so far. False if they may not have come.
    fn catch_up(&self) -> bool {
        if !same_file::Handle::from_path(&self.root).is_ok_and(|now| now == self.root_identity) {
            return false;
        }
        // Editors and other watchers overlook git's folder.
        let git = self.root.join(".git");
        let folder = if git.symlink_metadata().is_ok_and(|found| found.is_dir()) { &git } else { &self.root };
        let mut state = lock(&self.inbox.state);
        let Ok(cookie) = tempfile::Builder::new().prefix(COOKIE_PREFIX).tempfile_in(folder) else { return false };
        state.awaited = Some(cookie.path().into());
        drop((state, cookie));
        self.inbox.wait_until(COOKIE_LIMIT, |state| state.awaited.is_none())
    }
}

impl Backend for Recursive {
    fn add_folder(&self, path: &Path) -> Result<(), String> {
        if !path.starts_with(&self.root) {
            lock(&self.outside).entry(path.into()).or_insert_with(|| entries(path));
        }
        Ok(())
    }

    fn changes(&self) -> Changes {
        // This lock also keeps it to one cookie at a time.
        let mut outside = lock(&self.outside);
        let has_caught_up = self.catch_up();
        let pending = &mut lock(&self.inbox.state).pending;
        if !has_caught_up {
            pending.lose_track();
        }
        for (folder, before) in outside.iter_mut() {
            let now = entries(folder);
            for path in now.keys().chain(before.keys()).filter(|path| now.get(*path) != before.get(*path)) {
                pending.add(path.clone());
            }
            *before = now;
        }
        pending.take()
    }

    fn wait(&self, limit: Option<Duration>) -> bool {
        self.inbox.wait_until(limit.unwrap_or(Duration::MAX), |state| !state.pending.is_empty())
    }
}
