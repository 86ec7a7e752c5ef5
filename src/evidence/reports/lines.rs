//! From a report's lines to functions. A `def` line that ran says nothing of the body.

use super::Covered;
use super::functions::{Calls, calls_on_line};
use crate::scan::facts::Function;

impl Covered {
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
            let entry = self.lines.get(self.lines.partition_point(|entry| entry >> 1 < line))?;
            (entry >> 1 <= function.end_line).then_some(entry & 1 == 1)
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
        let last = self.lines.last().map_or(0, |entry| entry >> 1) as usize;
        if last > is_blank.len() {
            return Some(format!("the report has line {last}, past its end"));
        }
        let blanks = is_blank[..last].iter().filter(|blank| **blank).count();
        let is_on_blank = |entry: &&u32| (**entry as usize >> 1).checked_sub(1).is_some_and(|at| is_blank[at]);
        let listed = self.lines.iter().filter(is_on_blank).count();
        // V8's reports list every line, blank or not.
        if listed * 10 > self.lines.len()
            && self.lines.len() * 10 < last * 9
            && (listed * 10 < blanks * 9 || blanks < 10)
        {
            return Some("the report has code where it has blank lines".into());
        }
        let mut spans = rustc_hash::FxHashMap::<_, Vec<_>>::default();
        functions
            .iter()
            .for_each(|it| spans.entry(it.name()).or_default().push(it.line.saturating_sub(3)..=it.end_line));
        let fits = self.functions.iter().filter_map(|listed| {
            Some(spans.get(listed.plain_name())?.iter().take(100).any(|span| span.contains(&listed.line)))
        });
        let (right, wrong) =
            fits.fold((0, 0), |(right, wrong), fits| (right + u32::from(fits), wrong + u32::from(!fits)));
        (wrong > right).then(|| "the report has its functions at other lines".into())
    }
}
