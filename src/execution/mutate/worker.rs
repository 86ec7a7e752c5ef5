//! Runs one trial, with or without a mutant.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rustc_hash::{FxHashMap, FxHashSet};

use super::baseline::{Baseline, BaselineId, TestId};
use super::copies::MutatedFile;
use super::report::{Report, TrialOutcome};
use super::trial::{Trial, time_for_tests};
use crate::execution::events;
use crate::execution::job::{Job, Purpose};
use crate::execution::process::{self, Ending, Group};
use crate::execution::server::{Server, StartMode, UNFIT};
use crate::execution::work::Work;
use crate::scan::index::FileId;
use crate::workspace::progress::Progress;

const MAX_SERVERS: usize = 4;
const SERVER_START: Duration = Duration::from_secs(30);

/// Only a build that hangs takes this long.
const MAX_BUILD: Duration = Duration::from_secs(3600);

fn time_to_build(baseline: &Baseline) -> Duration {
    if baseline.job.abilities().compiles { MAX_BUILD } else { Duration::ZERO }
}

/// All that one run needs.
pub struct Order<'o> {
    pub baseline: &'o Baseline<'o>,
    pub trial: &'o Trial,
    /// The failing and flaky tests. They must not run even where a whole file does.
    pub left_out: &'o [TestId],
    pub mutant: &'o MutatedFile<'o>,
    /// The mutant is switched off, or not there at all.
    pub is_control: bool,
    pub limit: Duration,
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

type ServerKey = (BaselineId, StartMode);

pub struct Worker<'w> {
    progress: &'w Progress,
    deadline: Option<Instant>,
    /// `None` for one that does not come up.
    servers: FxHashMap<ServerKey, Option<Server>>,
    /// The test files that have passed on each. For the others it may still have much of the project to compile.
    warm_files: FxHashMap<ServerKey, FxHashSet<FileId>>,
    work: Work,
}

impl<'w> Worker<'w> {
    pub fn new(work: Work, deadline: Option<Instant>, progress: &'w Progress) -> Self {
        Self { progress, deadline, servers: FxHashMap::default(), warm_files: FxHashMap::default(), work }
    }

    pub fn attempt(&mut self, order: &Order) -> Result<Attempt> {
        let Order { baseline, trial, .. } = *order;
        self.work.unswap();
        if baseline.shared_resource.is_some() {
            // Another server would hold on to the same database or port.
            self.servers.retain(|key, server| server.is_none() || *key == (baseline.id, trial.start));
        }
        if trial.start != StartMode::NewProcess {
            self.ensure_server(baseline, trial.start)?;
        }
        self.list_cases(order)?;
        self.put_mutant_in(order)?;

        self.work.list("limit", [order.limit.as_millis().to_string()].iter())?;
        let limit = order.limit + time_to_build(baseline);

        let (files, started) = (trial.files(baseline), Instant::now());
        let ending = match trial.start {
            StartMode::NewProcess => self.run_in_new_process(&baseline.job, &files, limit)?,
            start => self.run_on_server(baseline, start, &files, limit)?,
        };
        let canary = (!order.is_control).then_some(order.mutant.canary);
        let mut outcome = Report::take(&self.work, &baseline.job, canary).outcome(ending, trial, baseline);
        if matches!(outcome, TrialOutcome::Failed { .. }) && self.has_failed_to_compile(order) {
            outcome = TrialOutcome::Unviable;
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            bail!(OutOfTime);
        }
        let (duration, tests) = (started.elapsed(), trial.tests.len());
        tracing::debug!(?canary, start = ?trial.start, files = files.len(), tests, ?duration, ?outcome, "trial");
        Ok(Attempt { outcome, duration })
    }

    /// The user's own command fails alike for a test and for a build.
    fn has_failed_to_compile(&self, Order { baseline, mutant, is_control, .. }: &Order) -> bool {
        let is_own_command = baseline.job.runner().is_none();
        is_own_command && !is_control && mutant.language.ecosystem().is_unviable(&baseline.job, mutant.path, &self.work)
    }

