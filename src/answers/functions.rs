//! `gapscan functions`: every function with its evidence.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::Project;
use crate::evidence::model::Model;
use crate::evidence::verdicts::{Evidence, Verdict};
use crate::scan::facts::Excluded;
use crate::scan::index::FunctionId;
use crate::workspace::error::Diagnostic;

pub struct Request {
    pub path: Option<PathBuf>,
}

#[derive(Clone, Serialize)]
pub struct FunctionRow<'m> {
    #[serde(skip)]
    pub id: FunctionId,
    pub name: &'m str,
    pub qualified_name: &'m str,
    pub file: &'m str,
    pub line: u32,
    pub end_line: u32,
    pub exported: bool,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub excluded: Option<Excluded>,
    /// `None` where its lines were not measured.
    pub missed_lines: Option<Vec<u32>>,
}

impl<'m> FunctionRow<'m> {
    pub fn of(model: &'m Model, id: FunctionId) -> Self {
        let (file, function) = model.index.function(id);
        Self {
            id,
            name: function.name(),
            qualified_name: &function.qualified_name,
            file: &file.path,
            line: function.line,
            end_line: function.end_line,
            exported: function.exported,
            verdict: model.verdicts().get(id),
            excluded: function.excluded,
            missed_lines: model.lines().missed(model, id),
        }
    }

    /// The missed lines of a function that ran, but not all of it.
    pub fn missed_in_part(&self) -> &[u32] {
        self.missed_lines.as_deref().filter(|_| self.verdict.evidence > Evidence::NeverRan).unwrap_or_default()
    }
}

#[derive(Serialize)]
pub struct Functions<'m> {
    pub functions: Vec<FunctionRow<'m>>,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn answer<'m>(project: &Project<'m>, request: &Request) -> Result<Functions<'m>> {
    let view = project.view(request.path.as_deref())?;
    Ok(Functions {
        functions: view.functions().map(|id| FunctionRow::of(view.model, id)).collect(),
        diagnostics: view.diagnostics(),
    })
}
