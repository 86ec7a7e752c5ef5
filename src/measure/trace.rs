//! Which functions the tests of one job ran, and how that goes into the store.

use super::run::Options;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::record;
use crate::evidence::measured::{self, CaseResult, Measured, Outcome, place_of};
use crate::evidence::{self};
use crate::index::{FileId, FunctionId, Index};
use crate::lang::js::probes::{Site, with_probes};
use crate::lang::{self, Language};
use crate::model::Model;
use crate::progress::Progress;
use crate::runner::events::{self, Case, Event};
use crate::runner::process::{self, Ending, Group};
use crate::runner::work::Work;
use crate::runner::{Job, Purpose};
use crate::walk;

/// What the processes of one job reported.
#[derive(Default)]
pub struct Trace {
    ran: BTreeMap<Option<FileId>, FxHashSet<FunctionId>>,
    shared: FxHashSet<FunctionId>,
    pub loaded: FxHashSet<FileId>,
    pub cases: Vec<Case>,
    is_partial: bool,
    /// The first exit status that is not 0.
    pub ending: Option<Ending>,
}

/// Gives each JavaScript source a copy with probes: its functions' ids, and for the file itself a number after those.
pub fn add_probes(index: &Index, work: &Work) -> Result<()> {
    let sources: Vec<_> =
        index.sources().filter(|(_, it)| it.language == Language::JavaScript && it.facts.problem.is_none()).collect();
    sources.par_iter().filter(|(_, file)| !file.facts.functions.is_empty()).try_for_each(|&(id, file)| {
        let Ok(text) = walk::read_text(&index.root.join(&*file.path)) else { return Ok(()) };
        if lang::lines::digest(&text) != file.facts.digest {
            bail!("{} changed while gapscan was reading it; try again", file.path);
        }
        let functions =
            file.facts.functions.iter().map(|function| Site::of_function(&text, function)).zip(index.functions_of(id));
        let sites = functions.chain([(Site::of_file(&text), index.function_ids().end + id)]);
        work.swap(&file.path, &with_probes(&file.path, &text, sites.map(|(site, probe)| (site, probe.into()))))
    })
}

impl Trace {
    pub fn of(job: &Job, work: &Work, options: &Options, progress: &Progress) -> Result<Self> {
        let (index, mut trace) = (job.index, Self::default());
        for mut command in job.commands((!job.is_whole).then_some(&job.tests), Purpose::Measure, work)? {
            let limit = options.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if limit == Some(Duration::ZERO) {
                trace.ending = Some(Ending::TimedOut);
                break;
            }
            process::redirect(&mut command, (!options.shows_output).then_some(work))?;
            let ending = Group::spawn(&mut command)?.wait(limit, progress)?;
            events::take(work, &index.root, |event| trace.add(index, event));
            let is_fine = ending == Ending::Exit(0) || job.found_no_tests(ending);
            trace.ending = trace.ending.or((!is_fine).then_some(ending));
        }
        if trace.ending.is_some() && trace.cases.is_empty() {
            job.check_installed()?;
        }
        Ok(trace)
    }

    fn add(&mut self, index: &Index, event: Event) {
        let (function, test, shared) = match event {
            Event::Call { file, line, name, test, shared } => {
                let Some(file) = index.find(&file).filter(|&file| index.file(file).role == lang::Role::Source) else {
                    return;
                };
                self.loaded.insert(file);
                let functions = &index.file(file).facts.functions;
                let next = functions.partition_point(|function| function.line < line);
                (
                    functions
                        .get(next)
                        .filter(|it| it.name() == name)
                        .map(|_| index.functions_of(file).start + next as u32),
                    test,
                    shared,
                )
            }
            Event::Probe { probe, test, shared } => {
                self.loaded.extend(
                    probe.checked_sub(index.function_ids().end).filter(|&file| (file as usize) < index.files.len()),
                );
                (index.function_ids().contains(&probe).then_some(probe), test, shared)
            }
            Event::Case(case) => return self.cases.push(case),
            Event::Partial {} => return self.is_partial = true,
            Event::Line { .. } | Event::Loaded { .. } => return,
        };
        self.ran.entry(index.find(&test)).or_default().extend(function);
        self.shared.extend(function.filter(|_| shared));
    }

