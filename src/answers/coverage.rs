//! `gapscan coverage`: the lines that ran and those that did not, of a project or of a change.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Project, View, percentage};
use crate::analysis::change::Edit;
use crate::evidence::diff::Change;
use crate::evidence::lines::{CountedLine, LineState, Owner, SourceLines};
use crate::evidence::model::Model;
use crate::evidence::verdicts::Evidence;
use crate::scan::index::{FileId, FunctionId};
use crate::workspace::error::Diagnostic;

/// What stands for a name where code is in no function.
pub const TOP_LEVEL: &str = "(top level)";

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    /// Keep to this folder or file
    pub path: Option<PathBuf>,
    /// A git ref: keep to the lines that differ from its merge base with HEAD, committed or not
    pub since: Option<String>,
}

#[derive(Serialize)]
pub struct Coverage<'m> {
    pub total: usize,
    pub ran: usize,
    /// `None` if nothing was measured, although there is code.
    pub percent: Option<f64>,
    pub files: Vec<FileCoverage<'m>>,
    /// The code of which it is not known what ran. Its lines are in none of the counts.
    pub unmeasured: Vec<Unmeasured<'m>>,
    pub diagnostics: Vec<Diagnostic>,
    #[serde(skip)]
    pub is_of_a_change: bool,
    /// Says that nothing differs from `since`.
    #[serde(skip)]
    pub notice: Option<String>,
}

#[derive(Serialize)]
pub struct FileCoverage<'m> {
    pub file: &'m str,
    pub total: usize,
    pub ran: usize,
    pub missed: Vec<u32>,
    /// All the lines that count, in order.
    #[serde(skip)]
    pub lines: Vec<Line<'m>>,
    /// Its measured functions, or those that a change touched.
    #[serde(skip)]
    pub functions: Vec<Called<'m>>,
}

pub struct Line<'m> {
    pub number: u32,
    pub ran: bool,
    /// The name of its function.
    pub within: &'m str,
}

pub struct Called<'m> {
    pub name: &'m str,
    pub line: u32,
    pub ran: bool,
}

#[derive(Serialize)]
pub struct Unmeasured<'m> {
    pub file: &'m str,
    pub line: u32,
    pub name: &'m str,
}

pub fn answer<'m>(project: &Project<'m>, request: &Request) -> Result<Coverage<'m>> {
    let view = project.view(request.path.as_deref())?;
    let Some(since) = &request.since else { return Ok(of_sources(&view, view.sources().map(|file| (file, None)))) };
    let change = Change::read(&view.model.index, Some(since))?;
    Ok(Coverage { notice: change.notice(), ..of_edits(&view, &change.edits(&view.model.index)?) })
}

pub fn of_edits<'m>(view: &View<'m>, edits: &[Edit]) -> Coverage<'m> {
    let shown = edits.iter().filter(|edit| view.shows(&view.model.index.file(edit.file).path));
    Coverage { is_of_a_change: true, ..of_sources(view, shown.map(|edit| (edit.file, Some(edit)))) }
}

fn of_sources<'m, 'e>(view: &View<'m>, sources: impl Iterator<Item = (FileId, Option<&'e Edit>)>) -> Coverage<'m> {
    let model = view.model;
    // Parsing is the slow part, and needs none of the model's lazy parts, for which threads would wait.
    let sources: Vec<_> = sources.map(|(file, edit)| Counted { model, file, edit }).collect();
    let worth_parsing: Vec<_> = sources.iter().map(|source| source.is_worth_parsing().then_some(source.file)).collect();
    let parsed: Vec<_> = worth_parsing.par_iter().map(|&file| SourceLines::read(&model.index, file?)).collect();

    let (mut files, mut unmeasured) = (Vec::new(), Vec::new());
    for (counted, source) in sources.iter().zip(parsed) {
        let (coverage, mut unknown) = counted.coverage(source.as_ref());
        files.extend(Some(coverage).filter(|coverage| coverage.total > 0));
        unmeasured.append(&mut unknown);
    }
    let (total, ran) = (files.iter().map(|file| file.total).sum(), files.iter().map(|file| file.ran).sum());
    let percent = if total > 0 { Some(percentage(ran, total)) } else { unmeasured.is_empty().then_some(100.0) };
    Coverage {
        total,
        ran,
        percent,
        files,
        unmeasured,
        diagnostics: view.diagnostics(),
        is_of_a_change: false,
        notice: None,
    }
}

