//! How the trace of one job goes into the store.

mod calls;
mod lines;

use std::collections::BTreeMap;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::trace::Trace;
use crate::evidence::cases::{CaseResult, Cases};
use crate::evidence::measured::{self, Measured, State};
use crate::evidence::model::Model;
use crate::evidence::{self, record};
use crate::execution::events::Case;
use crate::execution::job::Job;
use crate::execution::outcomes::Conclusion;
use crate::scan::index::{File, FileId, FunctionId};

/// What a run knows of a job beyond its trace.
pub struct Circumstances {
    /// The run was of the whole project, so what it did not see is no longer so.
    pub replaces_all: bool,
    /// The files that the runner does not take for tests.
    pub uncollected: Vec<FileId>,
    /// The tests that a run of the whole project does not include.
    pub outside_the_run: Vec<FileId>,
}

struct Recording<'r> {
    trace: &'r Trace,
    model: &'r Model,
    job: &'r Job<'r>,
    circumstances: Circumstances,
    /// The test files that ran to their end. Sorted.
    complete: Vec<FileId>,
    state: State,
    at: String,
}

pub fn record(trace: &Trace, model: &Model, job: &Job, circumstances: Circumstances) -> Result<()> {
    let (state, at) = (measured::state(job.index), evidence::now());
    let recording = Recording { trace, model, job, circumstances, complete: trace.complete_tests(job), state, at };
    let tests = trace.tests_with_evidence(job, &recording.complete);
    let has_only_a_status = !job.abilities().reports_cases && !trace.outcomes.has_reports();
    let has_passed_unseen = has_only_a_status && trace.outcomes.conclusion(job) == Conclusion::Passed;
    record::write(model, &[], |contents| {
        recording.add_results(&mut contents.cases);
        if tests.is_empty() && !has_passed_unseen {
            return;
        }
        recording.add_functions(&mut contents.measured);
        let updates = recording.add_tests(contents, &tests);
        recording.add_lines(contents, &updates);
        record::note_data(&mut contents.measured, job.index, trace.read.values().flat_map(BTreeMap::keys));
        contents.measured.shared_reads.extend(trace.shared_reads.iter().cloned());
        record::settle(contents, model);
    })
}

impl Recording<'_> {
    fn is_complete(&self, test: FileId) -> bool {
        self.complete.binary_search(&test).is_ok()
    }

    /// The sources of which it is known whether they ran. Where those of a package were not loaded at all, its tests
    /// may have run a build or an installed copy.
    fn watched_sources(&self) -> Vec<FileId> {
        let index = self.job.index;
        let part = |file: &File| (file.package, file.language);
        let watched: FxHashSet<_> = self.trace.loaded.iter().map(|&file| part(index.file(file))).collect();
        let sources = index.sources().filter(|(_, file)| watched.contains(&part(file)) && file.facts.problem.is_none());
        sources.map(|(id, _)| id).collect()
    }

    fn add_results(&self, stored: &mut Cases) {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for &Case { ref file, ref name, outcome, seconds } in &self.trace.outcomes.cases {
            let Some(test) = self.job.index.find(file) else { continue };
            let result = CaseResult { outcome, seconds, state: self.state, at: self.at.clone(), is_flaky: false };
            by_file.entry(test).or_default().push((name.clone(), result));
        }
        for (test, cases) in by_file {
            let file = self.job.index.file(test);
            if let Some(earlier) = stored.results.get_mut(&*file.path).filter(|_| self.is_complete(test)) {
                let left_out = self.trace.left_out.get(&test).into_iter().flatten();
                let names: FxHashSet<_> = cases.iter().map(|(name, _)| name).chain(left_out).collect();
                earlier.cases.retain(|name, _| names.contains(name));
            }
            stored.add_results(&file.path, file.facts.digest, cases);
        }
    }

    fn add_functions(&self, measured: &mut Measured) {
        let (trace, model, index) = (self.trace, self.model, self.job.index);
        let untraced: FxHashSet<&FunctionId> =
            trace.ran.get(&None).iter().flat_map(|it| it.calls.values()).flatten().collect();
        for id in self.watched_sources().into_iter().flat_map(|file| index.functions_of(file)) {
            let (file, function) = index.function(id);
            let coverage = measured.coverage_mut(model.keys()[id.index()]).describe(&file.path, function);
            // With the same state, an earlier job of this run has already started it afresh.
            if self.circumstances.replaces_all && coverage.state != self.state {
                (coverage.ran_untraced, coverage.shared, coverage.may_have_run) = (false, false, false);
            }
            coverage.ran_untraced |= untraced.contains(&id);
            coverage.shared |= trace.shared.contains(&id);
            coverage.may_have_run |= trace.text_taken.contains(&id);
            coverage.was_reached = model.calls().is_reached(index, model.reach(), id);
            // A run of some tests leaves the rows of the functions that it tells nothing new of.
            if self.circumstances.replaces_all || !coverage.was_watched() {
                (coverage.state, coverage.at) = (self.state, self.at.as_str().into());
            }
        }
    }
}
