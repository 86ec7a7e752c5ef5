//! gapproof's line patterns. They serve `compat`, and any file that its parser cannot read.

use std::sync::LazyLock;

use compact_str::CompactString;
use memchr::memmem;
use regex_automata::meta::Regex;
use regex_automata::{Anchored, Input};

use crate::scan::facts::{Facts, Function};
use crate::scan::lines::digest;
use crate::scan::syntax::Role;
use crate::scan::syntax::patterns::regex;
use crate::scan::syntax::requirements::{distinct, requirement_ids};

/// JavaScript's `\s`, less the line feed.
const BLANK: &str = r"[\t\x0B-\r \xA0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000\uFEFF]";
const NAME: &str = r"[A-Za-z_$][A-Za-z0-9_$]*";

static PYTHON_FUNCTION: LazyLock<Regex> =
    LazyLock::new(|| regex(&format!(r"def{BLANK}+([A-Za-z_][A-Za-z0-9_]*){BLANK}*\(")));
static JS_FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
    regex(&format!(
        r"(?:export{BLANK}+)?(?:(?:async{BLANK}+)?function{BLANK}+({NAME}){BLANK}*\(|(?:const|let|var){BLANK}+({NAME}){BLANK}*={BLANK}*(?:async{BLANK}*)?(?:\(|function(?-u:\b)|{NAME}{BLANK}*=>))"
    ))
});
static PYTHON_CASE: LazyLock<Regex> =
    LazyLock::new(|| regex(&format!(r"def(?:{BLANK}|\n)+test_[A-Za-z0-9_]*(?:{BLANK}|\n)*\(")));

fn is_space(c: char) -> bool {
    c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}')
}

pub fn python_facts(text: &str, role: Role) -> Facts {
    if role != Role::Source {
        return Facts { cases: python_cases(text).map(Into::into).collect(), ..Facts::default() };
    }
    let functions = functions(text, &PYTHON_FUNCTION, &["def"], |_, name| !name.starts_with('_'));
    Facts { functions, requirements: requirements(text, || line_comments(text, "#")), ..Facts::default() }
}

pub fn javascript_facts(text: &str, role: Role) -> Facts {
    if role != Role::Source {
        return Facts { cases: javascript_cases(text), ..Facts::default() };
    }
    let keywords = ["export", "async", "function", "const", "let", "var"];
    let functions = functions(text, &JS_FUNCTION, &keywords, |line, _| line.starts_with("export"));
    let comments = || [block_comments(text), line_comments(text, "//")].concat();
    Facts { functions, requirements: requirements(text, comments), ..Facts::default() }
}

/// The lines that `pattern` matches. It starts with one of `keywords`. `is_exported` gets the line and the name.
fn functions(
    text: &str,
    pattern: &Regex,
    keywords: &[&str],
    is_exported: impl Fn(&str, &str) -> bool,
) -> Vec<Function> {
    let mut found = Vec::new();
    let mut start = 0;
    for (line, end) in (1..).zip(memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()])) {
        let code = text[start..end].trim_ascii_start().trim_start_matches(is_space);
        start = end + 1;
        let input = Input::new(code).anchored(Anchored::Yes);
        if !keywords.iter().any(|keyword| code.starts_with(keyword)) || !pattern.is_match(input.clone()) {
            continue;
        }
        let mut groups = pattern.create_captures();
        pattern.search_captures(&input, &mut groups);
        let Some(name) = groups.get_group(1).or(groups.get_group(2)).map(|span| &code[span.range()]) else { continue };
        found.push(Function {
            qualified_name: name.into(),
            line,
            body_line: line,
            end_line: line,
            exported: is_exported(code, name),
            digest: digest(code),
            ..Function::default()
        });
    }
    found
}

/// Most files have no id anywhere, and then their comments are not looked for.
fn requirements<'t>(text: &str, comments: impl FnOnce() -> Vec<&'t str>) -> Vec<CompactString> {
    if requirement_ids(text).next().is_none() {
        return Vec::new();
    }
    distinct(comments().into_iter().flat_map(requirement_ids))
}

/// Whatever stands between `/*` and `*/`, even in a string.
fn block_comments(mut rest: &str) -> Vec<&str> {
    let mut comments = Vec::new();
    while let Some(start) = memmem::find(rest.as_bytes(), b"/*") {
        let opened = &rest[start + 2..];
        let Some(end) = memmem::find(opened.as_bytes(), b"*/") else { break };
        comments.push(&opened[..end]);
        rest = &opened[end + 2..];
    }
    comments
}

/// Whatever follows the first marker of a line, even in a string.
fn line_comments<'t>(mut rest: &'t str, marker: &str) -> Vec<&'t str> {
    let marker = memmem::Finder::new(marker);
    let mut comments = Vec::new();
    while let Some(start) = marker.find(rest.as_bytes()) {
        let (comment, after) = rest[start..].split_once('\n').unwrap_or((&rest[start..], ""));
        comments.push(comment);
        rest = after;
    }
    comments
}

fn python_cases(text: &str) -> impl Iterator<Item = &str> {
    let is_line_end = |c| matches!(c, '\n' | '\r' | '\u{2028}' | '\u{2029}');
    PYTHON_CASE.find_iter(text).filter_map(move |found| {
        let before = text[..found.start()].trim_end_matches(|c| is_space(c) && !is_line_end(c));
        let name = text[found.start() + "def".len()..found.end() - 1].trim_matches(is_space);
        before.chars().next_back().is_none_or(is_line_end).then_some(name)
    })
}

fn is_quote(c: char) -> bool {
    matches!(c, '"' | '\'' | '`')
}

/// Where `it` or `test` starts a word, and what follows. Two plain searches are far quicker than one pattern.
pub fn case_calls(text: &str) -> Vec<(usize, &str)> {
    static FINDERS: LazyLock<[memmem::Finder; 2]> = LazyLock::new(|| ["it", "test"].map(memmem::Finder::new));
    let bytes = text.as_bytes();
    let starts_word =
        |&at: &usize| !bytes[..at].last().is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let mut calls = Vec::new();
    for finder in FINDERS.iter() {
        calls.extend(finder.find_iter(bytes).filter(starts_word).map(|at| (at, &text[at + finder.needle().len()..])));
    }
    calls
}

/// What follows the opening quote, if `rest` starts with `("`.
pub fn title(rest: &str) -> Option<&str> {
    rest.trim_start_matches(is_space).strip_prefix('(')?.trim_start_matches(is_space).strip_prefix(is_quote)
}

/// The titles of the cases. A call that stands inside another's title is none.
fn javascript_cases(text: &str) -> Vec<CompactString> {
    let mut calls: Vec<_> = case_calls(text).into_iter().filter_map(|(at, rest)| Some((at, title(rest)?))).collect();
    calls.sort_unstable_by_key(|&(at, _)| at);
    let mut cases = Vec::new();
    let mut consumed = 0;
    for (at, rest) in calls {
        if at >= consumed
            && let Some(length) = rest.find(is_quote).filter(|&length| length > 0)
        {
            consumed = text.len() - rest.len() + length + 1;
            cases.push(rest[..length].into());
        }
    }
    cases
}
