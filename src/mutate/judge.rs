//! A mutant's verdict. A kill or a time-out counts only if it repeats, and the same tests pass without the mutant.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::baseline::{Baseline, Cover, TestId};
use super::plan::{Plan, Planned};
use super::worker::{Attempt, Trial, Worker};
use crate::evidence::measured::{Key, Status};
use crate::lang::Language;
use crate::lang::js::probes::{Site, with_probes};
use crate::runner::server::Path;

/// How many failures that do not stand up a mutant may meet before it is left without a verdict.
const MAX_DOUBTS: usize = 6;
const CANARY: i64 = -1;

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
    mutant: (&'h str, &'h str),
}

impl Judge<'_> {
    pub fn lessons(&self) -> MutexGuard<'_, Lessons> {
        self.lessons.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `covers` are by baseline.
    pub fn verdict(&self, worker: &mut Worker, planned: &Planned, covers: &[(usize, Cover)]) -> Result<Verdict> {
        let file = self.baselines[0].job.index.file(planned.file);
        let mut text = planned.mutant.apply(&self.plan.sources[&planned.file].text);
        if file.language == Language::JavaScript {
            text = with_probes(&file.path, &text, [(Site::of_file(&text), CANARY)].into_iter());
        }
        let mut hearing = Hearing { judge: self, worker, mutant: (&file.path, &text) };
        let mut verdict = Verdict { status: Status::Survived, tests: Vec::new() };
        for (baseline, cover) in covers {
            let (status, killer) = hearing.hold(self.first_trial(planned, *baseline, cover))?;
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
        let name = planned
            .function
            .map(|it| baseline.job.index.function(it).1.qualified_name.to_lowercase())
            .unwrap_or_default();
        let ranks =
            |owner| -> FxHashMap<&Test, usize> { lessons.killers.get(&owner).into_iter().flatten().zip(1..).collect() };
        let (own_kills, any_kills) = (ranks(Some(planned.owner)), ranks(None));
        let mut tests: Vec<_> =
            if cover.is_shared { (0..baseline.tests.len()).collect() } else { cover.tests.iter().copied().collect() };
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
        Trial {
            baseline: number,
            path: self.fastest.max(if cover.is_shared { Path::Fresh } else { Path::Collected }),
            tests,
        }
    }

    /// Generous, since the baseline ran under a tracer and a time-out is confirmed anyway.
    fn limit(&self, trial: &Trial) -> Duration {
        let baseline = &self.baselines[trial.baseline];
        let seconds: f64 = trial.tests.iter().map(|&test| baseline.tests[test].seconds + 0.001).sum();
        let overhead = if trial.path == Path::Collected { Duration::ZERO } else { baseline.overhead };
        Duration::from_secs(1) + 3 * (overhead + Duration::from_secs_f64(seconds.clamp(0.0, 1e6)))
    }
}

impl Hearing<'_, '_> {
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
        Ok(self.worker.attempt(trial, Some(self.mutant), self.judge.limit(trial))?.0)
    }

    fn without_mutant(&mut self, trial: &Trial) -> Result<(Attempt, Duration)> {
        self.worker.attempt(trial, None, 20 * self.judge.limit(trial))
    }

    /// The machine may be busy, so the limit is taken afresh from a run without the mutant.
    fn confirm_time_out(&mut self, trial: &Trial) -> Result<Attempt> {
        match self.without_mutant(trial)? {
            (Attempt::TimedOut | Attempt::Unfit, _) => Ok(Attempt::Unfit),
            (_, took) => Ok(self.worker.attempt(trial, Some(self.mutant), self.judge.limit(trial).max(5 * took))?.0),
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
        let passes =
            self.without_mutant(trial)?.0 == Attempt::Passed && self.without_mutant(trial)?.0 == Attempt::Passed;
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
