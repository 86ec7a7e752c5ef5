//! A mutant's verdict. A kill or a time-out counts only if it repeats, and the same tests pass without the mutant.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::baseline::{Baseline, Cover, TestId};
use super::plan::{Plan, Planned};
use super::worker::{Attempt, Swap, Trial, Worker};
use crate::ecosystems::Language;
use crate::ecosystems::javascript::syntax::probes::{Site, with_probes};
use crate::evidence::measured::{Key, Status};
use crate::execution::server::Path;
use crate::workspace::paths;

/// How many failures that do not stand up a mutant may meet before it is left without a verdict.
const MAX_DOUBTS: usize = 6;

/// A baseline's number, and one of its tests.
pub type Test = (usize, TestId);

pub struct Verdict {
    pub status: Status,
    /// The killer, or the tests that ran the mutant without noticing.
    pub tests: Vec<Test>,
}

/// What the workers learn, and share.
#[derive(Default)]
pub struct Lessons {
    pub flaky: FxHashSet<Test>,
    /// Whether these tests pass without a mutant.
    controls: FxHashMap<Trial, bool>,
    /// By function, and under `None` for any, the tests that have killed, latest last.
    killers: FxHashMap<Option<Key>, Vec<Test>>,
}

pub struct Judge<'j> {
    pub plan: &'j Plan,
    pub baselines: &'j [Baseline<'j>],
    pub fastest: Path,
    pub lessons: Mutex<Lessons>,
}

/// One mutant in the hands of one worker.
struct Hearing<'h, 'w> {
    judge: &'h Judge<'h>,
    worker: &'h mut Worker<'w>,
    mutant: Swap<'h>,
}

impl Judge<'_> {
    pub fn lessons(&self) -> MutexGuard<'_, Lessons> {
        self.lessons.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `covers` are by baseline.
    pub fn verdict(&self, worker: &mut Worker, planned: &Planned, covers: &[(usize, Cover)]) -> Result<Verdict> {
        let file = self.baselines[0].job.index.file(planned.file);
        let mut text = planned.mutant.apply(&self.plan.sources[&planned.file].text);
        let canary = -1 - i64::from(planned.key as u32);
        if file.language == Language::JavaScript {
            text = with_probes(&file.path, &text, [(Site::of_file(&text), canary)].into_iter());
        }
        let mut hearing = Hearing { judge: self, worker, mutant: Swap { path: &file.path, text, canary } };
        let mut verdict = Verdict { status: Status::Survived, tests: Vec::new() };
        for (baseline, cover) in covers {
            let mut trial = self.first_trial(planned, *baseline, cover);
            let is_rough = trial.path == Path::Collected && (cover.is_shared || !self.baselines[*baseline].has_cases());
            let mut screened = if is_rough { hearing.screen(&trial, cover)? } else { None };
            trial.path = trial.path.max(if is_rough { Path::Fresh } else { Path::Collected });
            if screened.is_none() && trial.path == Path::Fresh && self.baselines[*baseline].has_cases() {
                screened = hearing.try_first_file(&trial)?;
            }
            let (status, killer) = screened.map_or_else(|| hearing.hold(trial), Ok)?;
            let killer = killer.map(|killer| (*baseline, killer));
            for owner in [Some(planned.owner), None] {
                let mut lessons = self.lessons();
                let killers = lessons.killers.entry(owner).or_default();
                killers.retain(|&earlier| Some(earlier) != killer);
                killers.extend(killer);
            }
            match status {
                Status::Survived => verdict.tests.extend(cover.tests.iter().map(|&test| (*baseline, test))),
                Status::NotRun => verdict.status = status,
                _ => return Ok(Verdict { status, tests: killer.into_iter().collect() }),
            }
        }
        Ok(verdict)
    }

    /// The tests that may notice the mutant, likeliest killer first.
    fn first_trial(&self, planned: &Planned, number: usize, cover: &Cover) -> Trial {
        let (baseline, lessons) = (&self.baselines[number], self.lessons());
        let index = baseline.job.index;
        let stem = paths::split_extension(paths::file_name(&index.file(planned.file).path)).0;
        let name = planned.function.map_or(stem, |it| &index.function(it).1.qualified_name).to_lowercase();
        let ranks =
            |owner| -> FxHashMap<&Test, usize> { lessons.killers.get(&owner).into_iter().flatten().zip(1..).collect() };
        let (own_kills, any_kills) = (ranks(Some(planned.owner)), ranks(None));
        // In Python one process runs them all, so a test may get from its file's cache what another one computed.
        let is_python = baseline.job.index.file(planned.file).language == Language::Python;
        let mut tests: Vec<_> = match is_python {
            _ if cover.is_shared || self.fastest == Path::Plain => (0..baseline.tests.len()).collect(),
            true => baseline.loaded[&planned.file].iter().copied().collect(),
            false => cover.tests.iter().copied().collect(),
        };
        tests.retain(|&test| !lessons.flaky.contains(&(number, test)));
        tests.sort_by_cached_key(|&test| {
            let title = baseline.tests[test].name.to_lowercase();
            let is_namesake = name.split('.').any(|part| part.len() > 2 && title.contains(part.trim_matches('_')));
            let likelihood = (
                own_kills.get(&(number, test)),
                cover.tests.contains(&test),
                is_namesake,
                any_kills.get(&(number, test)),
            );
            std::cmp::Reverse(likelihood)
        });
        let is_too_late = is_python
            && (planned.function.is_none() || planned.is_in_signature || (cover.is_shared && cover.tests.is_empty()));
        Trial {
            baseline: number,
            path: self.fastest.max(if is_too_late { Path::Fresh } else { Path::Collected }),
            tests,
        }
    }

    /// Generous, since the baseline ran under a tracer and a time-out is confirmed anyway.
    fn limit(&self, trial: &Trial) -> Duration {
        let baseline = &self.baselines[trial.baseline];
        let seconds: f64 = trial.tests.iter().map(|&test| baseline.tests[test].seconds + 0.001).sum();
        let files: FxHashSet<_> = trial.tests.iter().map(|&test| baseline.tests[test].file).collect();
        let overhead = match trial.path {
            Path::Collected if baseline.has_cases() => Duration::ZERO,
            Path::Collected | Path::Fresh => {
                baseline.overhead.mul_f64(files.len() as f64 / baseline.job.tests.len().max(1) as f64)
            }
            Path::Plain => baseline.overhead,
        };
        Duration::from_secs(1) + 3 * (overhead + Duration::from_secs_f64(seconds.clamp(0.0, 1e6)))
    }
}

