//! Which functions the tests of one job ran, and how that goes into the store.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::run::Options;
use crate::ecosystems::Language;
use crate::evidence::measured::{self, CaseResult, Measured, Traced, place_of};
use crate::evidence::model::Model;
use crate::evidence::{self, record};
use crate::execution::events::{self, Case, Event};
use crate::execution::instrumentation::{Probe, ProbePlace};
use crate::execution::job::{Job, Purpose};
use crate::execution::outcomes::{Conclusion, Outcomes};
use crate::execution::process::{self, Ending, Group};
use crate::execution::work::Work;
use crate::scan::index::{File, FileId, FunctionId, Index};
use crate::scan::{lines, syntax};
use crate::workspace::progress::Progress;
use crate::workspace::read;

/// What the processes of one job reported.
#[derive(Default)]
pub struct Trace {
    pub outcomes: Outcomes,
    /// By test, and under `None` what ran for no test in particular.
    ran: BTreeMap<Option<FileId>, FxHashSet<FunctionId>>,
    /// Likewise, the files of data that were opened.
    read: BTreeMap<Option<FileId>, BTreeSet<String>>,
    shared: FxHashSet<FunctionId>,
    /// Functions whose text was taken, and may have run where that cannot be seen.
    escaped: FxHashSet<FunctionId>,
    pub loaded: FxHashSet<FileId>,
}

/// What a probe stands at the start of. The functions' probes are numbered first, and the files' own follow those.
enum Probed {
    Function(FunctionId),
    File(FileId),
}

impl Probed {
    fn probe(self, index: &Index) -> Probe {
        let number = match self {
            Self::Function(id) => id.index(),
            Self::File(id) => index.function_ids().len() + id.index(),
        };
        Probe::Numbered(number as u32)
    }

    fn by_number(index: &Index, number: u32) -> Option<Self> {
        match (number as usize).checked_sub(index.function_ids().len()) {
            None => Some(Self::Function(FunctionId::new(number as usize))),
            Some(file) => (file < index.files.len()).then_some(Self::File(FileId::new(file))),
        }
    }
}

/// Gives each source of a language a copy with probes.
pub fn add_probes(index: &Index, language: Language, work: &Work) -> Result<()> {
    let is_wanted = |file: &File| file.language == language && file.facts.problem.is_none();
    let sources: Vec<_> = index.sources().filter(|(_, file)| is_wanted(file)).collect();
    sources.par_iter().try_for_each(|&(id, file)| {
        let Ok(text) = read::read_text(&index.root.join(&*file.path)) else { return Ok(()) };
        if lines::digest(&text) != file.facts.digest {
            bail!("{} changed while gapscan was reading it; try again", file.path);
        }
        if let Some(copy) = language.ecosystem().watched_copy(&file.path, &text, id.index(), &file.facts.functions) {
            return work.swap(&file.path, &copy);
        }
        let mut probes = Vec::new();
        for function in index.functions_of(id) {
            probes.push((ProbePlace::StartOf(index.function(function).1), Probed::Function(function).probe(index)));
        }
        probes.push((ProbePlace::StartOfFile, Probed::File(id).probe(index)));
        match language.ecosystem().with_probes(&file.path, &text, &probes) {
            Some(copy) => work.swap(&file.path, &copy),
            None => Ok(()),
        }
    })
}

fn function_at(index: &Index, mark: events::Mark) -> Option<FunctionId> {
    let file = index.files.get(mark.file_number())?;
    let place = file.language.ecosystem().function_at(&file.facts.functions, mark.position())?;
    Some(index.functions_of(FileId::new(mark.file_number())).start().plus(place))
}

impl Trace {
    pub fn of(job: &Job, work: &Work, options: &Options, progress: &Progress) -> Result<Self> {
        let (index, mut trace) = (job.index, Self::default());
        work.list("sources", index.files.iter().map(|it| if it.role == syntax::Role::Source { &*it.path } else { "" }))?;
        for mut command in job.commands(job.named_tests(), Purpose::Measure, work)? {
            let limit = options.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if limit == Some(Duration::ZERO) {
                trace.outcomes.ending = Some(Ending::TimedOut);
                break;
            }
            process::redirect(&mut command, (!options.shows_output).then_some(work))?;
            let ending = Group::spawn(&mut command)?.wait(limit, progress)?;
            events::take(work, &index.root, |event| trace.add(index, event));
            trace.outcomes.note_ending(job, ending);
        }
        if matches!(trace.outcomes.ending, Some(Ending::Exit(_))) && trace.outcomes.cases.is_empty() {
            job.check_installed()?;
        }
        Ok(trace)
    }

