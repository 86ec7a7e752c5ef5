//! Gets a verdict for each mutant of a plan, and stores it as it comes.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Sender};

use anyhow::Result;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3;

use super::baseline::{Baseline, BaselineId, TestRef};
use super::judge::{CoveredMutant, Judge, Verdict};
use super::plan::{Plan, Planned};
use super::probes::Probes;
use super::worker::{OutOfTime, Worker};
use super::{Reasons, Request, Verdicts};
use crate::analysis::select::{Changed, Extent};
use crate::evidence::measured::{Judged, Status};
use crate::evidence::model::Model;
use crate::evidence::{self, record, store};
use crate::execution::job::{Job, Launcher};
use crate::execution::plan::outside_test_script;
use crate::execution::server::StartMode;
use crate::execution::work::Work;
use crate::scan::index::{FileId, Index};
use crate::workspace::error::Diagnostic;
use crate::workspace::progress::Progress;

/// A survivor names no more of the tests that ran it.
const MAX_TESTS_KEPT: usize = 10;

pub struct Campaign<'c> {
    model: &'c Model,
    plan: &'c Plan,
    request: &'c Request,
    progress: &'c Progress,
    basis: u64,
    pub verdicts: Verdicts,
    pub reasons: Reasons,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'c> Campaign<'c> {
    pub fn new(model: &'c Model, plan: &'c Plan, request: &'c Request, progress: &'c Progress) -> Self {
        let basis = basis(&model.index, request);
        Self {
            model,
            plan,
            request,
            progress,
            basis,
            verdicts: Verdicts::new(),
            reasons: Reasons::new(),
            diagnostics: Vec::new(),
        }
    }

    pub fn run(&mut self) -> Result<()> {
        self.recall()?;
        if self.verdicts.len() == self.plan.mutants.len() {
            return Ok(());
        }
        let work = Work::new()?;
        work.list("targets", mutated_paths(&self.model.index, self.plan))?;
        let probes = Probes::add(&self.model.index, self.plan, &work)?;
        let baselines = self.run_baselines(&probes, &work)?;
        self.name_unloaded_files(&baselines);

        let fastest = if self.request.plain { StartMode::NewProcess } else { StartMode::SharedImports };
        let judge = Judge { plan: self.plan, baselines: &baselines, fastest, experience: Mutex::default() };
        let (uncovered, covered): (Vec<_>, Vec<_>) =
            self.open_mutants(&baselines, &probes).into_iter().partition(|mutant| mutant.covers.is_empty());
        self.keep(&judge, all_with_status(&uncovered, Status::Uncovered))?;

        let mut waiting = spread(covered, self.request.max_mutants);
        while !waiting.is_empty() {
            let killers = self.judge_all(&judge, &waiting, &work)?;
            // A test may have killed some mutants before it was found to be flaky. Those are tried again.
            waiting.retain(|it| killers.get(&it.planned.key).is_some_and(|&test| judge.experience().is_flaky(test)));
            self.keep(&judge, all_with_status(&waiting, Status::NotRun))?;
        }
        self.name_flaky_tests(&judge);
        Ok(())
    }

    /// Takes over the stored verdicts that still hold.
    fn recall(&mut self) -> Result<()> {
        let mut stored = record::write(self.model, &self.sources(), |contents| contents.measured.mutants.clone())?;
        // A new test may catch a mutant in ways that no imports and calls show.
        stored
            .retain(|_, judged| self.request.reuses_verdicts() && (judged.basis == self.basis || judged.has_killer()));
        self.verdicts = self.plan.mutants.iter().filter_map(|planned| stored.remove_entry(&planned.key)).collect();
        Ok(())
    }

    fn sources(&self) -> Vec<FileId> {
        self.plan.sources.keys().copied().collect()
    }

    /// The tests that depend on the mutated files, and into which a mutant can be loaded.
    fn tests(&self) -> Vec<FileId> {
        let index = &*self.model.index;
        let changed: Changed = mutated_paths(index, self.plan).map(|path| (path.into(), Extent::Whole)).collect();
        let outside = outside_test_script(index);
        let mut tests = self.model.select(&changed).tests;
        tests.retain(|test| {
            !index.runner_of(index.file(*test)).starts_browser() && outside.binary_search(test).is_err()
        });
        tests
    }

    fn run_baselines(&mut self, probes: &Probes, work: &Work) -> Result<Vec<Baseline<'c>>> {
        let (index, command) = (&*self.model.index, self.request.command.clone().map(Launcher::Line));
        self.progress.begin("running the tests without mutants", 0);
        let mut jobs = VecDeque::from(Job::plan_as_last_run(index, &self.tests(), command, self.model.measured()));
        let mut baselines = Vec::new();
        while let Some(job) = jobs.pop_front() {
            let id = BaselineId(baselines.len());
            let baseline = Baseline::run(id, job, probes, work, self.request.deadline, self.progress)?;
            if baseline.job.remembered_command().is_some() {
                jobs.extend(Job::detect(index, &baseline.silent));
            }
            for name in &baseline.failing {
                let message = "fails without any mutant, and was left out, as it runs none of the mutated files";
                self.diagnostics.push(Diagnostic::new(name, message));
            }
            baselines.push(baseline);
        }
        record::write(self.model, &self.sources(), |contents| {
            record::note_data(&mut contents.measured, index, baselines.iter().flat_map(|baseline| &baseline.read));
        })?;
        Ok(baselines)
    }

    fn name_unloaded_files(&mut self, baselines: &[Baseline]) {
        let cure = "write a test for it, have the tests import it and not a build or an installed copy, or give --cmd";
        for &file in self.plan.sources.keys() {
            if !baselines.iter().any(|baseline| baseline.loaded.contains_key(&file)) {
                let path = &*self.model.index.file(file).path;
                self.diagnostics.push(Diagnostic::new(path, format!("is loaded by no test; {cure}")));
            }
        }
    }

    fn name_flaky_tests(&mut self, judge: &Judge) {
        let name_of = |flaky: &TestRef| &judge.baseline(flaky.baseline).test(flaky.test).name;
        let names: BTreeSet<_> = judge.experience().flaky.iter().map(name_of).collect();
        self.diagnostics.extend(names.into_iter().map(|name| Diagnostic::new(name, "is flaky, and was left out")));
    }

    /// The mutants that have no verdict yet, each with the tests that run it.
    fn open_mutants(&self, baselines: &[Baseline], probes: &Probes) -> Vec<CoveredMutant<'c>> {
        let is_behind_cache = |function| self.model.is_behind_cache(function);
        let mut open = Vec::new();
        for planned in self.plan.mutants.iter().filter(|planned| !self.verdicts.contains_key(&planned.key)) {
            let mut covers = Vec::new();
            for baseline in baselines {
                if let Some(mut cover) = baseline.cover(planned.file, &planned.mutant.watch, probes) {
                    cover.is_shared |= planned.function.is_some_and(&is_behind_cache);
                    covers.push(cover);
                }
            }
            open.push(CoveredMutant { planned, covers });
        }
        open
    }

    /// Uses every core, and stores each verdict as it comes. Returns the killers, by their mutants' keys.
    fn judge_all(&mut self, judge: &Judge, mutants: &[CoveredMutant], work: &Work) -> Result<FxHashMap<u64, TestRef>> {
        let _stage = tracing::info_span!("judge mutants", mutants = mutants.len()).entered();
        self.progress.begin("testing mutants", mutants.len());
        let queue = &Queue { mutants, next: AtomicUsize::new(0) };
        let (sender, verdicts) = mpsc::channel();
        std::thread::scope(|scope| {
            let mut threads = Vec::new();
            for sender in std::iter::repeat_n(sender, rayon::current_num_threads().min(mutants.len())) {
                let own_work = work.sibling()?;
                own_work.list("targets", mutated_paths(&self.model.index, self.plan))?;
                let (deadline, progress) = (self.request.deadline, self.progress);
                threads.push(scope.spawn(move || {
                    let worker = Worker::new(judge.baselines, own_work, deadline, progress);
                    queue.work_through(judge, worker, sender, progress).inspect_err(|_| queue.close())
                }));
            }
            let mut killers = FxHashMap::default();
            while let Ok(first) = verdicts.recv() {
                let batch: Vec<(&Planned, Verdict)> = [first].into_iter().chain(verdicts.try_iter()).collect();
                for (planned, verdict) in &batch {
                    if let (Status::Killed, Some(&killer)) = (verdict.status, verdict.tests.first()) {
                        killers.insert(planned.key, killer);
                    }
                }
                self.keep(judge, batch).inspect_err(|_| queue.close())?;
            }
            for thread in threads {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            }
            Ok(killers)
        })
    }

    fn keep(&mut self, judge: &Judge, verdicts: Vec<(&Planned, Verdict)>) -> Result<()> {
        let mut new = Verdicts::new();
        for (planned, verdict) in verdicts {
            new.insert(planned.key, self.as_stored(judge, planned, &verdict));
        }
        if !new.is_empty() {
            store::add_mutants(&self.model.index.root, &new)?;
        }
        self.verdicts.append(&mut new);
        Ok(())
    }

    fn as_stored(&self, judge: &Judge, planned: &Planned, verdict: &Verdict) -> Judged {
        let index = &self.model.index;
        let tests = verdict.tests.iter().map(|it| judge.baseline(it.baseline).test(it.test));
        let with_digests = tests.filter_map(|test| Some((test.name.clone(), index.file(test.file?).facts.digest)));
        Judged {
            owner: planned.owner,
            file: planned.function.is_none().then(|| index.file(planned.file).path.to_string()),
            is_in_signature: planned.is_in_signature,
            siblings: planned.siblings,
            line: planned.mutant.line - planned.function.map_or(0, |function| index.function(function).1.line),
            operator: planned.mutant.operator.clone(),
            before: planned.mutant.before(&self.plan.sources[&planned.file].text).into(),
            after: planned.mutant.after.clone(),
            status: verdict.status,
            tests: with_digests.take(MAX_TESTS_KEPT).collect(),
            basis: self.basis,
            at: evidence::now(),
        }
    }
}

