//! Lets another thread end the process at a moment when that leaves nothing behind.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::workspace::progress::Progress;

/// Work that is cancelled ends long before this. A user's Ctrl-C must not depend on that.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Stop {
    progress: Arc<Progress>,
    /// Held by work that has children or temporary files.
    busy: Mutex<()>,
}

impl Stop {
    /// `progress` is that of the session.
    pub fn new(progress: Arc<Progress>) -> Self {
        Self { progress, busy: Mutex::default() }
    }

    /// Cancels the work that is under way, and waits until it has cleaned up. None starts afterwards.
    pub fn ask_and_wait(&self) {
        self.progress.cancel();
        let started = Instant::now();
        while matches!(self.busy.try_lock(), Err(TryLockError::WouldBlock)) && started.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub(super) fn is_asked(&self) -> bool {
        self.progress.is_cancelled()
    }

    pub(super) fn check(&self) -> Result<()> {
        self.progress.check()
    }

    /// A stop waits until the guard is dropped.
    pub(super) fn hold_off(&self) -> Result<MutexGuard<'_, ()>> {
        let guard = self.busy.lock().unwrap_or_else(PoisonError::into_inner);
        self.check().map(|()| guard)
    }
}
