//! The mutants from which all workers take their next.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::judge::{Judge, OpenMutant};
use super::worker::{OutOfTime, Worker};
use crate::workspace::progress::Progress;

/// Survivors wait no longer than this for others with which to meet their bystanders, so that a run which is cut
/// short loses little.
const MAX_WAIT: Duration = Duration::from_secs(15);

pub struct Queue<'q, 'p> {
    mutants: &'q [OpenMutant<'p>],
    next: AtomicUsize,
}

impl<'q, 'p> Queue<'q, 'p> {
    pub fn new(mutants: &'q [OpenMutant<'p>]) -> Self {
        Self { mutants, next: AtomicUsize::new(0) }
    }

    /// Sends each mutant once it has met all of its tests. Those that the time does not suffice for are not sent.
    pub fn work_through(
        &self,
        judge: &Judge,
        mut worker: Worker,
        judged: Sender<OpenMutant<'p>>,
        progress: &Progress,
    ) -> Result<()> {
        let send = |mutant| {
            progress.advance();
            if judged.send(mutant).is_err() {
                self.close();
            }
        };
        match self.judge_each(judge, &mut worker, send) {
            Err(error) if error.is::<OutOfTime>() => Ok(()),
            result => result.inspect_err(|_| self.close()),
        }
    }

    fn judge_each(&self, judge: &Judge, worker: &mut Worker, send: impl Fn(OpenMutant<'p>)) -> Result<()> {
        loop {
            let (mut survivors, started) = (Vec::new(), Instant::now());
            while survivors.is_empty() || started.elapsed() < MAX_WAIT {
                let Some(mut mutant) = self.mutants.get(self.next.fetch_add(1, Relaxed)).cloned() else { break };
                judge.try_mutant(worker, &mut mutant)?;
                if judge.has_bystanders(&mutant) { survivors.push(mutant) } else { send(mutant) }
            }
            if survivors.is_empty() {
                return Ok(());
            }
            judge.meet_bystanders(worker, &mut survivors)?;
            for mutant in survivors {
                send(mutant);
            }
        }
    }

    pub fn close(&self) {
        self.next.store(self.mutants.len(), Relaxed);
    }
}