impl Hearing<'_, '_> {
    /// Tries a path that is fast but not exact here. A failure only nominates a killer, which a fresh load must confirm.
    fn screen(&mut self, trial: &Trial, cover: &Cover) -> Result<Option<(Status, Option<TestId>)>> {
        let has_cases = self.judge.baselines[trial.baseline].has_cases();
        // For pytest a pass says nothing, as the code also ran on import; so only the likely killers are worth a try.
        let tests = trial.tests.iter().copied().filter(|test| !has_cases || cover.tests.contains(test)).collect();
        let trial = Trial { tests, ..*trial };
        Ok(match (!trial.tests.is_empty()).then(|| self.with_mutant(&trial)).transpose()? {
            Some(Attempt::Passed) if !has_cases => Some((Status::Survived, None)),
            Some(Attempt::Failed(Some(killer))) => {
                let alone = Trial { path: Path::Fresh, tests: vec![killer], ..trial };
                self.is_confirmed(&alone, Some(killer))?.then_some((Status::Killed, Some(killer)))
            }
            _ => None,
        })
    }

    /// Collecting every file takes far longer than collecting the likeliest one.
    fn try_first_file(&mut self, trial: &Trial) -> Result<Option<(Status, Option<TestId>)>> {
        let file_of = |test: &TestId| self.judge.baselines[trial.baseline].tests[*test].file;
        let tests: Vec<_> = trial
            .tests
            .iter()
            .copied()
            .filter(|test| Some(file_of(test)) == trial.tests.first().map(file_of))
            .collect();
        let part = Trial { tests, ..*trial };
        Ok(match (part.tests.len() < trial.tests.len()).then(|| self.with_mutant(&part)).transpose()? {
            Some(Attempt::Failed(killer)) => self.is_confirmed(&part, killer)?.then_some((Status::Killed, killer)),
            _ => None,
        })
    }