    fn add(&mut self, index: &Index, event: Event) {
        match self.outcomes.note(event) {
            Some(Event::Call { file, line, name, test, shared }) => {
                let Some(file) = index.find(&file).filter(|&file| index.file(file).role == syntax::Role::Source) else {
                    return;
                };
                self.loaded.insert(file);
                let functions = &index.file(file).facts.functions;
                let next = functions.partition_point(|function| function.line < line);
                let is_listed = functions.get(next).is_some_and(|function| function.name() == name);
                let function = is_listed.then(|| index.functions_of(file).start().plus(next));
                self.add_call(index.find(&test), function, shared);
            }
            Some(Event::Probe { probe, test, shared }) => {
                let mut function = None;
                match Probed::by_number(index, probe) {
                    Some(Probed::Function(id)) => function = Some(id),
                    Some(Probed::File(id)) => {
                        self.loaded.insert(id);
                    }
                    None => {}
                }
                self.add_call(index.find(&test), function, shared);
            }
            Some(Event::Ran(ran)) => {
                let files = ran.lines.iter().map(|mark| mark.file_number()).filter(|&it| it < index.files.len());
                self.loaded.extend(files.map(FileId::new));
                self.add_call(index.find(&ran.test), None, false);
                for mark in ran.calls {
                    self.add_call(index.find(&ran.test), function_at(index, mark), ran.shared);
                }
            }
            Some(Event::TextTaken { calls }) => {
                self.escaped.extend(calls.into_iter().filter_map(|mark| function_at(index, mark)));
            }
            Some(Event::Escaped { probe }) => {
                if let Some(Probed::Function(id)) = Probed::by_number(index, probe) {
                    self.escaped.insert(id);
                }
            }
            Some(Event::Read { file, test }) if index.others.contains(&file) => {
                self.read.entry(index.find(&test)).or_default().insert(file);
            }
            _ => {}
        }
    }

    fn add_call(&mut self, test: Option<FileId>, function: Option<FunctionId>, is_shared: bool) {
        self.ran.entry(test).or_default().extend(function);
        self.shared.extend(function.filter(|_| is_shared));
    }

    /// The test files of which every case ran to its end. Sorted.
    pub fn complete_tests(&self, job: &Job) -> Vec<FileId> {
        if self.outcomes.is_partial && job.runner().is_none() {
            return Vec::new();
        }
        if job.abilities().reports_cases || self.outcomes.has_reports() {
            return self.outcomes.complete_tests(job);
        }
        // Any other runner may have stopped anywhere, unless it passed.
        match self.outcomes.conclusion(job) {
            Conclusion::Passed if job.runner().is_some() || job.abilities().takes_files => job.tests.clone(),
            Conclusion::Passed => self.ran.keys().flatten().copied().collect(),
            _ => Vec::new(),
        }
    }

    /// The test files that add evidence: the complete ones, and those that ran as far as the user's command asked.
    fn tests_with_evidence(&self, job: &Job, complete: &[FileId]) -> BTreeSet<FileId> {
        let mut tests: BTreeSet<_> = complete.iter().copied().collect();
        let has_finished = matches!(self.outcomes.conclusion(job), Conclusion::Passed | Conclusion::Failed);
        if has_finished && job.runner().is_none() && !self.outcomes.was_abandoned() {
            match self.outcomes.has_reports() {
                true if !self.outcomes.is_partial => {}
                true => tests.extend(self.outcomes.cases.iter().filter_map(|case| job.index.find(&case.file))),
                false => tests.extend(self.ran.keys().flatten()),
            }
        }
        tests
    }