/// The mutants from which all workers take their next.
struct Queue<'q> {
    mutants: &'q [CoveredMutant<'q>],
    next: AtomicUsize,
}

impl<'q> Queue<'q> {
    fn work_through(
        &self,
        judge: &Judge,
        mut worker: Worker,
        verdicts: Sender<(&'q Planned, Verdict)>,
        progress: &Progress,
    ) -> Result<()> {
        while let Some(mutant) = self.mutants.get(self.next.fetch_add(1, Relaxed)) {
            let verdict = match judge.verdict(&mut worker, mutant) {
                Err(error) if error.is::<OutOfTime>() => break,
                verdict => verdict?,
            };
            if verdicts.send((mutant.planned, verdict)).is_err() {
                break;
            }
            progress.advance();
        }
        Ok(())
    }

    fn close(&self) {
        self.next.store(self.mutants.len(), Relaxed);
    }
}

fn mutated_paths<'i>(index: &'i Index, plan: &Plan) -> impl Iterator<Item = &'i str> {
    plan.sources.keys().map(|&file| &*index.file(file).path)
}

fn all_with_status<'p>(mutants: &[CoveredMutant<'p>], status: Status) -> Vec<(&'p Planned, Verdict)> {
    mutants.iter().map(|mutant| (mutant.planned, Verdict { status, tests: Vec::new() })).collect()
}

/// A hash of all that could turn a survivor into a kill, apart from the sources.
fn basis(index: &Index, request: &Request) -> u64 {
    let mut hash = Xxh3::new();
    hash.update(request.command.as_deref().or(index.config.test_command.as_deref()).unwrap_or_default().as_bytes());
    for (_, test) in index.test_files() {
        hash.update(&test.facts.digest.to_le_bytes());
    }
    hash.digest()
}

/// Under a limit, each function gets its first mutant before any gets its second.
fn spread(mut mutants: Vec<CoveredMutant>, limit: Option<usize>) -> Vec<CoveredMutant> {
    let Some(limit) = limit else { return mutants };
    let mut counts = FxHashMap::<_, usize>::default();
    let mut rounds = FxHashMap::default();
    for mutant in &mutants {
        let count = counts.entry(mutant.planned.owner).or_default();
        rounds.insert(mutant.planned.key, *count);
        *count += 1;
    }
    mutants.sort_by_key(|mutant| rounds[&mutant.planned.key]);
    mutants.truncate(limit);
    mutants.sort_by_key(|mutant| (mutant.planned.file, mutant.planned.mutant.range.start));
    mutants
}
