//! Which tests a change must run. What cannot be known widens the answer, and a reason says so.
//!
//! A test is selected for any of four reasons:
//!
//! 1. It depends on a file that changed as a whole, or on another of the [`starts`].
//! 2. It may run or load what a change within a file concerns: see [`parts`].
//! 3. It was measured to use a changed file.
//! 4. No test seems to use some changed code, but this one might in a way that gapscan cannot see: see [`unknown`].

mod bindings;
mod blind_spots;
mod namers;
mod parts;
mod reasons;
mod starts;
mod unknown;
mod widening;

use std::collections::{BTreeMap, BTreeSet};

use super::Analysis;
use super::imports::{ImportGraph, Why};
use super::resolve::tree::ImportNode;
use super::trail::Trail;
use crate::scan::index::{FileId, FunctionId, Index};
use crate::scan::outline::DefId;
use starts::Starts;

/// By path, how much of the file changed.
pub type Changed = BTreeMap<String, Extent>;

#[derive(Clone)]
pub enum Extent {
    Whole,
    Parts(Parts),
}

/// All that a change within one file can make behave otherwise, in that file or in others.
#[derive(Clone, Default)]
pub struct Parts {
    /// These may, when they are called.
    pub functions: Vec<FunctionId>,
    /// These may, as soon as they are loaded.
    pub modules: Vec<FileId>,
    /// These may, when calls lead to them. A module stands for code that has all of its exports in hand.
    pub definitions: Vec<(FileId, DefId)>,
    /// These test files may.
    pub tests: Vec<FileId>,
    /// And these tests of types, which no runner collects.
    pub uncollected_tests: Vec<FileId>,
    /// More of the file's code changed than functions.
    pub is_beyond_functions: bool,
    /// Loading these files may now fail, so at least one test must load each.
    pub may_fail_to_load: Vec<FileId>,
    /// The code that imports the file as data, or has its name in a string, is among the above if it is concerned.
    pub includes_readers: bool,
    /// No test sees the file by convention. The code that has its name in a string is among the above.
    pub is_unseen: bool,
    /// That holds for the code that has its name in a string, but not for what imports it or was seen to read it.
    pub includes_namers: bool,
    /// It is data whose readers were measured. These tests may read it too, unless their traces are exact.
    pub may_read: Option<Vec<FileId>>,
    /// Why it concerns more than one would think. Each names a file.
    pub reasons: Vec<String>,
}

impl Extent {
    pub fn parts(&self) -> Option<&Parts> {
        if let Self::Parts(parts) = self { Some(parts) } else { None }
    }
}

/// The functions that may behave otherwise when they are called. Sorted.
pub fn changed_functions(changed: &Changed) -> Vec<FunctionId> {
    let all = changed.values().filter_map(Extent::parts).flat_map(|parts| &parts.functions);
    all.copied().collect::<BTreeSet<_>>().into_iter().collect()
}

/// The tests that a change concerns.
#[derive(Default)]
pub struct Concerned {
    pub whole: Vec<FileId>,
    /// Those in which it concerns only the cases that run a changed function.
    pub in_part: Vec<FileId>,
}

impl Concerned {
    pub fn whole(tests: Vec<FileId>) -> Self {
        Self { whole: tests, in_part: Vec::new() }
    }

    fn is_empty(&self) -> bool {
        self.whole.is_empty() && self.in_part.is_empty()
    }

    fn add(&mut self, mut more: Self) {
        self.whole.append(&mut more.whole);
        self.in_part.append(&mut more.in_part);
    }
}

/// What runs of the tests have shown, which may narrow or widen what the code alone suggests.
pub trait Observations {
    /// The tests that ran or read a file that changed as a whole.
    fn tests_that_used(&self, changed: &Changed) -> Vec<FileId>;

    /// The tests that a change to these functions' bodies concerns, if anything was measured.
    fn tests_of(&self, functions: &[FunctionId]) -> Option<Concerned>;

    /// The tests that were seen to read a file, and the suspects of which that is not known for certain.
    fn tests_reading(&self, path: &str, suspects: &[FileId]) -> Concerned;

    /// Leaves out the suspects of which it is known for certain whether they run these functions.
    fn narrow(&self, functions: &[FunctionId], suspects: Vec<FileId>) -> Concerned;

    /// Of tests that may start a process, keeps those that do, and in part those of which only some cases do.
    fn narrow_spawners(&self, tests: Vec<FileId>) -> Concerned;

    /// Whether a changed file is on the disk. The index cannot tell a deleted file from one that is ignored.
    fn exists(&self, index: &Index, path: &str) -> bool;
}

pub struct Selection<'m> {
    pub analysis: &'m Analysis,
    /// The analysis's graph lacks the changed files that are deleted or were not listed.
    own_graph: Option<ImportGraph>,
    starts: Starts,
    trail: Trail,
    /// Sorted.
    pub tests: Vec<FileId>,
    /// Those of them in which only the cases that run a changed function are concerned. Sorted.
    pub in_part: Vec<FileId>,
    pub reasons: Vec<String>,
}

