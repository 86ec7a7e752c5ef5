//! The result of `gapscan mutate`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::hunk::hunk;
pub use super::plan::Source;
use super::plan::{Plan, Planned, mutant_id};
use super::{Reasons, Verdicts};
use crate::evidence::measured::Status;
use crate::scan::index::Index;
use crate::workspace::error::Diagnostic;

#[derive(Serialize, Deserialize)]
pub struct Mutated {
    pub mutants: Vec<Row>,
    pub counts: Counts,
    /// Why there is no mutant.
    pub notice: Option<String>,
    pub diagnostics: Vec<Diagnostic>,
    /// The mutated files, by path.
    #[serde(skip)]
    pub sources: BTreeMap<String, Source>,
}

#[derive(Serialize, Deserialize)]
pub struct Row {
    pub file: String,
    pub line: u32,
    pub start: u32,
    pub end: u32,
    pub operator: String,
    pub before: String,
    pub after: String,
    pub status: Status,
    pub function: Option<String>,
    /// The killer, or some of the tests that ran it without noticing.
    pub tests: Vec<String>,
    /// Why it was not run, if that is not just for lack of time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What `--only` takes. It stays the same until the function is edited.
    pub id: String,
    /// If no test noticed it, its lines as a hunk of a unified diff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// If no test noticed it, the command that judges it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproduce: Option<String>,
}

impl Row {
    pub fn is_unnoticed(&self) -> bool {
        is_unnoticed(self.status)
    }
}

fn is_unnoticed(status: Status) -> bool {
    matches!(status, Status::Survived | Status::Uncovered)
}

#[derive(Serialize, Deserialize)]
pub struct Counts {
    pub total: usize,
    pub killed: usize,
    pub survived: usize,
    pub timeout: usize,
    pub uncovered: usize,
    pub not_run: usize,
    #[serde(default)]
    pub unviable: usize,
}

impl Mutated {
    pub(super) fn new(index: &Index, plan: Plan, verdicts: &Verdicts, reasons: &Reasons) -> Self {
        let row = |Planned { file, function, mutant, key, .. }: Planned| {
            let (source, judged) = (&plan.sources[&file], verdicts.get(&key));
            let status = judged.map_or(Status::NotRun, |judged| judged.status);
            Row {
                id: mutant_id(key),
                diff: is_unnoticed(status).then(|| hunk(&source.text, &mutant)),
                reproduce: None,
                file: index.file(file).path.to_string(),
                line: mutant.line,
                start: mutant.range.start + source.offset,
                end: mutant.range.end + source.offset,
                before: mutant.before(&source.text).into(),
                operator: mutant.operator,
                after: mutant.after,
                status,
                function: function.map(|function| index.function(function).1.qualified_name.to_string()),
                tests: judged.iter().flat_map(|judged| &judged.tests).map(|(name, _)| name.clone()).collect(),
                reason: reasons.get(&key).cloned(),
            }
        };
        let mutants: Vec<_> = plan.mutants.into_iter().map(row).collect();
        let count = |status| mutants.iter().filter(|mutant| mutant.status == status).count();
        let counts = Counts {
            total: mutants.len(),
            killed: count(Status::Killed),
            survived: count(Status::Survived),
            timeout: count(Status::Timeout),
            uncovered: count(Status::Uncovered),
            not_run: count(Status::NotRun),
            unviable: count(Status::Unviable),
        };
        let sources = plan.sources.into_iter().map(|(file, source)| (index.file(file).path.to_string(), source));
        Self { mutants, counts, notice: plan.notice, diagnostics: plan.diagnostics, sources: sources.collect() }
    }
}
