//! What `go test` writes: cover profiles, and the events of `-json`.

use std::collections::BTreeMap;
use std::io::BufRead;

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::layout;
use crate::workspace::layout::packages::{Packages, ROOT};
use crate::workspace::tool_report::{Block, Place, ReportKind, ToolCase, ToolReport};

pub const KINDS: &[ReportKind] = &[
    ReportKind { title: "a Go cover profile", is_its_start: starts_profile, read: read_profile, locate },
    ReportKind { title: "the output of go test -json", is_its_start: starts_events, read: read_events, locate },
];

const CUT_SHORT: &str = "it is cut short; run the tests again to write it whole";

/// Files and packages are named by their import paths. One in no module here stays as it is, and so matches nothing.
fn locate(packages: &Packages, name: &str) -> Option<String> {
    let is_path = name.starts_with(['/', '.', '_']) || name.contains(':');
    let path = || layout::folder_of(packages, ROOT, name).or_else(|| layout::standard_folder_of(packages, name));
    (!is_path).then(path)?.or_else(|| layout::has_modules(packages).then(|| name.into()))
}

fn starts_profile(start: &str) -> bool {
    start.trim_start().lines().next().is_some_and(is_mode)
}

fn is_mode(line: &str) -> bool {
    matches!(line.trim(), "mode: set" | "mode: count" | "mode: atomic")
}

fn read_profile(text: &mut dyn BufRead) -> Result<ToolReport> {
    let mut report = ToolReport::default();
    for (number, line) in (1u64..).zip(text.lines()) {
        let line = line?;
        // Profiles are often joined, each with its first line.
        if is_mode(&line) || line.trim().is_empty() {
            continue;
        }
        let invalid = || format!("its line {number} is not that of a cover profile; write it again");
        let (file, block) = block(line.trim_end()).with_context(invalid)?;
        match report.blocks.get_mut(file) {
            Some(blocks) => blocks.push(block),
            None => _ = report.blocks.insert(file.into(), vec![block]),
        }
    }
    Ok(report)
}

/// `example.com/span/span.go:7.27,9.2 1 0`, which ends with the number of statements and how often they ran.
fn block(line: &str) -> Option<(&str, Block)> {
    let (file, rest) = line.rsplit_once(':')?;
    let mut numbers = rest.split(['.', ',', ' ']).map(|number| number.parse::<u64>().ok());
    let mut place =
        || Some(Place { line: numbers.next()??.try_into().ok()?, column: numbers.next()??.try_into().ok()? });
    let (start, end) = (place()?, place()?);
    Some((file, Block { start, end, ran: numbers.nth(1)?? > 0 }))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    elapsed: f64,
}

/// With `2>&1`, what `go` downloads or the compiler says comes first. JUnit's XML may quote events.
fn starts_events(start: &str) -> bool {
    let first = start.lines().find(|line| line.trim_start().starts_with(['{', '<']));
    first.and_then(|line| serde_json::from_str(line).ok()).is_some_and(|event: Event| !event.action.is_empty())
}

fn read_events(text: &mut dyn BufRead) -> Result<ToolReport> {
    let mut report = ToolReport::default();
    // By package, while it runs.
    let mut running = BTreeMap::<String, Vec<ToolCase>>::new();
    for (number, line) in (1u64..).zip(text.lines()) {
        let line = line?;
        // What the compiler says may stand between the events.
        if !line.starts_with('{') {
            continue;
        }
        let Event { action, package, test, elapsed } = match serde_json::from_str(&line) {
            Ok(event) => event,
            Err(error) if error.is_eof() => bail!(CUT_SHORT),
            Err(_) => bail!("its line {number} is no event of go test -json; write it again"),
        };
        let passed = (action != "skip").then_some(action == "pass");
        // A subtest that fails makes its parent fail.
        if package.is_empty() || test.contains('/') || test.starts_with("Benchmark") {
            continue;
        }
        let cases = running.entry(package.clone()).or_default();
        match action.as_str() {
            // It has failed unless it comes to an end.
            "run" => cases.push(ToolCase { folder: package, name: test, passed: Some(false), seconds: 0.0 }),
            "pass" | "fail" | "skip" if test.is_empty() => {
                let mut cases = running.remove(&package).unwrap_or_default();
                if passed == Some(false) && cases.iter().all(|case| case.passed != Some(false)) {
                    cases.push(ToolCase { name: package.clone(), folder: package, passed, seconds: elapsed });
                }
                report.cases.append(&mut cases);
            }
            "pass" | "fail" | "skip" => {
                let ended = ToolCase { folder: package, name: test, passed, seconds: elapsed };
                match cases.iter_mut().rfind(|case| case.name == ended.name) {
                    Some(case) => *case = ended,
                    None => cases.push(ended),
                }
            }
            _ => {}
        }
    }
    if !running.is_empty() {
        bail!(CUT_SHORT);
    }
    Ok(report)
}
