//! `gapscan report`: all that the HTML page shows.

use std::path::PathBuf;

use anyhow::Result;

use super::gaps::{self, Gap};
use super::requirements::{self, Requirement};
use super::summary::{Summary, summary};
use super::{Project, View};
use crate::workspace::git::Git;

pub struct Request {
    pub path: Option<PathBuf>,
}

pub struct Report<'m> {
    /// The page has room for the details of only some functions, so it looks them up here.
    pub view: View<'m>,
    pub summary: Summary,
    /// The riskiest come first.
    pub gaps: Vec<Gap<'m>>,
    pub requirements: Vec<Requirement<'m>>,
}

pub fn answer<'m>(project: &Project<'m>, request: &Request) -> Result<Report<'m>> {
    let view = project.view(request.path.as_deref())?;
    let churn = Git::churn(&view.model.index.root);
    Ok(Report {
        summary: summary(&view),
        gaps: gaps::ranked(&view, view.functions(), &churn, None).gaps,
        requirements: requirements::of(&view).requirements,
        view,
    })
}
