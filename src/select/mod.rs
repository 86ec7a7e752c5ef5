//! Which tests a change must run. What cannot be known widens the answer, and a reason says so.

mod configs;
pub mod measured;
mod reasons;
pub mod request;
pub mod shard;
mod starts;
mod unknown;

use std::collections::BTreeMap;

use crate::graph::imports::{ImportGraph, Why};
use crate::graph::trail::Trail;
use crate::index::{FileId, FunctionId};
use crate::model::Model;
use crate::resolve::tree::Node;
use starts::Starts;

/// By path, how much of the file changed.
pub type Changed = BTreeMap<String, Extent>;

#[derive(Clone)]
pub enum Extent {
    Whole,
    /// Only the bodies of these functions.
    Bodies(Vec<FunctionId>),
}

pub struct Selection<'m> {
    pub model: &'m Model,
    /// The model's graph lacks the changed files that are deleted or were not listed.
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
    pub fn new(model: &'m Model, changed: &Changed) -> Self {
        let index = &model.index;
        let is_listed = |path: &str| index.find(path).is_some() || index.others.contains(path);
        let absent: Vec<_> = changed.keys().map(String::as_str).filter(|path| !is_listed(path)).collect();
        let own_graph = (!absent.is_empty()).then(|| ImportGraph::new(index, &absent));
        let graph = own_graph.as_ref().unwrap_or_else(|| model.imports());
        let starts = Starts::find(index, graph, changed);
        let trail = Trail::backward(graph, starts.nodes.iter().copied(), |_| true);
        let mut reasons = starts.reasons.clone();
        reasons.extend(reasons::of_assumptions(index, graph, &trail));
        let is_test = |node: &Node| index.files.get(*node as usize).is_some_and(|file| file.is_runnable());
        let mut tests: Vec<_> = trail.found.iter().copied().filter(is_test).collect();
        tests.extend(by_function(model, changed, &starts, &mut reasons).into_iter().filter(is_test));
        let whole = changed
            .iter()
            .filter(|(_, extent)| matches!(extent, Extent::Whole))
            .filter_map(|(path, _)| index.find(path));
        let mut ran = measured::tests_that_ran(model, whole.flat_map(|file| index.functions_of(file)));
        ran.extend(measured::tests_that_read(model, |path| changed.contains_key(path)));
        if let Some(&test) = ran.iter().find(|&&test| is_test(&test) && !trail.has(test)) {
            reasons.push(format!(
                "{} was measured to run or read what changed, though no import leads there.",
                index.file(test).path
            ));
        }
        tests.extend(ran.into_iter().filter(is_test));
        for doubt in unknown::doubts(model, graph, changed, &starts) {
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
        Self { model, own_graph, starts, trail, tests, reasons: reasons::capped(reasons) }
    }

    pub fn graph(&self) -> &ImportGraph {
        self.own_graph.as_ref().unwrap_or_else(|| self.model.imports())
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
fn by_function(model: &Model, changed: &Changed, starts: &Starts, reasons: &mut Vec<String>) -> Vec<Node> {
    let bodies =
        changed.values().filter_map(|it| if let Extent::Bodies(functions) = it { Some(functions) } else { None });
    let functions: Vec<_> = bodies.flatten().copied().collect();
    if functions.is_empty() {
        return Vec::new();
    }
    let (index, graph) = (&model.index, model.imports());
    let mut tests = measured::tests_of(model, &functions);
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
