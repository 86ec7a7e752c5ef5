//! What judging some mutants has shown, which saves runs for the others. All workers share it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::baseline::{Baseline, BaselineId, TestId, TestRef};
use super::plan::Planned;
use super::trial::Trial;
use crate::evidence::measured::Key;
use crate::scan::index::FileId;

/// Each test that has killed a mutant, with a rank that is higher the later it did.
pub type Killers = FxHashMap<TestRef, usize>;

#[derive(Default)]
pub struct Experience {
    pub flaky: FxHashSet<TestRef>,
    /// The control runs: whether each of these trials passes without a mutant.
    pub controls: FxHashMap<Trial, bool>,
    /// The test files with a case that needs the cases before it, so that they must run whole and in order.
    pub ordered_files: FxHashSet<FileId>,
    /// The baselines whose tests have been seen to disturb each other when they run at the same time.
    pub solitary: FxHashSet<BaselineId>,
    pub killers_by_line: FxHashMap<(FileId, u32), Killers>,
    pub killers_by_function: FxHashMap<Key, Killers>,
    pub killers: Killers,
    kills: usize,
}

impl Experience {
    pub fn is_flaky(&self, test: TestRef) -> bool {
        self.flaky.contains(&test)
    }

    /// Whether a failure of this test says anything about a mutant.
    pub fn is_reliable(&self, baseline: &Baseline, test: TestId) -> bool {
        !baseline.tests.get(test).fails && !self.is_flaky(baseline.reference(test))
    }

    /// Whether a test of the same file fails, always or at times.
    pub fn has_unreliable_neighbour(&self, baseline: &Baseline, test: TestId) -> bool {
        let neighbours = baseline.tests.get(test).file.map_or(&[][..], |file| baseline.tests.in_file(file));
        neighbours.iter().any(|&neighbour| !self.is_reliable(baseline, neighbour))
    }

    pub fn unreliable(&self, baseline: &Baseline) -> Vec<TestId> {
        let flaky = self.flaky.iter().filter(|flaky| flaky.baseline == baseline.id).map(|flaky| flaky.test);
        baseline.tests.failing().chain(flaky).collect()
    }

    pub fn note_kill(&mut self, planned: &Planned, killer: TestRef) {
        self.kills += 1;
        self.killers_by_line.entry((planned.file, planned.mutant.line)).or_default().insert(killer, self.kills);
        self.killers_by_function.entry(planned.owner).or_default().insert(killer, self.kills);
        self.killers.insert(killer, self.kills);
    }
}
