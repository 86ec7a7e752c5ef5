//! Mutation testing. The user's files are never written: a mutant takes a file's place as the tests load it.

mod baseline;
mod judge;
pub mod outcome;
mod plan;
mod worker;

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::time::Instant;

use anyhow::Result;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3;

use super::job::{Job, Launcher};
use super::server::Path;
use super::work::Work;
use crate::analysis::select::Extent;
use crate::evidence::measured::{Judged, Status};
use crate::evidence::model::Model;
use crate::evidence::shard::Shard;
use crate::evidence::{self, record, selection, store};
use crate::scan::index::{FileId, Index};
use crate::workspace::error::Diagnostic;
use crate::workspace::progress::Progress;
use baseline::{Baseline, Cover, Probes};
use judge::{Judge, Verdict};
use outcome::Mutated;
use plan::{Plan, Planned};
use worker::{OutOfTime, Worker};

/// A survivor names no more of the tests that ran it.
const MAX_TESTS_KEPT: usize = 10;

#[derive(Default)]
pub struct Options {
    /// Files and folders.
    pub within: Vec<String>,
    pub since: Option<String>,
    pub command: Option<String>,
    pub list: bool,
    pub max_mutants: Option<usize>,
    pub shard: Option<Shard>,
    /// Give every mutant a new process, and reuse no verdict.
    pub plain: bool,
    pub deadline: Option<Instant>,
}

/// By each mutant's key.
type Verdicts = BTreeMap<u64, Judged>;

pub fn mutate(model: &Model, options: &Options, progress: &Progress) -> Result<Mutated> {
    let mut plan = Plan::new(model, &options.within, options.since.as_deref())?;
    plan.mutants.retain(|planned| options.shard.is_none_or(|shard| shard.holds(&planned.key.to_string())));
    let mut run = Run {
        model,
        options,
        progress,
        basis: basis(&model.index, options),
        verdicts: Verdicts::new(),
        diagnostics: Vec::new(),
    };
    if !options.list && !plan.mutants.is_empty() {
        run.recall(&plan)?;
        if plan.mutants.iter().any(|planned| !run.verdicts.contains_key(&planned.key)) {
            run.test(&plan)?;
        }
    }
    plan.diagnostics.append(&mut run.diagnostics);
    Ok(Mutated::new(&model.index, plan, &run.verdicts))
}

/// A hash of all that could turn a survivor into a kill, apart from the sources.
fn basis(index: &Index, options: &Options) -> u64 {
    let mut hash = Xxh3::new();
    hash.update(options.command.as_deref().or(index.config.test_command.as_deref()).unwrap_or_default().as_bytes());
    index.test_files().for_each(|(_, test)| hash.update(&test.facts.digest.to_le_bytes()));
    hash.digest()
}

struct Run<'r> {
    model: &'r Model,
    options: &'r Options,
    progress: &'r Progress,
    basis: u64,
    verdicts: Verdicts,
    diagnostics: Vec<Diagnostic>,
}

/// A mutant with its cover in each baseline that has one.
type Covered<'p> = (&'p Planned, Vec<(usize, Cover)>);

impl<'r> Run<'r> {
    /// Takes over the stored verdicts that still hold.
    fn recall(&mut self, plan: &Plan) -> Result<()> {
        let index = &self.model.index;
        let mut stored = store::update(&index.root, |measured| {
            record::catch_up(measured, self.model);
            Ok(measured.mutants.clone())
        })?;
        // A new test may catch a mutant in ways that no imports and calls show.
        stored.retain(|_, judged| !self.options.plain && (judged.basis == self.basis || judged.has_killer()));
        self.verdicts = plan.mutants.iter().filter_map(|planned| stored.remove_entry(&planned.key)).collect();
        Ok(())
    }