    /// `uncollected` are files that the runner does not take for tests. With `replaces_all`, the run was of the whole
    /// project, so what it did not see is no longer so.
    pub fn record(
        &self,
        measured: &mut Measured,
        model: &Model,
        job: &Job,
        uncollected: &[FileId],
        replaces_all: bool,
    ) {
        let complete = self.complete_tests(job);
        let tests = self.tests_with_evidence(job, &complete);
        record::catch_up(measured, model);
        self.record_results(measured, job.index, &complete);
        let has_only_a_status = !job.abilities().reports_cases && !self.outcomes.has_reports();
        let has_passed_unseen = has_only_a_status && self.outcomes.conclusion(job) == Conclusion::Passed;
        if tests.is_empty() && !has_passed_unseen {
            return;
        }
        self.record_functions(measured, model, replaces_all);
        let blank = Traced { state: measured::state(job.index), at: evidence::now(), ..Traced::default() };
        for test in tests {
            let is_complete = complete.binary_search(&test).is_ok();
            self.record_test(measured, model, job, test, Traced { is_complete, ..blank.clone() });
        }
        for file in uncollected.iter().map(|&test| job.index.file(test)) {
            let traced = Traced { digest: file.facts.digest, is_uncollected: true, ..blank.clone() };
            measured.tests.insert(file.path.to_string(), traced);
        }
        record::note_data(measured, job.index, self.read.values().flatten());
        record::settle(measured, model);
    }

    fn record_functions(&self, measured: &mut Measured, model: &Model, replaces_all: bool) {
        let (index, state, at) = (&*model.index, measured::state(&model.index), evidence::now());
        // Where a package's sources were not loaded at all, its tests may have run a build or an installed copy.
        let part = |file: &File| (file.package, file.language);
        let watched: FxHashSet<_> = self.loaded.iter().map(|&file| part(index.file(file))).collect();
        let sources = index.sources().filter(|(_, file)| watched.contains(&part(file)) && file.facts.problem.is_none());
        for function in sources.flat_map(|(id, _)| index.functions_of(id)) {
            let coverage = measured.functions.entry(model.keys()[function.index()]).or_default();
            // With the same state, an earlier job of this run has already started it afresh.
            if replaces_all && coverage.state != state {
                (coverage.ran_untraced, coverage.shared, coverage.may_have_run) = (false, false, false);
            }
            coverage.ran_untraced |= self.ran.get(&None).is_some_and(|ran| ran.contains(&function));
            coverage.shared |= self.shared.contains(&function);
            coverage.may_have_run |= self.escaped.contains(&function);
            coverage.was_reached = model.calls().is_reached(index, model.reach(), function);
            (coverage.place, coverage.state, coverage.at) = (place_of(index, function), state, at.clone());
        }
    }

    fn record_test(&self, measured: &mut Measured, model: &Model, job: &Job, test: FileId, blank: Traced) {
        let (file, is_complete) = (job.index.file(test), blank.is_complete);
        let traced = measured.tests.entry(file.path.to_string()).or_default();
        if is_complete || traced.digest != file.facts.digest || traced.has_lapsed {
            let has_attribution = self.outcomes.has_reports() || self.ran.keys().any(Option::is_some);
            // A test that fails stops short of what it would run.
            let has_gone_all_the_way = is_complete && !self.outcomes.has_failed(&file.path);
            *traced = Traced {
                digest: file.facts.digest,
                is_exact: has_gone_all_the_way && has_attribution && !self.loaded.is_empty(),
                command: job.command_to_remember().filter(|_| is_complete),
                ..blank
            };
        }
        let ran = self.ran.get(&Some(test)).into_iter().flatten();
        traced.functions.extend(ran.map(|&function| model.keys()[function.index()]));
        traced.functions.sort_unstable();
        traced.functions.dedup();
        traced.reads.extend(self.read.get(&Some(test)).into_iter().flatten().cloned());
    }

    fn record_results(&self, measured: &mut Measured, index: &Index, complete: &[FileId]) {
        let (state, at) = (measured::state(index), evidence::now());
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for Case { file, name, outcome, seconds } in &self.outcomes.cases {
            let Some(test) = index.find(file) else { continue };
            let result = CaseResult { outcome: *outcome, seconds: *seconds, state, at: at.clone(), is_flaky: false };
            by_file.entry(test).or_default().push((name.clone(), result));
        }
        for (test, cases) in by_file {
            let file = index.file(test);
            if complete.binary_search(&test).is_ok()
                && let Some(earlier) = measured.results.get_mut(&*file.path)
            {
                let names: FxHashSet<_> = cases.iter().map(|(name, _)| name).collect();
                earlier.cases.retain(|name, _| names.contains(name));
            }
            record::add_results(measured, &file.path, file.facts.digest, cases);
        }
    }
}
