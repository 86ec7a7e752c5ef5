//! `mutate` as text.

use super::page::{BAD, BOLD, DIM, PLAIN, Page, count};
use crate::answers::share;
use crate::answers::survivors::Survivor;
use crate::evidence::measured::Status;
use crate::execution::mutate::outcome::{Counts, Mutated, Row};

const MAX_CODE_CHARACTERS: usize = 100;

pub fn headline(&Counts { total, killed, survived, timeout, not_run, .. }: &Counts) -> String {
    let run = killed + survived + timeout;
    let mut parts = vec![
        count(total, "mutation"),
        format!("{run} run on covered lines"),
        format!("killed {}", killed + timeout),
        format!("survived {survived}"),
    ];
    parts.extend((run > 0).then(|| format!("caught {:.0}%", 100.0 * share(killed + timeout, run, 100.0))));
    parts.extend((timeout > 0).then(|| format!("{timeout} by time-out")));
    parts.extend((not_run > 0).then(|| format!("{not_run} not run; the next run goes on with them")));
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

fn row(page: &mut Page, mutant: &Row) {
    page.add(PLAIN, "  ").place(&mutant.file, mutant.line).add(DIM, format!("  [{}]  ", mutant.operator));
    page.line(PLAIN, change(&mutant.before, &mutant.after));
}

pub fn list(page: &mut Page, mutated: &Mutated) {
    page.line(BOLD, count(mutated.counts.total, "mutation"));
    for mutant in &mutated.mutants {
        row(page, mutant);
    }
}

pub fn verdicts(page: &mut Page, mutated: &Mutated) {
    page.line(BOLD, headline(&mutated.counts));
    let with = |status| mutated.mutants.iter().filter(move |mutant| mutant.status == status);
    for survivor in with(Status::Survived) {
        row(page, survivor);
        if !survivor.tests.is_empty() {
            let more = if survivor.tests.len() > 3 { ", …" } else { "" };
            page.line(
                DIM,
                format!("      not noticed by {}{more}", survivor.tests[..survivor.tests.len().min(3)].join(", ")),
            );
        }
    }
    if with(Status::Uncovered).next().is_some() {
        page.line(BAD, format!("{} on lines that no test runs", count(mutated.counts.uncovered, "mutation")));
        for mutant in with(Status::Uncovered) {
            row(page, mutant);
        }
    }
}

pub fn survivors(page: &mut Page, survivors: &[Survivor]) {
    for survivor in survivors {
        page.add(DIM, "  survived  ").place(survivor.file, survivor.line);
        page.line(PLAIN, format!("  {}", change(survivor.before, survivor.after)));
    }
}
