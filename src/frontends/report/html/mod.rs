//! `gapscan report`: one page that holds its data, style and script. web/script/data.js describes the data.

mod assets;
mod contents;
mod table;
mod trace;

use anyhow::Result;
use askama::Template;

use crate::answers::report::Report;

const MAX_BYTES: usize = 20_000_000;

#[derive(Template)]
#[template(path = "report.html")]
struct Html<'r> {
    project: &'r str,
    data: &'r str,
    style: &'r str,
    script: &'r str,
}

pub fn page(report: &Report) -> Result<String> {
    let project = &*report.view.model.index.root.file_name().unwrap_or_default().to_string_lossy();
    let frame = Html { project, data: "", style: assets::STYLE, script: &assets::script() };
    let data = contents::within(MAX_BYTES - frame.render()?.len(), report, project)?;
    Ok(Html { data: &data, ..frame }.render()?)
}
