//! Annotations for GitHub Actions.

use std::fmt::Write;

use super::findings::{Finding, Findings};
use super::text::page::printable;
use crate::workspace::paths;

fn data(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// `prefix` leads from the top of the repository to the project's root.
pub fn annotations(findings: &Findings, prefix: &str) -> String {
    let mut text = String::new();
    for finding @ Finding { rule, level, file, line, end_line, .. } in &findings.items {
        let file = property(&paths::join(prefix, file));
        let (title, message) = (rule.title(), data(&finding.text()));
        let end = end_line.map(|line| format!(",endLine={line}")).unwrap_or_default();
        _ = writeln!(text, "::{level} file={file},line={line}{end},title={title}::{message}");
    }
    let reproduce = findings.reproduce.map(|command| format!(". To reproduce: {command}")).unwrap_or_default();
    for remark in findings.failures() {
        _ = writeln!(text, "::error title=gapscan check::{}", data(&format!("{remark}{reproduce}")));
    }
    text + &format!("gapscan: {}\n", findings.title)
}
