//! Takes over the reports that a language has read, which tell of blocks of statements and not of lines.

use rustc_hash::FxHashMap;

use super::{Case, Covered, Listed, Report};
use crate::ecosystems::Language;
use crate::evidence::measured::Outcome;
use crate::scan::facts::Function;
use crate::scan::index::Index;
use crate::scan::lines::Lines;
use crate::workspace::paths;
use crate::workspace::tool_report::{Place, ReportKind, ToolCase, ToolReport};

pub fn kinds() -> impl Iterator<Item = &'static ReportKind> {
    Language::ALL.into_iter().flat_map(|language| language.ecosystem().report_kinds())
}

/// A file that manifests locate gets its whole path on this machine, so that no other is taken for it.
pub fn take_over(index: &Index, kind: &ReportKind, read: ToolReport) -> Report {
    let mut report = Report::default();
    let locate = |name: &str| (kind.locate)(&index.layout.packages, name);
    for (name, blocks) in read.blocks {
        match locate(&name) {
            Some(path) if index.find(&path).is_none() => report.foreign_files.push(name),
            Some(path) => {
                report.add(index.root.join(path).to_string_lossy().into(), Covered { blocks, ..Covered::default() })
            }
            None => report.add(name, Covered { blocks, ..Covered::default() }),
        }
    }
    let mut files = FxHashMap::default();
    for (_, test) in index.test_files().filter(|_| !read.cases.is_empty()) {
        files.extend(test.facts.cases.iter().map(|case| ((paths::parent(&test.path), case.as_str()), &*test.path)));
    }
    for ToolCase { folder, name, passed, seconds } in read.cases {
        let file = locate(&folder).and_then(|folder| files.get(&(folder.as_str(), name.as_str())).copied());
        let hints = file.iter().map(|file| index.root.join(file).to_string_lossy().into()).collect();
        let outcome = passed.map_or(Outcome::Skipped, |passed| if passed { Outcome::Passed } else { Outcome::Failed });
        report.cases.push(Case { hints, suite: 0, group: String::new(), name, outcome, seconds, is_flaky: false });
    }
    report
}

impl Covered {
    /// Turns blocks into lines and calls of functions. Says why, if they are plainly of another text than this.
    pub fn lay_out_blocks(&mut self, text: &str, functions: &[Function]) -> Result<(), String> {
        let mut blocks = std::mem::take(&mut self.blocks);
        if blocks.is_empty() {
            return Ok(());
        }
        let (starts, lines): (_, Vec<_>) = (Lines::new(text), text.split('\n').collect());
        let line_of = |place: Place| lines.get((place.line as usize).checked_sub(1)?);
        let fits =
            |place: Place| line_of(place).is_some_and(|line| (1..=line.len() + 1).contains(&(place.column as usize)));
        if !blocks.iter().all(|block| fits(block.start) && fits(block.end)) {
            return Err("the report has code where it has none".into());
        }
        let offset_of = |place: Place| starts.start_of(place.line).unwrap_or_default() + place.column - 1;
        let function_at = |offset: u32| {
            let last = functions.partition_point(|function| function.body_start <= offset).checked_sub(1)?;
            (offset <= functions[last].end).then_some(last)
        };
        if blocks.iter().any(|block| function_at(offset_of(block.start)) != function_at(offset_of(block.end))) {
            return Err("the report has statements across the ends of its functions".into());
        }
        // Of two records of one block, that in which it ran is kept.
        blocks.sort_unstable_by_key(|block| (block.start, !block.ran));
        blocks.dedup_by_key(|block| block.start);

        // A line belongs to the first block that has any of its code. A closing brace is none.
        let mut laid_out = Self::default();
        let mut done = 0;
        for block in &blocks {
            for line in block.start.line.max(done + 1)..=block.end.line {
                let text = lines[line as usize - 1].as_bytes();
                let from = if line == block.start.line { block.start.column as usize - 1 } else { 0 };
                let to = if line == block.end.line { block.end.column as usize - 1 } else { text.len() };
                if text.get(from..to).unwrap_or_default().iter().any(|byte| !b" \t\r{}".contains(byte)) {
                    laid_out.add_line(line, block.ran);
                    done = line;
                }
            }
        }
        for function in functions {
            let first = blocks.get(blocks.partition_point(|block| offset_of(block.start) < function.body_start));
            let own = first.filter(|block| offset_of(block.start) < function.end);
            laid_out.functions.extend(own.map(|block| Listed::new(function.line, function.name(), block.ran)));
        }
        self.merge(laid_out);
        Ok(())
    }
}
