//! `gapscan report`: all that the HTML page shows.

use std::path::PathBuf;

use anyhow::Result;

use super::gaps::{self, Gap};
use super::requirements::{self, Requirements};
use super::summary::{Summary, summary};
use super::survivors::{self, Survivor};
use super::{Project, View};
use crate::scan::index::{FileId, FunctionId};
use crate::workspace::git::Git;

pub struct Request {
    pub path: Option<PathBuf>,
}

pub struct Report<'m> {
    /// The page may have room for the details of only some functions, so it looks them up here.
    pub view: View<'m>,
    pub summary: Summary,
    /// The riskiest come first.
    pub gaps: Vec<Gap<'m>>,
    /// The functions that are no gaps. The excluded come last.
    pub others: Vec<FunctionId>,
    /// The survivors come first.
    pub mutants: Vec<Unnoticed<'m>>,
    pub requirements: Requirements<'m>,
}

/// A mutant that no test noticed.
pub struct Unnoticed<'m> {
    pub file: FileId,
    /// If not, it is uncovered: no test ran it.
    pub has_survived: bool,
    pub mutant: Survivor<'m>,
}

pub fn answer<'m>(project: &Project<'m>, request: &Request) -> Result<Report<'m>> {
    let view = project.view(request.path.as_deref())?;
    let (index, verdicts) = (&view.model.index, view.model.verdicts());
    let churn = Git::churn(&index.root);
    let mut others: Vec<_> = view.functions().filter(|&id| !verdicts.get(id).gap).collect();
    others.sort_by_key(|&id| index.function(id).1.excluded.is_some());
    Ok(Report {
        summary: summary(&view),
        gaps: gaps::ranked(&view, view.functions(), &churn, None).gaps,
        others,
        mutants: unnoticed(&view),
        requirements: requirements::of(&view),
        view,
    })
}

fn unnoticed<'m>(view: &View<'m>) -> Vec<Unnoticed<'m>> {
    let mut all = Vec::new();
    for file in view.sources() {
        for mutant in survivors::of_file(view.model, file) {
            all.push(Unnoticed { file, has_survived: true, mutant });
        }
        for mutant in survivors::uncovered(view.model, file) {
            all.push(Unnoticed { file, has_survived: false, mutant });
        }
    }
    all.sort_by_key(|it| (!it.has_survived, it.file, it.mutant.line));
    all
}
