//! What the tests of one job ran: functions by case, and lines by test file.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rayon::prelude::*;
use roaring::RoaringTreemap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::run::Options;
use crate::ecosystems::Language;
use crate::evidence::measured::Outcome;
use crate::execution::events::{self, Event, Mark, Ran};
use crate::execution::job::{Job, Purpose};
use crate::execution::outcomes::{Conclusion, Outcomes};
use crate::execution::process::{self, Ending, Group};
use crate::execution::work::Work;
use crate::scan::index::{File, FileId, FunctionId, Index};
use crate::scan::lines;
use crate::scan::syntax::Role;
use crate::workspace::error::Diagnostic;
use crate::workspace::progress::Progress;
use crate::workspace::read;

/// What the processes of one job reported.
#[derive(Default)]
pub struct Trace {
    pub outcomes: Outcomes,
    /// By test, and under `None` what ran for no test in particular.
    pub ran: BTreeMap<Option<FileId>, Seen>,
    /// What ran on import or in a long-lived fixture.
    pub shared: FxHashSet<FunctionId>,
    pub shared_lines: RoaringTreemap,
    /// Functions whose text was taken, and may have run where that cannot be seen.
    pub text_taken: FxHashSet<FunctionId>,
    pub loaded: FxHashSet<FileId>,
    pub watches_spawns: bool,
    /// By test, the names of the cases that started a process.
    pub spawners: BTreeMap<Option<FileId>, BTreeSet<String>>,
    /// The files of data that were opened, by test, each with the names of the cases that did so.
    pub read: BTreeMap<Option<FileId>, BTreeMap<String, BTreeSet<String>>>,
    /// Those of them on which any test may rely.
    pub shared_reads: BTreeSet<String>,
    /// By test, the names of the cases that were not to run, and did not.
    pub left_out: BTreeMap<FileId, FxHashSet<String>>,
    pub notices: Vec<Diagnostic>,
    functions_by_mark: FxHashMap<Mark, Option<FunctionId>>,
}

/// What one test file ran.
#[derive(Default)]
pub struct Seen {
    /// By the name of the case, which is empty outside cases. A function may be listed twice.
    pub calls: FxHashMap<String, Vec<FunctionId>>,
    /// Their [`Mark`]s.
    pub lines: RoaringTreemap,
}

/// Leaves for the shims all that they need to watch the jobs' code.
pub fn prepare(index: &Index, jobs: &[Job], options: &Options, work: &Work) -> Result<()> {
    work.list("sources", index.files.iter().map(|file| if file.role == Role::Source { &*file.path } else { "" }))?;
    let mut left_out = Vec::new();
    for (&test, names) in &options.cases_left_out {
        left_out.extend(names.iter().map(|name| format!("{}::{name}", index.file(test).path)));
    }
    work.list("cases_left_out", left_out.iter())?;
    for language in Language::ALL {
        if language.ecosystem().uses_probes() && jobs.iter().any(|job| job.may_run(language)) {
            write_watched_copies(index, language, work)?;
        }
    }
    Ok(())
}

fn write_watched_copies(index: &Index, language: Language, work: &Work) -> Result<()> {
    let is_wanted = |file: &File| file.language == language && file.facts.problem.is_none();
    let sources: Vec<_> = index.sources().filter(|(_, file)| is_wanted(file)).collect();
    sources.par_iter().try_for_each(|&(id, file)| {
        let Ok(text) = read::read_text(&index.root.join(&*file.path)) else { return Ok(()) };
        if lines::digest(&text) != file.facts.digest {
            bail!("{} changed while gapscan was reading it; try again", file.path);
        }
        match language.ecosystem().watched_copy(&file.path, &text, id.index(), &file.facts.functions) {
            Some(copy) => work.swap(&file.path, &copy),
            None => Ok(()),
        }
    })
}

fn function_at(index: &Index, mark: Mark) -> Option<FunctionId> {
    let id = mark.file(index)?;
    let file = index.file(id);
    let place = file.language.ecosystem().function_at(&file.facts.functions, mark.position())?;
    Some(index.functions_of(id).start().plus(place))
}

