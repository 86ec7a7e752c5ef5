//! From a report's lines to functions. A `def` line that ran says nothing of the body.

use super::Covered;
use crate::lang::facts::Function;

impl Covered {
    /// Whether the function's body ran, if the report tells.
    pub fn ran(&self, function: &Function) -> Option<bool> {
        let first_from = |line: u32| {
            let entry = self.lines.get(self.lines.partition_point(|entry| entry >> 1 < line))?;
            (entry >> 1 <= function.end_line).then_some(entry & 1 == 1)
        };
        let listed = &self.functions[self.functions.partition_point(|it| it.0 < function.line)..];
        let on_its_line = || listed.iter().take_while(|it| it.0 == function.line);
        let by_name = on_its_line().find(|it| plain(&it.1) == function.name());
        let by_record = by_name.map(|it| it.2).or(on_its_line().map(|it| it.2).reduce(|a, b| a | b));
        match function.body_line > function.line {
            true => by_name.map(|it| it.2).filter(|ran| *ran).or(first_from(function.body_line)).or(by_record),
            // Its body shares a line with the statement that defines it.
            false => by_record
                .or(first_from(function.line).filter(|ran| !ran))
                .or(first_from(function.line + 1).filter(|ran| !ran)),
        }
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
        let fits = self.functions.iter().filter_map(|(line, name, _)| {
            Some(spans.get(plain(name))?.iter().take(100).any(|span| span.contains(line)))
        });
        let (right, wrong) =
            fits.fold((0, 0), |(right, wrong), fits| (right + u32::from(fits), wrong + u32::from(!fits)));
        (wrong > right).then(|| "the report has its functions at other lines".into())
    }
}

fn plain(name: &str) -> &str {
    name.rsplit(['.', ' ']).next().unwrap_or(name)
}
