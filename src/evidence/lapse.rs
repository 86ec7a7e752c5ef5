//! The one rule for when measured evidence stops holding.
//!
//! All evidence was produced by tests. A test is *stale* once it may behave otherwise than when the store was last
//! written: it is new or edited, or something that it loads, reads or runs has changed. Then nothing that it showed is
//! known any more, and nothing is known of what it does not run.

use std::sync::OnceLock;

use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::changes::{Changes, Rewording};
use super::earlier::KeptTexts;
use super::measured::{Coverage, Judged, Key, Measured, Status, Traced, place_of};
use super::model::Model;
use super::readers::{self, Reading};
use super::selection::{NothingObserved, Reliability, has_read_a_change, outdated_functions};
use crate::analysis::calls::search::Reach;
use crate::analysis::select::{Changed, Extent, Parts, Selection, changed_functions};
use crate::analysis::trail::Trail;
use crate::scan::index::{FileId, FunctionId, Index};

/// Answers, for each kind of evidence, whether it still holds.
#[derive(Default)]
pub struct Lapse {
    /// The files whose text is new.
    edited_files: FxHashSet<FileId>,
    /// The tests among them.
    edited_tests: Suspects,
    /// The tests that may take another path than the one on record.
    stale: Suspects,
    /// Those of them in which any case may do so, and not only the cases that ran an edited function.
    stale_in_every_case: FxHashSet<FileId>,
    /// The stale tests for runs with a mutant, which may lead a test into code that it does not run otherwise.
    stale_with_mutant: Suspects,
    has_lost_tests: bool,
    /// The ids of the functions that may behave otherwise than when tests ran them.
    pub changed_functions: RoaringBitmap,
    /// The changed files of data that concern only the tests and cases that read them.
    pub changed_data: Vec<String>,
    pub rewordings: Vec<Rewording>,
}

/// Some tests, and all that they may do now.
#[derive(Default)]
pub struct Suspects {
    tests: FxHashSet<FileId>,
    runs: OnceLock<Reach>,
    loads: OnceLock<Trail>,
}

impl Suspects {
    pub fn new(tests: FxHashSet<FileId>) -> Self {
        Self { tests, ..Self::default() }
    }

    pub fn may_run(&self, model: &Model, function: FunctionId) -> bool {
        if self.tests.is_empty() {
            return false;
        }
        let calls = model.calls();
        calls.is_reached(
            &model.index,
            self.runs.get_or_init(|| calls.reach(self.tests.iter().copied(), true)),
            function,
        )
    }

    pub fn may_load(&self, model: &Model, file: FileId) -> bool {
        if self.tests.is_empty() {
            return false;
        }
        let imports = model.imports();
        self.loads.get_or_init(|| Trail::forward(imports, self.tests.iter().copied(), |_| true)).has(file.into())
    }
}

/// What a mutant or a line is part of.
#[derive(Clone, Copy)]
pub enum Owner {
    Function(FunctionId),
    /// The code of a file that lies outside functions.
    File(FileId),
}

impl Lapse {
    pub fn since(measured: &Measured, kept: KeptTexts, model: &Model) -> Self {
        let _stage = tracing::info_span!("lapse").entered();
        let (index, changes) = (&*model.index, Changes::since(measured, kept, model));
        if changes.is_empty() {
            return Self::default();
        }
        // A trace tells exactly which tests ran a function, unless its result may have been shared between them.
        let reliability = Reliability::of(measured);
        let (traceable, untraceable): (Vec<_>, Vec<_>) =
            changed_functions(&changes.changed).iter().partition(|&&function| reliability.is_traced(model, function));
        let mut stale_in_every_case = may_be_affected(model, &without_functions(&changes.changed, &traceable));
        stale_in_every_case.extend(reliability.tests_beyond_the_scan(measured, model, &untraceable));
        let mut may_run_an_edit = may_be_affected(model, &only_functions(index, &traceable));
        let changed_data = readers::traced_files(&changes.changed);
        may_run_an_edit.extend(changes.changed.values().filter_map(|it| it.parts()?.may_read.as_ref()).flatten());

        let reworded: FxHashSet<_> = changes.rewordings.iter().map(|rewording| rewording.old_key).collect();
        let places: FxHashSet<_> = traceable.iter().map(|&function| place_of(index, function)).collect();
        let edited = (outdated_functions(measured, model) - measured.ids_where(|key, _| reworded.contains(&key)))
            | measured.ids_where(|_, coverage| places.contains(&coverage.place));
        let disturbed = changed_for_every_case(measured, model, &changes.changed, &untraceable);
        let mut stale = FxHashSet::default();
        for (test, file) in index.runnable() {
            let traced = measured.tests.get(&*file.path);
            if traced.is_some_and(|traced| {
                !traced.functions.is_disjoint(&disturbed)
                    || !traced.outside_cases.is_disjoint(&edited)
                    || has_read_a_change(traced, &changes.changed)
                    || changed_data.iter().any(|path| traced.reading(path) == Reading::Whole)
            }) {
                stale_in_every_case.insert(test);
            }
            let has_run_an_edit = traced.is_some_and(|traced| {
                !traced.functions.is_disjoint(&edited) || changed_data.iter().any(|path| traced.reads.contains(path))
            });
            if has_run_an_edit || (may_run_an_edit.contains(&test) && !traced.is_some_and(|it| it.is_exact)) {
                stale.insert(test);
            }
        }
        stale.extend(&stale_in_every_case);
        let whole_files = changes.changed.iter().filter(|(_, extent)| extent.parts().is_none());
        let edited_files: FxHashSet<_> = whole_files.filter_map(|(path, _)| index.find(path)).collect();
        let edited_tests = edited_files.iter().copied().filter(|&file| index.file(file).is_runnable()).collect();
        Self {
            edited_tests: Suspects::new(edited_tests),
            edited_files,
            stale_with_mutant: Suspects::new(stale.union(&may_run_an_edit).copied().collect()),
            stale: Suspects::new(stale),
            stale_in_every_case,
            has_lost_tests: changes.has_deleted_files,
            changed_functions: edited,
            changed_data,
            rewordings: changes.rewordings,
        }
    }