    /// The test files that ran to their end, or that the runner does not collect at all. Sorted.
    pub fn complete_tests(&self, job: &Job) -> Vec<FileId> {
        let file_of = |case: &Case| job.index.find(&case.file);
        let mut tests: BTreeSet<_> = self.cases.iter().filter_map(file_of).collect();
        match self.ending {
            _ if self.is_partial && job.runner().is_none() => tests.clear(),
            None if job.runner().is_some() || job.takes_files() => tests.extend(&job.tests),
            None => tests.extend(self.ran.keys().flatten()),
            // It was stopped in its last file, or may have been by a flag such as `-x`.
            Some(ending) => {
                let last = self.cases.last().filter(|case| {
                    ending != Ending::Exit(1) || (case.outcome == Outcome::Failed && tests.len() < job.tests.len())
                });
                last.and_then(file_of).into_iter().for_each(|last| _ = tests.remove(&last));
            }
        }
        let broken = self.cases.iter().filter(|case| case.name.is_empty());
        broken.filter_map(file_of).for_each(|file| _ = tests.remove(&file));
        tests.into_iter().collect()
    }

    pub fn record(&self, measured: &mut Measured, model: &Model, job: &Job, complete: &[FileId]) {
        let (index, state, at) = (job.index, measured::state(job.index), evidence::now());
        let key = |function: FunctionId| model.keys()[function as usize];
        let all_ran: FxHashSet<_> = self.ran.values().flatten().copied().collect();
        record::catch_up(measured, model, (complete, &all_ran));

        // Where a package's sources were not loaded at all, its tests may have run a build or an installed copy.
        let part = |file: &crate::index::File| (file.package, file.language == Language::Python);
        let watched: FxHashSet<_> = self.loaded.iter().map(|&file| part(index.file(file))).collect();
        let sources = index.sources().filter(|(_, file)| watched.contains(&part(file)) && file.facts.problem.is_none());
        for function in sources.flat_map(|(id, _)| index.functions_of(id)) {
            let coverage = measured.functions.entry(key(function)).or_default();
            let keeps = coverage.state == state || !job.is_whole;
            let is_untraced = self.ran.get(&None).is_some_and(|ran| ran.contains(&function));
            coverage.ran_untraced = (coverage.ran_untraced && keeps) || is_untraced;
            coverage.shared = (coverage.shared && keeps) || self.shared.contains(&function);
            (coverage.place, coverage.state, coverage.at) = (place_of(index, function), state, at.clone());
        }

        let has_attribution = !self.cases.is_empty() || self.ran.keys().any(Option::is_some);
        let failed: FxHashSet<_> =
            self.cases.iter().filter(|it| it.outcome == Outcome::Failed).map(|it| &*it.file).collect();
        for test in self.ran.keys().flatten().chain(complete).copied().collect::<BTreeSet<_>>() {
            let (file, is_complete) = (index.file(test), complete.binary_search(&test).is_ok());
            let traced = measured.tests.entry(file.path.to_string()).or_default();
            if is_complete || traced.digest != file.facts.digest {
                // A test that fails stops short of what it would run.
                let is_exact =
                    is_complete && has_attribution && !self.loaded.is_empty() && !failed.contains(&*file.path);
                *traced = measured::Traced {
                    digest: file.facts.digest,
                    state,
                    at: at.clone(),
                    functions: Vec::new(),
                    is_complete,
                    is_exact,
                };
            }
            traced.functions.extend(self.ran.get(&Some(test)).into_iter().flatten().map(|&function| key(function)));
            traced.functions.sort_unstable();
            traced.functions.dedup();
        }

        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for Case { file, name, outcome, seconds } in &self.cases {
            let result = CaseResult { outcome: *outcome, seconds: *seconds, state, at: at.clone(), is_flaky: false };
            by_file.entry(index.find(file)).or_default().push((name.clone(), result));
        }
        for (test, cases) in by_file.into_iter().filter_map(|(test, cases)| Some((test?, cases))) {
            let file = index.file(test);
            if let Some(earlier) =
                measured.results.get_mut(&*file.path).filter(|_| complete.binary_search(&test).is_ok())
            {
                let names: FxHashSet<_> = cases.iter().map(|(name, _)| name).collect();
                earlier.cases.retain(|name, _| names.contains(name));
            }
            record::add_results(measured, &file.path, file.facts.digest, cases);
        }
        record::settle(measured, model, state);
    }
}
