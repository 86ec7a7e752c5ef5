//! The JSON of mutation-testing-report-schema, which Stryker's viewers open.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::text::mutants::change;
use crate::evidence::measured::Status;
use crate::execution::mutate::outcome::{Mutated, Row, Source};

pub fn report(mutated: &Mutated) -> Value {
    let mut by_file = BTreeMap::<&str, Vec<&Row>>::new();
    for row in &mutated.mutants {
        by_file.entry(&row.file).or_default().push(row);
    }
    let files: Map<_, _> =
        by_file.into_iter().map(|(path, rows)| (path.into(), file(path, &mutated.sources[path], &rows))).collect();
    json!({
        "schemaVersion": "2",
        // The schema demands these. They are Stryker's defaults, and only colour the scores.
        "thresholds": {"high": 80, "low": 60},
        "framework": {"name": "gapscan", "version": env!("CARGO_PKG_VERSION")},
        "files": files,
        "testFiles": test_files(&mutated.mutants),
    })
}

fn file(path: &str, source: &Source, rows: &[&Row]) -> Value {
    let text = with_line_feeds(&source.text);
    let offsets = rows.iter().flat_map(|row| [row.start, row.end]).collect();
    let positions = positions(&text, source.offset, offsets);
    let mut mutants = Vec::new();
    for row in rows {
        let mut mutant = json!({
            "id": row.id,
            "mutatorName": row.operator,
            "description": change(&row.before, &row.after),
            "replacement": row.after,
            "location": {"start": positions[&row.start], "end": positions[&row.end]},
            "status": status(row),
        });
        if let Some(reason) = &row.reason {
            mutant["statusReason"] = json!(reason);
        }
        if !row.tests.is_empty() {
            mutant["coveredBy"] = json!(row.tests);
            if row.status == Status::Killed {
                mutant["killedBy"] = json!(row.tests);
            }
        }
        mutants.push(mutant);
    }
    json!({"language": source.language.highlighted_as(path), "source": text, "mutants": mutants})
}

fn status(row: &Row) -> &'static str {
    match row.status {
        Status::Killed => "Killed",
        Status::Survived => "Survived",
        Status::Timeout => "Timeout",
        Status::Unviable => "CompileError",
        Status::Uncovered => "NoCoverage",
        Status::NotRun if row.reason.is_some() => "Ignored",
        Status::NotRun => "Pending",
    }
}

/// A carriage return alone ends a line, but not in the viewer. A line feed takes its place, so no offset moves.
fn with_line_feeds(text: &str) -> String {
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n")
}

/// The line and column of each offset into a file whose `text` begins at byte `start`. Viewers count in UTF-16.
fn positions(text: &str, start: u32, offsets: BTreeSet<u32>) -> BTreeMap<u32, Value> {
    let (mut positions, mut done) = (BTreeMap::new(), 0);
    let (mut line, mut column) = (1, 1);
    for offset in offsets {
        let end = (offset - start) as usize;
        for character in text[done..end].chars() {
            if character == '\n' {
                (line, column) = (line + 1, 1);
            } else {
                column += character.len_utf16();
            }
        }
        done = end;
        positions.insert(offset, json!({"line": line, "column": column}));
    }
    positions
}

/// A test's id is its whole name: `FILE::CASE`, or `FILE` where cases are not told apart.
fn test_files(rows: &[Row]) -> Value {
    let ids: BTreeSet<&String> = rows.iter().flat_map(|row| &row.tests).collect();
    let mut by_file = BTreeMap::<&str, Vec<Value>>::new();
    for id in ids {
        let (file, name) = id.split_once("::").unwrap_or((id, id));
        by_file.entry(file).or_default().push(json!({"id": id, "name": name}));
    }
    by_file.into_iter().map(|(file, tests)| (file, json!({"tests": tests}))).collect()
}
