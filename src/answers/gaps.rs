//! `gapscan gaps`: the gaps, riskiest first.

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::functions::FunctionRow;
use super::{Project, View};
use crate::analysis::calls::{CallerCount, MAX_CALLERS};
use crate::evidence::diff::Change;
use crate::evidence::model::Model;
use crate::scan::index::FunctionId;
use crate::workspace::error::Diagnostic;
use crate::workspace::git::Git;

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    /// Keep to this folder or file
    pub path: Option<PathBuf>,
    /// A git ref: take all that differs from its merge base with HEAD, committed or not
    pub since: Option<String>,
    /// At most this many
    pub limit: Option<usize>,
}

/// By path, how many recent commits changed a file.
type Churn = FxHashMap<String, u32>;

#[derive(Serialize)]
pub struct Gap<'m> {
    #[serde(flatten)]
    pub function: FunctionRow<'m>,
    pub risk: f64,
    pub reason: String,
    pub factors: Factors,
    /// The gap of which this one is only a helper.
    #[serde(skip)]
    pub helps: Option<FunctionId>,
}

#[derive(Serialize)]
pub struct Gaps<'m> {
    pub total: usize,
    pub gaps: Vec<Gap<'m>>,
    /// The functions that are no gaps, but have lines that never ran. Those with the most come first.
    pub ran_in_part: Vec<FunctionRow<'m>>,
    pub total_ran_in_part: usize,
    pub diagnostics: Vec<Diagnostic>,
    /// Says that nothing differs from `since`.
    #[serde(skip)]
    pub notice: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Factors {
    exported: bool,
    branches: u32,
    callers: usize,
    recent_commits: u32,
}

impl Factors {
    fn of(model: &Model, id: FunctionId, callers: CallerCount, churn: &Churn) -> Self {
        let (file, function) = model.index.function(id);
        Self {
            exported: function.exported,
            branches: function.branches,
            callers: callers.count,
            recent_commits: churn.get(&*file.path).copied().unwrap_or(0),
        }
    }

    /// How much can go wrong, times how many would feel it, times how likely an edit is. In tenths.
    fn risk(self) -> u32 {
        let paths = f64::from(1 + self.branches).sqrt();
        let exposure = if self.exported { 2.0 } else { 1.0 } + (1.0 + self.callers as f64).log2();
        let change = 1.0 + f64::from(1 + self.recent_commits).log2() / 2.0;
        (10.0 * paths * exposure * change).round() as u32
    }

    pub fn words(self) -> String {
        let counted = |number: usize, one: &str, many: &str| match number {
            0 => None,
            1 => Some(format!("1 {one}")),
            _ => Some(format!("{number} {many}")),
        };
        let words = [
            self.exported.then(|| "exported".into()),
            counted(self.branches as usize, "branch", "branches"),
            counted(self.callers, "caller", if self.callers == MAX_CALLERS { "callers or more" } else { "callers" }),
            counted(self.recent_commits as usize, "recent commit", "recent commits"),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

pub fn answer<'m>(project: &Project<'m>, request: &Request) -> Result<Gaps<'m>> {
    let view = project.view(request.path.as_deref())?;
    let index = &view.model.index;
    let (mut functions, mut notice): (Vec<_>, _) = (view.functions().collect(), None);
    if let Some(since) = &request.since {
        let change = Change::read(index, Some(since))?;
        let edits = change.edits(index)?.into_iter().filter(|edit| view.shows(&index.file(edit.file).path));
        (functions, notice) = (edits.flat_map(|edit| edit.touched).collect(), change.notice());
    }
    let gaps = ranked(&view, functions.iter().copied(), &Git::churn(&index.root), request.limit);
    let mut ran_in_part = ran_in_part(view.model, &functions);
    let total_ran_in_part = ran_in_part.len();
    ran_in_part.truncate(request.limit.unwrap_or(usize::MAX));
    Ok(Gaps { ran_in_part, total_ran_in_part, notice, ..gaps })
}

pub fn ran_in_part<'m>(model: &'m Model, functions: &[FunctionId]) -> Vec<FunctionRow<'m>> {
    let is_no_gap_and_ran = |&&id: &&FunctionId| {
        let verdict = model.verdicts().get(id);
        !verdict.gap && verdict.evidence.is_measured()
    };
    let mut rows: Vec<_> = functions.iter().filter(is_no_gap_and_ran).map(|&id| FunctionRow::of(model, id)).collect();
    rows.retain(|row| !row.missed_in_part().is_empty());
    rows.sort_by_key(|row| Reverse(row.missed_in_part().len()));
    rows
}

/// The gaps among `functions`, riskiest first.
pub fn ranked<'m>(
    view: &View<'m>,
    functions: impl Iterator<Item = FunctionId>,
    churn: &Churn,
    limit: Option<usize>,
) -> Gaps<'m> {
    let (model, verdicts) = (view.model, view.model.verdicts());
    let _stage = tracing::info_span!("rank gaps").entered();
    let ids: Vec<_> = functions.filter(|&id| verdicts.get(id).gap).collect();
    let callers = match model.has_graphs() {
        true => model.calls().caller_counts(&model.index, &ids),
        false => vec![CallerCount::default(); ids.len()],
    };
    let rank = |(at, &id)| (Reverse(Factors::of(model, id, callers[at], churn).risk()), id, at);
    let mut by_risk: Vec<(_, _, usize)> = ids.par_iter().enumerate().map(rank).collect();
    by_risk.par_sort_unstable();
    by_risk.truncate(limit.unwrap_or(usize::MAX));
    // The threads below would each wait for this.
    if !by_risk.is_empty() {
        model.lines();
    }
    Gaps {
        total: ids.len(),
        gaps: by_risk.into_par_iter().map(|(_, id, at)| Gap::of(model, id, callers[at], churn)).collect(),
        ran_in_part: Vec::new(),
        total_ran_in_part: 0,
        diagnostics: view.diagnostics(),
        notice: None,
    }
}

impl<'m> Gap<'m> {
    fn of(model: &'m Model, id: FunctionId, callers: CallerCount, churn: &Churn) -> Self {
        let function = FunctionRow::of(model, id);
        let factors = Factors::of(model, id, callers, churn);
        let reason = [function.verdict.evidence.meaning(), &factors.words()].join("; ").trim_end_matches("; ").into();
        let helps = calling_gap(model, id, callers);
        Self { function, risk: f64::from(factors.risk()) / 10.0, reason, factors, helps }
    }
}

/// A function's only caller, if that is a gap in the same file.
fn calling_gap(model: &Model, id: FunctionId, callers: CallerCount) -> Option<FunctionId> {
    let caller = callers.only?.function?;
    let is_in_same_file = model.index.file_of(caller) == model.index.file_of(id);
    (is_in_same_file && model.verdicts().get(caller).gap).then_some(caller)
}
