//! `explain` as text.

use super::page::{BAD, BOLD, DIM, GOOD, PLAIN, Page, count};
use crate::analysis::imports::Why;
use crate::answers::explain::{Explanation, Link, OfFile, OfFunction};

pub fn explanation(page: &mut Page, explanation: &Explanation) {
    if let Some(file) = &explanation.file {
        of_file(page, file);
    }
    for (at, function) in explanation.functions.iter().enumerate() {
        if at > 0 {
            page.end();
        }
        of_function(page, function);
    }
    if let more @ 1.. = explanation.total_functions - explanation.functions.len() {
        page.end().line(DIM, format!("{more} more have this name; give FILE:LINE for one of them."));
    }
}

fn of_function(page: &mut Page, explained: &OfFunction) {
    let function = &explained.function;
    page.place(function.file, function.line).add(BOLD, format!("  {}  ", function.qualified_name));
    let note = match function.excluded {
        Some(why) => format!(", excluded as {}", why.name()),
        None => if function.verdict.gap { ", a gap" } else { "" }.into(),
    };
    page.line(if function.verdict.gap { BAD } else { GOOD }, format!("{}{note}", function.verdict.evidence.name()));
    page.line(PLAIN, &explained.why);
    for (at, step) in explained.chain.iter().enumerate() {
        link(page.add(DIM, if at == 0 { "    " } else { "  → " }), step);
    }
    if explained.chain.is_empty() {
        for caller in &explained.callers {
            link(page.add(DIM, "  used by   "), caller);
        }
        for test in &explained.named_by {
            page.add(DIM, "  named in  ").place(test, 0).end();
        }
    }
    for test in &explained.run_by {
        page.add(DIM, "  run by    ").place(test, 0).end();
    }
    if let missed @ [_, ..] = function.missed_in_part() {
        page.line(
            PLAIN,
            format!("No test ran {}: {}", count(missed.len(), "line"), super::coverage::line_list(missed)),
        );
    }
    for code in &explained.missed_code {
        page.add(DIM, format!("  {:>6}  ", code.line)).line(PLAIN, &code.text);
    }
    super::mutants::survivors(page, &explained.survivors);
    page.add(PLAIN, "A new test would fit in ").place(&explained.suggested_test_file, 0).end();
}

fn link(page: &mut Page, link: &Link) {
    page.place(link.file, link.line.unwrap_or(0))
        .line(PLAIN, link.name.map(|name| format!("  {name}")).unwrap_or_default());
}

fn of_file(page: &mut Page, explained: &OfFile) {
    let file = &explained.file;
    match explained.test {
        Some(test) if explained.found => page.place(test, 0).end(),
        Some(test) => page.line(PLAIN, format!("{test} does not depend on {file}: none of its imports leads there.")),
        None => page.line(PLAIN, format!("No test depends on {file}.")),
    };
    for hop in &explained.chain {
        let verb = match hop.why {
            Why::Import | Why::Fits => "imports",
            Why::Type => "imports types from",
            Why::Named => "names",
            Why::ParentPackage => "is in the package of",
            Why::Setup => "is set up by",
            Why::Holds => "is in a package affected by",
            Why::Unresolved => "has an unresolved import, which may be",
            Why::Computed => "imports a computed name, which may be",
            Why::Spawns => "starts a process, which may run",
            Why::Declared => "depends by gapscan.toml on",
        };
        page.add(DIM, format!("  {verb} ")).place(&hop.file, 0).end();
    }
    if explained.affected_tests > 0 {
        page.line(DIM, format!("A change to {file} selects {}.", count(explained.affected_tests, "test file")));
    }
    for reason in &explained.reasons {
        page.line(DIM, reason);
    }
}
