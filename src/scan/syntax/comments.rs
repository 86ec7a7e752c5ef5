//! What a source's comments say: requirement ids, "ignore this function" and "this file is generated".

use std::ops::Range;
use std::sync::LazyLock;

use compact_str::CompactString;
use regex_automata::meta::Regex;

use super::patterns::regex;
use super::requirements::{distinct, requirement_ids};
use crate::scan::lines::Lines;

static IGNORE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"gapscan: ?ignore|pragma:? ?no ?cover|istanbul ignore(?: (?:file|if|else)(?-u:\b))?"));
static GENERATED: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i-u)@generated|do not (?:edit|modify)(?: this file| by hand| manually| directly|[.!]|\s*$)|(?:file|code) (?:is |was |has been )?(?:auto-?|automatically )?generated|^\W*(?:auto-?|automatically )generated|^\W*generated (?:by|from|with) ",
    )
});

/// Generators put their notice near the top, at most below a licence.
const HEADER_BYTES: u32 = 2000;
/// No person writes lines this long on average.
const MINIFIED_LINE_BYTES: usize = 500;

#[derive(Default)]
pub struct Comments {
    pub requirements: Vec<CompactString>,
    pub is_generated: bool,
    pub ignores_file: bool,
    /// Sorted.
    ignored_lines: Vec<u32>,
}

impl Comments {
    /// `comments` are the byte ranges of the real comments, in order.
    pub fn read(text: &str, lines: &Lines, comments: &[Range<u32>]) -> Self {
        let slice = |range: &Range<u32>| &text[range.start as usize..range.end as usize];
        let is_minified = text.len() / lines.count() as usize > MINIFIED_LINE_BYTES && text.len() > 2000;
        let mut found = Self {
            requirements: distinct(comments.iter().flat_map(|comment| requirement_ids(slice(comment)))),
            is_generated: is_minified || has_generated_notice(text, comments),
            ..Self::default()
        };
        for mark in IGNORE.find_iter(text) {
            let index = comments.partition_point(|comment| comment.end as usize <= mark.start());
            let Some(comment) = comments.get(index).filter(|comment| comment.start as usize <= mark.start()) else {
                continue;
            };
            match text[mark.range()].rsplit(' ').next() {
                Some("file") => found.ignores_file = true,
                Some("if" | "else") => {}
                _ => found.ignored_lines.push(marked_line(text, lines, comment)),
            }
        }
        found
    }

    /// Whether an ignore mark is on, or directly above, the lines of a definition's header.
    pub fn ignores(&self, lines: &Lines, header: Range<u32>) -> bool {
        if self.ignored_lines.is_empty() {
            return false;
        }
        let first = lines.line_of(header.start);
        let next = self.ignored_lines.partition_point(|&line| line < first);
        self.ignored_lines.get(next).is_some_and(|&line| line <= lines.line_of(header.end))
    }
}

/// Whether one of the comments before the first code says that the file is generated.
fn has_generated_notice(text: &str, comments: &[Range<u32>]) -> bool {
    let mut previous_end = 0;
    for comment in comments {
        let (start, end) = (comment.start as usize, comment.end as usize);
        if comment.start >= HEADER_BYTES || !text[previous_end..start].trim().is_empty() {
            return false;
        }
        if GENERATED.is_match(&text[start..end]) {
            return true;
        }
        previous_end = end;
    }
    false
}

/// The line that a comment speaks of: its own if it shares it with code, else the next.
pub fn marked_line(text: &str, lines: &Lines, comment: &Range<u32>) -> u32 {
    let (first, last) = (lines.line_of(comment.start), lines.line_of(comment.end - 1));
    let before = &text[lines.start_of(first).unwrap_or(0) as usize..comment.start as usize];
    let after = &text[comment.end as usize..lines.start_of(last + 1).map_or(text.len(), |end| end as usize)];
    match (before.trim().is_empty(), after.trim().is_empty()) {
        (true, true) => last + 1,
        (true, false) => last,
        (false, _) => first,
    }
}
