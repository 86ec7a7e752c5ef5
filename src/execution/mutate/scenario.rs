//! The runs for one mutant. A kill or a time-out counts only if it repeats, and the same tests pass without the mutant.

use std::time::Duration;

use anyhow::Result;

use super::baseline::{Cover, TestId, TestRef};
use super::judge::Judge;
use super::trial::Trial;
use super::worker::{Attempt, MutatedFile, TrialOutcome, Worker};
use crate::execution::server::StartMode;

/// How many failures that do not stand up a mutant may meet before it is left without a verdict.
const MAX_UNCONFIRMED_FAILURES: usize = 6;
/// How often a suspect test is run alone to see whether it is flaky.
const RUNS_TO_SPOT_FLAKINESS: usize = 4;
/// A run without the mutant cannot loop for ever, so it gets this many times as long.
const CONTROL_TIME_FACTOR: u32 = 20;

/// What the tests of one job make of a mutant.
pub enum Finding {
    Killed {
        killer: Option<TestId>,
    },
    TimedOut,
    Survived,
    /// The mutant could not be loaded, or the failures never stood up.
    Undecided,
}

/// One mutant in the hands of one worker.
pub struct Scenario<'s, 'w> {
    judge: &'s Judge<'s>,
    worker: &'s mut Worker<'w>,
    mutant: MutatedFile<'s>,
}

impl<'s, 'w> Scenario<'s, 'w> {
    pub fn new(judge: &'s Judge<'s>, worker: &'s mut Worker<'w>, mutant: MutatedFile<'s>) -> Self {
        Self { judge, worker, mutant }
    }

    /// Runs a trial with shared imports where that is not exact. `None` if it settles nothing.
    pub fn screen(&mut self, trial: &Trial, cover: &Cover) -> Result<Option<Finding>> {
        // A runner of single cases has already run the original code on import, so there a pass says nothing, and
        // only the likely killers are worth a try. Other runners load the mutant, and only share it between files.
        let is_pass_telling = !self.judge.baseline(trial.baseline).has_single_cases();
        let mut trial = trial.clone();
        trial.tests.retain(|test| is_pass_telling || cover.tests.contains(test));
        if trial.tests.is_empty() {
            return Ok(None);
        }
        match self.with_mutant(&trial)? {
            TrialOutcome::Passed if is_pass_telling => Ok(Some(Finding::Survived)),
            TrialOutcome::Failed { killer: Some(test) } => {
                let alone = trial.with_tests(vec![test]).with_start(StartMode::FreshImports);
                self.confirm_kill(&alone, Some(test))
            }
            _ => Ok(None),
        }
    }

