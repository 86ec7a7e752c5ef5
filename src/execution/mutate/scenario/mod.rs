//! The runs for one mutant. A kill or a time-out counts only if it repeats, and the same tests pass without the mutant.

mod confirm;
mod unconfirmed;

use std::sync::PoisonError;
use std::time::Duration;

use anyhow::Result;

use super::baseline::{Baseline, Cover, TestId};
use super::copies::MutatedFile;
use super::judge::Judge;
use super::report::TrialOutcome;
use super::trial::Trial;
use super::worker::{Attempt, Order, Worker};
use crate::execution::server::StartMode;

/// How many failures that do not stand up a mutant may meet before it is left without a verdict.
const MAX_UNCONFIRMED_FAILURES: usize = 8;
/// A run without the mutant cannot loop for ever, so it gets this many times as long.
const CONTROL_TIME_FACTOR: u32 = 20;

/// What the tests of one job make of a mutant.
pub enum Finding {
    Killed {
        killer: Option<TestId>,
    },
    TimedOut,
    Survived,
    Unviable,
    /// Every test that runs it fails without it, always or at times.
    OnlyUnreliableTests,
    NotLoaded,
    /// Tests failed with it, but never in a way that stood up.
    Undecided,
}

/// One mutant and one baseline in the hands of one worker.
pub struct Scenario<'s, 'w> {
    judge: &'s Judge<'s>,
    worker: &'s mut Worker<'w>,
    baseline: &'s Baseline<'s>,
    mutant: &'s MutatedFile<'s>,
    /// A test has failed, so what follows must not be disturbed by another worker's tests.
    is_confirming: bool,
}

impl<'s, 'w> Scenario<'s, 'w> {
    pub fn new(
        judge: &'s Judge<'s>,
        worker: &'s mut Worker<'w>,
        baseline: &'s Baseline<'s>,
        mutant: &'s MutatedFile<'s>,
    ) -> Self {
        Self { judge, worker, baseline, mutant, is_confirming: false }
    }

    /// Looks for a killer with imports that have already run the original code. A pass says nothing there, so only
    /// the tests that run the mutant themselves are worth a try. `None` if that settles nothing.
    pub fn screen(&mut self, trial: &Trial, cover: &Cover) -> Result<Option<Finding>> {
        let mut trial = trial.clone();
        trial.tests.retain(|test| cover.tests.contains(test));
        if trial.tests.is_empty() {
            return Ok(None);
        }
        let TrialOutcome::Failed { killer: Some(test) } = self.with_mutant(&trial)? else { return Ok(None) };
        self.confirm_kill(&trial.with_tests(vec![test]).with_start(StartMode::FreshImports), Some(test))
    }

    /// Runs those of a trial's tests that share a file with its first. `None` if that settles nothing.
    pub fn try_likeliest_file(&mut self, trial: &Trial) -> Result<Option<Finding>> {
        let Some(&likeliest) = trial.tests.first() else { return Ok(None) };
        let part = trial.in_file_of(likeliest, self.baseline);
        if part.tests.len() == trial.tests.len() {
            return Ok(None);
        }
        self.try_to_kill(&part)
    }

    /// `None` unless the trial fails in a way that stands up.
    pub fn try_to_kill(&mut self, trial: &Trial) -> Result<Option<Finding>> {
        match self.with_mutant(trial)? {
            TrialOutcome::Failed { killer } => self.confirm_kill(trial, killer),
            _ => Ok(None),
        }
    }

    /// Runs all of a trial's tests, and goes over to slower starts until the outcome can be trusted.
    pub fn try_all(&mut self, mut trial: Trial) -> Result<Finding> {
        let mut unconfirmed_failures = 0;
        while !trial.tests.is_empty() {
            if unconfirmed_failures == MAX_UNCONFIRMED_FAILURES {
                return Ok(Finding::Undecided);
            }
            let mut outcome = self.with_mutant(&trial)?;
            if outcome == TrialOutcome::TimedOut {
                outcome = self.repeat_after_time_out(&trial)?;
            }
            match outcome {
                TrialOutcome::Passed => return Ok(Finding::Survived),
                TrialOutcome::TimedOut => return Ok(Finding::TimedOut),
                TrialOutcome::Unviable => return Ok(Finding::Unviable),
                TrialOutcome::Unfit => match trial.start {
                    StartMode::SharedImports => trial.start = StartMode::FreshImports,
                    StartMode::FreshImports => trial.start = StartMode::NewProcess,
                    StartMode::NewProcess => return Ok(Finding::NotLoaded),
                },
                TrialOutcome::Failed { killer } => {
                    if let Some(kill) = self.confirm_kill(&trial, killer)? {
                        return Ok(kill);
                    }
                    let count = trial.tests.len();
                    trial = self.after_unconfirmed_failure(trial, killer)?;
                    let has_lost_a_flaky_test = trial.tests.len() < count;
                    unconfirmed_failures += usize::from(!has_lost_a_flaky_test);
                }
            }
        }
        Ok(Finding::OnlyUnreliableTests)
    }

    pub fn with_mutant(&mut self, trial: &Trial) -> Result<TrialOutcome> {
        Ok(self.attempt(trial, false, trial.time_limit(self.baseline))?.outcome)
    }

    fn without_mutant(&mut self, trial: &Trial) -> Result<Attempt> {
        self.attempt(trial, true, CONTROL_TIME_FACTOR * trial.time_limit(self.baseline))
    }

    fn passes_once_without_mutant(&mut self, trial: &Trial) -> Result<bool> {
        Ok(self.without_mutant(trial)?.outcome == TrialOutcome::Passed)
    }

    /// Tests that are known to share something take turns. Where nobody can tell, they run side by side, and take
    /// turns only to confirm a failure.
    fn attempt(&mut self, trial: &Trial, is_control: bool, limit: Duration) -> Result<Attempt> {
        let (baseline, turn) = (self.baseline, &self.judge.outside_world);
        let is_unwatched = !baseline.job.abilities().sees_outside_use;
        let needs_its_turn = trial.uses_outside(baseline)
            || (is_unwatched && self.is_confirming)
            || self.judge.experience().solitary.contains(&baseline.id);
        let _alone = needs_its_turn.then(|| turn.write().unwrap_or_else(PoisonError::into_inner));
        let _in_company =
            (is_unwatched && !needs_its_turn).then(|| turn.read().unwrap_or_else(PoisonError::into_inner));
        let left_out = self.judge.experience().unreliable(baseline);
        self.worker.attempt(&Order { baseline, trial, left_out: &left_out, mutant: self.mutant, is_control, limit })
    }
}
