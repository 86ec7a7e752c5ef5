//! pytest-rerunfailures writes a `testcase` for each attempt, and says how it ended only in the last.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Case;
use crate::evidence::measured::Outcome;
use crate::scan::index::{FileId, Index};

/// Makes one case of all attempts at a test, among the cases of one report. In a language whose tests may share a
/// title, a repeat says nothing.
pub fn fold(index: &Index, cases: Vec<(Option<FileId>, Case)>) -> Vec<(Option<FileId>, Case)> {
    let mut folded: Vec<(Option<FileId>, Case)> = Vec::new();
    let mut positions = FxHashMap::<_, usize>::default();
    for (file, case) in cases {
        if file.is_none_or(|file| !index.file(file).language.ecosystem().has_unique_case_names()) {
            folded.push((file, case));
            continue;
        }
        match positions.entry((case.suite, file, case.group.clone(), case.name.clone())) {
            Entry::Vacant(entry) => {
                entry.insert(folded.len());
                folded.push((file, case));
            }
            Entry::Occupied(entry) => {
                let earlier = &mut folded[*entry.get()].1;
                earlier.is_flaky = case.outcome == Outcome::Passed;
                earlier.seconds += case.seconds;
                // A failure that the report states stays one.
                if earlier.outcome != Outcome::Failed {
                    earlier.outcome = case.outcome;
                }
            }
        }
    }
    folded
}
