//! Linux: a watch for each folder, and one queue in the kernel for all of them.
//!
//! The kernel queues an event before the call that caused it returns. Whoever asks reads the queue to its end, and so
//! is never late. That needs neither a thread nor a cookie, and the walk's threads add their watches side by side.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;
use smallvec::SmallVec;

use super::pending::Pending;
use super::{Backend, Changes, file_systems};

/// Opening, reading and closing are left out, or gapscan's own reading would fill the queue.
const EVENTS: WatchFlags = WatchFlags::CREATE
    .union(WatchFlags::DELETE)
    .union(WatchFlags::MODIFY)
    .union(WatchFlags::ATTRIB)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::DELETE_SELF)
    .union(WatchFlags::MOVE_SELF)
    .union(WatchFlags::EXCL_UNLINK)
    .union(WatchFlags::ONLYDIR);

pub struct Inotify {
    root: PathBuf,
    queue: OwnedFd,
    state: Mutex<State>,
}

/// The kernel's number for a watch. It stays with the folder's inode, wherever that is moved.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct WatchId(i32);

#[derive(Default)]
struct State {
    /// Sorted, so that the folders below one follow it.
    watches: BTreeMap<Arc<Path>, WatchId>,
    /// Links and bind mounts give one folder several paths.
    paths: FxHashMap<WatchId, SmallVec<[Arc<Path>; 1]>>,
    /// The root's device and inode. No event tells that a folder above it was moved.
    root_identity: Option<(u64, u64)>,
    pending: Pending,
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

impl Inotify {
    pub fn new(root: &Path) -> Result<Self, String> {
        let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).map_err(|error| match error {
            Errno::MFILE => "no inotify instance is left; raise the sysctl fs.inotify.max_user_instances".into(),
            error => format!("inotify cannot be used: {error}"),
        })?;
        let state = State { root_identity: identity(root), ..State::default() };
        let this = Self { root: root.into(), queue, state: Mutex::new(state) };
        this.add_folder(root)?;
        if this.state().watches.is_empty() {
            return Err(format!("{} is no folder that can be read", root.display()));
        }
        Ok(this)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Moves all that the kernel has queued to what is pending.
    fn read_queue(&self, state: &mut State) {
        let root_identity = identity(&self.root);
        if root_identity != state.root_identity {
            state.root_identity = root_identity;
            state.pending.lose_track();
            self.forget_tree(state, &self.root);
        }
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut reader = inotify::Reader::new(&self.queue, &mut buffer);
        loop {
            match reader.next() {
                Ok(event) => {
                    let name = event.file_name().map(|name| OsStr::from_bytes(name.to_bytes()));
                    self.note(state, WatchId(event.wd()), event.events(), name);
                }
                Err(Errno::INTR) => {}
                Err(Errno::AGAIN) => return,
                Err(_) => return state.pending.lose_track(),
            }
        }
    }

    /// Without a name, the event is about the watched folder itself.
    fn note(&self, state: &mut State, watch: WatchId, flags: ReadFlags, name: Option<&OsStr>) {
        if flags.contains(ReadFlags::QUEUE_OVERFLOW) {
            state.pending.lose_track();
            // The news that a folder is gone may be among what was lost.
            let gone: Vec<_> = state.watches.keys().filter(|path| !path.is_dir()).cloned().collect();
            gone.iter().for_each(|path| self.forget(state, path));
            return;
        }
        let has_left = match name {
            Some(_) => flags.contains(ReadFlags::MOVED_FROM | ReadFlags::ISDIR),
            None => flags.intersects(ReadFlags::MOVE_SELF | ReadFlags::DELETE_SELF | ReadFlags::IGNORED),
        };
        for folder in state.paths.get(&watch).cloned().unwrap_or_default() {
            let path = name.map_or_else(|| folder.to_path_buf(), |name| folder.join(name));
            if has_left {
                // Its watches would go on to tell of it under the old path.
                self.forget_tree(state, &path);
            }
            if has_left && self.root.starts_with(&path) {
                state.pending.lose_track();
            }
            state.pending.add(path);
        }
    }

    fn forget_tree(&self, state: &mut State, top: &Path) {
        let from_top = state.watches.range(Arc::<Path>::from(top)..).map(|(path, _)| path);
        let tree: Vec<_> = from_top.take_while(|path| path.starts_with(top)).cloned().collect();
        tree.iter().for_each(|path| self.forget(state, path));
    }

    fn forget(&self, state: &mut State, path: &Path) {
        if let Some(watch) = state.watches.remove(path) {
            self.release(state, watch, path);
        }
    }

    /// Ends the watch, unless the folder has another path.
    fn release(&self, state: &mut State, watch: WatchId, path: &Path) {
        let paths = state.paths.entry(watch).or_default();
        paths.retain(|other| **other != *path);
        if paths.is_empty() {
            state.paths.remove(&watch);
            // The kernel has ended it already if the folder was deleted.
            _ = inotify::remove_watch(&self.queue, watch.0);
        }
    }
}

impl Backend for Inotify {
    fn add_folder(&self, path: &Path) -> Result<(), String> {
        // Any folder may be a mount point.
        if let Some(name) = file_systems::shared(path) {
            let path = path.display();
            return Err(format!("{path} is on {name}, where changes go unreported; keep the project on a local disk"));
        }
        let watch = match inotify::add_watch(&self.queue, path, EVENTS) {
            Ok(number) => WatchId(number),
            // It cannot be listed either, and its parent tells when that changes.
            Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS | Errno::LOOP | Errno::NAMETOOLONG) => return Ok(()),
            Err(Errno::NOSPC) => {
                return Err("too few inotify watches are left; raise the sysctl fs.inotify.max_user_watches".into());
            }
            Err(error) => return Err(format!("{} cannot be watched: {error}", path.display())),
        };
        let path = Arc::<Path>::from(path);
        let mut state = self.state();
        match state.watches.insert(Arc::clone(&path), watch) {
            Some(earlier) if earlier == watch => return Ok(()),
            Some(earlier) => self.release(&mut state, earlier, &path),
            None => {}
        }
        state.paths.entry(watch).or_default().push(path);
        Ok(())
    }

    fn changes(&self) -> Changes {
        let mut state = self.state();
        self.read_queue(&mut state);
        // Until the root is watched again, silence says nothing.
        if !state.watches.contains_key(self.root.as_path()) {
            state.pending.lose_track();
        }
        state.pending.take()
    }

    fn wait(&self, limit: Option<Duration>) -> bool {
        let started = Instant::now();
        loop {
            let mut state = self.state();
            self.read_queue(&mut state);
            if !state.pending.is_empty() {
                return true;
            }
            drop(state);
            let left = limit.map(|limit| limit.saturating_sub(started.elapsed()));
            if left == Some(Duration::ZERO) {
                return false;
            }
            let left = left.and_then(|left| Timespec::try_from(left).ok());
            match poll(&mut [PollFd::new(&self.queue, PollFlags::IN)], left.as_ref()) {
                Ok(_) | Err(Errno::INTR) => {}
                Err(_) => self.state().pending.lose_track(),
            }
        }
    }
}
