//! A changed template or file of data that tests were seen to read concerns those tests, whatever the code suggests.

use roaring::RoaringBitmap;

use super::measured::Traced;
use super::model::Model;
use super::selection::NothingObserved;
use crate::analysis::select::{Changed, Extent, Parts, Selection};
use crate::ecosystems::Language;
use crate::scan::facts::Sym;
use crate::scan::index::{File, FileId};
use crate::workspace::paths;

/// Leaves it to the traces who is concerned by the changed files whose readers are all on record.
pub fn narrow(model: &Model, changed: &mut Changed) {
    let mut traceable = changed.clone();
    traceable.retain(|path, extent| is_traceable(model, path, extent));
    if traceable.is_empty() {
        return;
    }
    let inferred = Selection::new(&model.analysis, &NothingObserved, &traceable);
    for path in traceable.into_keys() {
        let is_on_record = |&test: &FileId| are_reads_on_record(model, model.index.file(test), &path);
        let (may_read, tests): (Vec<_>, Vec<_>) = inferred.tests.iter().copied().partition(is_on_record);
        let reasons = if tests.is_empty() { Vec::new() } else { inferred.reasons.clone() };
        let parts = Parts { may_read: Some(may_read), tests, reasons, includes_readers: true, ..Parts::default() };
        changed.insert(path, Extent::Parts(parts));
    }
}

fn is_template(model: &Model, path: &str) -> bool {
    let (index, graph) = (&model.index, model.imports());
    Language::ALL.into_iter().any(|language| graph.links(language).why_any_test_may_read(index, graph, path).is_some())
}

/// Code may ask whether a file exists without opening it, so one that is gone is not traceable.
fn is_traceable(model: &Model, path: &str, extent: &Extent) -> bool {
    let (index, measured) = (&model.index, model.measured());
    let is_read = |traced: &Traced| traced.reading_cases.is_some() && traced.reads.contains(path);
    let is_for_tools = || index.languages().settings_of(path).is_some() || index.layout.is_doctest(path);
    measured.files.contains_key(path)
        && index.others.contains(path)
        && index.languages().of(path).is_none()
        && !measured.shared_reads.contains(path)
        && !is_for_tools()
        && (extent.parts().is_none() || is_template(model, path))
        && measured.tests.values().any(is_read)
}

/// Another program, or a library that is not written in the test's language, opens files unseen. A test that names a
/// file of data may hand it to one.
fn are_reads_on_record(model: &Model, test: &File, path: &str) -> bool {
    let names_it = test.facts.named_files.contains(&Sym::of(paths::file_name(path)));
    let Some(traced) = model.measured().tests.get(&*test.path) else { return false };
    (traced.reading_cases.is_some() || traced.is_uncollected)
        && !test.facts.starts_process
        && traced.spawning_cases.as_ref().is_none_or(RoaringBitmap::is_empty)
        && (!names_it || traced.reads.contains(path) || is_template(model, path))
}

/// The changed files that [`narrow`] has left to the traces.
pub fn traced_files(changed: &Changed) -> Vec<String> {
    let is_traced = |extent: &Extent| extent.parts().is_some_and(|parts| parts.may_read.is_some());
    changed.iter().filter(|(_, extent)| is_traced(extent)).map(|(path, _)| path.clone()).collect()
}

/// How much of a test file has read something.
#[derive(PartialEq)]
pub enum Reading {
    Nothing,
    Cases,
    /// It was read outside the cases, so that any of them may rely on it.
    Whole,
}

impl Traced {
    pub fn reading(&self, path: &str) -> Reading {
        if !self.reads.contains(path) {
            Reading::Nothing
        } else if self.reading_cases.as_ref().is_some_and(|cases| cases.contains_key(path)) {
            Reading::Cases
        } else {
            Reading::Whole
        }
    }

    pub fn cases_reading(&self, paths: &[String]) -> RoaringBitmap {
        let Some(cases) = &self.reading_cases else { return RoaringBitmap::new() };
        paths.iter().filter_map(|path| cases.get(path)).flatten().copied().collect()
    }

    /// Notes that a case read a file, or with `None`, that code outside the cases did.
    pub fn add_read(&mut self, path: &str, case: Option<u32>) {
        let is_whole = self.reading(path) == Reading::Whole;
        self.reads.insert(path.into());
        let Some(cases) = &mut self.reading_cases else { return };
        match case.filter(|_| !is_whole) {
            Some(case) => _ = cases.entry(path.into()).or_default().insert(case),
            None => _ = cases.remove(path),
        }
    }

    /// Gives the cases that read files other ids, and forgets the reads of those that get none.
    pub fn renumber_reading_cases(&mut self, new_id: impl Fn(u32) -> Option<u32>) {
        let Some(by_path) = &mut self.reading_cases else { return };
        by_path.retain(|path, cases| {
            *cases = cases.iter().filter_map(|&case| new_id(case)).collect();
            if cases.is_empty() {
                self.reads.remove(path);
            }
            !cases.is_empty()
        });
    }
}
