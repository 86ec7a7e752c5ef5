//! `scan`, `gaps` and `functions` as text.

use super::page::{BAD, BOLD, DIM, GOOD, PLAIN, Page, count};
use crate::query::functions::Functions;
use crate::query::gaps::Gaps;
use crate::query::summary::Summary;

pub fn summary(page: &mut Page, summary: &Summary, gaps: &Gaps) {
    let links = &summary.links;
    if links.functions == 0 {
        page.line(PLAIN, format!("No functions found in {}. `gapscan doctor` shows what was looked at.", summary.root));
        return;
    }
    page.add(BOLD, format!("{:.1}% tested", summary.tested));
    page.line(PLAIN, format!(": {} among {}", count(summary.gaps, "gap"), count(summary.counted, "function")));
    let files = format!("{}, {}", count(links.sources, "source"), count(links.test_files, "test file"));
    page.line(DIM, format!("{files}, {}", count(links.tests, "test"))).end();
    for (evidence, &number) in summary.evidence.iter().filter(|(_, number)| **number > 0) {
        page.line(PLAIN, format!("  {number:>7}  {}", evidence.name()));
    }
    if !gaps.gaps.is_empty() {
        page.end().line(BOLD, "Riskiest gaps");
        rows(page, gaps);
        page.end().line(PLAIN, "Next: `gapscan gaps` lists more.");
    }
}

pub fn gaps(page: &mut Page, gaps: &Gaps) {
    rows(page, gaps);
    match (gaps.total, gaps.gaps.len()) {
        (0, _) => page.line(GOOD, "No gaps."),
        (total, shown) if shown < total => {
            page.end().line(DIM, format!("{shown} of {}; --limit shows more.", count(total, "gap")))
        }
        (total, _) => page.end().line(DIM, count(total, "gap")),
    };
}

fn rows(page: &mut Page, gaps: &Gaps) {
    for gap in &gaps.gaps {
        page.add(PLAIN, "  ").place(gap.function.file, gap.function.line);
        page.add(BOLD, format!("  {}", gap.function.qualified_name)).line(DIM, format!("  {}", gap.reason));
    }
}

pub fn functions(page: &mut Page, functions: &Functions) {
    for function in &functions.functions {
        let style = if function.verdict.gap { BAD } else { GOOD };
        page.add(style, format!("{:<10} ", function.verdict.evidence.name())).place(function.file, function.line);
        page.add(PLAIN, format!("  {}", function.qualified_name));
        page.line(DIM, function.excluded.map(|why| format!("  (excluded: {})", why.name())).unwrap_or_default());
    }
}
