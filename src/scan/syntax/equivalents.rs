//! Mutants that cannot change behaviour, whatever the input. No test could kill one, so none is run or reported.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::mutants::Mutant;

/// What a language has found to be equivalent in one file.
#[derive(Default)]
pub struct Equivalents {
    changes: FxHashSet<(Range<u32>, &'static str)>,
    /// In the order of the text, and none within another.
    never_run: Vec<Range<u32>>,
}

impl Equivalents {
    /// Notes that `operator` leaves the meaning of the code in `range` as it is.
    pub fn add(&mut self, range: Range<u32>, operator: &'static str) {
        self.changes.insert((range, operator));
    }

    /// Notes code that only type checkers read. It must lie after all such code that is noted already.
    pub fn add_never_run(&mut self, range: Range<u32>) {
        self.never_run.push(range);
    }

    pub fn mark(&self, mutants: &mut [Mutant]) {
        for mutant in mutants {
            let next = self.never_run.partition_point(|code| code.end < mutant.range.end);
            let is_never_run = self.never_run.get(next).is_some_and(|code| code.start <= mutant.range.start);
            mutant.is_equivalent = is_never_run || self.changes.contains(&(mutant.range.clone(), &*mutant.operator));
        }
    }
}
