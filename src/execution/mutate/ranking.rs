//! The order in which a mutant meets its tests: the likeliest and quickest killer first.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::baseline::{Baseline, Cover, TestId};
use super::experience::{Experience, Killers};
use super::plan::Planned;
use crate::workspace::paths;

/// How likely a test is to kill a mutant. The fields are compared in this order, and more is likelier.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likelihood {
    /// How recently it killed another mutant of the same line.
    killed_on_same_line: Option<usize>,
    killed_in_same_function: Option<usize>,
    runs_the_mutant: bool,
    is_named_after_the_function: bool,
    killed_anywhere: Option<usize>,
    is_in_a_file_that_runs_it: bool,
    /// Times within a factor of two count as equal, so that quick tests keep their own order.
    quickness: Reverse<u32>,
}

pub fn sort(tests: &mut [TestId], planned: &Planned, baseline: &Baseline, cover: &Cover, known: &Experience) {
    let index = baseline.job.index;
    let file_stem = paths::split_extension(paths::file_name(&index.file(planned.file).path)).0;
    let subject = planned.function.map_or(file_stem, |it| &index.function(it).1.qualified_name).to_lowercase();
    let line_killers = known.killers_by_line.get(&(planned.file, planned.mutant.line));
    let function_killers = known.killers_by_function.get(&planned.owner);
    tests.sort_by_cached_key(|&id| {
        let test = baseline.tests.get(id);
        let rank_in = |killers: &Killers| killers.get(&baseline.reference(id)).copied();
        let title = test.name.to_lowercase();
        let has_part = |part: &str| part.len() > 2 && title.contains(part.trim_matches('_'));
        Reverse(Likelihood {
            killed_on_same_line: line_killers.and_then(rank_in),
            killed_in_same_function: function_killers.and_then(rank_in),
            runs_the_mutant: cover.tests.contains(&id),
            is_named_after_the_function: subject.split(['.', ':']).any(has_part),
            killed_anywhere: rank_in(&known.killers),
            is_in_a_file_that_runs_it: test.file.is_some_and(|file| cover.files.contains(&file)),
            quickness: Reverse(((test.seconds * 100.0) as u32).checked_ilog2().unwrap_or(0)),
        })
    });
}

/// Keeps each file's tests together and in their own order. A file comes where its first test was.
pub fn group_by_file(tests: &mut [TestId], baseline: &Baseline) {
    let mut places = FxHashMap::default();
    for (place, &test) in tests.iter().enumerate() {
        places.entry(baseline.tests.get(test).file).or_insert(place);
    }
    tests.sort_by_cached_key(|&test| (places[&baseline.tests.get(test).file], test));
}
