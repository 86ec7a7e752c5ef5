//! Markdown for a pull request.

use std::fmt::Write;

use super::findings::{Finding, Findings, Remark};
use super::text::page::printable;

/// GitHub refuses a comment of more than 65,536 characters.
const MAX_BYTES: usize = 50_000;
const MAX_ROWS: usize = 100;

/// A code span, within which nothing is markup.
fn code(text: &str) -> String {
    let text = printable(text);
    let fence = "`".repeat(1 + text.split(|c| c != '`').map(str::len).max().unwrap_or(0));
    let padding = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

pub fn comment(findings: &Findings) -> String {
    let mut text = format!("### gapscan: {}\n\n", findings.title);
    for Remark { text: remark, is_failure } in &findings.remarks {
        _ = writeln!(text, "{}{remark}\n", if *is_failure { "**Failed.** " } else { "" });
    }
    for (shown, Finding { level, file, line, subject, message, .. }) in findings.items.iter().enumerate() {
        let mark = if *level == "warning" && findings.reproduce.is_some() { " (a warning)" } else { "" };
        let row = format!("- {} {}: {message}{mark}\n", code(&format!("{file}:{line}")), code(subject));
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