    /// Whether a test would do again what is on record.
    pub fn trace_holds(&self, index: &Index, test: FileId, traced: &Traced) -> bool {
        !traced.has_lapsed && traced.digest == index.file(test).facts.digest && !self.stale.tests.contains(&test)
    }

    /// Whether that is so for each of its cases that passed, and that ran none of [`Self::changed_functions`].
    pub fn cases_hold(&self, index: &Index, test: FileId, traced: &Traced) -> bool {
        traced.cases_hold && traced.digest == index.file(test).facts.digest && !self.stale_in_every_case.contains(&test)
    }

    /// The ids of the functions that traced tests still run: all on a trace that holds, and of any other, those which
    /// the unedited test calls itself.
    pub fn still_run(&self, measured: &Measured, model: &Model) -> RoaringBitmap {
        let (index, mut ids, mut doubted_ids) = (&*model.index, RoaringBitmap::new(), RoaringBitmap::new());
        let mut doubted_traces = FxHashMap::default();
        for (path, traced) in &measured.tests {
            let Some(test) = is_current(index, path, traced.digest) else { continue };
            if self.trace_holds(index, test, traced) {
                ids |= &traced.functions;
            } else {
                doubted_ids |= &traced.functions;
                doubted_traces.insert(test, &traced.functions);
            }
        }
        doubted_ids -= &ids;
        for (function, &key) in index.function_ids().zip(model.keys()) {
            let Some(id) = measured.id_of(key).filter(|&id| doubted_ids.contains(id)) else { continue };
            let has_run_it = |test: FileId| doubted_traces.get(&test).is_some_and(|functions| functions.contains(id));
            if model.calls().callers(index, function).iter().any(|caller| has_run_it(caller.file)) {
                ids.insert(id);
            }
        }
        ids
    }

    /// Whether a function still runs, when it is not known under which test it did.
    pub fn untraced_run_holds(&self, model: &Model, function: FunctionId, coverage: &Coverage) -> bool {
        if self.stale.tests.is_empty() && !self.has_lost_tests {
            return true;
        }
        let (index, calls) = (&*model.index, model.calls());
        if !self.stale.may_run(model, function) {
            return !coverage.was_reached || calls.is_reached(index, model.reach(), function);
        }
        let is_unedited_test = |file: FileId| index.file(file).is_runnable() && !self.edited_files.contains(&file);
        calls.callers(index, function).iter().any(|caller| is_unedited_test(caller.file))
    }

    /// Whether a function that no test ran is still run by none.
    pub fn miss_holds(&self, model: &Model, function: FunctionId) -> bool {
        !self.stale.may_run(model, function)
    }

    /// Whether the lines that no test ran are still run by none. The lines of code that still runs belong to its text,
    /// so only a new or edited test puts them in doubt.
    pub fn missed_lines_hold(&self, model: &Model, owner: Owner, still_runs: bool) -> bool {
        let suspects = if still_runs { &self.edited_tests } else { &self.stale };
        match owner {
            Owner::Function(function) => !suspects.may_run(model, function),
            Owner::File(file) => !suspects.may_load(model, file),
        }
    }