impl Trace {
    pub fn of(job: &Job, work: &Work, options: &Options, progress: &Progress) -> Result<Self> {
        let (index, mut trace) = (job.index, Self::default());
        for mut command in job.commands(job.named_tests(), Purpose::Measure, work)? {
            let limit = options.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if limit == Some(Duration::ZERO) {
                trace.outcomes.ending = Some(Ending::TimedOut);
                break;
            }
            process::redirect(&mut command, (!options.shows_output).then_some(work))?;
            let ending = Group::spawn(&mut command)?.wait(limit, progress)?;
            let _stage = tracing::info_span!("read events").entered();
            events::take(work, &index.root, |event| trace.add(index, event));
            trace.outcomes.note_ending(job, ending);
        }
        if matches!(trace.outcomes.ending, Some(Ending::Exit(_))) && trace.outcomes.cases.is_empty() {
            job.check_installed()?;
        }
        trace.set_aside_cases_left_out(index, &options.cases_left_out);
        Ok(trace)
    }

    fn add(&mut self, index: &Index, event: Event) {
        match self.outcomes.note(event) {
            Some(Event::Ran(ran)) => self.add_ran(index, ran),
            Some(Event::Notice { file, message }) => self.notices.push(Diagnostic::new(file, message)),
            Some(Event::WatchesSpawns {}) => self.watches_spawns = true,
            Some(Event::Spawned { test, case }) => {
                self.spawners.entry(index.find(&test)).or_default().insert(case);
            }
            Some(Event::TextTaken { calls }) => {
                self.text_taken.extend(calls.into_iter().filter_map(|mark| function_at(index, mark)));
            }
            Some(Event::Read { file, test, case, shared, calls }) if index.others.contains(&file) => {
                let mut callers = calls.into_iter().filter_map(|mark| function_at(index, mark));
                let test = index.find(&test);
                if shared || test.is_none() || callers.any(|function| index.function(function).1.memoizes) {
                    self.shared_reads.insert(file.clone());
                }
                self.read.entry(test).or_default().entry(file).or_default().insert(case);
            }
            _ => {}
        }
    }

    fn add_ran(&mut self, index: &Index, Ran { test, case, shared, calls, lines }: Ran) {
        let seen = self.ran.entry(index.find(&test)).or_default();
        let functions = seen.calls.entry(if shared { String::new() } else { case }).or_default();
        for mark in calls {
            let Some(function) = *self.functions_by_mark.entry(mark).or_insert_with(|| {
                self.loaded.extend(mark.file(index));
                function_at(index, mark)
            }) else {
                continue;
            };
            functions.push(function);
            self.shared.extend(shared.then_some(function));
        }
        let seen_lines = if shared { &mut self.shared_lines } else { &mut seen.lines };
        for mark in lines {
            if seen_lines.insert(mark.into()) {
                self.loaded.extend(mark.file(index));
            }
        }
    }

    /// A runner may report such cases as skipped, which is no outcome of theirs. One that ran all the same counts.
    fn set_aside_cases_left_out(&mut self, index: &Index, names: &BTreeMap<FileId, Vec<String>>) {
        self.left_out = names.iter().map(|(&test, names)| (test, names.iter().cloned().collect())).collect();
        for case in self.outcomes.cases.iter().filter(|case| case.outcome != Outcome::Skipped) {
            if let Some(left_out) = index.find(&case.file).and_then(|test| self.left_out.get_mut(&test)) {
                left_out.remove(&case.name);
            }
        }
        self.left_out.retain(|_, names| !names.is_empty());
        self.outcomes.cases.retain(|case| {
            !index.find(&case.file).and_then(|test| self.left_out.get(&test)).is_some_and(|it| it.contains(&case.name))
        });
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
    pub fn tests_with_evidence(&self, job: &Job, complete: &[FileId]) -> BTreeSet<FileId> {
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
}
