//! The JSON of coverage.py and of Istanbul, one file's record at a time.

use std::collections::BTreeMap;
use std::fmt;
use std::io::BufRead;

use anyhow::{Result, anyhow};
use compact_str::CompactString;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::error::Category;

use super::{Covered, Listed, Report, cut_short, unknown_kind};

#[derive(Deserialize)]
struct CoveragePy {
    executed_lines: Vec<u32>,
    missing_lines: Vec<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Istanbul {
    statement_map: BTreeMap<CompactString, Span>,
    s: BTreeMap<CompactString, Option<f64>>,
    fn_map: BTreeMap<CompactString, Function>,
    f: BTreeMap<CompactString, Option<f64>>,
}

#[derive(Deserialize)]
struct Function {
    name: CompactString,
    decl: Span,
    /// Its body.
    loc: Option<Span>,
}

#[derive(Deserialize)]
struct Span {
    start: Position,
}

#[derive(Deserialize)]
struct Position {
    line: u32,
    column: Option<i64>,
}

impl From<CoveragePy> for Covered {
    fn from(file: CoveragePy) -> Self {
        let mut covered = Self::default();
        for line in file.executed_lines {
            covered.add_line(line, true);
        }
        for line in file.missing_lines {
            covered.add_line(line, false);
        }
        covered
    }
}

impl From<Istanbul> for Covered {
    fn from(file: Istanbul) -> Self {
        let has_run = |count: Option<&Option<f64>>| count.is_some_and(|count| *count != Some(0.0));
        let mut covered = Self::default();
        for (id, span) in &file.statement_map {
            covered.add_line(span.start.line, has_run(file.s.get(id)));
        }
        let mut functions = Vec::from_iter(file.fn_map);
        // The ids are numbers in strings, so the shorter is the earlier.
        functions.sort_by_key(|(id, function)| (function.decl.start.column, id.len()));
        for (id, Function { name, decl, loc }) in functions {
            let body = loc.map(|loc| loc.start).filter(|body| body.line == decl.start.line);
            let body_column = body.and_then(|body| body.column?.try_into().ok());
            let listed = Listed::new(decl.start.line, &name, has_run(file.f.get(&id)));
            covered.functions.push(Listed { body_column, ..listed });
        }
        covered
    }
}

/// Reads the outermost object, whose keys tell the two formats apart.
struct ReportVisitor;

impl<'de> Visitor<'de> for ReportVisitor {
    type Value = Report;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a coverage report")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Report, M::Error> {
        let mut report = Report::default();
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "meta" | "totals" => {
                    map.next_value::<IgnoredAny>()?;
                }
                "files" => {
                    for (path, file) in map.next_value::<BTreeMap<_, CoveragePy>>()? {
                        report.add(path, file.into());
                    }
                }
                _ => report.add(key, map.next_value::<Istanbul>()?.into()),
            }
        }
        Ok(report)
    }
}

pub fn read(text: impl BufRead) -> Result<Report> {
    let mut parser = serde_json::Deserializer::from_reader(text);
    match parser.deserialize_map(ReportVisitor).and_then(|report| parser.end().map(|()| report)) {
        Ok(report) if report.files.is_empty() => {
            Err(anyhow!("it lists no file; check what the coverage tool includes"))
        }
        Ok(report) => Ok(report),
        Err(error) => Err(match error.classify() {
            Category::Eof => cut_short(),
            Category::Data => unknown_kind(),
            _ => anyhow!("it is not valid JSON ({error}); write it again"),
        }),
    }
}
