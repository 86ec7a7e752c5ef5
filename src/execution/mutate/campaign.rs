//! Gets a verdict for each mutant of a plan.
//!
//! The tests come in waves. Each wave has its baselines, and then meets the mutants that no earlier one has caught.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Mutex, PoisonError, RwLock, mpsc};

use anyhow::{Result, bail};
use rustc_hash::FxHashMap;

use super::Request;
use super::baseline::{Baseline, BaselineId, TestRef, failing_tests};
use super::candidates::Candidates;
use super::copies::Copies;
use super::experience::Experience;
use super::judge::{Judge, OpenMutant, Verdict};
use super::ledger::Ledger;
use super::plan::{Plan, Planned};
use super::probes::Probes;
use super::queue::Queue;
use super::worker::Worker;
use crate::evidence::measured::Status;
use crate::evidence::model::Model;
use crate::evidence::record;
use crate::execution::job::{Job, Launcher};
use crate::execution::server::StartMode;
use crate::execution::work::Work;
use crate::scan::index::{FileId, Index};
use crate::scan::syntax::mutants::Watch;
use crate::workspace::error::Diagnostic;
use crate::workspace::progress::Progress;

struct Campaign<'c> {
    model: &'c Model,
    candidates: &'c Candidates<'c>,
    plan: &'c Plan,
    request: &'c Request,
    progress: &'c Progress,
    work: Work,
    probes: Probes,
    copies: Copies<'c>,
    baselines: Vec<Baseline<'c>>,
    experience: Mutex<Experience>,
}

/// Judges the mutants that have no verdict in the ledger. Returns what the user should know of the tests.
pub fn run(
    candidates: &Candidates,
    plan: &Plan,
    request: &Request,
    progress: &Progress,
    ledger: &mut Ledger,
) -> Result<Vec<Diagnostic>> {
    let open = plan.mutants.iter().filter(|planned| !ledger.verdicts.contains_key(&planned.key));
    let open: Vec<_> =
        open.map(|planned| OpenMutant { planned, covers: Vec::new(), verdict: Verdict::default() }).collect();
    if open.is_empty() {
        return Ok(Vec::new());
    }
    let (model, work) = (candidates.model, Work::new()?);
    work.list("targets", mutated_paths(&model.index, plan))?;
    let probes = Probes::add(&model.index, plan, &work)?;
    let (copies, baselines, experience) = (Copies::new(&model.index, plan), Vec::new(), Mutex::default());
    let mut campaign =
        Campaign { model, candidates, plan, request, progress, work, probes, copies, baselines, experience };
    let sources = open.iter().map(|mutant| mutant.planned.file).collect();
    campaign.run_waves(open, ledger)?;
    Ok(campaign.diagnostics(&sources))
}

impl<'c> Campaign<'c> {
    fn run_waves(&mut self, mut open: Vec<OpenMutant<'c>>, ledger: &mut Ledger) -> Result<()> {
        let mut tests = self.candidates.tests_for(&planned(&open));
        if let Some(first) = self.candidates.first_wave(&planned(&open), &tests) {
            self.run_baselines(&first, &mut open)?;
            open = self.judge_wave(open, ledger, false)?;
            if open.is_empty() {
                return Ok(());
            }
            tests = self.candidates.tests_for(&planned(&open));
            tests.retain(|test| !first.contains(test));
        }
        self.run_baselines(&tests, &mut open)?;
        self.require_a_passing_test()?;
        let (mut uncovered, covered): (Vec<_>, Vec<_>) = open.into_iter().partition(|mutant| mutant.covers.is_empty());
        for mutant in &mut uncovered {
            if mutant.verdict.status() == Status::Uncovered && self.is_unbuilt(mutant.planned) {
                mutant.verdict.doubt = Some("its code is left out of this build");
            }
        }
        ledger.keep(&self.baselines, &uncovered)?;
        self.judge_wave(spread(covered, self.request.max_mutants), ledger, true)?;
        Ok(())
    }

