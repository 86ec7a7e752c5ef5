//! The examples in doc comments and pages of Markdown that rustdoc builds as tests.

use std::ops::Range;

use super::source::Source;
use crate::ecosystems::rust::names;
use crate::scan::facts::Sym;

/// One line of an example, as a range of bytes.
pub struct Line {
    pub bytes: Range<u32>,
    /// If not, the example is only compiled.
    pub is_run: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Block {
    Prose,
    Foreign,
    Compiled,
    Run,
}

/// Follows the blocks of one text of Markdown.
struct Reader {
    block: Block,
    /// A line that is indented by four spaces is code here. In a list or a paragraph it is not.
    may_be_code: bool,
    in_list: bool,
    lines: Vec<Line>,
}

impl Reader {
    fn new() -> Self {
        Self { block: Block::Prose, may_be_code: true, in_list: false, lines: Vec::new() }
    }

    fn read(&mut self, line: &str, bytes: Range<u32>) {
        let text = line.trim_ascii();
        let before = self.block;
        let mut block = before;
        if text.starts_with("```") || text.starts_with("~~~") {
            self.block = if before == Block::Prose { block_of(text) } else { Block::Prose };
            block = if before == Block::Prose { self.block } else { before };
        } else if before == Block::Prose && text.is_empty() {
            self.may_be_code = true;
        } else if before == Block::Prose {
            let is_indented = line.starts_with("    ");
            if !line.starts_with("  ") {
                self.in_list = text.starts_with(|c: char| "-*+".contains(c) || c.is_ascii_digit());
            }
            self.may_be_code &= is_indented && !self.in_list;
            block = if self.may_be_code { Block::Run } else { Block::Prose };
        }
        if matches!(block, Block::Run | Block::Compiled) {
            self.lines.push(Line { bytes, is_run: block == Block::Run });
        }
    }
}

/// What the words after an opening fence say.
fn block_of(fence: &str) -> Block {
    let words = || fence.split(['`', '~', ',', ' ', '{', '}', '.']).filter(|word| !word.is_empty());
    let has = |wanted| words().any(|word| word == wanted);
    let is_of_rustdoc = |word: &str| {
        matches!(word, "should_panic" | "no_run" | "compile_fail" | "test_harness" | "standalone_crate")
            || ["edition", "ignore-", "E0"].iter().any(|start| word.starts_with(start))
    };
    if has("ignore") || !(has("rust") || words().all(is_of_rustdoc)) {
        Block::Foreign
    } else if has("no_run") || has("compile_fail") {
        Block::Compiled
    } else {
        Block::Run
    }
}

/// The lines of the examples in a file's doc comments, in order.
pub fn in_comments(source: &Source) -> Vec<Line> {
    let (mut reader, mut previous_end) = (Reader::new(), 0);
    for comment in &source.comments {
        let text = &source.text[comment.start as usize..comment.end as usize];
        if !matches!(text.as_bytes().get(2..3), Some(b"/" | b"!" | b"*")) || text.starts_with("////") {
            continue;
        }
        let between = source.text[previous_end..comment.start as usize].trim_ascii_start();
        if !between.is_empty() && !between.starts_with(['#', '/']) {
            reader = Reader { lines: reader.lines, ..Reader::new() };
        }
        previous_end = comment.end as usize;
        if text.starts_with("//") {
            reader.read(text[3..].strip_prefix(' ').unwrap_or(&text[3..]), comment.clone());
            continue;
        }
        let mut start = comment.start + 3;
        for line in text[3..].split_inclusive('\n') {
            let end = start + line.len() as u32;
            reader.read(line.trim_ascii_start().trim_start_matches('*'), start..end);
            start = end;
        }
    }
    reader.lines
}

/// The names that the examples of a page may use.
pub fn names_in_page(page: &str) -> Vec<Sym> {
    let (mut reader, mut start) = (Reader::new(), 0);
    for line in page.split_inclusive('\n') {
        let end = start + line.len() as u32;
        reader.read(line, start..end);
        start = end;
    }
    names_in(page, &reader.lines)
}

/// An example is a crate of its own with hidden lines, so each of its words counts for every namesake.
pub fn names_in(text: &str, lines: &[Line]) -> Vec<Sym> {
    let mut found = Vec::new();
    for line in lines.iter().filter(|line| line.is_run) {
        let words = text[line.bytes.start as usize..line.bytes.end as usize].split(|c: char| !is_in_name(c));
        found.extend(words.filter(|word| !word.is_empty()).map(Sym::of));
    }
    found.sort_unstable();
    found.dedup();
    found.into_iter().flat_map(|name| [name, names::of_method(name), names::of_macro(name)]).collect()
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
