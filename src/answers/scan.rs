//! `gapscan scan`: the summary, and the gaps to start with.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::Project;
use super::gaps::{self, Gap};
use super::summary::{Summary, summary};
use crate::workspace::git::Git;

pub struct Request {
    pub path: Option<PathBuf>,
    /// How many gaps to list. With 0, git is not asked which files change often.
    pub riskiest: usize,
}

#[derive(Serialize)]
pub struct Scan<'m> {
    #[serde(flatten)]
    pub summary: Summary,
    #[serde(skip)]
    pub riskiest: Vec<Gap<'m>>,
}

pub fn answer<'m>(project: &Project<'m>, request: &Request) -> Result<Scan<'m>> {
    let view = project.view(request.path.as_deref())?;
    let mut scan = Scan { summary: summary(&view), riskiest: Vec::new() };
    if request.riskiest > 0 {
        let churn = Git::churn(&view.model.index.root);
        scan.riskiest = gaps::ranked(&view, view.functions(), &churn, Some(request.riskiest)).gaps;
    }
    Ok(scan)
}
