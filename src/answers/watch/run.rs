//! Runs a round's tests, unless a save makes their result worthless first.

use std::collections::BTreeSet;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Stop;
use super::snapshot::Snapshot;
use crate::answers::affected::Affected;
use crate::evidence::model::Model;
use crate::execution::measure::run::{self, Choice, Options, TestRun};
use crate::scan::index::{FileId, Index};
use crate::workspace::progress::Progress;

const TICK: Duration = Duration::from_millis(50);
/// Looking for saves leaves this many times as much of a core to the tests as it takes.
const REST_RATIO: u32 = 20;

pub enum Ending {
    Finished(TestRun),
    /// This file was saved.
    Saved(String),
}

/// Only an edit to code that was there at the start cancels. Runners make files of their own, and tests write data.
///
/// The session cannot bring the model up to date while the run has it, so the files themselves are looked at.
pub fn until_a_save(
    model: &Model,
    affected: &Affected,
    snapshot: &Snapshot,
    may_cancel: &(dyn Fn(&str) -> bool + Sync),
    stop: &Stop,
) -> Result<Ending> {
    let _busy = stop.hold_off()?;
    let (index, progress) = (&*model.index, &Progress::default());
    let options = Options {
        choice: Choice::Affected { is_runner_named: false },
        command: None,
        cases_left_out: affected.case_choice.names_left_out(model),
        shows_output: true,
        deadline: None,
    };
    let saved_file = || {
        let mut paths = index.files.iter().map(|file| &*file.path);
        paths.find(|path| may_cancel(path) && snapshot.is_outdated(&index.root, path))
    };
    let (running, has_ended) = mpsc::channel::<()>();
    let look_out = move || {
        let mut next_look = Instant::now();
        while has_ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            let now = Instant::now();
            let mut saved = None;
            if now >= next_look {
                saved = saved_file();
                next_look = now + now.elapsed() * REST_RATIO;
            }
            if saved.is_some() || stop.is_asked() {
                progress.cancel();
                return saved;
            }
        }
        saved_file()
    };
    let (ran, saved) = std::thread::scope(|scope| {
        let lookout = scope.spawn(look_out);
        let ran = run::run(model, &affected.ids, &options, progress);
        drop(running);
        (ran, lookout.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    match saved {
        Some(path) => Ok(Ending::Saved(path.into())),
        None => ran.map(Ending::Finished),
    }
}

/// The test files that are not known to pass. Those are all of `tests`, where a job does not say what went wrong.
pub fn failing_files(index: &Index, tests: &[FileId], run: &TestRun) -> BTreeSet<String> {
    let named: BTreeSet<_> = run.failures.iter().filter_map(|it| index.find(it.split("::").next()?)).collect();
    let is_unexplained = run.packages.iter().any(|job| job.error.is_some() || job.has_unnamed_failure)
        || (!run.passed && named.is_empty());
    let others = if is_unexplained { tests } else { &[] };
    named.iter().chain(others).map(|&test| index.file(test).path.to_string()).collect()
}
