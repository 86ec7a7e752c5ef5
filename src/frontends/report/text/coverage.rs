//! `coverage` as text, and missed lines wherever they are shown.

use super::page::{BOLD, DIM, GOOD, PLAIN, Page, WARN, count};
use crate::answers::coverage::{Coverage, Line};
use crate::answers::percentage;

const MAX_UNMEASURED: usize = 10;
const MAX_RANGES: usize = 20;

pub fn headline(coverage: &Coverage) -> String {
    let lines = count(coverage.total, if coverage.is_of_a_change { "changed line" } else { "line" });
    match coverage.percent {
        Some(percent) if coverage.total > 0 => format!("{percent:.1}% of {lines} ran"),
        Some(_) if coverage.is_of_a_change => "no changed line holds a statement".into(),
        Some(_) => "no line holds a statement".into(),
        None => "no line is measured".into(),
    }
}

pub fn coverage(page: &mut Page, coverage: &Coverage) {
    missed(page, coverage);
    let with_misses = coverage.files.iter().filter(|file| !file.missed.is_empty()).count();
    if with_misses > 0 || !coverage.unmeasured.is_empty() {
        page.end();
    }
    let mut headline = headline(coverage);
    headline[..1].make_ascii_uppercase();
    page.add(if coverage.percent == Some(100.0) { GOOD } else { BOLD }, headline);
    if with_misses > 0 {
        let missed = count(coverage.total - coverage.ran, "line");
        page.add(PLAIN, format!("; {missed} in {with_misses} of {} did not", count(coverage.files.len(), "file")));
    }
    page.line(PLAIN, ".");
    if !coverage.unmeasured.is_empty() {
        let command = if coverage.is_of_a_change { "gapscan affected --run" } else { "gapscan run" };
        let places = count(coverage.unmeasured.len(), "place");
        page.line(WARN, format!("The code in {places} is unmeasured; `{command}` or `gapscan ingest` measures it."));
    }
}

/// The files with missed lines, and then the code that is unmeasured.
pub fn missed(page: &mut Page, coverage: &Coverage) {
    for file in coverage.files.iter().filter(|file| !file.missed.is_empty()) {
        page.add(PLAIN, format!("  {:>5.1}%  ", percentage(file.ran, file.total))).place(file.file, file.missed[0]);
        page.line(DIM, format!("  missed {}", joined(file.missed_runs().map(range_of))));
    }
    if !coverage.unmeasured.is_empty() {
        if coverage.ran < coverage.total {
            page.end();
        }
        page.line(WARN, "Unmeasured, and not counted");
    }
    for code in coverage.unmeasured.iter().take(MAX_UNMEASURED) {
        page.add(PLAIN, "  ").place(code.file, code.line).line(PLAIN, format!("  {}", code.name));
    }
    if let more @ 1.. = coverage.unmeasured.len().saturating_sub(MAX_UNMEASURED) {
        page.line(DIM, format!("  and {more} more; --format json lists them"));
    }
}

/// `4`, or `4-9`.
pub fn range_of(run: &[Line]) -> String {
    range(run[0].number, run[run.len() - 1].number)
}

fn range(first: u32, last: u32) -> String {
    if first == last { first.to_string() } else { format!("{first}-{last}") }
}

/// Sorted line numbers, as in `4, 7-9`.
pub fn line_list(lines: &[u32]) -> String {
    joined(lines.chunk_by(|a, b| a + 1 == *b).map(|run| range(run[0], run[run.len() - 1])))
}

fn joined(mut ranges: impl Iterator<Item = String>) -> String {
    let shown = ranges.by_ref().take(MAX_RANGES).collect::<Vec<_>>().join(", ");
    match ranges.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
