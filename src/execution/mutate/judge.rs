//! Decides whether the tests notice a mutant.
//!
//! The tests may be spread over several jobs, each with its own baseline. The mutant meets the tests of one after the
//! other, until one of them catches it. Each time the quick ways are tried first, and [`Scenario`] makes sure that a
//! failure is really the mutant's doing.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};

use anyhow::Result;

use super::baseline::{Baseline, BaselineId, Cover, TestRef};
use super::copies::Copies;
use super::experience::Experience;
use super::plan::Planned;
use super::scenario::{Finding, Scenario};
use super::trial::Trial;
use super::worker::Worker;
use crate::evidence::measured::Status;
use crate::execution::server::StartMode;
use crate::scan::index::FileId;

/// What the tests that a mutant has met so far make of it.
#[derive(Clone, Default)]
pub struct Verdict {
    /// `Killed`, `Timeout` or `Unviable`, which no further test can change.
    settled: Option<Status>,
    killer: Option<TestRef>,
    has_survived: bool,
    /// The tests that ran it without noticing.
    unaware: Vec<TestRef>,
    /// The failing and flaky tests that run it.
    pub unreliable: Vec<TestRef>,
    /// Why some tests that run it have given no answer.
    pub doubt: Option<&'static str>,
}

impl Verdict {
    /// It is caught as soon as the tests of one job catch it. It has survived if those of every job that runs its
    /// code pass with it, unreliable ones apart.
    pub fn status(&self) -> Status {
        match self.settled {
            Some(status) => status,
            None if self.doubt.is_some() => Status::NotRun,
            None if self.has_survived => Status::Survived,
            None if self.unreliable.is_empty() => Status::Uncovered,
            None => Status::NotRun,
        }
    }

    pub fn is_settled(&self) -> bool {
        self.settled.is_some()
    }

    /// The killer, or the tests that ran the mutant without noticing.
    pub fn tests(&self) -> &[TestRef] {
        if self.is_settled() { self.killer.as_slice() } else { &self.unaware }
    }
}

/// A mutant that no test has caught yet.
#[derive(Clone)]
pub struct OpenMutant<'p> {
    pub planned: &'p Planned,
    /// One for each baseline of the present wave in which its code ran.
    pub covers: Vec<Cover>,
    pub verdict: Verdict,
}

pub struct Judge<'j> {
    pub copies: &'j Copies<'j>,
    pub baselines: &'j [Baseline<'j>],
    /// The fastest way to start tests that the user allows.
    pub fastest: StartMode,
    pub experience: &'j Mutex<Experience>,
    /// Stands for the files, ports and databases that the runs of several workers could share.
    pub outside_world: RwLock<()>,
}

impl<'j> Judge<'j> {
    pub fn baseline(&self, id: BaselineId) -> &'j Baseline<'j> {
        &self.baselines[id.0]
    }

    pub fn experience(&self) -> MutexGuard<'_, Experience> {
        self.experience.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn file_of(&self, test: TestRef) -> Option<FileId> {
        self.baseline(test.baseline).tests.get(test.test).file
    }

    pub fn files_with_flaky_tests(&self) -> BTreeSet<FileId> {
        self.experience().flaky.iter().filter_map(|&test| self.file_of(test)).collect()
    }

    /// Has a mutant meet the tests that run it.
    pub fn try_mutant(&self, worker: &mut Worker, mutant: &mut OpenMutant) -> Result<()> {
        for cover in &mutant.covers {
            let finding = self.try_against(worker, mutant.planned, cover)?;
            self.note(finding, mutant.planned, cover, &mut mutant.verdict);
            if mutant.verdict.is_settled() {
                break;
            }
        }
        Ok(())
    }

    pub fn note(&self, finding: Finding, planned: &Planned, cover: &Cover, verdict: &mut Verdict) {
        let (baseline, mut known) = (self.baseline(cover.baseline), self.experience());
        let (reliable, unreliable): (Vec<_>, Vec<_>) =
            cover.tests.iter().copied().partition(|&test| known.is_reliable(baseline, test));
        let is_only_run_by_unreliable = reliable.is_empty() && !cover.is_shared;
        match finding {
            Finding::Killed { killer } => {
                verdict.settled = Some(Status::Killed);
                verdict.killer = killer.map(|test| baseline.reference(test));
                if let Some(killer) = verdict.killer {
                    known.note_kill(planned, killer);
                }
            }
            Finding::TimedOut => verdict.settled = Some(Status::Timeout),
            Finding::Unviable => verdict.settled = Some(Status::Unviable),
            Finding::Survived if cover.seems_unused => {}
            Finding::Survived if !is_only_run_by_unreliable => {
                verdict.has_survived = true;
                verdict.unaware.extend(reliable.into_iter().map(|test| baseline.reference(test)));
            }
            Finding::NotLoaded if !is_only_run_by_unreliable => {
                verdict.doubt = Some("the tests did not load it, though they ran its code before");
            }
            Finding::Undecided => verdict.doubt = Some("tests failed with it, but never twice in the same way"),
            Finding::Survived | Finding::NotLoaded | Finding::OnlyUnreliableTests => {
                let tests = if unreliable.is_empty() { known.unreliable(baseline) } else { unreliable };
                verdict.unreliable.extend(tests.into_iter().map(|test| baseline.reference(test)));
            }
        }
    }

    /// Tries a mutant against the tests of one job: by up to two short cuts, and then against all that run it.
    fn try_against(&self, worker: &mut Worker, planned: &Planned, cover: &Cover) -> Result<Finding> {
        let baseline = self.baseline(cover.baseline);
        let mut trial = Trial::first(planned, baseline, cover, self.fastest, &self.experience());
        let mut mutant = self.copies.of(planned);
        // Such code may have its text taken, and be run where no switch is on.
        mutant.switched.take_if(|_| cover.is_shared && !baseline.job.abilities().compiles);
        let mut scenario = Scenario::new(self, worker, baseline, &mutant);

        if baseline.shares_modules() && baseline.has_single_cases() {
            // Imports that have run the original code are still the fastest way to find a killer, which fresh imports
            // must then confirm.
            if trial.start == StartMode::SharedImports && cover.is_shared {
                if let Some(finding) = scenario.screen(&trial, cover)? {
                    return Ok(finding);
                }
                trial.start = StartMode::FreshImports;
            }
            // Importing every test file afresh takes far longer than importing the one with the likeliest killer.
            if trial.start == StartMode::FreshImports
                && let Some(finding) = scenario.try_likeliest_file(&trial)?
            {
                return Ok(finding);
            }
        }
        scenario.try_all(trial)
    }
}
