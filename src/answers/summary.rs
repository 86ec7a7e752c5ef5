//! How well a project is tested, in numbers.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{View, percentage};
use crate::analysis::imports::Why;
use crate::analysis::trail::Trail;
use crate::evidence::model::Model;
use crate::evidence::verdicts::Evidence;
use crate::scan::facts::Excluded;
use crate::workspace::error::Diagnostic;

/// The numbers that go by names alone, as gapproof's did.
#[derive(Default, Serialize)]
pub struct Links {
    pub sources: usize,
    pub test_files: usize,
    pub functions: usize,
    /// Test cases.
    pub tests: usize,
    pub linked: usize,
    pub unlinked: usize,
    pub proven: usize,
    pub score: f64,
}

pub fn links(view: &View) -> Links {
    let (index, links) = (&view.model.index, view.model.links());
    let mut sum = Links { sources: view.sources().count(), ..Links::default() };
    for (_, file) in index.test_files() {
        sum.test_files += 1;
        sum.tests += file.facts.cases.len();
    }
    for name in view.functions().map(|id| index.name_of(id)) {
        sum.functions += 1;
        sum.linked += usize::from(links.is_linked(name));
        sum.proven += usize::from(links.is_proven(name));
    }
    sum.unlinked = sum.functions - sum.linked;
    let share = |part: usize| part as f64 / sum.functions.max(1) as f64;
    sum.score = ((0.6 * share(sum.linked) + 0.4 * share(sum.proven)) * 1000.0 + 0.5).floor() / 10.0;
    sum
}

#[derive(Serialize)]
pub struct Summary {
    pub root: String,
    #[serde(flatten)]
    pub links: Links,
    pub tested: f64,
    pub gaps: usize,
    /// The functions that `tested` is a share of: all but the excluded.
    #[serde(skip)]
    pub counted: usize,
    /// Of the counted functions.
    pub evidence: BTreeMap<Evidence, usize>,
    pub excluded: BTreeMap<Excluded, usize>,
    /// When the latest evidence was measured; `None` if all of it is inferred.
    pub measured_at: Option<String>,
    /// The tests that both passed and failed on the same code.
    pub flaky: Vec<String>,
    /// Why the answer is unreliable, if it is.
    pub warning: Option<String>,
    /// Says which of the project's languages were not read, and how to include them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_out: Option<String>,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn summary(view: &View) -> Summary {
    let (index, verdicts) = (&view.model.index, view.model.verdicts());
    let (mut evidence, mut excluded) = ([0; Evidence::ALL.len()], BTreeMap::new());
    let (mut gaps, mut counted) = (0, 0);
    for id in view.functions() {
        if let Some(why) = index.function(id).1.excluded {
            *excluded.entry(why).or_default() += 1;
            continue;
        }
        let verdict = verdicts.get(id);
        counted += 1;
        gaps += usize::from(verdict.gap);
        evidence[verdict.evidence as usize] += 1;
    }
    Summary {
        root: index.root.display().to_string(),
        links: links(view),
        tested: percentage(counted - gaps, counted),
        gaps,
        counted,
        evidence: Evidence::ALL.into_iter().zip(evidence).collect(),
        excluded,
        measured_at: view.model.fresh().at.clone(),
        flaky: view.model.fresh().flaky.clone(),
        warning: warning(view.model),
        left_out: index.layout.languages.notice(),
        diagnostics: view.diagnostics(),
    }
}

/// A scan knows little of a project whose tests mostly get at their subjects by other ways than imports.
fn warning(model: &Model) -> Option<String> {
    let index = (model.has_graphs() && model.fresh().at.is_none()).then_some(&model.index)?;
    let tied = Trail::backward(model.imports(), index.sources().map(|(id, _)| id), Why::is_certain);
    let (all, tied) = (index.runnable().count(), index.runnable().filter(|&(id, _)| tied.has(id.into())).count());
    (tied * 2 < all).then(|| {
        format!("Only {tied} of {all} test files import any source, so the inferred gaps are unreliable; see `gapscan doctor`.")
    })
}

impl Summary {
    /// Stands for `tested` where that would be a share of nothing.
    pub fn nothing_to_count(&self) -> Option<String> {
        if self.counted > 0 {
            return None;
        }
        if self.excluded.is_empty() {
            return Some("No functions found. `gapscan doctor` shows what was looked at.".into());
        }
        let excluded: Vec<_> = self.excluded.iter().map(|(why, number)| format!("{number} {}", why.name())).collect();
        Some(format!("No functions to count: all are excluded ({}).", excluded.join(", ")))
    }

    /// Whether `tested` is inferred or measured, and when.
    pub fn basis(&self) -> String {
        let Some(at) = &self.measured_at else {
            return "These gaps are inferred from imports and calls; `gapscan run` measures them.".into();
        };
        let when = format!("Measured at {} UTC", at.get(..16).unwrap_or(at).replace('T', " "));
        match self.evidence.iter().filter(|(evidence, _)| !evidence.is_measured()).map(|(_, number)| number).sum() {
            0usize => format!("{when}."),
            inferred => format!("{when}; still inferred for {inferred} of {} functions.", self.counted),
        }
    }
}
