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
    /// The outermost comes first.
    open: Vec<OpenElement>,
    class: Option<Class>,
    suites: usize,
    has_root: bool,
}

struct OpenElement {
    name: String,
    /// For a `testsuite`, what may be the file of its cases. For a `method`, its name.
    hints: Vec<String>,
}

/// Cobertura's record of one file.
struct Class {
    path: String,
    covered: Covered,
}

pub fn read(text: impl BufRead) -> Result<Report> {
    let (mut reader, mut buffer, mut document) = (Reader::from_reader(text), Vec::new(), Document::default());
    reader.config_mut().expand_empty_elements = true;
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).context("it is cut short or not valid XML; write it again")? {
            Event::Start(element) => document.start(&element)?,
            Event::End(_) => document.end(),
            Event::Text(text) => document.text(&text),
            Event::GeneralRef(name) => document.text(&unescaped(&format!("&{};", &*name))),
            Event::Eof if document.has_root && document.open.is_empty() => return Ok(document.report),
            Event::Eof => return Err(cut_short()),
            _ => {}
        }
    }
}

impl Document {
    fn start(&mut self, element: &BytesStart) -> Result<()> {
        let name = element.local_name().as_ref().to_owned();
        let parent = self.open.last().map(|open| open.name.as_str());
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
                let suites = self.open.iter().rev().take(8).flat_map(|open| open.hints.iter().cloned());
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
            (_, "class") => {
                self.class = attribute(element, "filename").map(|path| Class { path, covered: Covered::default() })
            }
            (_, "method") => hints = given(&["name"]),
            (_, "line") => self.add_line(element),
            _ => {}
        }
        self.has_root = true;
        self.open.push(OpenElement { name, hints });
        Ok(())
    }

    /// A line within a `method` is where that function starts.
    fn add_line(&mut self, element: &BytesStart) {
        let (Some(class), Some(line)) = (&mut self.class, number(element, "number")) else { return };
        let ran = number::<f64>(element, "hits").is_some_and(|hits| hits != 0.0);
        match self.open.iter().rev().take(2).find(|open| open.name == "method") {
            Some(method) => class.covered.functions.push(Listed::new(line, &method.hints.concat(), ran)),
            None => class.covered.add_line(line, ran),
        }
    }

    /// Only the text of a `source` matters.
    fn text(&mut self, text: &str) {
        if self.open.last().is_some_and(|open| open.name == "source")
            && let Some(source) = self.report.source_roots.last_mut()
        {
            source.push_str(text);
        }
    }

    fn end(&mut self) {
        let Some(OpenElement { name, .. }) = self.open.pop() else { return };
        if name == "class"
            && let Some(Class { path, covered }) = self.class.take()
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
