//! What judging some mutants has shown, which saves runs for the others. All workers share it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::baseline::TestRef;
use super::trial::Trial;
use crate::evidence::measured::Key;

#[derive(Default)]
pub struct Experience {
    pub flaky: FxHashSet<TestRef>,
    /// The control runs: whether each of these trials passes without a mutant.
    pub controls: FxHashMap<Trial, bool>,
    /// The tests that have killed a mutant, latest last: of each function, and of any.
    killers_by_function: FxHashMap<Key, Vec<TestRef>>,
    killers: Vec<TestRef>,
}

impl Experience {
    pub fn is_flaky(&self, test: TestRef) -> bool {
        self.flaky.contains(&test)
    }

    pub fn note_kill(&mut self, function: Key, killer: TestRef) {
        for killers in [self.killers_by_function.entry(function).or_default(), &mut self.killers] {
            killers.retain(|&earlier| earlier != killer);
            killers.push(killer);
        }
    }

    /// Each test that killed a mutant of this function, with a rank that is higher the later it did.
    pub fn killers_of(&self, function: Key) -> FxHashMap<TestRef, usize> {
        self.killers_by_function.get(&function).into_iter().flatten().copied().zip(0..).collect()
    }

    pub fn all_killers(&self) -> FxHashMap<TestRef, usize> {
        self.killers.iter().copied().zip(0..).collect()
    }
}
