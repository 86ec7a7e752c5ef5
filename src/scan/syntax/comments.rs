//! What a source's comments say: requirement ids, "ignore this function" and "this file is generated".

use std::ops::Range;
use std::sync::LazyLock;

use compact_str::CompactString;
use regex_automata::meta::Regex;
use rustc_hash::FxHashSet;

use super::patterns::regex;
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
        let mut header_end = 0;
        let mut header = comments.iter().take_while(|comment| {
            let only_space_before = text[header_end..comment.start as usize].trim().is_empty();
            header_end = comment.end as usize;
            only_space_before && comment.start < HEADER_BYTES
        });
        let is_minified = text.len() / lines.count() as usize > MINIFIED_LINE_BYTES && text.len() > 2000;
        let mut found = Self {
            requirements: distinct(comments.iter().flat_map(|comment| requirement_ids(slice(comment)))),
            is_generated: is_minified || header.any(|comment| GENERATED.is_match(slice(comment))),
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
        !self.ignored_lines.is_empty() && {
            let first = lines.line_of(header.start);
            let next = self.ignored_lines.partition_point(|&line| line < first);
            self.ignored_lines.get(next).is_some_and(|&line| line <= lines.line_of(header.end))
        }
    }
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

/// Every whole word like `ABC-12`. Hyphens are far rarer than capitals, so the search starts from them.
pub fn requirement_ids(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    memchr::memchr_iter(b'-', bytes).filter_map(move |hyphen| {
        let end = hyphen + 1 + bytes[hyphen + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        if end == hyphen + 1 || bytes.get(end).is_some_and(is_word) {
            return None;
        }
        let start = hyphen - bytes[..hyphen].iter().rev().take_while(|byte| byte.is_ascii_uppercase()).count();
        (start < hyphen && !bytes[..start].last().is_some_and(is_word)).then(|| &text[start..end])
    })
}

pub fn distinct<'t>(ids: impl Iterator<Item = &'t str>) -> Vec<CompactString> {
    let mut seen = FxHashSet::default();
    ids.filter(|id| seen.insert(*id)).map(CompactString::from).collect()
}
