//! `check` as text.

use super::page::{BAD, BOLD, DIM, GOOD, PLAIN, Page, WARN};
use super::{coverage, gaps, mutants};
use crate::answers::check::Checked;

const MAX_ROWS: usize = 50;

pub fn checked(page: &mut Page, checked: &Checked) {
    for condition in &checked.conditions {
        let (style, word) = if condition.passed { (GOOD, "ok      ") } else { (BAD, "FAILED  ") };
        page.add(style, word).line(PLAIN, &condition.message);
    }
    let warning = "Other gaps in the change, which do not fail the check";
    for (style, title, rows) in
        [(BOLD, "Gaps that fail the check", &checked.failures), (WARN, warning, &checked.warnings)]
    {
        if !rows.is_empty() {
            gaps::rows(page.end().line(style, title), &rows[..rows.len().min(MAX_ROWS)]);
        }
        if rows.len() > MAX_ROWS {
            page.line(DIM, format!("  and {} more; --format json lists them", rows.len() - MAX_ROWS));
        }
    }
    if let Some(lines) = checked.diff_coverage.as_ref().filter(|it| it.ran < it.total || !it.unmeasured.is_empty()) {
        page.end();
        if lines.ran < lines.total {
            page.line(BOLD, "Changed lines that no test ran");
        }
        coverage::missed(page, lines);
    }
    mutants::survivors(page, &checked.survivors);
    page.end().line(DIM, &checked.basis);
    if let Some(first) = checked.failures.first() {
        let spot = page.spot(first.function.file, first.function.line);
        page.line(
            PLAIN,
            format!("`gapscan explain {spot}` says where a test would fit; a comment `gapscan: ignore` accepts a gap."),
        );
    }
    if !checked.passed {
        page.line(PLAIN, format!("To reproduce, in the project's root: {}", checked.reproduce));
    }
}