    fn test(&mut self, plan: &Plan) -> Result<()> {
        let (index, work) = (&*self.model.index, Work::new()?);
        let paths = || plan.sources.keys().map(|&file| &*index.file(file).path);
        let mut tests = self.model.select(&paths().map(|path| (path.into(), Extent::Whole)).collect()).tests;
        let outside = super::plan::outside_test_script(index);
        tests.retain(|test| {
            !index.runner_of(index.file(*test)).starts_browser() && outside.binary_search(test).is_err()
        });
        work.list("targets", paths())?;
        let probes = Probes::add(index, plan, &work)?;
        let baselines = self.run_baselines(&tests, &probes, &work)?;
        for &file in plan.sources.keys().filter(|file| !baselines.iter().any(|it| it.loaded.contains_key(file))) {
            let cure =
                "write a test for it, have the tests import it and not a build or an installed copy, or give --cmd";
            self.diagnostics.push(Diagnostic::new(&*index.file(file).path, format!("is loaded by no test; {cure}")));
        }

        let behind_cache = selection::behind_caches(self.model);
        let cover = |planned: &Planned, (number, baseline): (usize, &Baseline)| {
            let mut cover = baseline.cover(planned.file, &planned.mutant.watch, &probes)?;
            cover.is_shared |= planned.function.is_some_and(&behind_cache);
            Some((number, cover))
        };
        let open = plan.mutants.iter().filter(|planned| !self.verdicts.contains_key(&planned.key));
        let open =
            open.map(|planned| (planned, baselines.iter().enumerate().filter_map(|it| cover(planned, it)).collect()));
        let (uncovered, covered): (Vec<Covered>, _) = open.partition(|(_, covers): &Covered| covers.is_empty());
        let fastest = if self.options.plain { Path::Plain } else { Path::Collected };
        let judge = Judge { plan, baselines: &baselines, fastest, lessons: Default::default() };
        let no_tests = || Verdict { status: Status::Uncovered, tests: Vec::new() };
        self.keep(&judge, uncovered.iter().map(|(planned, _)| (*planned, no_tests())))?;

        let mut waiting = spread(covered, self.options.max_mutants);
        while !waiting.is_empty() {
            let killers = self.judge_all(&judge, &waiting, &work)?;
            // A test may have killed some mutants before it was found to be flaky.
            waiting.retain(|(planned, _)| {
                killers.get(&planned.key).is_some_and(|test| judge.lessons().flaky.contains(test))
            });
            self.keep(
                &judge,
                waiting.iter().map(|(planned, _)| (*planned, Verdict { status: Status::NotRun, ..no_tests() })),
            )?;
        }
        let flaky = std::collections::BTreeSet::from_iter(
            judge.lessons().flaky.iter().map(|&(at, test)| &baselines[at].tests[test].name),
        );
        self.diagnostics.extend(flaky.into_iter().map(|name| Diagnostic::new(name, "is flaky, and was left out")));
        Ok(())
    }

