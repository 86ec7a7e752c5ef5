//! Runs one trial, with or without a mutant.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rustc_hash::{FxHashMap, FxHashSet};

use super::baseline::{Baseline, BaselineId, TestId};
use super::trial::Trial;
use crate::execution::events::{self, Event};
use crate::execution::job::{Job, Purpose};
use crate::execution::outcomes::Outcomes;
use crate::execution::process::{self, Ending, Group};
use crate::execution::server::{Server, StartMode, UNFIT};
use crate::execution::work::Work;
use crate::scan::index::FileId;
use crate::workspace::progress::Progress;

const MAX_SERVERS: usize = 4;
const SERVER_START: Duration = Duration::from_secs(30);

/// A mutant, ready to be loaded in place of a file.
pub struct MutatedFile<'s> {
    pub path: &'s str,
    pub text: String,
    pub canary: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TrialOutcome {
    Passed,
    /// `killer` is the first test that failed, if that is known.
    Failed {
        killer: Option<TestId>,
    },
    TimedOut,
    /// This start mode cannot run the trial, or the canary shows that the mutant was not loaded.
    Unfit,
}

pub struct Attempt {
    pub outcome: TrialOutcome,
    pub duration: Duration,
}

/// The time budget ran out.
#[derive(Debug)]
pub struct OutOfTime;

impl std::fmt::Display for OutOfTime {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("the time budget ran out")
    }
}

pub struct Worker<'w> {
    baselines: &'w [Baseline<'w>],
    progress: &'w Progress,
    deadline: Option<Instant>,
    /// `None` for one that does not come up.
    servers: FxHashMap<(BaselineId, StartMode), Option<Server>>,
    work: Work,
}

impl<'w> Worker<'w> {
    pub fn new(baselines: &'w [Baseline<'w>], work: Work, deadline: Option<Instant>, progress: &'w Progress) -> Self {
        Self { baselines, progress, deadline, servers: FxHashMap::default(), work }
    }

    pub fn attempt(&mut self, trial: &Trial, mutant: Option<&MutatedFile>, limit: Duration) -> Result<Attempt> {
        let baseline = &self.baselines[trial.baseline.0];
        self.work.unswap();
        if trial.start != StartMode::NewProcess {
            self.ensure_server(baseline, trial.start)?;
        }
        let tests = || trial.tests.iter().map(|&test| baseline.test(test));
        let mut seen = FxHashSet::default();
        let files: Vec<_> = tests().filter_map(|test| test.file).filter(|&file| seen.insert(file)).collect();
        self.work.list("cases", tests().filter(|_| baseline.has_single_cases()).map(|test| &test.name))?;
        if let Some(mutant) = mutant {
            self.work.swap(mutant.path, &mutant.text)?;
        }

        let (started, limit) = (Instant::now(), self.within_budget(limit));
        let ending = match trial.start {
            StartMode::NewProcess => self.run_in_new_process(&baseline.job, &files, limit)?,
            start => self.run_on_server(baseline, start, &files, limit)?,
        };
        let report = Report::take(&self.work, &baseline.job, mutant);
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            bail!(OutOfTime);
        }
        Ok(Attempt { outcome: report.outcome(ending, trial, baseline), duration: started.elapsed() })
    }

    fn within_budget(&self, limit: Duration) -> Duration {
        self.deadline.map_or(limit, |end| limit.min(end.saturating_duration_since(Instant::now())))
    }

    /// Starts a server unless that has been tried.
    fn ensure_server(&mut self, baseline: &Baseline, start: StartMode) -> Result<()> {
        if self.servers.contains_key(&(baseline.id, start)) {
            return Ok(());
        }
        if self.servers.values().flatten().count() >= MAX_SERVERS {
            self.servers.retain(|_, server| server.is_none());
        }
        self.work.list("cases", std::iter::empty::<&str>())?;
        let limit = self.within_budget(SERVER_START + 10 * baseline.overhead);
        let server = Server::start(&baseline.job, start, &self.work, limit, self.progress)?;
        if server.is_none() {
            tracing::debug!("{} has no server for {} imports", baseline.job.name(), start.argument());
        }
        self.servers.insert((baseline.id, start), server);
        events::take(&self.work, &baseline.job.index.root, drop);
        Ok(())
    }

    fn run_on_server(
        &mut self,
        baseline: &Baseline,
        start: StartMode,
        files: &[FileId],
        limit: Duration,
    ) -> Result<Ending> {
        let Some(Some(server)) = self.servers.get_mut(&(baseline.id, start)) else { return Ok(Ending::Exit(UNFIT)) };
        let ending = server.run(&baseline.job, files, &self.work, limit, self.progress)?;
        if ending == Ending::TimedOut || server.has_ended() {
            self.servers.remove(&(baseline.id, start));
        }
        Ok(ending)
    }

    fn run_in_new_process(&self, job: &Job, files: &[FileId], limit: Duration) -> Result<Ending> {
        for command in job.commands(Some(files), Purpose::Mutant, &self.work)? {
            let mut command = process::capped(command);
            process::redirect(&mut command, Some(&self.work))?;
            let ending = Group::spawn(&mut command)?.wait(Some(limit), self.progress)?;
            if ending != Ending::Exit(0) {
                return Ok(ending);
            }
        }
        Ok(Ending::Exit(0))
    }
}

/// What the shims said during one trial.
struct Report {
    outcomes: Outcomes,
    /// The mutant was loaded, or there is none.
    is_loaded: bool,
    /// The runner had kept an earlier mutant.
    has_stale_mutant: bool,
}

impl Report {
    fn take(work: &Work, job: &Job, mutant: Option<&MutatedFile>) -> Self {
        let mut report = Self { outcomes: Outcomes::default(), is_loaded: mutant.is_none(), has_stale_mutant: false };
        events::take(work, &job.index.root, |event| {
            let Some(Event::Loaded { canary }) = report.outcomes.note(event) else { return };
            if mutant.is_some_and(|mutant| canary.is_none_or(|canary| canary == mutant.canary)) {
                report.is_loaded = true;
            } else {
                report.has_stale_mutant = true;
            }
        });
        report
    }

    fn outcome(&self, ending: Ending, trial: &Trial, baseline: &Baseline) -> TrialOutcome {
        let is_refused_by_server = ending == Ending::Exit(UNFIT) && trial.start != StartMode::NewProcess;
        if is_refused_by_server || self.has_stale_mutant {
            return TrialOutcome::Unfit;
        }
        // A mutant that ends the tests early has not got past them, whatever the exit status.
        let is_cut_short =
            self.outcomes.was_abandoned() || (baseline.job.abilities().reports_finish && !self.outcomes.has_finished());
        let has_failed = is_cut_short || self.outcomes.failures().next().is_some();
        match ending {
            Ending::TimedOut => TrialOutcome::TimedOut,
            Ending::Exit(0) if !has_failed && self.is_loaded => TrialOutcome::Passed,
            Ending::Exit(0) if !has_failed => TrialOutcome::Unfit,
            Ending::Exit(_) => TrialOutcome::Failed { killer: self.first_failure(trial, baseline) },
        }
    }

    fn first_failure(&self, trial: &Trial, baseline: &Baseline) -> Option<TestId> {
        let case = self.outcomes.failures().next()?;
        let file = baseline.job.index.find(&case.file);
        let first_in_file = || trial.tests.iter().copied().find(|&test| baseline.test(test).file == file);
        baseline.test_named(&format!("{}::{}", case.file, case.name)).or_else(first_in_file)
    }
}
