//! Markdown for a pull request.

use std::fmt::Write;

use super::findings::{Details, Finding, Findings, Remark};
use super::text::mutants::SHOWN_IN_FULL;
use super::text::page::printable;

/// GitHub refuses a comment of more than 65,536 characters.
const MAX_BYTES: usize = 50_000;
const MAX_ROWS: usize = 100;

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// A code span, within which nothing is markup.
fn code(text: &str) -> String {
    let text = printable(text);
    let fence = "`".repeat(1 + longest_backticks(&text));
    let padding = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// What stands under an item of the list. In brief, that is only its last note.
fn under_item(Details { diff, notes }: &Details, in_full: bool) -> String {
    let mut text = String::new();
    if in_full && !diff.is_empty() {
        let lines: String = diff.iter().map(|line| format!("  {}\n", printable(line))).collect();
        let fence = "`".repeat(3.max(1 + longest_backticks(&lines)));
        _ = writeln!(text, "  {fence}diff\n{lines}  {fence}");
    }
    let skipped = if in_full { 0 } else { notes.len().saturating_sub(1) };
    for (label, note) in &notes[skipped..] {
        _ = writeln!(text, "  - {label}: {}", code(note));
    }
    text
}

pub fn comment(findings: &Findings) -> String {
    let mut text = format!("### gapscan: {}\n\n", findings.title);
    for Remark { text: remark, is_failure } in &findings.remarks {
        _ = writeln!(text, "{}{remark}\n", if *is_failure { "**Failed.** " } else { "" });
    }
    for (shown, Finding { level, file, line, subject, message, details, .. }) in findings.items.iter().enumerate() {
        let mark = if *level == "warning" && findings.reproduce.is_some() { " (a warning)" } else { "" };
        let under = under_item(details, shown < SHOWN_IN_FULL);
        let row = format!("- {} {}: {message}{mark}\n{under}", code(&format!("{file}:{line}")), code(subject));
        if shown == MAX_ROWS || text.len() + row.len() > MAX_BYTES {
            _ = writeln!(text, "- and {} more", findings.items.len() - shown);
            break;
        }
        text.push_str(&row);
    }
    if let Some(command) = findings.reproduce {
        _ = writeln!(text, "\nTo reproduce: {}", code(command));
    }
    text
}
