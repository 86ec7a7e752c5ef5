//! What the shims said during one trial, and what that amounts to.

use super::baseline::{Baseline, TestId};
use super::trial::Trial;
use crate::execution::events::{self, Event};
use crate::execution::job::Job;
use crate::execution::outcomes::Outcomes;
use crate::execution::process::Ending;
use crate::execution::server::{StartMode, UNFIT};
use crate::execution::work::Work;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TrialOutcome {
    Passed,
    /// `killer` is the first test that failed, if that is known.
    Failed {
        killer: Option<TestId>,
    },
    TimedOut,
    Unviable,
    /// This start mode cannot run the trial, or the canary shows that the mutant was not loaded.
    Unfit,
}

pub struct Report {
    outcomes: Outcomes,
    /// The mutant was loaded, or there is none.
    is_loaded: bool,
    /// The runner had kept an earlier mutant, or the shim itself has failed.
    is_void: bool,
    /// What the shim has decided by itself.
    settled: Option<TrialOutcome>,
}

impl Report {
    /// `expected` is the canary of the trial's mutant.
    pub fn take(work: &Work, job: &Job, expected: Option<u32>) -> Self {
        let mut report =
            Self { outcomes: Outcomes::default(), is_loaded: expected.is_none(), is_void: false, settled: None };
        events::take(work, &job.index.root, |event| match report.outcomes.note(event) {
            Some(Event::Loaded { canary }) if expected.is_some() && (canary.is_none() || canary == expected) => {
                report.is_loaded = true;
            }
            Some(Event::Loaded { .. } | Event::Fault {}) => report.is_void = true,
            Some(Event::Unviable {}) if expected.is_none() => report.settled = Some(TrialOutcome::Unfit),
            Some(Event::Unviable {}) => report.settled = Some(TrialOutcome::Unviable),
            Some(Event::TimedOut {}) => report.settled = Some(TrialOutcome::TimedOut),
            _ => {}
        });
        report
    }

    pub fn outcome(&self, ending: Ending, trial: &Trial, baseline: &Baseline) -> TrialOutcome {
        let is_refused_by_server = ending == Ending::Exit(UNFIT) && trial.start != StartMode::NewProcess;
        if is_refused_by_server || self.is_void {
            return TrialOutcome::Unfit;
        }
        if let Some(outcome) = self.settled {
            return outcome;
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
        let first_in_file = || trial.tests.iter().copied().find(|&test| baseline.tests.get(test).file == file);
        baseline.tests.named(&case.file, &case.name).or_else(first_in_file)
    }
}
