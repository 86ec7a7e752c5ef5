//! JUnit and Cobertura. Entities that a file declares itself are not expanded.

use std::io::BufRead;

use anyhow::{Context, Result};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::{Case, Covered, Listed, Report, cut_short, unknown_kind};
use crate::evidence::measured::Outcome;

fn unescaped(raw: &str) -> String {
    quick_xml::escape::unescape(raw).unwrap_or(raw.into()).into_owned()
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    Some(unescaped(&element.try_get_attribute(name).ok()??.value))
}

fn number<T: std::str::FromStr>(element: &BytesStart, name: &str) -> Option<T> {
    attribute(element, name)?.parse().ok()
}

#[derive(Default)]
struct Document {
    report: Report,
    /// The open elements, each with what it says of the files of the test cases within.
    open: Vec<(String, Vec<String>)>,
    class: Option<(String, Covered)>,
    suites: usize,
    has_root: bool,
}

pub fn read(text: impl BufRead) -> Result<Report> {
    let (mut reader, mut buffer, mut document) = (Reader::from_reader(text), Vec::new(), Document::default());
    reader.config_mut().expand_empty_elements = true;
    loop {
        buffer.clear();
        let in_source = document.open.last().is_some_and(|(name, _)| name == "source");
        let source = document.report.source_roots.last_mut().filter(|_| in_source);
        match reader.read_event_into(&mut buffer).context("it is cut short or not valid XML; write it again")? {
            Event::Start(element) => document.start(&element)?,
            Event::End(_) => document.end(),
            Event::Text(text) => source.into_iter().for_each(|source| source.push_str(&text)),
            Event::GeneralRef(name) => {
                source.into_iter().for_each(|source| source.push_str(&unescaped(&format!("&{};", &*name))))
            }
            Event::Eof if document.has_root && document.open.is_empty() => return Ok(document.report),
            Event::Eof => return Err(cut_short()),
            _ => {}
        }
    }
}

impl Document {
    fn start(&mut self, element: &BytesStart) -> Result<()> {
        let name = element.local_name().as_ref().to_owned();
        let parent = self.open.last().map(|(name, _)| name.as_str());
        let given = |names: &[&str]| names.iter().filter_map(|name| attribute(element, name)).collect::<Vec<_>>();
        let mut hints = Vec::new();
        match (parent, name.as_str()) {
            (_, "testsuite") => {
                self.suites += 1;
                hints = given(&["file", "filepath", "name"]);
            }
            // Clover's reports have a root of the same name.
            (None, "coverage") if attribute(element, "clover").is_none() => {}
            (None, "testsuites") => {}
            (None, _) => return Err(unknown_kind()),
            (_, "testcase") => {
                let suites = self.open.iter().rev().take(8).flat_map(|(_, hints)| hints.iter().cloned());
                self.report.cases.push(Case {
                    hints: given(&["file", "classname"]).into_iter().chain(suites).collect(),
                    group: attribute(element, "classname").unwrap_or_default(),
                    name: attribute(element, "name").unwrap_or_default(),
                    suite: self.suites,
                    is_flaky: false,
                    outcome: Outcome::Passed,
                    seconds: number(element, "time").filter(|seconds: &f64| seconds.is_finite()).unwrap_or(0.0),
                });
            }
            (Some("testcase"), kind @ ("failure" | "error" | "skipped")) => {
                if let Some(case) = self.report.cases.last_mut().filter(|case| case.outcome != Outcome::Failed) {
                    case.outcome = if kind == "skipped" { Outcome::Skipped } else { Outcome::Failed };
                }
            }
            (Some("testcase"), "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError" | "rerun") => {
                if let Some(case) = self.report.cases.last_mut() {
                    case.is_flaky = true;
                }
            }
            (_, "source") => self.report.source_roots.push(String::new()),
            (_, "class") => self.class = attribute(element, "filename").map(|path| (path, Covered::default())),
            (_, "method") => hints = given(&["name"]),
            (_, "line") => {
                let method =
                    self.open.iter().rev().take(2).find(|(name, _)| name == "method").map(|(_, name)| name.concat());
                let ran = number::<f64>(element, "hits").is_some_and(|hits| hits != 0.0);
                match (&mut self.class, number(element, "number"), method) {
                    (Some((_, covered)), Some(line), Some(name)) => {
                        covered.functions.push(Listed::new(line, &name, ran))
                    }
                    (Some((_, covered)), Some(line), None) => covered.add_line(line, ran),
                    _ => {}
                }
            }
            _ => {}
        }
        self.has_root = true;
        self.open.push((name, hints));
        Ok(())
    }

    fn end(&mut self) {
        let Some((name, _)) = self.open.pop() else { return };
        if name == "class"
            && let Some((path, covered)) = self.class.take()
        {
            self.report.add(path, covered);
        }
        if name == "testcase"
            && let Some(case) = self.report.cases.last_mut()
        {
            // A test that failed every attempt is simply broken.
            case.is_flaky &= case.outcome == Outcome::Passed;
        }
    }
}
