//! Finds out why a failure did not stand up, and how to go on.

use anyhow::Result;

use super::Scenario;
use crate::execution::mutate::baseline::TestId;
use crate::execution::mutate::trial::Trial;
use crate::execution::server::StartMode;

/// How often a suspect test is run alone to see whether it is flaky.
const RUNS_TO_SPOT_FLAKINESS: usize = 4;

impl Scenario<'_, '_> {
    /// The trial to go on with. Each call takes one more step towards the way in which the baseline ran.
    pub(super) fn after_unconfirmed_failure(&mut self, mut trial: Trial, suspect: Option<TestId>) -> Result<Trial> {
        let baseline = self.baseline;
        if trial.is_on_lasting_server(baseline) {
            self.worker.retire_server(&trial);
        }
        if let Some(test) = suspect
            && self.is_or_proves_flaky(&trial, test)?
        {
            self.judge.experience().flaky.insert(baseline.reference(test));
        } else if self.has_found_a_cause(&trial, suspect)? {
            tracing::debug!("a failure is put down to the order of the cases, or to another worker");
        } else if trial.start == StartMode::SharedImports && !baseline.shares_modules() {
            trial.start = StartMode::FreshImports;
        } else {
            trial.start = StartMode::NewProcess;
            if baseline.shares_modules() {
                trial.tests = baseline.tests.ids().collect();
            }
        }
        trial.adjust(baseline, &self.judge.experience());
        Ok(trial)
    }

    /// Whether something was learnt that makes the same start worth another try.
    fn has_found_a_cause(&mut self, trial: &Trial, suspect: Option<TestId>) -> Result<bool> {
        let baseline = self.baseline;
        if !baseline.job.abilities().sees_outside_use && self.judge.experience().solitary.insert(baseline.id) {
            return Ok(true);
        }
        let Some(test) = suspect.filter(|_| baseline.has_single_cases()) else { return Ok(false) };
        let Some(file) = baseline.tests.get(test).file else { return Ok(false) };
        if self.passes_once_without_mutant(&trial.with_tests(vec![test]))? {
            return Ok(false);
        }
        self.judge.experience().ordered_files.insert(file);
        Ok(!self.is_whole_and_in_order(trial, test))
    }

    /// Whether a trial has all the reliable tests of this test's file, in their own order.
    fn is_whole_and_in_order(&self, trial: &Trial, test: TestId) -> bool {
        let (baseline, known) = (self.baseline, self.judge.experience());
        let all = baseline.tests.get(test).file.map_or(&[][..], |file| baseline.tests.in_file(file));
        let reliable = all.iter().copied().filter(|&test| known.is_reliable(baseline, test));
        trial.in_file_of(test, baseline).tests.into_iter().eq(reliable)
    }

    /// Whether a test fails without the mutant in a way that the order of the tests does not explain.
    fn is_or_proves_flaky(&mut self, trial: &Trial, test: TestId) -> Result<bool> {
        if self.judge.experience().is_flaky(self.baseline.reference(test)) {
            return Ok(true);
        }
        // On a server that lasts, a test may pass only the first time, and be sound all the same.
        if trial.is_on_lasting_server(self.baseline) {
            return Ok(false);
        }
        let alone = trial.with_tests(vec![test]);
        let mut passes = 0;
        for _ in 0..RUNS_TO_SPOT_FLAKINESS {
            passes += usize::from(self.passes_once_without_mutant(&alone)?);
        }
        let is_in_order = if self.baseline.shares_modules() {
            trial.tests.is_sorted()
        } else {
            self.is_whole_and_in_order(trial, test)
        };
        let ran_as_in_baseline = trial.start == StartMode::NewProcess && is_in_order;
        Ok(passes < RUNS_TO_SPOT_FLAKINESS && (passes > 0 || ran_as_in_baseline))
    }
}