    /// Runs those of a trial's tests that share a file with its first. `None` if that settles nothing.
    pub fn try_likeliest_file(&mut self, trial: &Trial) -> Result<Option<Finding>> {
        let baseline = self.judge.baseline(trial.baseline);
        let Some(&likeliest) = trial.tests.first() else { return Ok(None) };
        let mut part = trial.clone();
        part.tests.retain(|&test| baseline.test(test).file == baseline.test(likeliest).file);
        if part.tests.len() == trial.tests.len() {
            return Ok(None);
        }
        match self.with_mutant(&part)? {
            TrialOutcome::Failed { killer } => self.confirm_kill(&part, killer),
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
                TrialOutcome::Unfit => match trial.start {
                    StartMode::SharedImports => trial.start = StartMode::FreshImports,
                    StartMode::FreshImports => trial.start = StartMode::NewProcess,
                    StartMode::NewProcess => return Ok(Finding::Undecided),
                },
                TrialOutcome::Failed { killer } => {
                    if let Some(kill) = self.confirm_kill(&trial, killer)? {
                        return Ok(kill);
                    }
                    unconfirmed_failures += 1;
                    trial = self.after_unconfirmed_failure(trial, killer)?;
                }
            }
        }
        // Only flaky tests run it.
        Ok(Finding::Survived)
    }

    fn time_limit(&self, trial: &Trial) -> Duration {
        trial.time_limit(self.judge.baseline(trial.baseline))
    }

    fn with_mutant(&mut self, trial: &Trial) -> Result<TrialOutcome> {
        Ok(self.worker.attempt(trial, Some(&self.mutant), self.time_limit(trial))?.outcome)
    }

    fn without_mutant(&mut self, trial: &Trial) -> Result<Attempt> {
        self.worker.attempt(trial, None, CONTROL_TIME_FACTOR * self.time_limit(trial))
    }

    fn passes_once_without_mutant(&mut self, trial: &Trial) -> Result<bool> {
        Ok(self.without_mutant(trial)?.outcome == TrialOutcome::Passed)
    }

    fn is_flaky(&self, trial: &Trial, test: TestId) -> bool {
        self.judge.experience().is_flaky(TestRef { baseline: trial.baseline, test })
    }

    /// The machine may be busy, so the limit is taken afresh from a run without the mutant.
    fn repeat_after_time_out(&mut self, trial: &Trial) -> Result<TrialOutcome> {
        let control = self.without_mutant(trial)?;
        if matches!(control.outcome, TrialOutcome::TimedOut | TrialOutcome::Unfit) {
            return Ok(TrialOutcome::Unfit);
        }
        let limit = self.time_limit(trial).max(5 * control.duration);
        Ok(self.worker.attempt(trial, Some(&self.mutant), limit)?.outcome)
    }

    /// The kill, if the failure repeats with the mutant and not without. The killer is tried alone, and then after
    /// the tests that ran before it.
    fn confirm_kill(&mut self, trial: &Trial, killer: Option<TestId>) -> Result<Option<Finding>> {
        let position = trial.tests.iter().position(|&test| Some(test) == killer);
        let up_to_killer = position.map_or(&trial.tests[..], |at| &trial.tests[..=at]);
        let mut repeats = vec![trial.with_tests(up_to_killer.to_vec())];
        if let Some(killer) = killer.filter(|_| up_to_killer.len() > 1) {
            repeats.insert(0, trial.with_tests(vec![killer]));
        }
        for repeat in repeats {
            let fails_again = matches!(self.with_mutant(&repeat)?, TrialOutcome::Failed { .. });
            if fails_again && self.passes_control(&repeat)? {
                let is_flaky = killer.is_some_and(|killer| self.is_flaky(trial, killer));
                return Ok(if is_flaky { None } else { Some(Finding::Killed { killer }) });
            }
        }
        Ok(None)
    }

    /// Whether a trial passes twice without the mutant. The answer serves all later mutants too.
    fn passes_control(&mut self, trial: &Trial) -> Result<bool> {
        if let Some(&passes) = self.judge.experience().controls.get(trial) {
            return Ok(passes);
        }
        // Once the same files are known to load afresh, the cheaper start can vouch for their other cases.
        let can_start_cheaper = trial.start == StartMode::FreshImports && self.has_passed_with_same_files(trial);
        let passes = (can_start_cheaper && self.passes_control(&trial.with_start(StartMode::SharedImports))?)
            || (self.passes_once_without_mutant(trial)? && self.passes_once_without_mutant(trial)?);
        self.judge.experience().controls.insert(trial.clone(), passes);
        Ok(passes)
    }

    fn has_passed_with_same_files(&self, trial: &Trial) -> bool {
        let baseline = self.judge.baseline(trial.baseline);
        let file_of = |&test: &TestId| baseline.test(test).file;
        self.judge.experience().controls.iter().any(|(other, &has_passed)| {
            has_passed
                && other.baseline == trial.baseline
                && other.start == trial.start
                && other.tests.iter().map(file_of).eq(trial.tests.iter().map(file_of))
        })
    }

    /// The trial to go on with. If the test that failed is flaky, it is left out. If not, it presumably depends on
    /// other tests, which calls for all of them in the runner's own order, in a process of their own.
    fn after_unconfirmed_failure(&mut self, mut trial: Trial, suspect: Option<TestId>) -> Result<Trial> {
        if let Some(test) = suspect
            && self.proves_flaky(&trial, test)?
        {
            self.judge.experience().flaky.insert(TestRef { baseline: trial.baseline, test });
        }
        if !suspect.is_some_and(|test| self.is_flaky(&trial, test)) {
            trial.start = StartMode::NewProcess;
            trial.tests = self.judge.baseline(trial.baseline).test_ids().collect();
        }
        let reliable = trial.tests.iter().copied().filter(|&test| !self.is_flaky(&trial, test)).collect();
        Ok(trial.with_tests(reliable))
    }

    /// Whether a test fails without the mutant in a way that the order of the tests does not explain.
    fn proves_flaky(&mut self, trial: &Trial, test: TestId) -> Result<bool> {
        let alone = trial.with_tests(vec![test]);
        let mut passes = 0;
        for _ in 0..RUNS_TO_SPOT_FLAKINESS {
            passes += usize::from(self.passes_once_without_mutant(&alone)?);
        }
        let ran_in_natural_order = trial.start == StartMode::NewProcess && trial.tests.is_sorted();
        Ok(passes < RUNS_TO_SPOT_FLAKINESS && (passes > 0 || ran_in_natural_order))
    }
}
