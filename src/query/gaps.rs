//! The gaps, riskiest first.

use serde::Serialize;

use super::View;
use super::functions::FunctionRow;
use crate::error::Diagnostic;

#[derive(Serialize)]
pub struct Gap<'m> {
    #[serde(flatten)]
    pub function: FunctionRow<'m>,
    pub risk: f64,
    pub reason: String,
}

#[derive(Serialize)]
pub struct Gaps<'m> {
    pub total: usize,
    pub gaps: Vec<Gap<'m>>,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn gaps(view: View<'_>, limit: Option<usize>) -> Gaps<'_> {
    let model = view.model;
    let risk = |id| {
        let function = model.index.function(id).1;
        (1 + function.branches) * if function.exported { 2 } else { 1 }
    };
    let mut ids: Vec<_> = view.functions().filter(|&id| model.verdicts().get(id).gap).collect();
    ids.sort_by_cached_key(|&id| std::cmp::Reverse(risk(id)));
    let gap =
        |&id| Gap { function: FunctionRow::of(model, id), risk: risk(id).into(), reason: "no test names it".into() };
    Gaps {
        total: ids.len(),
        gaps: ids.iter().take(limit.unwrap_or(usize::MAX)).map(gap).collect(),
        diagnostics: view.diagnostics(),
    }
}