    fn run_baselines(&mut self, tests: &[FileId], probes: &Probes, work: &Work) -> Result<Vec<Baseline<'r>>> {
        let (index, command) = (&*self.model.index, self.options.command.clone().map(Launcher::Line));
        self.progress.begin("running the tests without mutants", 0);
        let mut jobs = VecDeque::from(Job::plan_as_last_run(index, tests, command, self.model.measured()));
        let mut baselines = Vec::new();
        while let Some(job) = jobs.pop_front() {
            let baseline = Baseline::run(job, probes, work, self.options.deadline, self.progress)?;
            if baseline.job.remembered_command().is_some() {
                jobs.extend(Job::detect(index, &baseline.silent));
            }
            for name in &baseline.failing {
                let message = "fails without any mutant, and was left out, as it runs none of the mutated files";
                self.diagnostics.push(Diagnostic::new(name, message));
            }
            baselines.push(baseline);
        }
        store::update(&index.root, |measured| {
            record::note_data(measured, index, baselines.iter().flat_map(|baseline| &baseline.read));
            Ok(())
        })?;
        Ok(baselines)
    }

    /// Uses every core, and stores each verdict as it comes. Returns the killers.
    fn judge_all(&mut self, judge: &Judge, mutants: &[Covered], work: &Work) -> Result<FxHashMap<u64, judge::Test>> {
        let (next, (sender, verdicts)) = (AtomicUsize::new(0), mpsc::channel());
        let (index, deadline, progress) = (&self.model.index, self.options.deadline, self.progress);
        progress.begin("testing mutants", mutants.len());
        let work_through = |sender: mpsc::Sender<_>| {
            let own = work.sibling()?;
            own.list("targets", judge.plan.sources.keys().map(|&file| &index.file(file).path))?;
            let mut worker = Worker::new(judge.baselines, own, deadline, progress);
            while let Some((planned, covers)) = mutants.get(next.fetch_add(1, Relaxed)) {
                match judge.verdict(&mut worker, planned, covers) {
                    Err(error) if error.is::<OutOfTime>() => break,
                    verdict => {
                        _ = sender.send((*planned, verdict.inspect_err(|_| next.store(mutants.len(), Relaxed))?))
                    }
                }
                progress.advance();
            }
            anyhow::Ok(())
        };
        std::thread::scope(|scope| {
            let senders = std::iter::repeat_n(sender, rayon::current_num_threads().min(mutants.len()));
            let workers: Vec<_> = senders.map(|sender| scope.spawn(|| work_through(sender))).collect();
            let mut killers = FxHashMap::default();
            while let Ok(first) = verdicts.recv() {
                let batch: Vec<(&Planned, Verdict)> = [first].into_iter().chain(verdicts.try_iter()).collect();
                let kills = batch.iter().filter(|(_, verdict)| verdict.status == Status::Killed);
                killers.extend(kills.filter_map(|(planned, verdict)| Some((planned.key, *verdict.tests.first()?))));
                self.keep(judge, batch.into_iter()).inspect_err(|_| next.store(mutants.len(), Relaxed))?;
            }
            workers
                .into_iter()
                .try_for_each(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))?;
            Ok(killers)
        })
    }

    fn keep<'p>(&mut self, judge: &Judge, verdicts: impl Iterator<Item = (&'p Planned, Verdict)>) -> Result<()> {
        let index = &self.model.index;
        let describe = |(planned, verdict): (&Planned, Verdict)| {
            let tests = verdict.tests.iter().map(|&(baseline, test)| &judge.baselines[baseline].tests[test]);
            let judged = Judged {
                owner: planned.owner,
                file: planned.function.is_none().then(|| index.file(planned.file).path.to_string()),
                is_in_signature: planned.is_in_signature,
                siblings: planned.siblings,
                line: planned.mutant.line - planned.function.map_or(0, |function| index.function(function).1.line),
                operator: planned.mutant.operator.clone(),
                before: planned.mutant.before(&judge.plan.sources[&planned.file].text).into(),
                after: planned.mutant.after.clone(),
                status: verdict.status,
                tests: tests
                    .filter_map(|test| Some((test.name.clone(), index.file(test.file?).facts.digest)))
                    .take(MAX_TESTS_KEPT)
                    .collect(),
                basis: self.basis,
                at: evidence::now(),
            };
            (planned.key, judged)
        };
        let mut new: Verdicts = verdicts.map(describe).collect();
        if !new.is_empty() {
            store::add_mutants(&index.root, &new)?;
        }
        self.verdicts.append(&mut new);
        Ok(())
    }
}

/// Under a limit, each function gets its first mutant before any gets its second.
fn spread(mut mutants: Vec<Covered>, limit: Option<usize>) -> Vec<Covered> {
    let Some(limit) = limit else { return mutants };
    let mut taken = FxHashMap::<_, usize>::default();
    mutants.sort_by_cached_key(|(planned, _)| *taken.entry(planned.owner).and_modify(|count| *count += 1).or_default());
    mutants.truncate(limit);
    mutants.sort_by_key(|(planned, _)| (planned.file, planned.mutant.range.start));
    mutants
}
