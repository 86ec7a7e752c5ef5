//! `mutate` as text.

use std::collections::BTreeMap;

use super::page::{BAD, BOLD, DIM, GOOD, PLAIN, Page, WARN, count};
use crate::answers::share;
use crate::answers::survivors::Survivor;
use crate::evidence::measured::Status;
use crate::execution::mutate::outcome::{Counts, Mutated, Row};

/// The survivors after these get one line each.
pub const SHOWN_IN_FULL: usize = 10;
const TESTS_SHOWN: usize = 3;
const MAX_CODE_CHARACTERS: usize = 100;
/// On each side of a diff.
const MAX_DIFF_LINES: usize = 4;
const MAX_DIFF_LINE_BYTES: usize = 400;

pub fn headline(mutated: &Mutated) -> String {
    let Counts { total, killed, survived, timeout, not_run, unviable, .. } = mutated.counts;
    let run = killed + survived + timeout;
    let mut parts = vec![
        count(total, "mutation"),
        format!("{run} run on covered lines"),
        format!("killed {}", killed + timeout),
        format!("survived {survived}"),
    ];
    parts.extend((run > 0).then(|| format!("caught {:.0}%", 100.0 * share(killed + timeout, run, 100.0))));
    parts.extend((timeout > 0).then(|| format!("{timeout} by time-out")));
    parts.extend((unviable > 0).then(|| format!("{unviable} unviable")));
    let left_out = mutated.mutants.iter().filter(|mutant| mutant.reason.is_some()).count();
    let waiting = not_run.saturating_sub(left_out);
    parts.extend((left_out > 0).then(|| format!("{left_out} could not be judged")));
    parts.extend((waiting > 0).then(|| format!("{waiting} not run; the next run goes on with them")));
    parts.join(" · ")
}

/// `before → after` on one line. Of long code, it shows the part that differs.
pub fn change(before: &str, after: &str) -> String {
    let [before, after] = [before, after].map(|code| code.split_whitespace().collect::<Vec<_>>().join(" "));
    let same = before.chars().zip(after.chars()).take_while(|(a, b)| a == b).count();
    let skipped = if same > MAX_CODE_CHARACTERS / 2 { same - MAX_CODE_CHARACTERS / 4 } else { 0 };
    let shown = |code: &str| {
        let part: String = code.chars().skip(skipped).take(MAX_CODE_CHARACTERS).collect();
        let is_cut = code.chars().count() > skipped + MAX_CODE_CHARACTERS;
        format!("{}{part}{}", if skipped > 0 { "…" } else { "" }, if is_cut { "…" } else { "" })
    };
    format!("{} → {}", shown(&before), shown(&after))
}

/// The first few of a survivor's tests.
pub fn some_of(tests: &[impl AsRef<str>]) -> String {
    let shown: Vec<_> = tests.iter().take(TESTS_SHOWN).map(AsRef::as_ref).collect();
    shown.join(", ") + if tests.len() > TESTS_SHOWN { ", …" } else { "" }
}

/// The lines of a diff without its header. Of many or long lines, it keeps the beginning.
pub fn short_diff(diff: &str) -> Vec<String> {
    let mut shown = Vec::new();
    for sign in ['-', '+'] {
        let lines: Vec<_> = diff.lines().filter(|line| line.starts_with(sign)).collect();
        for line in lines.iter().take(MAX_DIFF_LINES) {
            let end = line.floor_char_boundary(MAX_DIFF_LINE_BYTES);
            shown.push(format!("{}{}", &line[..end], if end < line.len() { "…" } else { "" }));
        }
        if lines.len() > MAX_DIFF_LINES {
            shown.push(format!("{sign} … {}", count(lines.len() - MAX_DIFF_LINES, "more line")));
        }
    }
    shown
}

/// Leaves the line open.
fn change_at<'p>(page: &'p mut Page, mutant: &Row) -> &'p mut Page {
    page.add(PLAIN, "  ").place(&mutant.file, mutant.line).add(DIM, format!("  [{}]  ", mutant.operator));
    page.add(PLAIN, change(&mutant.before, &mutant.after))
}

fn row(page: &mut Page, mutant: &Row) {
    change_at(page, mutant).line(DIM, format!("  (id {})", mutant.id));
}

fn advice(page: &mut Page, tests: &[impl AsRef<str>], diff: &str, reproduce: &str) {
    if !tests.is_empty() {
        page.line(DIM, format!("      not noticed by {}", some_of(tests)));
    }
    for line in short_diff(diff) {
        page.add(PLAIN, "      ").line(if line.starts_with('-') { BAD } else { GOOD }, line);
    }
    page.add(DIM, "      to reproduce: ").line(PLAIN, reproduce);
}

pub fn list(page: &mut Page, mutated: &Mutated) {
    page.line(BOLD, count(mutated.counts.total, "mutation"));
    for mutant in &mutated.mutants {
        row(page, mutant);
    }
}

pub fn verdicts(page: &mut Page, mutated: &Mutated) {
    page.line(BOLD, headline(mutated));
    // Whoever has written a test for one mutant wants to see that it was that test which caught it.
    if let [only] = &mutated.mutants[..]
        && let (Status::Killed, Some(killer)) = (only.status, only.tests.first())
    {
        change_at(page, only).end().line(GOOD, format!("      killed by {killer}"));
    }
    let with = |status| mutated.mutants.iter().filter(move |mutant| mutant.status == status);
    for survivor in with(Status::Survived).take(SHOWN_IN_FULL) {
        let [diff, reproduce] = [&survivor.diff, &survivor.reproduce].map(|it| it.as_deref().unwrap_or_default());
        advice(change_at(page, survivor).end(), &survivor.tests, diff, reproduce);
    }
    let more: Vec<_> = with(Status::Survived).skip(SHOWN_IN_FULL).collect();
    if !more.is_empty() {
        page.line(BAD, format!("{}; `--only ID` shows one in full", count(more.len(), "more survivor")));
        for survivor in more {
            row(page, survivor);
        }
    }
    if with(Status::Uncovered).next().is_some() {
        page.line(BAD, format!("{} on lines that no test runs", count(mutated.counts.uncovered, "mutation")));
        for mutant in with(Status::Uncovered) {
            row(page, mutant);
        }
    }
    not_run(page, &mutated.mutants);
}

fn not_run(page: &mut Page, mutants: &[Row]) {
    let mut by_reason = BTreeMap::<&str, Vec<&Row>>::new();
    for mutant in mutants {
        if let Some(reason) = &mutant.reason {
            by_reason.entry(reason).or_default().push(mutant);
        }
    }
    for (reason, mutants) in by_reason {
        page.line(WARN, format!("{} not run: {reason}", count(mutants.len(), "mutation")));
        for mutant in mutants {
            row(page, mutant);
        }
    }
}

pub fn survivors(page: &mut Page, survivors: &[Survivor]) {
    for (shown, survivor) in survivors.iter().enumerate() {
        page.add(DIM, "  survived  ").place(survivor.file, survivor.line);
        page.add(PLAIN, format!("  {}", change(survivor.before, survivor.after)));
        if shown < SHOWN_IN_FULL {
            advice(page.end(), &survivor.tests, "", &survivor.reproduce);
        } else {
            page.line(DIM, format!("  (id {})", survivor.id));
        }
    }
}
