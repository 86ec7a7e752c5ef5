//! The gaps, riskiest first.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::View;
use super::functions::FunctionRow;
use crate::analysis::calls::MAX_CALLERS;
use crate::evidence::model::Model;
use crate::scan::index::FunctionId;
use crate::workspace::error::Diagnostic;

/// By path, how many recent commits changed a file.
pub type Churn = FxHashMap<String, u32>;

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
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Factors {
    exported: bool,
    branches: u32,
    callers: usize,
    recent_commits: u32,
}

impl Factors {
    fn of(model: &Model, id: FunctionId, churn: &Churn) -> Self {
        let (file, function) = model.index.function(id);
        Self {
            exported: function.exported,
            branches: function.branches,
            callers: if model.has_graphs() { model.calls().caller_count(&model.index, id) } else { 0 },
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

/// The gaps among `functions`.
pub fn gaps<'m>(
    view: View<'m>,
    functions: impl Iterator<Item = FunctionId>,
    churn: &Churn,
    limit: Option<usize>,
) -> Gaps<'m> {
    let (model, verdicts) = (view.model, view.model.verdicts());
    let ids: Vec<_> = functions.filter(|&id| verdicts.get(id).gap).collect();
    let mut ranked: Vec<_> = ids.par_iter().map(|&id| (Reverse(Factors::of(model, id, churn).risk()), id)).collect();
    ranked.par_sort_unstable();
    ranked.truncate(limit.unwrap_or(usize::MAX));
    let gap = |(Reverse(risk), id): (Reverse<u32>, FunctionId)| {
        let (function, factors) = (FunctionRow::of(model, id), Factors::of(model, id, churn));
        let reason = [function.verdict.evidence.meaning(), &factors.words()].join("; ").trim_end_matches("; ").into();
        let caller =
            (factors.callers == 1).then(|| model.calls().callers(&model.index, id).first()?.function).flatten();
        let helps =
            caller.filter(|&caller| verdicts.get(caller).gap && model.index.file_of(caller) == model.index.file_of(id));
        Gap { function, risk: f64::from(risk) / 10.0, reason, factors, helps }
    };
    Gaps { total: ids.len(), gaps: ranked.into_par_iter().map(gap).collect(), diagnostics: view.diagnostics() }
}
