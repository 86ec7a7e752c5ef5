//! The events of `watch` as text.

use std::collections::BTreeSet;

use super::page::{BAD, BOLD, DIM, GOOD, PLAIN, Page, WARN, count};
use super::{gaps, measure};
use crate::answers::affected::Affected;
use crate::answers::watch::{Event, Untested};

/// A round should fit on a screen.
const MAX_LISTED: usize = 8;
const MAX_NAMED: usize = 3;

pub fn event(page: &mut Page, event: &Event) {
    match event {
        Event::Ready { root, in_git } => {
            page.line(PLAIN, format!("Watching {}. Ctrl-C stops.", root.display()));
            if !in_git {
                page.line(DIM, "It is not in git, so only edits from now on count.");
            }
        }
        Event::Change { affected, failing, untested, will_run } => {
            if affected.changed.is_empty() && affected.tests.is_empty() {
                page.line(DIM, "Nothing has changed.");
                return;
            }
            change(page, affected, failing);
            // A run is about to give better evidence.
            if !will_run {
                what_is_untested(page, untested);
            }
        }
        Event::Ran { run, untested } => {
            measure::results(page, run);
            for line in run.packages.iter().filter_map(|job| job.error.as_deref()).flat_map(str::lines) {
                page.line(BAD, line);
            }
            for problem in run.diagnostics.iter().take(MAX_NAMED) {
                page.line(WARN, format!("{} {}", problem.file, problem.message));
            }
            what_is_untested(page, untested);
        }
        Event::Cancelled { file } => {
            let file = page.spot(file, 0);
            page.end().line(WARN, format!("Cancelled, as {file} was saved."));
        }
        Event::Ignored { .. } | Event::Error { .. } | Event::Idle => {}
    }
}

pub fn ignored(files: &[String]) -> String {
    let files = some_of(files.iter().cloned());
    format!("every round seems to write {files}, so that starts no new one; put what tests write in .gitignore")
}

fn some_of(names: impl ExactSizeIterator<Item = String>) -> String {
    let more = names.len().saturating_sub(MAX_NAMED);
    let named = names.take(MAX_NAMED).collect::<Vec<_>>().join(", ");
    if more == 0 { named } else { format!("{named} and {more} more") }
}

fn and_more(page: &mut Page, total: usize) {
    if total > MAX_LISTED {
        page.line(DIM, format!("  and {} more", total - MAX_LISTED));
    }
}

fn change(page: &mut Page, affected: &Affected, failing: &BTreeSet<String>) {
    let files = some_of(affected.changed.iter().map(|path| page.spot(path, 0)));
    page.end().line(BOLD, format!("── {}", if files.is_empty() { "Again" } else { &files }));
    for problem in affected.diagnostics.iter().filter(|it| affected.changed.contains(&it.file)).take(MAX_LISTED) {
        page.place(&problem.file, 0).line(WARN, format!(" {}", problem.message));
    }
    match affected.tests.len() {
        0 => page.line(PLAIN, "Affects no test."),
        tests => page.line(PLAIN, format!("Affects {tests} of {}:", count(affected.total_tests, "test file"))),
    };
    for &test in affected.tests.iter().take(MAX_LISTED) {
        page.add(PLAIN, "  ").place(test, 0);
        match affected.cases.iter().filter(|case| case.file == test).count() {
            0 if failing.contains(test) => page.line(DIM, "  did not pass last time"),
            0 => page.end(),
            cases => page.line(DIM, format!("  {}", count(cases, "case"))),
        };
    }
    and_more(page, affected.tests.len());
    for reason in affected.reasons.iter().take(MAX_NAMED) {
        page.line(DIM, reason);
    }
}

fn what_is_untested(page: &mut Page, Untested { edited_functions, gaps, ran_in_part }: &Untested) {
    let edited = count(*edited_functions, "edited function");
    if !gaps.is_empty() {
        page.line(WARN, format!("{} among {edited}:", count(gaps.len(), "gap")));
        gaps::rows(page, &gaps[..gaps.len().min(MAX_LISTED)]);
        and_more(page, gaps.len());
    } else if *edited_functions > 0 {
        page.line(GOOD, format!("No gap among {edited}."));
    }
    if !ran_in_part.is_empty() {
        page.line(WARN, "Lines that never ran:");
        gaps::rows_of_missed_lines(page, &ran_in_part[..ran_in_part.len().min(MAX_LISTED)]);
        and_more(page, ran_in_part.len());
    }
}
