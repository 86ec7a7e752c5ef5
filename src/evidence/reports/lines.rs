//! From a report's lines to functions. That the line which defines a function ran says nothing of its body.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::functions::{Calls, calls_on_line};
use super::{Covered, Line};
use crate::scan::facts::Function;

impl Covered {
    pub fn has_lines(&self) -> bool {
        !self.lines.is_empty()
    }

    /// Whether the statement on a line ran, if the report tells. Some tools list it under one of its further lines.
    pub fn statement_ran(&self, line: u32, more_lines: &[Range<u32>]) -> Option<bool> {
        let first_in = |lines: &Range<u32>| {
            let entry = self.lines.get(self.lines.partition_point(|entry| entry.number() < lines.start))?;
            lines.contains(&entry.number()).then_some(entry.ran())
        };
        first_in(&(line..line + 1)).or_else(|| more_lines.iter().find_map(first_in))
    }

    /// For each function of `text`, whether its body ran, if the report tells.
    pub fn ran(&self, text: &str, functions: &[Function]) -> Vec<Option<bool>> {
        let mut answers = Vec::with_capacity(functions.len());
        for on_a_line in functions.chunk_by(|a, b| a.line == b.line) {
            let line = on_a_line[0].line;
            let listed = &self.functions[self.functions.partition_point(|it| it.line < line)..];
            let listed = &listed[..listed.partition_point(|it| it.line == line)];
            for (function, calls) in on_a_line.iter().zip(calls_on_line(on_a_line, listed, text)) {
                answers.push(self.body_ran(function, calls));
            }
        }
        answers
    }

    fn body_ran(&self, function: &Function, calls: Calls) -> Option<bool> {
        let first_from = |line: u32| {
            let entry = self.lines.get(self.lines.partition_point(|entry| entry.number() < line))?;
            (entry.number() <= function.end_line).then_some(entry.ran())
        };
        let by_place = match calls {
            // A count of calls beats the lines: V8 marks a line as run if the statement around it ran.
            Calls::Named(ran) => return Some(ran),
            Calls::Placed(ran) => Some(ran),
            Calls::Unknown => None,
        };
        if function.body_line > function.line {
            return first_from(function.body_line).or(by_place);
        }
        // Its body shares a line with the statement that defines it, so only a line that did not run tells.
        by_place.or(first_from(function.line).filter(|ran| !ran)).or(first_from(function.line + 1).filter(|ran| !ran))
    }

    /// Says why, if the report is plainly of another text than this.
    pub fn disagreement(&self, text: &str, functions: &[Function]) -> Option<String> {
        let is_blank: Vec<_> = text.split('\n').map(|line| line.trim().is_empty()).collect();
        let last = self.lines.last().map_or(0, |line| line.number()) as usize;
        if last > is_blank.len() {
            return Some(format!("the report has line {last}, past its end"));
        }
        if self.has_code_on_blank_lines(&is_blank[..last]) {
            return Some("the report has code where it has blank lines".into());
        }
        self.has_functions_elsewhere(functions).then(|| "the report has its functions at other lines".into())
    }

    /// `is_blank` tells of each line of the text, up to the last that the report lists.
    fn has_code_on_blank_lines(&self, is_blank: &[bool]) -> bool {
        let blanks = is_blank.iter().filter(|blank| **blank).count();
        let is_on_blank = |line: &&Line| (line.number() as usize).checked_sub(1).is_some_and(|at| is_blank[at]);
        let listed_blanks = self.lines.iter().filter(is_on_blank).count();
        // V8's reports list every line, blank or not.
        let lists_most_lines = self.lines.len() * 10 >= is_blank.len() * 9;
        let lists_most_blanks = blanks >= 10 && listed_blanks * 10 >= blanks * 9;
        listed_blanks * 10 > self.lines.len() && !lists_most_lines && !lists_most_blanks
    }

    /// Whether most of the report's functions lie outside the source's functions of their names.
    fn has_functions_elsewhere(&self, functions: &[Function]) -> bool {
        let mut spans = FxHashMap::<_, Vec<_>>::default();
        for function in functions {
            // A report may count the decorators above a function as its start.
            spans.entry(function.name()).or_default().push(function.line.saturating_sub(3)..=function.end_line);
        }
        let (mut right, mut wrong) = (0, 0);
        for listed in &self.functions {
            let Some(namesakes) = spans.get(listed.plain_name()) else { continue };
            if namesakes.iter().take(100).any(|span| span.contains(&listed.line)) {
                right += 1;
            } else {
                wrong += 1;
            }
        }
        wrong > right
    }
}