/// One link of the chain from a test to a change.
pub struct Step<'s> {
    pub path: &'s str,
    /// Why the file before depends on this one.
    pub why: Why,
}

/// What every step of a selection works from.
#[derive(Clone, Copy)]
struct Inputs<'i> {
    analysis: &'i Analysis,
    index: &'i Index,
    /// It has every changed file, even a deleted one.
    graph: &'i ImportGraph,
    observed: &'i dyn Observations,
    changed: &'i Changed,
}

fn all_tests(index: &Index) -> impl Iterator<Item = FileId> {
    index.runnable().map(|(id, _)| id)
}

impl<'m> Selection<'m> {
    pub fn new(analysis: &'m Analysis, observed: &dyn Observations, changed: &Changed) -> Self {
        let _stage = tracing::info_span!("select").entered();
        let index = &*analysis.index;
        let own_graph = graph_with_absent_files(analysis, changed);
        let graph = own_graph.as_ref().unwrap_or_else(|| analysis.imports());
        let inputs = Inputs { analysis, index, graph, observed, changed };

        let mut reasons = Vec::new();
        let starts = Starts::find(inputs, &mut reasons);
        let trail = Trail::backward(graph, starts.nodes.iter().copied(), |_| true);
        reasons.extend(reasons::of_assumptions(index, graph, &trail));
        let mut concerned = Concerned::whole(trail.found.iter().filter_map(|node| node.as_test(index)).collect());
        concerned.add(parts::tests(inputs, &starts, &mut reasons));
        let mut measured = measured_users(inputs, &concerned.whole, &mut reasons);
        concerned.whole.append(&mut measured);
        for doubt in unknown::doubts(inputs, &starts) {
            concerned.add(doubt.tests);
            reasons.push(doubt.reason);
        }
        parts::make_sure_of_loading(inputs, &mut concerned, &mut reasons);
        let whole: BTreeSet<_> = concerned.whole.into_iter().collect();
        let in_part = &concerned.in_part.into_iter().collect::<BTreeSet<_>>() - &whole;
        let tests: Vec<_> = whole.union(&in_part).copied().collect();

        if tests.is_empty() {
            let more = reasons::of_nothing(index, changed, &reasons);
            reasons.extend(more);
        } else if !tests.is_empty() && tests.len() == index.runnable().count() && !starts.is_widened {
            reasons.push(reasons::of_everything(index, graph, changed, &trail));
        }
        let in_part = in_part.into_iter().collect();
        Self { analysis, own_graph, starts, trail, tests, in_part, reasons: reasons::capped(reasons) }
    }

    pub fn graph(&self) -> &ImportGraph {
        self.own_graph.as_ref().unwrap_or_else(|| self.analysis.imports())
    }

    pub fn nearest_test(&self) -> Option<FileId> {
        let mut found = self.trail.found.iter().filter_map(|node| node.as_code(&self.analysis.index));
        found.find(|file| self.tests.binary_search(file).is_ok())
    }

    /// The shortest chain of files from a test to what makes it selected, without the test itself.
    pub fn chain(&self, test: FileId) -> Option<Vec<Step<'_>>> {
        if !self.trail.has(test.into()) {
            return None;
        }
        let graph = self.graph();
        let mut steps = Vec::new();
        // A hub is not shown. The reason for depending on it passes to the file behind it.
        let mut why_of_hub = None;
        let mut start = ImportNode::from(test);
        for step in self.trail.steps(test.into()) {
            let why = why_of_hub.take().unwrap_or(step.why);
            if graph.is_file(step.node) {
                steps.push(Step { path: graph.tree.path(step.node), why });
            } else {
                why_of_hub = Some(why);
            }
            start = step.node;
        }
        if let Some(cause) = self.starts.cause_of(start) {
            steps.push(Step { path: graph.tree.path(cause.node), why: cause.why });
        }
        Some(steps)
    }
}

/// An import graph that also has the changed files which the walk did not list, if there are any.
fn graph_with_absent_files(analysis: &Analysis, changed: &Changed) -> Option<ImportGraph> {
    let index = &*analysis.index;
    let is_listed = |path: &str| index.find(path).is_some() || index.others.contains(path);
    let absent: Vec<_> = changed.keys().map(String::as_str).filter(|path| !is_listed(path)).collect();
    (!absent.is_empty()).then(|| ImportGraph::new(index, analysis.tree().with_absent(&absent).into()))
}

/// The tests that were measured to run or read a changed file.
fn measured_users(
    Inputs { index, observed, changed, .. }: Inputs,
    selected: &[FileId],
    reasons: &mut Vec<String>,
) -> Vec<FileId> {
    let mut tests = observed.tests_that_used(changed);
    tests.retain(|&test| index.file(test).is_runnable());
    let selected: BTreeSet<_> = selected.iter().collect();
    if let Some(&test) = tests.iter().find(|test| !selected.contains(test)) {
        let path = &index.file(test).path;
        reasons.push(format!("{path} was measured to run or read what changed, though no import leads there."));
    }
    tests
}
