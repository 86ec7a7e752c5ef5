//! A trial is one run of some tests. This decides which tests a mutant meets, in which order, and for how long.

use std::cmp::Reverse;
use std::time::Duration;

use rustc_hash::FxHashSet;

use super::baseline::{Baseline, BaselineId, Cover, TestId, TestRef};
use super::experience::Experience;
use super::plan::Planned;
use crate::execution::server::StartMode;
use crate::workspace::paths;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Trial {
    pub baseline: BaselineId,
    pub start: StartMode,
    /// In the order in which they run.
    pub tests: Vec<TestId>,
}

/// How likely a test is to kill a mutant. The fields are compared in this order, and more is likelier.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likelihood {
    /// How recently it killed another mutant of the same function.
    killed_in_same_function: Option<usize>,
    runs_the_mutant: bool,
    is_named_after_the_function: bool,
    killed_anywhere: Option<usize>,
}

impl Trial {
    /// All the tests that may notice a mutant, likeliest killer first, started in the fastest way that loads it.
    pub fn first(
        planned: &Planned,
        baseline: &Baseline,
        cover: &Cover,
        fastest: StartMode,
        known: &Experience,
    ) -> Self {
        let index = baseline.job.index;
        let file = index.file(planned.file);
        let shares_modules = file.language.ecosystem().tests_share_modules();

        let mut tests: Vec<TestId> = if cover.is_shared || fastest == StartMode::NewProcess {
            baseline.test_ids().collect()
        } else if shares_modules {
            // A test may get from the mutated module what another test computed with the mutant.
            baseline.loaded[&planned.file].iter().copied().collect()
        } else {
            cover.tests.iter().copied().collect()
        };
        let reference = |test| TestRef { baseline: baseline.id, test };
        tests.retain(|&test| !known.is_flaky(reference(test)));

        let file_stem = paths::split_extension(paths::file_name(&file.path)).0;
        let subject = planned.function.map_or(file_stem, |it| &index.function(it).1.qualified_name).to_lowercase();
        let (own_killers, all_killers) = (known.killers_of(planned.owner), known.all_killers());
        tests.sort_by_cached_key(|&test| {
            let title = baseline.test(test).name.to_lowercase();
            let has_part = |part: &str| part.len() > 2 && title.contains(part.trim_matches('_'));
            Reverse(Likelihood {
                killed_in_same_function: own_killers.get(&reference(test)).copied(),
                runs_the_mutant: cover.tests.contains(&test),
                is_named_after_the_function: subject.split('.').any(has_part),
                killed_anywhere: all_killers.get(&reference(test)).copied(),
            })
        });

        let runs_only_on_import =
            planned.function.is_none() || planned.is_in_signature || (cover.is_shared && cover.tests.is_empty());
        let needed =
            if shares_modules && runs_only_on_import { StartMode::FreshImports } else { StartMode::SharedImports };
        Self { baseline: baseline.id, start: fastest.max(needed), tests }
    }

    pub fn with_tests(&self, tests: Vec<TestId>) -> Self {
        Self { tests, ..*self }
    }

    pub fn with_start(&self, start: StartMode) -> Self {
        Self { start, ..self.clone() }
    }

    /// It is generous, since the baseline ran under a tracer and a time-out is confirmed anyway.
    pub fn time_limit(&self, baseline: &Baseline) -> Duration {
        let seconds: f64 = self.tests.iter().map(|&test| baseline.test(test).seconds + 0.001).sum();
        let files: FxHashSet<_> = self.tests.iter().map(|&test| baseline.test(test).file).collect();
        let share_of_files = files.len() as f64 / baseline.job.tests.len().max(1) as f64;
        let overhead = match self.start {
            StartMode::SharedImports if baseline.has_single_cases() => Duration::ZERO,
            StartMode::SharedImports | StartMode::FreshImports => baseline.overhead.mul_f64(share_of_files),
            StartMode::NewProcess => baseline.overhead,
        };
        Duration::from_secs(1) + 3 * (overhead + Duration::from_secs_f64(seconds.clamp(0.0, 1e6)))
    }
}
