//! `gapscan ingest`: stores what other tools measured.

use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Project;
use crate::evidence::ingest::{Ingested, Options, ingest};

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    /// The reports of one whole run
    pub files: Vec<PathBuf>,
    /// Only some tests ran: conclude nothing from what did not
    #[serde(default)]
    pub partial: bool,
    /// The commit that was measured
    pub commit: Option<String>,
}

pub fn answer(project: &Project, request: &Request) -> Result<Ingested> {
    let reports: Vec<_> = request.files.iter().map(|file| project.path_to_open(file)).collect();
    ingest(project.model, &reports, &Options { partial: request.partial, commit: request.commit.clone() })
}
