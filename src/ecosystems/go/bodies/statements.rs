//! The statements by which lines are counted: those of functions, each of which has a probe.

use std::ops::Range;

use super::tree::{Node, Statement};
use super::with_source;
use crate::scan::lines::Lines;
use crate::scan::syntax::{ParseFailure, statements};

pub fn list(text: &str) -> Result<Vec<statements::Statement>, ParseFailure> {
    with_source(text, |source| {
        // A line that has only a comment stands for no statement.
        let mut code = text.as_bytes().to_vec();
        for comment in &source.comments {
            code[comment.start as usize..comment.end as usize].fill(b' ');
        }
        let (lines, mut listed) = (Lines::new(text), Vec::new());
        source.walk(&mut |node| {
            if let Node::Statement { statement, .. } = node {
                let (offset, more_lines) = (statement.range.start, more_lines(statement, &code, &lines));
                listed.push(statements::Statement { offset, line: lines.line_of(offset), more_lines });
            }
        });
        listed
    })
}

/// The lines after its first that have text of its own, other than the braces of its blocks.
fn more_lines(statement: &Statement, code: &[u8], lines: &Lines) -> Vec<Range<u32>> {
    let mut inner: Vec<_> = statement.blocks.iter().map(|block| block.range.clone()).collect();
    statement.each_function(&mut |function| inner.push(function.braces.clone()));
    inner.sort_by_key(|range| range.start);
    inner.push(statement.range.end..statement.range.end);
    let (first, mut at) = (lines.line_of(statement.range.start), statement.range.start);
    let mut more: Vec<Range<u32>> = Vec::new();
    for range in inner {
        while at < range.start {
            if code[at as usize].is_ascii_whitespace() || code[at as usize] == b'}' {
                at += 1;
                continue;
            }
            let line = lines.line_of(at);
            match more.last_mut() {
                _ if line == first => {}
                Some(last) if last.end == line => last.end += 1,
                _ => more.push(line..line + 1),
            }
            at = lines.start_of(line + 1).unwrap_or(u32::MAX);
        }
        at = at.max(range.end);
    }
    more
}