    /// Makes the next trial that starts in this way get a new server.
    pub fn retire_server(&mut self, trial: &Trial) {
        self.servers.retain(|key, server| server.is_none() || *key != (trial.baseline, trial.start));
    }

    fn list_cases(&self, Order { baseline, trial, left_out, .. }: &Order) -> Result<()> {
        let names = |tests: &[TestId]| -> Vec<&str> {
            let cases = tests.iter().filter(|_| baseline.has_single_cases());
            cases.map(|&test| &*baseline.tests.get(test).name).collect()
        };
        self.work.list("cases", names(&trial.tests).into_iter())?;
        if baseline.job.abilities().isolates_cases {
            let shares = trial.tests.iter().map(|&test| time_for_tests(baseline, &[test]).as_millis().to_string());
            self.work.list("shares_of_limit", shares)?;
        }
        self.work.list("cases_left_out", names(left_out).into_iter())
    }

    /// Switches serve only the fastest start, so that each slower one is a second opinion on them.
    fn put_mutant_in(&self, Order { trial, mutant, is_control, .. }: &Order) -> Result<()> {
        let switched = mutant.switched.filter(|_| trial.start == StartMode::SharedImports);
        let switch = switched.filter(|_| !is_control).map(|_| mutant.canary.to_string());
        self.work.list("switch", switch.iter())?;
        match switched {
            Some(text) => self.work.swap(mutant.path, text),
            None if *is_control => Ok(()),
            None => self.work.swap(mutant.path, &mutant.text),
        }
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
        let _stage = tracing::info_span!("start server", ?start).entered();
        for list in ["cases", "cases_left_out", "switch"] {
            self.work.list(list, std::iter::empty::<&str>())?;
        }
        let limit = self.within_budget(SERVER_START + 10 * baseline.overhead + time_to_build(baseline));
        let server = Server::start(&baseline.job, start, &self.work, limit, self.progress)?;
        if server.is_none() {
            tracing::debug!("{} has no server for {} imports", baseline.job.name(), start.argument());
        }
        self.servers.insert((baseline.id, start), server);
        self.warm_files.remove(&(baseline.id, start));
        events::take(&self.work, &baseline.job.index.root, drop);
        Ok(())
    }

    fn run_on_server(
        &mut self,
        baseline: &Baseline,
        start: StartMode,
        files: &[FileId],
        mut limit: Duration,
    ) -> Result<Ending> {
        let key = (baseline.id, start);
        let warm_files = self.warm_files.entry(key).or_default();
        let cold_files = files.iter().filter(|file| !warm_files.contains(file)).count();
        if cold_files > 0 && !baseline.shares_modules() {
            let share = cold_files as f64 / baseline.job.tests.len().max(1) as f64;
            limit += baseline.overhead.min(SERVER_START) + baseline.overhead.mul_f64(2.0 * share);
        }
        let limit = self.within_budget(limit);
        let Some(Some(server)) = self.servers.get_mut(&key) else { return Ok(Ending::Exit(UNFIT)) };
        let ending = server.run(&baseline.job, files, &self.work, limit, self.progress)?;
        if ending == Ending::TimedOut || server.has_ended() {
            self.servers.remove(&key);
        } else if ending == Ending::Exit(0) {
            self.warm_files.entry(key).or_default().extend(files);
        }
        Ok(ending)
    }

    fn run_in_new_process(&self, job: &Job, files: &[FileId], limit: Duration) -> Result<Ending> {
        for command in job.commands(Some(files), Purpose::Mutant, &self.work)? {
            let mut command = process::capped(command);
            process::redirect(&mut command, Some(&self.work))?;
            let ending = Group::spawn(&mut command)?.wait(Some(self.within_budget(limit)), self.progress)?;
            if ending != Ending::Exit(0) {
                return Ok(ending);
            }
        }
        Ok(Ending::Exit(0))
    }
}