    /// A kill holds as long as its killer does. That no test catches a mutant holds as long as all tests do that may.
    pub fn verdict_holds(&self, model: &Model, owner: Owner, judged: &Judged) -> bool {
        let stale = &self.stale_with_mutant;
        let holds = |(name, digest): &(String, u64)| {
            is_current(&model.index, name, *digest).is_some_and(|test| !stale.tests.contains(&test))
        };
        let may_be_met = match owner {
            Owner::Function(function) if !judged.is_in_signature => stale.may_run(model, function),
            Owner::Function(function) => stale.may_load(model, model.index.file_of(function)),
            Owner::File(file) => stale.may_load(model, file),
        };
        match judged.status {
            Status::NotRun => false,
            Status::Unviable => !may_be_met,
            // Its killer is not known, so it may have been any test.
            Status::Killed | Status::Timeout if judged.tests.is_empty() => !may_be_met && !self.has_lost_tests,
            Status::Killed | Status::Timeout => judged.tests.iter().all(holds),
            Status::Survived | Status::Uncovered => !may_be_met && judged.tests.iter().all(holds),
        }
    }
}

/// The ids of the functions whose change concerns every case of a test that ran them, as it is more than an edit of a
/// function that traces account for.
fn changed_for_every_case(
    measured: &Measured,
    model: &Model,
    changed: &Changed,
    untraceable: &[FunctionId],
) -> RoaringBitmap {
    let index = &*model.index;
    let places: FxHashSet<_> = untraceable.iter().map(|&function| place_of(index, function)).collect();
    let mut keys = FxHashSet::<Key>::default();
    for (path, extent) in changed {
        let files = extent.parts().map_or(Vec::from_iter(index.find(path)), |parts| parts.modules.clone());
        keys.extend(files.into_iter().flat_map(|file| index.functions_of(file)).map(|id| model.keys()[id.index()]));
        if let (Extent::Whole, Some(version)) = (extent, measured.files.get(path)) {
            keys.extend(&version.functions);
        }
    }
    measured.ids_where(|key, coverage| keys.contains(&key) || places.contains(&coverage.place))
}

/// The same changes, but for some functions, which must be sorted.
fn without_functions(changed: &Changed, functions: &[FunctionId]) -> Changed {
    let mut rest = changed.clone();
    for extent in rest.values_mut() {
        if let Extent::Parts(parts) = extent {
            parts.functions.retain(|function| functions.binary_search(function).is_err());
            // A test that is chosen only to load a file is no staler than any other.
            parts.may_fail_to_load.clear();
        }
    }
    rest
}

fn only_functions(index: &Index, functions: &[FunctionId]) -> Changed {
    let mut changed = Changed::new();
    for in_file in functions.chunk_by(|&a, &b| index.file_of(a) == index.file_of(b)) {
        let parts = Parts { functions: in_file.to_vec(), includes_readers: true, ..Parts::default() };
        changed.insert(index.function(in_file[0]).0.path.to_string(), Extent::Parts(parts));
    }
    changed
}

/// The tests that `affected` would name for these changes if nothing had been measured.
fn may_be_affected(model: &Model, changed: &Changed) -> FxHashSet<FileId> {
    if changed.is_empty() {
        return FxHashSet::default();
    }
    Selection::new(&model.analysis, &NothingObserved, changed).tests.into_iter().collect()
}

/// The file of a test, given as `FILE` or `FILE::CASE`, if it still has this text.
pub fn is_current(index: &Index, test: &str, digest: u64) -> Option<FileId> {
    index.find(test.split("::").next().unwrap_or(test)).filter(|&file| index.file(file).facts.digest == digest)
}

/// Finds the present owner of each stored mutant. One whose function or file was edited has none.
pub struct Owners<'m> {
    index: &'m Index,
    functions: FxHashMap<Key, FunctionId>,
    files: FxHashMap<u64, FileId>,
}

impl<'m> Owners<'m> {
    pub fn new(model: &'m Model) -> Self {
        let index = &*model.index;
        let files = index.sources().map(|(id, file)| (file.facts.digest, id)).collect();
        Self { index, functions: model.keys().iter().copied().zip(index.function_ids()).collect(), files }
    }

    pub fn of(&self, judged: &Judged) -> Option<Owner> {
        if let Some(&function) = self.functions.get(&judged.owner) {
            return Some(Owner::Function(function));
        }
        match &judged.file {
            Some(path) => is_current(self.index, path, judged.owner),
            None => self.files.get(&judged.owner).copied(),
        }
        .map(Owner::File)
    }
}
