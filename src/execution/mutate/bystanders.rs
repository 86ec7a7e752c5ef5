//! A test that never runs a mutant's line may still notice it, in what an earlier test left behind: a filled cache, for
//! one. So a survivor also meets those bystanders. That is rarely its end, so many survivors meet them in one run.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;

use super::baseline::{BaselineId, Cover, TestId};
use super::copies::MutatedFile;
use super::judge::{Judge, OpenMutant};
use super::plan::Planned;
use super::ranking;
use super::report::TrialOutcome;
use super::scenario::{Finding, Scenario};
use super::trial::{Trial, fastest_start, tests_within_reach};
use super::worker::Worker;
use crate::evidence::measured::Status;
use crate::execution::server::StartMode;
use crate::scan::index::FileId;

/// If a survivor's tests take longer than this, its share in the build of a group is cheaper than a run of its own.
const MAX_TIME_ALONE: Duration = Duration::from_millis(100);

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
        if cover.is_shared || self.fastest == StartMode::NewProcess || baseline.job.abilities().isolates_cases {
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
        let mut loners = Vec::new();
        for (position, mutant) in survivors.iter().enumerate() {
            for cover in &mutant.covers {
                let Some((tests, start)) = self.with_bystanders(mutant, cover) else { continue };
                let member = Member { position, cover: cover.clone(), tests };
                if self.is_quicker_alone(mutant.planned, &member) {
                    loners.push((member, start));
                    continue;
                }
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
        for (member, start) in loners {
            let copy = self.copies.of(survivors[member.position].planned);
            self.try_alone(worker, &member, start, &copy, survivors)?;
        }
        for ((_, _, start), alike) in groups {
            for group in alike {
                self.try_together(worker, group, start, survivors)?;
            }
        }
        Ok(())
    }

    /// A group needs a build of its own, while a mutant behind a switch has been built already.
    fn is_quicker_alone(&self, planned: &Planned, member: &Member) -> bool {
        let baseline = self.baseline(member.cover.baseline);
        baseline.job.abilities().compiles
            && self.copies.switched(planned).is_some()
            && baseline.tests.duration(member.tests.iter().copied()) < MAX_TIME_ALONE
    }

    fn try_alone(
        &self,
        worker: &mut Worker,
        member: &Member,
        start: StartMode,
        copy: &MutatedFile,
        survivors: &mut [OpenMutant],
    ) -> Result<()> {
        let OpenMutant { planned, verdict, .. } = &mut survivors[member.position];
        let trial = self.trial_of(std::slice::from_ref(member), planned, start);
        let finding = Scenario::new(self, worker, self.baseline(trial.baseline), copy).try_all(trial)?;
        if !matches!(finding, Finding::Survived) {
            self.note(finding, planned, &member.cover, verdict);
        }
        Ok(())
    }

    /// If the members do not pass together, each meets the test that failed. If that catches none, each half is tried.
    fn try_together(
        &self,
        worker: &mut Worker,
        mut members: Vec<Member>,
        start: StartMode,
        survivors: &mut [OpenMutant],
    ) -> Result<()> {
        while let Some(first) = members.first() {
            let baseline = self.baseline(first.cover.baseline);
            let mutants: Vec<_> = members.iter().map(|member| survivors[member.position].planned).collect();
            let copy = self.copies.of_all(&mutants);
            if members.len() == 1 {
                return self.try_alone(worker, first, start, &copy, survivors);
            }
            let trial = self.trial_of(&members, mutants[0], start);
            match Scenario::new(self, worker, baseline, &copy).with_mutant(&trial)? {
                TrialOutcome::Passed => break,
                TrialOutcome::Failed { killer: Some(test) } => {
                    self.try_each(worker, &members, &trial.with_tests(vec![test]), survivors)?;
                }
                _ => {}
            }
            members.retain(|member| !survivors[member.position].verdict.is_settled());
            if members.len() == mutants.len() {
                let half = members.split_off(members.len() / 2);
                self.try_together(worker, half, start, survivors)?;
            }
        }
        Ok(())
    }

    /// The tests that run the mutants come first, so that the bystanders find what they leave behind.
    fn trial_of(&self, members: &[Member], first: &Planned, start: StartMode) -> Trial {
        let (baseline, known) = (self.baseline(members[0].cover.baseline), self.experience());
        let all: BTreeSet<_> = members.iter().flat_map(|member| &member.tests).copied().collect();
        let runs_a_mutant = |test: &TestId| members.iter().any(|member| member.cover.tests.contains(test));
        let (mut tests, mut bystanders): (Vec<_>, Vec<_>) = all.into_iter().partition(runs_a_mutant);
        ranking::sort(&mut bystanders, first, baseline, &members[0].cover, &known);
        tests.append(&mut bystanders);
        let mut trial = Trial { baseline: baseline.id, start, tests };
        trial.adjust(baseline, &known);
        trial
    }

    /// Notes only kills, since a short trial says nothing else.
    fn try_each(
        &self,
        worker: &mut Worker,
        members: &[Member],
        trial: &Trial,
        survivors: &mut [OpenMutant],
    ) -> Result<()> {
        for member in members {
            let OpenMutant { planned, verdict, .. } = &mut survivors[member.position];
            let copy = self.copies.of(planned);
            if let Some(kill) = Scenario::new(self, worker, self.baseline(trial.baseline), &copy).try_to_kill(trial)? {
                self.note(kill, planned, &member.cover, verdict);
            }
        }
        Ok(())
    }
}
