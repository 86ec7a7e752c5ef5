//! The one rule for when measured evidence stops holding.
//!
//! All evidence was produced by tests. A test is *stale* once it may behave otherwise than when the store was last
//! written: it is new or edited, or something that it loads, reads or runs has changed. Then nothing that it showed is
//! known any more, and nothing is known of what it does not run.

use rustc_hash::{FxHashMap, FxHashSet};

use super::changes::Changes;
use super::measured::{Coverage, Judged, Key, Measured, Status, Traced};
use super::model::Model;
use super::selection::{NothingObserved, Reliability};
use crate::analysis::calls::search::Reach;
use crate::analysis::select::{Changed, Extent, Selection};
use crate::analysis::trail::Trail;
use crate::scan::index::{FileId, FunctionId, Index};

/// Answers, for each kind of evidence, whether it still holds.
#[derive(Default)]
pub struct Lapse {
    /// The files whose text is new.
    edited_files: FxHashSet<FileId>,
    /// The tests that may take another path than the one on record.
    stale: Stale,
    /// The same, for runs with a mutant, which may lead a test into code that it does not run otherwise.
    stale_with_mutant: Stale,
    has_lost_tests: bool,
}

/// Some tests, and all that they may do now.
#[derive(Default)]
struct Stale {
    tests: FxHashSet<FileId>,
    runs: Option<Reach>,
    loads: Option<Trail>,
}

impl Stale {
    fn new(model: &Model, tests: FxHashSet<FileId>) -> Self {
        if tests.is_empty() {
            return Self::default();
        }
        let runs = model.calls().reach(tests.iter().copied(), true);
        let loads = Trail::forward(model.imports(), tests.iter().copied(), |_| true);
        Self { tests, runs: Some(runs), loads: Some(loads) }
    }

    fn may_run(&self, model: &Model, function: FunctionId) -> bool {
        self.runs.as_ref().is_some_and(|runs| model.calls().is_reached(&model.index, runs, function))
    }
}

/// What a mutant is part of.
#[derive(Clone, Copy)]
pub enum Owner {
    Function(FunctionId),
    /// The code of a file that lies outside functions.
    File(FileId),
}

impl Lapse {
    pub fn since(measured: &Measured, model: &Model) -> Self {
        let (index, changes) = (&*model.index, Changes::since(measured, model));
        if changes.is_empty() {
            return Self::default();
        }
        // A trace tells exactly which tests ran a function, unless its result may have been shared between them.
        let reliability = Reliability::of(measured, model);
        let (traceable, untraceable): (Vec<_>, Vec<_>) =
            changes.functions.iter().partition(|&&function| reliability.is_traced(model, function));
        let mut stale = may_be_affected(model, &changes.whole_files, &untraceable);
        let may_run_an_edit = may_be_affected(model, &[], &traceable);
        stale.extend(reliability.tests_beyond_the_scan(measured, model, &untraceable));

        let current: FxHashSet<_> = model.keys().iter().collect();
        for (test, file) in index.runnable() {
            let traced = measured.tests.get(&*file.path);
            let has_met_a_change = traced.is_some_and(|traced| {
                traced.functions.iter().any(|key| !current.contains(key) || changes.keys_in_whole_files.contains(key))
                    || traced.reads.iter().any(|path| changes.whole_files.binary_search(path).is_ok())
            });
            if has_met_a_change || (may_run_an_edit.contains(&test) && !traced.is_some_and(|traced| traced.is_exact)) {
                stale.insert(test);
            }
        }
        let with_mutant = match measured.mutants.is_empty() {
            true => FxHashSet::default(),
            false => stale.union(&may_run_an_edit).copied().collect(),
        };
        Self {
            edited_files: changes.whole_files.iter().filter_map(|path| index.find(path)).collect(),
            stale: Stale::new(model, stale),
            stale_with_mutant: Stale::new(model, with_mutant),
            has_lost_tests: changes.has_deleted_files,
        }
    }

    /// Whether a test would do again what is on record.
    pub fn trace_holds(&self, index: &Index, test: FileId, traced: &Traced) -> bool {
        !traced.has_lapsed && traced.digest == index.file(test).facts.digest && !self.stale.tests.contains(&test)
    }

    /// The functions that traced tests still run: all on a trace that holds, and of any other, those which the
    /// unedited test calls itself.
    pub fn still_run(&self, measured: &Measured, model: &Model) -> FxHashSet<Key> {
        let (index, mut keys, mut doubted) = (&*model.index, FxHashSet::default(), FxHashMap::<_, Vec<_>>::default());
        for (path, traced) in &measured.tests {
            let Some(test) = is_current(index, path, traced.digest) else { continue };
            if self.trace_holds(index, test, traced) {
                keys.extend(&traced.functions);
                continue;
            }
            for &key in &traced.functions {
                doubted.entry(key).or_default().push(test);
            }
        }
        for (function, key) in model.index.function_ids().zip(model.keys()) {
            let Some(tests) = doubted.get(key).filter(|_| !keys.contains(key)) else { continue };
            if model.calls().callers(index, function).iter().any(|caller| tests.contains(&caller.file)) {
                keys.insert(*key);
            }
        }
        keys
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

    /// A kill holds as long as its killer does. That no test catches a mutant holds as long as all tests do that may.
    pub fn verdict_holds(&self, model: &Model, owner: Owner, judged: &Judged) -> bool {
        let stale = &self.stale_with_mutant;
        let holds = |(name, digest): &(String, u64)| {
            is_current(&model.index, name, *digest).is_some_and(|test| !stale.tests.contains(&test))
        };
        let may_be_met = match owner {
            Owner::Function(function) if !judged.is_in_signature => stale.may_run(model, function),
            Owner::Function(function) => {
                stale.loads.as_ref().is_some_and(|it| it.has(model.index.file_of(function).into()))
            }
            Owner::File(file) => stale.loads.as_ref().is_some_and(|loads| loads.has(file.into())),
        };
        match judged.status {
            Status::NotRun => false,
            // Its killer is not known, so it may have been any test.
            Status::Killed | Status::Timeout if judged.tests.is_empty() => !may_be_met && !self.has_lost_tests,
            Status::Killed | Status::Timeout => judged.tests.iter().all(holds),
            Status::Survived | Status::Uncovered => !may_be_met && judged.tests.iter().all(holds),
        }
    }
}

/// The tests that `affected` would name for these changes if nothing had been measured.
fn may_be_affected(model: &Model, whole_files: &[String], functions: &[FunctionId]) -> FxHashSet<FileId> {
    let mut changed: Changed = whole_files.iter().map(|path| (path.clone(), Extent::Whole)).collect();
    for &function in functions {
        let path = model.index.function(function).0.path.to_string();
        if let Extent::Bodies(bodies) = changed.entry(path).or_insert(Extent::Bodies(Vec::new())) {
            bodies.push(function);
        }
    }
    if changed.is_empty() {
        return FxHashSet::default();
    }
    Selection::new(&model.analysis, &NothingObserved, &changed).tests.into_iter().collect()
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
