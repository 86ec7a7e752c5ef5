//! A test that never runs a mutant's line may still notice it, in what an earlier test left behind: a filled cache, for
//! one. So a survivor also meets those bystanders. That is rarely its end, so many survivors meet them in one run.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::baseline::{BaselineId, Cover, TestId};
use super::judge::{Judge, OpenMutant};
use super::report::TrialOutcome;
use super::scenario::{Finding, Scenario};
use super::trial::{Trial, fastest_start, tests_within_reach};
use super::worker::Worker;
use crate::evidence::measured::Status;
use crate::execution::server::StartMode;
use crate::scan::index::FileId;

/// A survivor that has yet to meet some tests of one baseline.
struct Member {
    /// Its place among the survivors.
    position: usize,
    cover: Cover,
    tests: BTreeSet<TestId>,
}

/// Members that are of one file and baseline and start alike can share a run.
type Kind = (FileId, BaselineId, StartMode);

impl Judge<'_> {
    /// Whether a mutant's verdict may still change.
    pub fn has_bystanders(&self, mutant: &OpenMutant) -> bool {
        mutant.verdict.status() == Status::Survived
            && mutant.covers.iter().any(|cover| self.with_bystanders(mutant, cover).is_some())
    }

    /// The tests of a cover with its bystanders, and how to start them. `None` if the mutant has met them all.
    fn with_bystanders(&self, mutant: &OpenMutant, cover: &Cover) -> Option<(BTreeSet<TestId>, StartMode)> {
        let baseline = self.baseline(cover.baseline);
        if cover.is_shared || self.fastest == StartMode::NewProcess {
            return None;
        }
        let known = self.experience();
        let mut tests = tests_within_reach(mutant.planned.file, baseline, cover);
        tests.retain(|&test| known.is_reliable(baseline, test));
        let has_met_all = tests.is_subset(&cover.tests) || tests.is_disjoint(&cover.tests);
        (!has_met_all).then(|| (tests, fastest_start(mutant.planned, baseline, cover)))
    }

    pub fn meet_bystanders(&self, worker: &mut Worker, survivors: &mut [OpenMutant]) -> Result<()> {
        survivors.sort_by_key(|mutant| (mutant.planned.file, mutant.planned.mutant.range.start));
        let mut groups = BTreeMap::<Kind, Vec<Vec<Member>>>::new();
        for (position, mutant) in survivors.iter().enumerate() {
            for cover in &mutant.covers {
                let Some((tests, start)) = self.with_bystanders(mutant, cover) else { continue };
                let member = Member { position, cover: cover.clone(), tests };
                let alike = groups.entry((mutant.planned.file, cover.baseline, start)).or_default();
                let is_apart = |other: &Member| {
                    survivors[other.position].planned.mutant.range.end <= mutant.planned.mutant.range.start
                };
                match alike.iter_mut().find(|group| group.last().is_some_and(is_apart)) {
                    Some(group) => group.push(member),
                    None => alike.push(vec![member]),
                }
            }
        }
        for ((_, _, start), alike) in groups {
            for group in alike {
                self.try_together(worker, &group, start, survivors)?;
            }
        }
        Ok(())
    }

    /// If the members do not pass together, each half is tried, down to single mutants.
    fn try_together(
        &self,
        worker: &mut Worker,
        members: &[Member],
        start: StartMode,
        survivors: &mut [OpenMutant],
    ) -> Result<()> {
        let baseline = self.baseline(members[0].cover.baseline);
        let tests: BTreeSet<_> = members.iter().flat_map(|member| &member.tests).copied().collect();
        let mut trial = Trial { baseline: baseline.id, start, tests: tests.into_iter().collect() };
        trial.adjust(baseline, &self.experience());
        let mutants: Vec<_> = members.iter().map(|member| survivors[member.position].planned).collect();
        let copy = self.copies.of_all(&mutants);
        let mut scenario = Scenario::new(self, worker, baseline, &copy);
        if let [member] = members {
            let finding = scenario.try_all(trial)?;
            if !matches!(finding, Finding::Survived) {
                self.note(finding, mutants[0], &member.cover, &mut survivors[member.position].verdict);
            }
        } else if scenario.with_mutant(&trial)? != TrialOutcome::Passed {
            let (first, second) = members.split_at(members.len() / 2);
            self.try_together(worker, first, start, survivors)?;
            self.try_together(worker, second, start, survivors)?;
        }
        Ok(())
    }
}
