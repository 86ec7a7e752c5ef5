//! gapproof's line patterns. They serve `compat`, and any file that its parser cannot read.

use std::sync::LazyLock;

use memchr::memmem;
use regex_automata::meta::Regex;
use regex_automata::{Anchored, Input};

use super::Role;
use super::comments::{distinct, requirement_ids};
use crate::ecosystems::Language;
use crate::scan::facts::{Facts, Function};
use crate::scan::lines::digest;

/// JavaScript's `\s`, less the line feed.
const BLANK: &str = r"[\t\x0B-\r \xA0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000\uFEFF]";
const NAME: &str = r"[A-Za-z_$][A-Za-z0-9_$]*";

pub fn regex(pattern: &str) -> Regex {
    let syntax = regex_automata::util::syntax::Config::new().utf8(false);
    Regex::builder().syntax(syntax).build(pattern).expect("a built-in pattern is valid")
}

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

pub fn extract(text: &str, language: Language, role: Role) -> Facts {
    let python = language == Language::Python;
    match role {
        Role::Source => {
            Facts { functions: functions(text, python), requirements: requirements(text, python), ..Facts::default() }
        }
        _ if python => Facts { cases: python_cases(text).map(Into::into).collect(), ..Facts::default() },
        _ => Facts { cases: js_cases(text).map(Into::into).collect(), ..Facts::default() },
    }
}

fn functions(text: &str, python: bool) -> Vec<Function> {
    let (pattern, keywords): (&Regex, &[&str]) = match python {
        true => (&PYTHON_FUNCTION, &["def"]),
        false => (&JS_FUNCTION, &["export", "async", "function", "const", "let", "var"]),
    };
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
            exported: if python { !name.starts_with('_') } else { code.starts_with("export") },
            digest: digest(code),
            ..Function::default()
        });
    }
    found
}

/// Block comments first, then whatever follows the first `//` or `#` of a line.
fn requirements(text: &str, python: bool) -> Vec<compact_str::CompactString> {
    if requirement_ids(text).next().is_none() {
        return Vec::new();
    }
    let mut rest = if python { "" } else { text };
    let blocks = std::iter::from_fn(|| {
        let opened = &rest[memmem::find(rest.as_bytes(), b"/*")? + 2..];
        let end = memmem::find(opened.as_bytes(), b"*/")?;
        rest = &opened[end + 2..];
        Some(&opened[..end])
    });
    let marker = memmem::Finder::new(if python { "#" } else { "//" });
    let mut rest_of_text = text;
    let tails = std::iter::from_fn(|| {
        let tail = &rest_of_text[marker.find(rest_of_text.as_bytes())?..];
        let line;
        (line, rest_of_text) = tail.split_once('\n').unwrap_or((tail, ""));
        Some(line)
    });
    distinct(blocks.chain(tails).flat_map(requirement_ids))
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

fn js_cases(text: &str) -> impl Iterator<Item = &str> {
    let mut calls: Vec<_> = case_calls(text).into_iter().filter_map(|(at, rest)| Some((at, title(rest)?))).collect();
    calls.sort_unstable_by_key(|call| call.0);
    let mut consumed = 0;
    calls.into_iter().filter_map(move |(at, rest)| {
        let length = if at < consumed { None } else { rest.find(is_quote).filter(|&length| length > 0) }?;
        consumed = text.len() - rest.len() + length + 1;
        Some(&rest[..length])
    })
}
