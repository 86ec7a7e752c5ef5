//! The comments by which Istanbul, c8, Vitest and Node are told to leave code out of coverage.

use std::ops::Range;

use oxc_ast::ast::{Comment, IfStatement, Program};
use rustc_hash::FxHashSet;

use super::span;
use crate::scan::lines::Lines;

const TOOLS: [&str; 4] = ["istanbul", "c8", "v8", "node:coverage"];

/// Most hints are about the node that follows them, so a walk over the tree must show it the nodes.
#[derive(Default)]
pub struct IgnoreHints {
    /// Where the code starts that follows an `ignore next`, an `ignore if` and an `ignore else`.
    next: FxHashSet<u32>,
    ifs: FxHashSet<u32>,
    elses: FxHashSet<u32>,
    ignored: Vec<Range<u32>>,
}

/// Ranges of bytes, sorted and apart.
pub struct Ignored(Vec<Range<u32>>);

impl Ignored {
    pub fn contains(&self, offset: u32) -> bool {
        let place = self.0.partition_point(|range| range.end <= offset);
        self.0.get(place).is_some_and(|range| range.contains(&offset))
    }
}

impl IgnoreHints {
    pub fn of(program: &Program, lines: &Lines) -> Self {
        let text = program.source_text;
        let start_of = |line: u32| lines.start_of(line).unwrap_or(u32::MAX);
        let mut hints = Self::default();
        let mut stopped_at = None;
        for (place, comment) in program.comments.iter().enumerate() {
            let content = comment.content_span().source_text(text);
            let mut words = content.split(|c: char| !c.is_alphanumeric() && c != ':').filter(|word| !word.is_empty());
            let Some(tool) = words.next().filter(|word| TOOLS.contains(word)) else { continue };
            let verb = match words.next() {
                Some("ignore") => words.next(),
                other => other.filter(|word| matches!(*word, "disable" | "enable")),
            };
            let count = words.next().and_then(|word| word.parse::<u32>().ok());
            let line = lines.line_of(comment.span.end);
            let before = text.get(start_of(line) as usize..comment.span.start as usize).unwrap_or_default();
            let follows_code = !before.trim().is_empty();
            let next_code = code_after(text, &program.comments[place..]);
            match (verb.unwrap_or("").trim_end_matches(':'), count) {
                ("file", _) => hints.ignored.push(0..u32::MAX),
                ("start" | "disable", _) => stopped_at = stopped_at.or(Some(start_of(line))),
                ("stop" | "enable", _) => hints.ignored.extend(stopped_at.take().map(|at| at..start_of(line + 1))),
                ("next", Some(count)) if tool != "istanbul" => {
                    hints.ignored.push(start_of(line)..start_of((line + 1).saturating_add(count)));
                }
                // At the end of a line of code, the tools that go by lines mean that line.
                ("next", _) if tool != "istanbul" && follows_code && lines.line_of(next_code) > line => {
                    hints.ignored.push(start_of(line)..start_of(line + 1));
                }
                ("next", _) => _ = hints.next.insert(next_code),
                ("if", _) => _ = hints.ifs.insert(next_code),
                ("else", _) => _ = hints.elses.insert(next_code),
                _ => {}
            }
        }
        hints.ignored.extend(stopped_at.map(|at| at..u32::MAX));
        hints
    }

    pub fn note_node(&mut self, node: Range<u32>) {
        if self.next.contains(&node.start) {
            self.ignored.push(node);
        }
    }

    pub fn note_branches(&mut self, branch: &IfStatement) {
        if self.ifs.contains(&branch.span.start) {
            self.ignored.push(span(&branch.consequent));
        }
        if self.elses.contains(&branch.span.start) {
            self.ignored.extend(branch.alternate.as_ref().map(span));
        }
    }

    pub fn finish(mut self) -> Ignored {
        self.ignored.sort_by_key(|range| range.start);
        let mut merged: Vec<Range<u32>> = Vec::new();
        for range in self.ignored {
            match merged.last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ => merged.push(range),
            }
        }
        Ignored(merged)
    }
}

/// Where the code goes on after the first of `comments`.
fn code_after(text: &str, comments: &[Comment]) -> u32 {
    let mut at = comments[0].span.start;
    for comment in comments {
        if comment.span.start != at {
            break;
        }
        at = (text.len() - text[comment.span.end as usize..].trim_start().len()) as u32;
    }
    at
}