    fn hold(&mut self, mut trial: Trial) -> Result<(Status, Option<TestId>)> {
        let mut doubts = 0;
        while doubts < MAX_DOUBTS && !trial.tests.is_empty() {
            let mut attempt = self.with_mutant(&trial)?;
            if attempt == Attempt::TimedOut {
                attempt = self.confirm_time_out(&trial)?;
            }
            match attempt {
                Attempt::Passed => return Ok((Status::Survived, None)),
                Attempt::TimedOut => return Ok((Status::Timeout, None)),
                Attempt::Unfit if trial.path == Path::Plain => return Ok((Status::NotRun, None)),
                Attempt::Unfit => trial.path = if trial.path == Path::Collected { Path::Fresh } else { Path::Plain },
                Attempt::Failed(killer) if self.is_confirmed(&trial, killer)? => return Ok((Status::Killed, killer)),
                Attempt::Failed(killer) => {
                    doubts += 1;
                    self.recover(&mut trial, killer)?;
                }
            }
        }
        Ok((if trial.tests.is_empty() { Status::Survived } else { Status::NotRun }, None))
    }

    fn with_mutant(&mut self, trial: &Trial) -> Result<Attempt> {
        Ok(self.worker.attempt(trial, Some(&self.mutant), self.judge.limit(trial))?.0)
    }

    fn without_mutant(&mut self, trial: &Trial) -> Result<(Attempt, Duration)> {
        self.worker.attempt(trial, None, 20 * self.judge.limit(trial))
    }

    /// The machine may be busy, so the limit is taken afresh from a run without the mutant.
    fn confirm_time_out(&mut self, trial: &Trial) -> Result<Attempt> {
        match self.without_mutant(trial)? {
            (Attempt::TimedOut | Attempt::Unfit, _) => Ok(Attempt::Unfit),
            (_, took) => Ok(self.worker.attempt(trial, Some(&self.mutant), self.judge.limit(trial).max(5 * took))?.0),
        }
    }

    /// Tries the killer alone, and then after the tests that ran before it.
    fn is_confirmed(&mut self, trial: &Trial, killer: Option<TestId>) -> Result<bool> {
        let end = trial.tests.iter().position(|&test| Some(test) == killer).map_or(trial.tests.len(), |at| at + 1);
        let alone = killer.map(|killer| vec![killer]).filter(|_| end > 1);
        for tests in alone.into_iter().chain([trial.tests[..end].to_vec()]) {
            let trial = Trial { tests, ..*trial };
            if matches!(self.with_mutant(&trial)?, Attempt::Failed(_)) && self.passes_unmutated(&trial)? {
                return Ok(!killer.is_some_and(|killer| self.judge.lessons().flaky.contains(&(trial.baseline, killer))));
            }
        }
        Ok(false)
    }

    fn passes_unmutated(&mut self, trial: &Trial) -> Result<bool> {
        if let Some(&passes) = self.judge.lessons().controls.get(trial) {
            return Ok(passes);
        }
        let tests = &self.judge.baselines[trial.baseline].tests;
        let is_sibling = |(other, &passes): (&Trial, &bool)| {
            passes
                && (other.baseline, other.path) == (trial.baseline, trial.path)
                && other.tests.iter().map(|&it| tests[it].file).eq(trial.tests.iter().map(|&it| tests[it].file))
        };
        // Once a file is known to load afresh, the cheaper path can vouch for its other cases.
        let can_borrow = trial.path == Path::Fresh && self.judge.lessons().controls.iter().any(is_sibling);
        let passes = (can_borrow && self.passes_unmutated(&Trial { path: Path::Collected, ..trial.clone() })?)
            || (self.without_mutant(trial)?.0 == Attempt::Passed && self.without_mutant(trial)?.0 == Attempt::Passed);
        self.judge.lessons().controls.insert(trial.clone(), passes);
        Ok(passes)
    }

    /// After a failure that did not stand up: drops the test if it is flaky, and else suspects shared state, which
    /// calls for all tests in the runner's own order, in a process of their own.
    fn recover(&mut self, trial: &mut Trial, killer: Option<TestId>) -> Result<()> {
        if let Some(killer) = killer {
            let alone = Trial { tests: vec![killer], ..*trial };
            let passes =
                (0..4).map(|_| Ok(self.without_mutant(&alone)?.0 == Attempt::Passed)).collect::<Result<Vec<_>>>()?;
            let is_natural = trial.path == Path::Plain && trial.tests.is_sorted();
            if passes.contains(&false) && (passes.contains(&true) || is_natural) {
                self.judge.lessons().flaky.insert((trial.baseline, killer));
            }
        }
        let flaky = self.judge.lessons().flaky.clone();
        if !killer.is_some_and(|killer| flaky.contains(&(trial.baseline, killer))) {
            (trial.path, trial.tests) = (Path::Plain, (0..self.judge.baselines[trial.baseline].tests.len()).collect());
        }
        trial.tests.retain(|&test| !flaky.contains(&(trial.baseline, test)));
        Ok(())
    }
}