/// A source, or with an edit only what that changed.
struct Counted<'m, 'e> {
    model: &'m Model,
    file: FileId,
    edit: Option<&'e Edit>,
}

impl<'m> Counted<'m, '_> {
    fn is_worth_parsing(&self) -> bool {
        self.edit.is_some() || self.model.lines().knows(self.model, self.file)
    }

    fn coverage(&self, source: Option<&SourceLines>) -> (FileCoverage<'m>, Vec<Unmeasured<'m>>) {
        let (model, file) = (self.model, self.model.index.file(self.file));
        let mut lines = Vec::new();
        if let Some(source) = source {
            lines.extend(source.lines.iter().zip(model.lines().states(model, self.file, source)));
            lines.retain(|(line, state)| *state != LineState::NotCounted && self.includes(line));
        }
        // A function counts whole or not at all. To count only its lines that are known would flatter the figure.
        let mut unknown: BTreeSet<Option<usize>> = self.functions_without_lines().map(Some).collect();
        unknown.extend(lines.iter().filter(|(_, state)| *state == LineState::Unknown).map(|(line, _)| line.function));
        let is_unreadable = source.is_none() && file.facts.excluded.is_none() && unknown.is_empty();
        if is_unreadable && self.edit.is_some_and(|edit| edit.lines.iter().any(|lines| !lines.is_empty())) {
            unknown.insert(None);
        }

        let name_of = |place: Option<usize>| place.map_or(TOP_LEVEL, |at| &*file.facts.functions[at].qualified_name);
        let first_unknown = lines.iter().find(|(line, state)| line.function.is_none() && *state == LineState::Unknown);
        let line_of = |place: Option<usize>| match place {
            Some(place) => file.facts.functions[place].line,
            None => first_unknown.map_or(1, |(line, _)| line.line),
        };
        let mut unmeasured: Vec<_> =
            unknown.iter().map(|&it| Unmeasured { file: &file.path, line: line_of(it), name: name_of(it) }).collect();
        unmeasured.sort_by_key(|code| code.line);

        lines.retain(|(line, _)| !unknown.contains(&line.function));
        let lines: Vec<_> = (lines.iter())
            .map(|(line, state)| Line {
                number: line.line,
                ran: *state == LineState::Ran,
                within: name_of(line.function),
            })
            .collect();
        let missed: Vec<_> = lines.iter().filter(|line| !line.ran).map(|line| line.number).collect();
        let (total, ran) = (lines.len(), lines.len() - missed.len());
        (FileCoverage { file: &file.path, total, ran, missed, lines, functions: self.calls() }, unmeasured)
    }

    /// A changed line within a longer statement stands for that statement.
    fn includes(&self, line: &CountedLine) -> bool {
        let Some(edit) = self.edit else { return true };
        let is_changed = |lines: &Range<u32>| {
            let later = &edit.lines[edit.lines.partition_point(|changed| changed.end <= lines.start)..];
            later.iter().take_while(|changed| changed.start < lines.end).any(|changed| !changed.is_empty())
        };
        is_changed(&(line.line..line.line + 1)) || line.more_lines.iter().any(is_changed)
    }

    fn functions(&self) -> impl Iterator<Item = FunctionId> {
        let index = &self.model.index;
        let is_included = |id: &FunctionId| self.edit.is_none_or(|edit| edit.touched.binary_search(id).is_ok());
        index.functions_of(self.file).filter(is_included).filter(|&id| index.function(id).1.excluded.is_none())
    }

    /// Their places among the functions of the file.
    fn functions_without_lines(&self) -> impl Iterator<Item = usize> {
        let first = self.model.index.functions_of(self.file).start();
        let lacks_lines = |&id: &FunctionId| self.model.lines().unit(self.model, Owner::Function(id)).is_none();
        self.functions().filter(lacks_lines).map(move |id| id.index() - first.index())
    }

    fn calls(&self) -> Vec<Called<'m>> {
        let called = |id| {
            let (function, evidence) = (self.model.index.function(id).1, self.model.fresh().evidence(id)?);
            Some(Called { name: &function.qualified_name, line: function.line, ran: evidence != Evidence::NeverRan })
        };
        self.functions().filter_map(called).collect()
    }
}

impl FileCoverage<'_> {
    /// The missed lines, joined where no line between them ran or belongs to another function.
    pub fn missed_runs(&self) -> impl Iterator<Item = &[Line<'_>]> {
        self.lines.chunk_by(|a, b| a.ran == b.ran && a.within == b.within).filter(|run| !run[0].ran)
    }
}
