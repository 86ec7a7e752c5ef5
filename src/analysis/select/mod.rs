//! Which tests a change must run. What cannot be known widens the answer, and a reason says so.

mod configs;
mod reasons;
mod starts;
mod unknown;

use std::collections::BTreeMap;

use super::Analysis;
use super::imports::{ImportGraph, Why};
use super::resolve::tree::Node;
use super::trail::Trail;
use crate::scan::index::{FileId, FunctionId, Index};
use starts::Starts;

/// By path, how much of the file changed.
pub type Changed = BTreeMap<String, Extent>;

#[derive(Clone)]
pub enum Extent {
    Whole,
    /// Only the bodies of these functions.
    Bodies(Vec<FunctionId>),
}

/// What runs of the tests have shown, which may narrow or widen what the code alone suggests.
pub trait Observations {
    /// The tests that ran or read a file that changed as a whole.
    fn tests_that_used(&self, changed: &Changed) -> Vec<FileId>;

    /// The tests that a change to these functions' bodies concerns, if anything was measured.
    fn tests_of(&self, functions: &[FunctionId]) -> Option<Vec<FileId>>;

    /// Leaves out the tests of which it is known for certain whether they run these functions.
    fn drop_certain(&self, functions: &[FunctionId], tests: &mut Vec<FileId>);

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
    pub reasons: Vec<String>,
}

/// One link of the chain from a test to a change.
pub struct Step<'s> {
    pub path: &'s str,
    /// Why the file before depends on this one.
    pub why: Why,
}

impl<'m> Selection<'m> {
    pub fn new(analysis: &'m Analysis, observed: &dyn Observations, changed: &Changed) -> Self {
        let index = &analysis.index;
        let is_listed = |path: &str| index.find(path).is_some() || index.others.contains(path);
        let absent: Vec<_> = changed.keys().map(String::as_str).filter(|path| !is_listed(path)).collect();
        let own_graph = (!absent.is_empty()).then(|| ImportGraph::new(index, &absent));
        let graph = own_graph.as_ref().unwrap_or_else(|| analysis.imports());
        let starts = Starts::find(index, graph, observed, changed);
        let trail = Trail::backward(graph, starts.nodes.iter().copied(), |_| true);
        let mut reasons = starts.reasons.clone();
        reasons.extend(reasons::of_assumptions(index, graph, &trail));
        let is_test = |node: &Node| index.files.get(*node as usize).is_some_and(|file| file.is_runnable());
        let mut tests: Vec<_> = trail.found.iter().copied().filter(is_test).collect();
        tests.extend(by_function(analysis, observed, changed, &starts, &mut reasons).into_iter().filter(is_test));
        let ran = observed.tests_that_used(changed);
        if let Some(&test) = ran.iter().find(|&&test| is_test(&test) && !trail.has(test)) {
            reasons.push(format!(
                "{} was measured to run or read what changed, though no import leads there.",
                index.file(test).path
            ));
        }
        tests.extend(ran.into_iter().filter(is_test));
        for doubt in unknown::doubts(analysis, observed, graph, changed, &starts) {
            tests.extend(doubt.tests);
            reasons.push(doubt.reason);
        }
        tests.sort_unstable();
        tests.dedup();
        if tests.is_empty() && reasons.is_empty() {
            reasons.extend(reasons::of_nothing(index, changed));
        } else if !tests.is_empty() && tests.len() == index.runnable().count() && !starts.is_widened {
            reasons.push(reasons::of_everything(index, graph, changed, &trail));
        }
        Self { analysis, own_graph, starts, trail, tests, reasons: reasons::capped(reasons) }
    }

    pub fn graph(&self) -> &ImportGraph {
        self.own_graph.as_ref().unwrap_or_else(|| self.analysis.imports())
    }

    pub fn nearest_test(&self) -> Option<FileId> {
        self.trail.found.iter().copied().find(|node| self.tests.binary_search(node).is_ok())
    }

    /// The shortest chain of files from a test to what makes it selected, without the test itself.
    pub fn chain(&self, test: FileId) -> Option<Vec<Step<'_>>> {
        let (graph, mut steps, mut through_hub) = (self.graph(), Vec::new(), None);
        let mut last = self.trail.has(test).then_some(test)?;
        for step in self.trail.steps(test) {
            let why = through_hub.take().unwrap_or(step.why);
            match graph.is_file(step.node) {
                true => steps.push(Step { path: graph.tree.path(step.node), why }),
                false => through_hub = Some(why),
            }
            last = step.node;
        }
        let cause = self.starts.causes.get(&last).filter(|(cause, _)| *cause != last);
        steps.extend(cause.map(|&(cause, why)| Step { path: graph.tree.path(cause), why }));
        Some(steps)
    }
}

/// The tests for the changes that stay within functions.
fn by_function(
    analysis: &Analysis,
    observed: &dyn Observations,
    changed: &Changed,
    starts: &Starts,
    reasons: &mut Vec<String>,
) -> Vec<Node> {
    let bodies =
        changed.values().filter_map(|it| if let Extent::Bodies(functions) = it { Some(functions) } else { None });
    let functions: Vec<_> = bodies.flatten().copied().collect();
    if functions.is_empty() {
        return Vec::new();
    }
    let (index, graph) = (&analysis.index, analysis.imports());
    let mut tests = observed.tests_of(&functions).unwrap_or_else(|| analysis.calls().tests_reaching(index, &functions));
    // Calls cannot be followed into a process, through an import that did not resolve, or to a file that is read.
    let files = functions.iter().map(|&function| index.file_of(function));
    let known = Trail::backward(graph, files, |why| !why.is_assumed());
    let assuming = known.found.iter().flat_map(|&node| graph.needed_by(node));
    let mut blind: Vec<_> =
        assuming.filter(|edge| edge.why.is_assumed() && edge.why != Why::Computed).copied().collect();
    blind.sort_unstable();
    blind.dedup();
    reasons.extend(reasons::of_edges(index, graph, &blind));
    let blind = blind.iter().map(|edge| edge.node).chain(starts.namers_of_functions.iter().copied());
    tests.extend(Trail::backward(graph, blind, Why::is_certain).found);
    tests
}