    /// Runs a wave's tests without mutants, and tells each mutant which of them run it.
    fn run_baselines(&mut self, tests: &[FileId], mutants: &mut [OpenMutant]) -> Result<()> {
        let (index, command) = (&*self.model.index, self.request.command.clone().map(Launcher::Line));
        self.progress.begin("running the tests without mutants", 0);
        let mut jobs = VecDeque::from(Job::plan_as_last_run(index, tests, command, self.model.measured()));
        let first = self.baselines.len();
        while let Some(job) = jobs.pop_front() {
            let id = BaselineId(self.baselines.len());
            let baseline = Baseline::run(id, job, &self.probes, &self.work, self.request.deadline, self.progress)?;
            if baseline.job.remembered_command().is_some() {
                jobs.extend(Job::detect(index, &baseline.silent));
            }
            self.baselines.push(baseline);
        }
        let baselines = &self.baselines[first..];
        record::write(self.model, &Vec::from_iter(self.plan.sources.keys().copied()), |contents| {
            record::note_data(&mut contents.measured, index, baselines.iter().flat_map(|baseline| &baseline.read));
        })?;
        for OpenMutant { planned, covers, .. } in mutants {
            let watch = &planned.mutant.watch;
            *covers =
                baselines.iter().filter_map(|it| it.covers.of_mutant(planned.file, watch, &self.probes)).collect();
            for cover in covers {
                cover.is_shared |= planned.function.is_some_and(|function| self.model.is_behind_cache(function));
                // No probe can tell what the compiler itself runs.
                let is_assumed = self.baselines[cover.baseline.0].job.abilities().compiles && cover.files.is_empty();
                let is_unreached = |function| !self.model.calls().is_reached(index, self.model.reach(), function);
                cover.seems_unused = is_assumed && planned.function.is_some_and(is_unreached);
            }
        }
        Ok(())
    }

    fn is_unbuilt(&self, planned: &Planned) -> bool {
        let Watch::Probe(site) = &planned.mutant.watch else { return false };
        let probe = self.probes.number_of(planned.file, site);
        probe.is_some_and(|probe| self.baselines.iter().any(|baseline| baseline.unbuilt.contains(&probe)))
    }

    /// If every test fails, the cause is likely one that their output shows.
    fn require_a_passing_test(&self) -> Result<()> {
        let has_passed = |baseline: &Baseline| baseline.tests.ids().any(|test| !baseline.tests.get(test).fails);
        for baseline in &self.baselines {
            if let Some(output) = baseline.failure_output.as_ref().filter(|_| !self.baselines.iter().any(has_passed)) {
                bail!(failing_tests(&baseline.job.name(), output));
            }
        }
        Ok(())
    }

