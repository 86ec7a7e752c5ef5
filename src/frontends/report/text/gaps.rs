//! `scan`, `gaps` and `functions` as text.

use rustc_hash::FxHashMap;

use super::coverage::line_list;
use super::page::{BAD, BOLD, DIM, GOOD, PLAIN, Page, WARN, count};
use crate::answers::functions::{FunctionRow, Functions};
use crate::answers::gaps::{Gap, Gaps};
use crate::answers::scan::Scan;

pub fn scan(page: &mut Page, Scan { summary, riskiest }: &Scan) {
    let links = &summary.links;
    if links.functions == 0 {
        page.line(PLAIN, format!("No functions found in {}. `gapscan doctor` shows what was looked at.", summary.root));
        return;
    }
    if let Some(sentence) = summary.nothing_to_count() {
        page.line(PLAIN, sentence);
        return;
    }
    page.add(BOLD, format!("{:.1}% tested", summary.tested));
    page.line(PLAIN, format!(": {} among {}", count(summary.gaps, "gap"), count(summary.counted, "function")));
    page.line(PLAIN, summary.basis());
    if let Some(notice) = &summary.left_out {
        page.line(PLAIN, notice);
    }
    if let Some(warning) = &summary.warning {
        page.line(WARN, warning);
    }
    page.end();
    for (evidence, &number) in summary.evidence.iter().rev().filter(|(_, number)| **number > 0) {
        page.add(PLAIN, format!("  {number:>7}  {:<11}", evidence.name())).line(DIM, evidence.meaning());
    }
    let files = format!("{}, {}", count(links.sources, "source"), count(links.test_files, "test file"));
    page.end().add(DIM, format!("{files}, {}.", count(links.tests, "test")));
    if !summary.excluded.is_empty() {
        let excluded: Vec<_> =
            summary.excluded.iter().map(|(why, number)| format!("{number} {}", why.name())).collect();
        page.add(DIM, format!(" Excluded functions: {}.", excluded.join(", ")));
    }
    page.end();
    super::measure::flaky(page, &summary.flaky);
    if let Some(first) = riskiest.first() {
        page.end().line(BOLD, "Riskiest gaps");
        rows(page, riskiest);
        let spot = page.spot(first.function.file, first.function.line);
        page.end().line(PLAIN, format!("Next: `gapscan explain {spot}` says why; `gapscan gaps` lists more."));
    }
}

pub fn gaps(page: &mut Page, gaps: &Gaps) {
    rows(page, &gaps.gaps);
    match (gaps.total, gaps.gaps.len()) {
        (0, _) => page.line(GOOD, "No gaps."),
        (total, shown) if shown < total => {
            page.end().line(DIM, format!("{shown} of {}; --limit shows more.", count(total, "gap")))
        }
        (total, _) => page.end().line(DIM, count(total, "gap")),
    };
    if !gaps.ran_in_part.is_empty() {
        page.end().line(BOLD, "No gaps, but some of their lines never ran");
    }
    rows_of_missed_lines(page, &gaps.ran_in_part);
    if let more @ 1.. = gaps.total_ran_in_part - gaps.ran_in_part.len() {
        page.line(DIM, format!("  and {more} more; `gapscan coverage` lists all missed lines"));
    }
}

pub fn rows_of_missed_lines(page: &mut Page, functions: &[FunctionRow]) {
    for function in functions {
        page.add(PLAIN, "  ").place(function.file, function.line).add(BOLD, format!("  {}", function.qualified_name));
        page.line(DIM, format!("  missed {}", line_list(function.missed_in_part())));
    }
}

/// Each gap, and under it the listed helpers that only it calls.
pub fn rows(page: &mut Page, gaps: &[Gap]) {
    const MAX_NESTING: usize = 8;
    let position: FxHashMap<_, _> = gaps.iter().enumerate().map(|(at, gap)| (gap.function.id, at)).collect();
    let head_of = |at: usize| {
        let mut callers = std::iter::successors(Some(at), |&at| position.get(&gaps[at].helps?).copied());
        let head = callers.by_ref().take(MAX_NESTING).last();
        // Functions that call each other in a circle have no head.
        head.filter(|_| callers.next().is_none()).unwrap_or(at)
    };
    let mut groups = vec![Vec::new(); gaps.len()];
    for at in 0..gaps.len() {
        groups[head_of(at)].push(at);
    }
    let mut groups: Vec<_> = groups.into_iter().enumerate().filter(|(_, members)| !members.is_empty()).collect();
    groups.sort_by_key(|(_, members)| members[0]);
    for (head, members) in groups {
        for at in [head].into_iter().chain(members.into_iter().filter(|&at| at != head)) {
            let Gap { function, factors, .. } = &gaps[at];
            page.add(DIM, if at == head { "  " } else { "    └ " }).place(function.file, function.line);
            page.add(BOLD, format!("  {}", function.qualified_name));
            let why = format!("  {}; {}", function.verdict.evidence.name(), factors.words());
            page.add(DIM, why.trim_end_matches("; ")).line(DIM, missed_note(function, "; "));
        }
    }
}

pub fn functions(page: &mut Page, functions: &Functions) {
    for function in &functions.functions {
        let style = if function.verdict.gap { BAD } else { GOOD };
        page.add(style, format!("{:<10} ", function.verdict.evidence.name())).place(function.file, function.line);
        page.add(PLAIN, format!("  {}", function.qualified_name)).add(DIM, missed_note(function, "  "));
        page.line(DIM, function.excluded.map(|why| format!("  (excluded: {})", why.name())).unwrap_or_default());
    }
}

fn missed_note(function: &FunctionRow, separator: &str) -> String {
    match function.missed_in_part() {
        [] => String::new(),
        lines => format!("{separator}missed {}", line_list(lines)),
    }
}
