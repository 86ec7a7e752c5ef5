//! Makes sure that a failure or a time-out is the mutant's doing.

use std::time::Duration;

use anyhow::Result;

use super::{Finding, Scenario};
use crate::execution::mutate::baseline::TestId;
use crate::execution::mutate::report::TrialOutcome;
use crate::execution::mutate::trial::Trial;
use crate::execution::server::StartMode;

const REPEATS_IF_RACY: usize = 5;
/// The user's own command has to compile a mutant, while the code of its control may come from a cache.
const BUILD_IN_OWN_COMMAND: Duration = Duration::from_secs(60);

impl Scenario<'_, '_> {
    /// The machine may be busy, so the limit is taken afresh from a run without the mutant.
    pub(super) fn repeat_after_time_out(&mut self, trial: &Trial) -> Result<TrialOutcome> {
        self.is_confirming = true;
        let mut control = self.without_mutant(trial)?;
        if trial.is_on_lasting_server(self.baseline) && control.outcome == TrialOutcome::Passed {
            // The time-out has ended the server, and the new one had the project to compile.
            control = self.without_mutant(trial)?;
        }
        if matches!(control.outcome, TrialOutcome::TimedOut | TrialOutcome::Unfit) {
            return Ok(TrialOutcome::Unfit);
        }
        let mut limit = trial.time_limit(self.baseline).max(5 * control.duration);
        if self.baseline.job.runner().is_none() && self.mutant.language.ecosystem().is_compiled() {
            limit += BUILD_IN_OWN_COMMAND;
        }
        Ok(self.attempt(trial, false, limit)?.outcome)
    }

    /// The kill, if the failure repeats with the mutant and not without.
    pub(super) fn confirm_kill(&mut self, trial: &Trial, killer: Option<TestId>) -> Result<Option<Finding>> {
        self.is_confirming = true;
        for repeat in self.repeats(trial, killer) {
            let stands = if repeat.may_meet_leftovers(self.baseline) {
                self.passes_own_control(&repeat)? && self.fails_with_mutant(&repeat)?
            } else {
                self.fails_with_mutant(&repeat)? && self.passes_control(&repeat)?
            };
            if stands && self.keeps_failing(&repeat, killer)? {
                let is_reliable = killer.is_none_or(|test| self.judge.experience().is_reliable(self.baseline, test));
                return Ok(is_reliable.then_some(Finding::Killed { killer }));
            }
        }
        Ok(None)
    }

    /// The runs in which a failure may repeat: the killer alone, and then after the tests that ran before it.
    fn repeats(&self, trial: &Trial, killer: Option<TestId>) -> Vec<Trial> {
        let joins_files = trial.start == StartMode::SharedImports && !self.baseline.shares_modules();
        let Some(killer) = killer else {
            // Files that only gapscan has put into one process may have failed because of each other.
            let is_telling = !joins_files || trial.files(self.baseline).len() == 1;
            return Vec::from_iter(is_telling.then(|| trial.clone()));
        };
        let mut with_earlier = if joins_files { trial.in_file_of(killer, self.baseline) } else { trial.clone() };
        if let Some(position) = with_earlier.tests.iter().position(|&test| test == killer) {
            with_earlier.tests.truncate(position + 1);
        }
        let mut repeats = vec![trial.with_tests(vec![killer]), with_earlier];
        repeats.dedup();
        repeats
    }

    /// A killer may depend on timing if it does not fail alone, works with files or other programs, or has an
    /// unreliable neighbour. It must fail more often, and if it then passes, it is flaky.
    fn keeps_failing(&mut self, repeat: &Trial, killer: Option<TestId>) -> Result<bool> {
        let may_race = |&killer: &TestId| {
            let has_bad_neighbour = || self.judge.experience().has_unreliable_neighbour(self.baseline, killer);
            repeat.tests.len() > 1 || self.baseline.outside_users.contains(&killer) || has_bad_neighbour()
        };
        let Some(killer) = killer.filter(may_race) else { return Ok(true) };
        for _ in 0..REPEATS_IF_RACY {
            if !self.fails_with_mutant(repeat)? {
                if !repeat.is_on_lasting_server(self.baseline) {
                    self.judge.experience().flaky.insert(self.baseline.reference(killer));
                }
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn fails_with_mutant(&mut self, trial: &Trial) -> Result<bool> {
        Ok(matches!(self.with_mutant(trial)?, TrialOutcome::Failed { .. }))
    }

    /// Whether a trial passes twice without the mutant. The answer serves all later mutants too.
    fn passes_control(&mut self, trial: &Trial) -> Result<bool> {
        if let Some(&passes) = self.judge.experience().controls.get(trial) {
            return Ok(passes);
        }
        // Once the same files are known to load afresh, the cheaper start can vouch for their other cases.
        let can_start_cheaper = trial.start == StartMode::FreshImports
            && self.baseline.shares_modules()
            && self.has_passed_with_same_files(trial);
        let passes = (can_start_cheaper && self.passes_control(&trial.with_start(StartMode::SharedImports))?)
            || (self.passes_once_without_mutant(trial)? && self.passes_once_without_mutant(trial)?);
        self.judge.experience().controls.insert(trial.clone(), passes);
        Ok(passes)
    }

    /// Whether a trial passes now, since an earlier control says nothing of what has been left behind after it. The
    /// first time it must pass twice, as in any control.
    fn passes_own_control(&mut self, trial: &Trial) -> Result<bool> {
        if self.judge.experience().controls.get(trial) == Some(&true) {
            return self.passes_once_without_mutant(trial);
        }
        let passes = self.passes_once_without_mutant(trial)? && self.passes_once_without_mutant(trial)?;
        self.judge.experience().controls.insert(trial.clone(), passes);
        Ok(passes)
    }

    fn has_passed_with_same_files(&self, trial: &Trial) -> bool {
        let files = trial.files(self.baseline);
        self.judge.experience().controls.iter().any(|(other, &has_passed)| {
            let is_alike = other.baseline == trial.baseline && other.start == trial.start;
            has_passed && is_alike && other.files(self.baseline) == files
        })
    }
}
