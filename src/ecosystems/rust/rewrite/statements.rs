//! The statements by which a source's lines are counted: those of blocks, and the values of match arms and closures.

use std::ops::Range;

use super::places;
use crate::scan::lines::Lines;
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::statements::Statement;

pub fn list(text: &str) -> Result<Vec<Statement>, ParseFailure> {
    let lines = Lines::new(text);
    let mut listed = Vec::new();
    for found in places::find(text)?.statements {
        let offset = found.extent.range.start;
        listed.push(Statement { offset, line: lines.line_of(offset), more_lines: more_lines(found, text, &lines) });
    }
    Ok(listed)
}

fn more_lines(mut statement: places::Statement, text: &str, lines: &Lines) -> Vec<Range<u32>> {
    let Range { start: mut at, end } = statement.extent.range;
    let first_line = lines.line_of(at);
    statement.inner.sort_by_key(|inner| inner.start);
    statement.inner.push(end..end);
    let mut more: Vec<Range<u32>> = Vec::new();
    for inner in statement.inner {
        let own = text.get(at as usize..inner.start as usize).unwrap_or_default();
        for (line, piece) in (lines.line_of(at)..).zip(own.split('\n')) {
            let code = piece.trim_matches(|it: char| it.is_whitespace() || ",;)}".contains(it));
            match more.last_mut() {
                _ if line == first_line || code.is_empty() || code.starts_with("//") => {}
                Some(last) if last.end >= line => last.end = line + 1,
                _ => more.push(line..line + 1),
            }
        }
        at = at.max(inner.end);
    }
    more
}
