//! Runs some tests once, with or without a mutant, by the path that is asked for.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rustc_hash::{FxHashMap, FxHashSet};

use super::baseline::{Baseline, TestId};
use crate::ecosystems::Runner;
use crate::execution::events::{self, Event};
use crate::execution::job::Purpose;
use crate::execution::outcomes::Outcomes;
use crate::execution::process::{self, Ending, Group};
use crate::execution::server::{Path, Server, UNFIT};
use crate::execution::work::Work;
use crate::workspace::progress::Progress;

const MAX_SERVERS: usize = 4;
const SERVER_START: Duration = Duration::from_secs(30);

/// One way to run some of a baseline's tests.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Trial {
    pub baseline: usize,
    pub path: Path,
    pub tests: Vec<TestId>,
}

/// A mutant, ready to be loaded in place of a file.
pub struct Swap<'s> {
    pub path: &'s str,
    pub text: String,
    pub canary: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Attempt {
    Passed,
    /// With the test that failed, if that is known.
    Failed(Option<TestId>),
    TimedOut,
    /// This path cannot run it, or the canary shows that the mutant was not loaded.
    Unfit,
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
    servers: FxHashMap<(usize, Path), Option<Server>>,
    work: Work,
}

impl<'w> Worker<'w> {
    pub fn new(baselines: &'w [Baseline<'w>], work: Work, deadline: Option<Instant>, progress: &'w Progress) -> Self {
        Self { baselines, progress, deadline, servers: FxHashMap::default(), work }
    }

    /// Also returns how long the tests took.
    pub fn attempt(&mut self, trial: &Trial, mutant: Option<&Swap>, limit: Duration) -> Result<(Attempt, Duration)> {
        let (baseline, key) = (&self.baselines[trial.baseline], (trial.baseline, trial.path));
        let (job, work) = (&baseline.job, &self.work);
        let within_budget = |limit: Duration| {
            self.deadline.map_or(limit, |end| limit.min(end.saturating_duration_since(Instant::now())))
        };
        work.unswap();
        if trial.path != Path::Plain && !self.servers.contains_key(&key) {
            if self.servers.values().flatten().count() >= MAX_SERVERS {
                self.servers.retain(|_, server| server.is_none());
            }
            work.list("cases", [""; 0].into_iter())?;
            let limit = within_budget(SERVER_START + 10 * baseline.overhead);
            self.servers.insert(key, Server::start(job, trial.path, work, limit, self.progress)?);
            events::take(work, &job.index.root, drop);
        }
        let tests = || trial.tests.iter().map(|&test| &baseline.tests[test]);
        let mut seen = FxHashSet::default();
        let files: Vec<_> = tests().filter_map(|test| test.file).filter(|&file| seen.insert(file)).collect();
        work.list("cases", tests().filter(|_| baseline.has_cases()).map(|test| &test.name))?;
        mutant.map(|mutant| work.swap(mutant.path, &mutant.text)).transpose()?;

        let (started, limit) = (Instant::now(), within_budget(limit));
        let (mut is_loaded, mut is_stale, mut outcomes) = (mutant.is_none(), false, Outcomes::default());
        let mut note = |event| match outcomes.note(event) {
            Some(Event::Loaded { canary }) if mutant.is_some_and(|it| canary.is_none_or(|seen| seen == it.canary)) => {
                is_loaded = true
            }
            Some(Event::Loaded { .. }) => is_stale = true,
            _ => {}
        };
        let mut ending = Ending::Exit(0);
        match self.servers.get_mut(&key) {
            Some(None) => ending = Ending::Exit(UNFIT),
            Some(Some(server)) => ending = server.run(job, &files, work, limit, self.progress)?,
            None => {
                for command in job.commands(Some(&files), Purpose::Mutant, work)? {
                    let mut command = process::capped(command);
                    process::redirect(&mut command, Some(work))?;
                    ending = Group::spawn(&mut command)?.wait(Some(limit), self.progress)?;
                    events::take(work, &job.index.root, &mut note);
                    if ending != Ending::Exit(0) {
                        break;
                    }
                }
            }
        }
        let is_unfit = ending == Ending::Exit(UNFIT) && trial.path != Path::Plain;
        let has_died = self.servers.get_mut(&key).and_then(Option::as_mut).is_some_and(Server::has_ended);
        if ending == Ending::TimedOut || has_died {
            self.servers.remove(&key);
        }
        events::take(work, &job.index.root, note);
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            bail!(OutOfTime);
        }
        let killer = outcomes.failures().next().and_then(|case| {
            let in_file =
                || trial.tests.iter().copied().find(|&test| baseline.tests[test].file == job.index.find(&case.file));
            baseline.test_named(&format!("{}::{}", case.file, case.name)).or_else(in_file)
        });
        // A mutant that ends the tests early has not got past them, whatever the exit status.
        let is_cut_short = outcomes.was_abandoned()
            || (job.runner().is_some_and(Runner::is_python) && !outcomes.has_finished())
            || outcomes.failures().next().is_some();
        let attempt = match ending {
            _ if is_unfit || is_stale => Attempt::Unfit,
            Ending::TimedOut => Attempt::TimedOut,
            Ending::Exit(0) if is_cut_short => Attempt::Failed(killer),
            Ending::Exit(0) if is_loaded => Attempt::Passed,
            Ending::Exit(0) => Attempt::Unfit,
            Ending::Exit(_) => Attempt::Failed(killer),
        };
        Ok((attempt, started.elapsed()))
    }
}
