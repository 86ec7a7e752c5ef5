//! `affected --run --verify`: runs the selection and then the rest, and says which failures the selection missed.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Project;
use super::affected::Affected;
use super::changed::Changes;
use crate::evidence::failed_before::failed_before;
use crate::evidence::model::{Model, Stored};
use crate::evidence::tally::Tally;
use crate::execution::measure::resume::Note;
use crate::execution::measure::run::{self, Options, TestRun};
use crate::scan::index::{FileId, Index};

#[derive(Default, Serialize, Deserialize)]
pub struct Verification {
    /// Both parts ran to their end. If not, the selection may have missed more than is listed.
    pub is_complete: bool,
    /// The failures that only the rest showed, each as `FILE::CASE`, or as a folder if its runner names none.
    pub missed: Vec<String>,
    /// Those that are not listed as missed, since the store knew them to fail before the change.
    pub failed_before: Vec<String>,
    pub selected: Part,
    pub rest: Part,
    /// The time of the rest, which a run of the selection alone does not take.
    pub seconds_saved: f64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Part {
    /// A file of which the selection has only some cases counts in both parts.
    pub test_files: usize,
    pub tests: Tally,
    pub passed: bool,
    pub seconds: f64,
}

/// Some test files, each with the names of the cases that are not to run.
type Tests = BTreeMap<String, Vec<String>>;

/// Running the selection changes the store, and so what would be selected. So all is decided before anything runs, and
/// kept from one call to the next if the time runs out.
#[derive(Default, Serialize, Deserialize)]
struct Plan {
    selected: Tests,
    rest: Tests,
    failed_before: Vec<String>,
    /// The failures of the selection, once it has run.
    caught: Option<Vec<String>>,
    has_error: bool,
    report: Verification,
}

/// `all` are the tests of the runner and the shard that are asked for.
pub fn run(
    project: &Project,
    changes: &Changes,
    affected: &Affected,
    all: &[FileId],
    mut options: Options,
) -> Result<(TestRun, Verification)> {
    let (model, index) = (project.model, &*project.model.index);
    let request =
        format!("{:?} {:?} {:?} {:?} {all:?}", changes.files, changes.since, changes.by(project), affected.changed);
    let mut plan = match Note::OfVerification.take(index, &request).filter(|_| options.deadline.is_some()) {
        Some(plan) => plan,
        None => Plan::new(model, changes, affected, all)?,
    };
    let mut ran = TestRun::default();
    if plan.caught.is_none() {
        ran = run_part(project, model, &plan.selected, &mut options, &mut plan.report.selected)?;
        if ran.remaining > 0 {
            ran.remaining += plan.rest.len();
        } else {
            plan.note_selection(&ran);
        }
    }
    if let Some(caught) = plan.caught.clone() {
        let afterwards = model.with(Stored::read(&index.root, index.rules));
        let rest = run_part(project, &afterwards, &plan.rest, &mut options, &mut plan.report.rest)?;
        plan.note_rest(&rest, &caught);
        ran = plan.joined(ran, rest, caught);
    }
    if ran.remaining > 0 {
        Note::OfVerification.leave(index, &request, &plan)?;
    }
    Ok((ran, plan.report))
}

fn run_part(
    project: &Project,
    model: &Model,
    tests: &Tests,
    options: &mut Options,
    part: &mut Part,
) -> Result<TestRun> {
    let mut by_id: BTreeMap<_, _> =
        tests.iter().filter_map(|(path, names)| Some((model.index.find(path)?, names.clone()))).collect();
    let ids: Vec<_> = by_id.keys().copied().collect();
    by_id.retain(|_, names| !names.is_empty());
    options.cases_left_out = by_id;
    let ran = run::run(model, &ids, options, project.progress)?;
    let seconds = part.seconds + ran.packages.iter().map(|job| job.seconds).sum::<f64>();
    *part = Part {
        test_files: ids.len() - ran.left_out.len(),
        tests: ran.tests,
        passed: ran.passed,
        seconds: (seconds * 1000.0).round() / 1000.0,
    };
    Ok(ran)
}

fn path_of(index: &Index, test: FileId) -> String {
    index.file(test).path.to_string()
}

fn has_error(ran: &TestRun) -> bool {
    ran.packages.iter().any(|job| job.error.is_some())
}

impl Plan {
    fn new(model: &Model, changes: &Changes, affected: &Affected, all: &[FileId]) -> Result<Self> {
        let failed_before = failed_before(model, changes.since.as_deref(), &affected.changed)?;
        let mut plan = Self { failed_before, ..Self::default() };
        let mut wanted = affected.case_choice.wanted_names(model);
        let mut left_out = affected.case_choice.names_left_out(model);
        for &test in all {
            let path = path_of(&model.index, test);
            if affected.ids.binary_search(&test).is_err() {
                plan.rest.insert(path, Vec::new());
                continue;
            }
            let left_out = left_out.remove(&test).unwrap_or_default();
            if !left_out.is_empty() {
                plan.rest.insert(path.clone(), wanted.remove(&test).unwrap_or_default());
            }
            plan.selected.insert(path, left_out);
        }
        plan.report.rest.test_files = plan.rest.len();
        Ok(plan)
    }

    fn note_selection(&mut self, ran: &TestRun) {
        self.caught = Some(ran.failures.clone());
        self.has_error = has_error(ran);
        // A command that cannot be kept to some files has run the others already.
        for path in ran.done.iter().filter(|path| !self.selected.contains_key(*path)) {
            self.rest.remove(path);
        }
    }

    fn note_rest(&mut self, rest: &TestRun, caught: &[String]) {
        let report = &mut self.report;
        let mut failures: BTreeSet<_> = report.missed.drain(..).chain(report.failed_before.drain(..)).collect();
        failures.extend(rest.failures.iter().filter(|failure| !caught.contains(failure)).cloned());
        failures.extend(rest.packages.iter().filter(|job| job.has_unnamed_failure).map(|job| job.dir.clone()));
        (report.failed_before, report.missed) = failures.into_iter().partition(|it| self.failed_before.contains(it));
        report.is_complete = rest.remaining == 0 && !self.has_error && !has_error(rest);
        report.seconds_saved = report.rest.seconds;
    }

    /// `ran` is what this call did of the selection. That is nothing if an earlier call finished it.
    fn joined(&self, mut ran: TestRun, mut rest: TestRun, caught: Vec<String>) -> TestRun {
        let selected = &self.report.selected;
        rest.failures.retain(|failure| !caught.contains(failure));
        ran.failures = [caught, rest.failures].concat();
        ran.passed = selected.passed && rest.passed;
        ran.tests = Tally {
            passed: selected.tests.passed + rest.tests.passed,
            failed: selected.tests.failed + rest.tests.failed,
            skipped: selected.tests.skipped + rest.tests.skipped,
        };
        ran.remaining = rest.remaining;
        ran.packages.append(&mut rest.packages);
        ran.left_out.append(&mut rest.left_out);
        ran.left_out.sort();
        ran.diagnostics.append(&mut rest.diagnostics);
        ran
    }
}
