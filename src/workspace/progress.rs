//! How far long work has come, and whether it should stop. The terminal and the MCP server each watch it their way.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use anyhow::{Result, bail};

#[derive(Default)]
pub struct Progress {
    phase: Mutex<&'static str>,
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    /// An empty name says that nothing should be shown, as while a runner's own output is.
    pub fn begin(&self, phase: &'static str, total: usize) {
        *self.phase.lock().unwrap_or_else(std::sync::PoisonError::into_inner) = phase;
        self.total.store(total as u64, Relaxed);
        self.done.store(0, Relaxed);
    }

    pub fn advance(&self) {
        self.done.fetch_add(1, Relaxed);
    }

    /// The phase, and how many of how many steps are done.
    pub fn state(&self) -> (&'static str, u64, u64) {
        let phase = *self.phase.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        (phase, self.done.load(Relaxed), self.total.load(Relaxed))
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() {
            bail!("cancelled");
        }
        Ok(())
    }
}
