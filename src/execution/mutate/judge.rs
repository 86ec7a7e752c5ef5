//! Decides whether the tests notice a mutant.
//!
//! The tests may be spread over several jobs, each with its own baseline. The mutant meets the tests of one after the
//! other, until one of them catches it. Each time the quick ways are tried first, and [`Scenario`] makes sure that a
//! failure is really the mutant's doing.

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::baseline::{Baseline, BaselineId, Cover, TestRef};
use super::experience::Experience;
use super::plan::{Plan, Planned};
use super::scenario::{Finding, Scenario};
use super::trial::Trial;
use super::worker::{MutatedFile, Worker};
use crate::evidence::measured::Status;
use crate::execution::instrumentation::{Probe, ProbePlace};
use crate::execution::server::StartMode;

pub struct Verdict {
    pub status: Status,
    /// The killer, or the tests that ran the mutant without noticing.
    pub tests: Vec<TestRef>,
}

/// A mutant whose code some test runs.
pub struct CoveredMutant<'p> {
    pub planned: &'p Planned,
    /// One for each baseline in which its code ran.
    pub covers: Vec<Cover>,
}

pub struct Judge<'j> {
    pub plan: &'j Plan,
    pub baselines: &'j [Baseline<'j>],
    /// The fastest way to start tests that the user allows.
    pub fastest: StartMode,
    pub experience: Mutex<Experience>,
}

impl<'j> Judge<'j> {
    pub fn baseline(&self, id: BaselineId) -> &'j Baseline<'j> {
        &self.baselines[id.0]
    }

    pub fn experience(&self) -> MutexGuard<'_, Experience> {
        self.experience.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The mutant is caught as soon as the tests of one job catch it. It has survived if those of every job that runs
    /// its code pass with it, flaky ones apart. If none catches it and one is undecided, it counts as not run.
    pub fn verdict(&self, worker: &mut Worker, mutant: &CoveredMutant) -> Result<Verdict> {
        let planned = mutant.planned;
        let mut scenario = Scenario::new(self, worker, self.mutated_file(planned));
        let mut status = Status::Survived;
        let mut unaware_tests = Vec::new();
        for cover in &mutant.covers {
            let reference = |test| TestRef { baseline: cover.baseline, test };
            match self.try_against(&mut scenario, planned, cover)? {
                Finding::Killed { killer: Some(killer) } => {
                    self.experience().note_kill(planned.owner, reference(killer));
                    return Ok(Verdict { status: Status::Killed, tests: vec![reference(killer)] });
                }
                Finding::Killed { killer: None } => return Ok(Verdict { status: Status::Killed, tests: Vec::new() }),
                Finding::TimedOut => return Ok(Verdict { status: Status::Timeout, tests: Vec::new() }),
                Finding::Survived => unaware_tests.extend(cover.tests.iter().copied().map(reference)),
                Finding::Undecided => status = Status::NotRun,
            }
        }
        Ok(Verdict { status, tests: unaware_tests })
    }

    /// Tries a mutant against the tests of one job: by up to two short cuts, and then against all of them.
    fn try_against(&self, scenario: &mut Scenario, planned: &Planned, cover: &Cover) -> Result<Finding> {
        let baseline = self.baseline(cover.baseline);
        let mut trial = Trial::first(planned, baseline, cover, self.fastest, &self.experience());

        // Sharing imports is exact only for a runner of single cases, and for code that never runs on import.
        // Elsewhere it is still the fastest way to find a killer, which fresh imports must then confirm. For a
        // runner of whole files, a pass there is final.
        let is_exact = baseline.has_single_cases() && !cover.is_shared;
        if trial.start == StartMode::SharedImports && !is_exact {
            if let Some(finding) = scenario.screen(&trial, cover)? {
                return Ok(finding);
            }
            trial.start = StartMode::FreshImports;
        }

        // Importing every test file afresh takes far longer than importing the one with the likeliest killer.
        if trial.start == StartMode::FreshImports
            && baseline.has_single_cases()
            && let Some(finding) = scenario.try_likeliest_file(&trial)?
        {
            return Ok(finding);
        }

        scenario.try_all(trial)
    }

    /// The text that the tests load in place of the mutant's file.
    fn mutated_file(&self, planned: &Planned) -> MutatedFile<'j> {
        let file = self.baselines[0].job.index.file(planned.file);
        let text = planned.mutant.apply(&self.plan.sources[&planned.file].text);
        // The canary reports that this very mutant was loaded, and not the original or an earlier mutant.
        let canary = planned.key as u32;
        let probes = [(ProbePlace::StartOfFile, Probe::Canary(canary))];
        let text = file.language.ecosystem().with_probes(&file.path, &text, &probes).unwrap_or(text);
        MutatedFile { path: &file.path, text, canary }
    }
}