    /// Stores the verdicts that are final, and returns the mutants that a later wave may still catch.
    fn judge_wave(
        &self,
        mut waiting: Vec<OpenMutant<'c>>,
        ledger: &mut Ledger,
        is_last: bool,
    ) -> Result<Vec<OpenMutant<'c>>> {
        let judge = Judge {
            copies: &self.copies,
            baselines: &self.baselines,
            fastest: if self.request.plain { StartMode::NewProcess } else { StartMode::SharedImports },
            experience: &self.experience,
            outside_world: RwLock::default(),
        };
        let mut uncaught = Vec::new();
        while !waiting.is_empty() {
            let flaky_before = judge.files_with_flaky_tests();
            let is_final = |mutant: &&OpenMutant| is_last || mutant.verdict.is_settled();
            let judged =
                self.judge_all(&judge, &waiting, |batch| ledger.keep(&self.baselines, batch.iter().filter(is_final)))?;
            // A test may have decided on some mutants before it or a neighbour was found to be flaky. Those are tried
            // again.
            let new_suspects = &judge.files_with_flaky_tests() - &flaky_before;
            let mut unfounded = BTreeSet::new();
            for mutant in judged {
                let tests = mutant.verdict.tests();
                let is_suspect = |&test: &TestRef| {
                    let is_in_suspect_file = judge.file_of(test).is_some_and(|file| new_suspects.contains(&file));
                    judge.experience().is_flaky(test) || (is_in_suspect_file && mutant.verdict.is_settled())
                };
                if !tests.is_empty() && tests.iter().all(is_suspect) {
                    unfounded.insert(mutant.planned.key);
                } else if !mutant.verdict.is_settled() {
                    uncaught.push(mutant);
                }
            }
            waiting.retain(|mutant| unfounded.contains(&mutant.planned.key));
            ledger.withdraw(&waiting)?;
        }
        uncaught.sort_by_key(|mutant| (mutant.planned.file, mutant.planned.mutant.range.start));
        Ok(uncaught)
    }

    /// Uses every core, and hands the mutants to `on_judged` as they are done.
    fn judge_all(
        &self,
        judge: &Judge,
        mutants: &[OpenMutant<'c>],
        mut on_judged: impl FnMut(&[OpenMutant<'c>]) -> Result<()>,
    ) -> Result<Vec<OpenMutant<'c>>> {
        let _stage = tracing::info_span!("judge mutants", mutants = mutants.len()).entered();
        self.progress.begin("testing mutants", mutants.len());
        let queue = &Queue::new(mutants);
        let (sender, receiver) = mpsc::channel();
        std::thread::scope(|scope| {
            let mut threads = Vec::new();
            for sender in std::iter::repeat_n(sender, self.worker_count().min(mutants.len())) {
                let work = self.work.sibling()?;
                work.list("targets", mutated_paths(&self.model.index, self.plan))?;
                self.copies.leave_switched_in(&work)?;
                let (deadline, progress) = (self.request.deadline, self.progress);
                let worker = move || Worker::new(work, deadline, progress);
                threads.push(scope.spawn(move || queue.work_through(judge, worker(), sender, progress)));
            }
            let mut judged = Vec::new();
            while let Ok(first) = receiver.recv() {
                let batch: Vec<_> = [first].into_iter().chain(receiver.try_iter()).collect();
                on_judged(&batch).inspect_err(|_| queue.close())?;
                judged.extend(batch);
            }
            for thread in threads {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            }
            Ok(judged)
        })
    }

    /// A server holds on to what its whole run uses, so a second one could not work beside it.
    fn worker_count(&self) -> usize {
        let has_shared_resource = self.baselines.iter().any(|baseline| baseline.shared_resource.is_some());
        if has_shared_resource { 1 } else { rayon::current_num_threads() }
    }

    fn diagnostics(&self, sources: &BTreeSet<FileId>) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        let known = self.experience.lock().unwrap_or_else(PoisonError::into_inner);
        for baseline in &self.baselines {
            let tests: BTreeSet<_> = known.unreliable(baseline).into_iter().collect();
            for test in tests.into_iter().map(|test| baseline.tests.get(test)) {
                let fault = if test.fails { "fails without any mutant" } else { "is flaky" };
                diagnostics.push(Diagnostic::new(&test.name, format!("{fault}, and was left out")));
            }
            for notice in &baseline.notices {
                if !diagnostics.contains(notice) {
                    diagnostics.push(notice.clone());
                }
            }
            if let Some(resource) = &baseline.shared_resource {
                tracing::info!("mutants ran one at a time, as {} uses {resource}", baseline.job.name());
            }
        }
        let cure = "write a test for it, have the tests import it and not a build or an installed copy, or give --cmd";
        for &file in sources {
            let is_loaded = self.baselines.iter().any(|baseline| baseline.covers.of_source(file).is_some());
            let is_unbuilt = || self.plan.mutants.iter().any(|it| it.file == file && self.is_unbuilt(it));
            if !is_loaded && !is_unbuilt() && !self.candidates.is_known_to_run(file) {
                let path = &*self.model.index.file(file).path;
                diagnostics.push(Diagnostic::new(path, format!("is loaded by no test; {cure}")));
            }
        }
        diagnostics
    }
}

fn planned<'p>(mutants: &[OpenMutant<'p>]) -> Vec<&'p Planned> {
    mutants.iter().map(|mutant| mutant.planned).collect()
}

fn mutated_paths<'i>(index: &'i Index, plan: &Plan) -> impl Iterator<Item = &'i str> {
    plan.sources.keys().map(|&file| &*index.file(file).path)
}

/// Under a limit, each function gets its first mutant before any gets its second.
fn spread(mut mutants: Vec<OpenMutant>, limit: Option<usize>) -> Vec<OpenMutant> {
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
