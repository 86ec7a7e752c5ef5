//! `gapscan report`: one page that holds its data, style and script. web/report.js describes the data.

use std::collections::BTreeMap;

use anyhow::Result;
use askama::Template;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::text::mutants::change;
use crate::answers;
use crate::answers::gaps::Gap;
use crate::answers::report::Report;
use crate::evidence::model::Model;
use crate::evidence::verdicts::Evidence;
use crate::scan::index::{FileId, FunctionId};
use crate::scan::lines::Lines;
use crate::workspace::read;

/// The page stays under 20 MB, and opens at once, by leaving out what ranks lowest.
const ROW_BYTES: usize = 10_000_000;
const DETAIL_BYTES: usize = 5_000_000;
const LIST_BYTES: usize = 500_000;
const MAX_SOURCE_LINES: usize = 120;
const MAX_LINE_CHARACTERS: usize = 240;

#[derive(Template)]
#[template(path = "report.html")]
struct Html<'r> {
    project: &'r str,
    data: &'r str,
    style: &'r str,
    script: &'r str,
}

/// As many of `items` as fit into `bytes`, as a JSON array.
fn within(mut bytes: usize, items: impl Iterator<Item = Value>) -> String {
    let mut fitting = Vec::new();
    for item in items {
        // Without `<`, no text can end the script element that holds it.
        let text = item.to_string().replace('<', "\\u003c");
        let Some(left) = bytes.checked_sub(text.len() + 1) else { break };
        bytes = left;
        fitting.push(text);
    }
    format!("[{}]", fitting.join(","))
}

pub fn page(report: &Report) -> Result<String> {
    let Report { view, summary, gaps, requirements } = report;
    let (model, index) = (view.model, &*view.model.index);
    let files: BTreeMap<FileId, usize> =
        view.sources().filter(|&file| !index.functions_of(file).is_empty()).zip(0..).collect();
    let file_row = |&file: &FileId| {
        let mut counts = [0; Evidence::ALL.len() + 1];
        for level in index.functions_of(file).filter_map(|id| level(model, id)) {
            counts[level] += 1;
        }
        json!([index.file(file).path, counts])
    };
    let others = || view.functions().filter(|&id| !model.verdicts().get(id).gap);
    let ranked = || gaps.iter().map(|gap| (gap.function.id, Some(gap))).chain(others().map(|id| (id, None)));
    let row = |(id, gap): (FunctionId, Option<&Gap>)| {
        let function = index.function(id).1;
        let mut row = vec![json!(files[&index.file_of(id)]), json!(function.qualified_name), json!(function.line)];
        row.push(level(model, id).map_or_else(|| json!(function.excluded), Value::from));
        row.extend(gap.into_iter().flat_map(|gap| [json!(gap.risk), json!(gap.factors)]).map(compact));
        Value::Array(row)
    };
    let mut texts = FxHashMap::default();
    let requirement = |it: &answers::requirements::Requirement| {
        json!([it.id, it.covered, it.functions.len(), it.functions.iter().take(8).collect::<Vec<_>>()])
    };
    let project = index.root.join(&view.within).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let parts = [
        ("overview", within(usize::MAX, [overview(report, &project)].into_iter())),
        ("files", within(usize::MAX, files.keys().map(file_row))),
        ("rows", within(ROW_BYTES, ranked().map(row))),
        ("details", within(DETAIL_BYTES, ranked().map(|(id, _)| detail(model, id, &mut texts)))),
        ("requirements", within(LIST_BYTES, requirements.iter().map(requirement))),
        ("diagnostics", within(LIST_BYTES, summary.diagnostics.iter().map(|it| json!([it.file, it.message])))),
    ];
    let data = parts.map(|(name, array)| format!("\"{name}\":{array}")).join(",");
    let (style, script) = (include_str!("../../../web/report.css"), include_str!("../../../web/report.js"));
    Ok(Html { style, script, project: &project, data: &format!("{{{data}}}") }.render()?)
}

fn overview(Report { summary, requirements, .. }: &Report, project: &str) -> Value {
    json!({
        "project": project,
        "version": env!("CARGO_PKG_VERSION"),
        "tested": summary.tested,
        "gaps": summary.gaps,
        "counted": summary.counted,
        "functions": summary.links.functions,
        "sources": summary.links.sources,
        "testFiles": summary.links.test_files,
        "basis": summary.basis().replace('`', ""),
        "warning": summary.warning.as_ref().map(|warning| warning.replace('`', "")),
        "levels": Evidence::ALL.map(|it| [it.name(), it.meaning()]),
        "excluded": summary.excluded,
        "requirements": requirements.len(),
        "diagnostics": summary.diagnostics.len(),
    })
}

/// An object as the list of its values.
fn compact(value: Value) -> Value {
    if let Value::Object(fields) = value { fields.into_values().collect() } else { value }
}

/// The position of a function's evidence, or one more for a mention that is no gap. `None` if it is excluded.
fn level(model: &Model, id: FunctionId) -> Option<usize> {
    let verdict = model.verdicts().get(id);
    let is_in_doubt = verdict.evidence == Evidence::Mentioned && !verdict.gap;
    model.index.function(id).1.excluded.is_none().then_some(if is_in_doubt {
        Evidence::ALL.len()
    } else {
        verdict.evidence as usize
    })
}

/// A function's source, chain and surviving mutants. `texts` holds the files that have been read.
fn detail(model: &Model, id: FunctionId, texts: &mut FxHashMap<FileId, (String, Lines)>) -> Value {
    let (index, (file, function)) = (&*model.index, model.index.function(id));
    let (text, lines) = texts.entry(index.file_of(id)).or_insert_with(|| {
        let text = read::read_text(&index.root.join(&*file.path)).unwrap_or_default();
        let lines = Lines::new(&text);
        (text, lines)
    });
    let length = (function.end_line + 1).saturating_sub(function.line) as usize;
    let rest = &text[lines.start_of(function.line).map_or(text.len(), |at| at as usize)..];
    let source = rest
        .lines()
        .take(length.min(MAX_SOURCE_LINES))
        .map(|line| &line[..line.floor_char_boundary(MAX_LINE_CHARACTERS)]);
    let chain =
        model.calls().chain(index, model.reach(), id).into_iter().map(|place| answers::explain::link(index, place));
    let survivors =
        answers::survivors::survivors(model, id).into_iter().map(|it| json!([it.line, change(it.before, it.after)]));
    json!([
        source.collect::<Vec<_>>(),
        length.saturating_sub(MAX_SOURCE_LINES),
        chain.map(|link| compact(json!(link))).collect::<Vec<_>>(),
        survivors.collect::<Vec<_>>(),
    ])
}
