//! The functions that a report lists, and which of them stands for which function of the source.

use compact_str::CompactString;

use crate::scan::facts::Function;

/// Only minified code has more functions on a line. Telling those apart would take quadratic time.
const MAX_ON_A_LINE: usize = 64;

pub struct Listed {
    pub line: u32,
    pub name: CompactString,
    pub ran: bool,
    /// The column at which its body starts, if the report tells and that is on the same line.
    pub body_column: Option<u32>,
    /// How many the report lists before it on its line.
    pub rank: u32,
}

impl Listed {
    pub fn new(line: u32, name: &str, ran: bool) -> Self {
        Self { line, name: name.into(), ran, body_column: None, rank: 0 }
    }

    /// Its name without a class or a word such as `get`.
    pub fn plain_name(&self) -> &str {
        self.name.rsplit(['.', ' ']).next().unwrap_or_default()
    }
}

/// Sorts the functions of one record by line, and notes their order within each.
pub fn rank(listed: &mut [Listed]) {
    listed.sort_by_key(|function| function.line);
    for on_a_line in listed.chunk_by_mut(|a, b| a.line == b.line) {
        for (rank, function) in (0..).zip(on_a_line) {
            function.rank = rank;
        }
    }
}

/// What a report's list of functions says of whether one was called.
#[derive(Clone, Copy)]
pub enum Calls {
    /// It is listed under its name.
    Named(bool),
    /// A function at its place is listed under no name, or another.
    Placed(bool),
    Unknown,
}

/// One answer for each of `functions`. They and `listed` are all that start on one line of `text`.
pub fn calls_on_line(functions: &[Function], listed: &[Listed], text: &str) -> Vec<Calls> {
    if functions.len() > MAX_ON_A_LINE {
        return vec![Calls::Unknown; functions.len()];
    }
    let is_pair = |function: &Function, listed: &Listed| listed.plain_name() == function.name();
    let unnamed: Vec<_> = functions.iter().filter(|it| !listed.iter().any(|other| is_pair(it, other))).collect();
    let unclaimed: Vec<_> = listed.iter().filter(|it| !functions.iter().any(|other| is_pair(other, it))).collect();
    let mut answers = Vec::new();
    for function in functions {
        let named: Vec<_> = listed.iter().filter(|it| is_pair(function, it)).collect();
        let answer = if named.is_empty() {
            choose(function, &unnamed, &unclaimed, text).map(Calls::Placed)
        } else {
            let rivals: Vec<_> = functions.iter().filter(|it| it.name() == function.name()).collect();
            choose(function, &rivals, &named, text).map(Calls::Named)
        };
        answers.push(answer.unwrap_or(Calls::Unknown));
    }
    answers
}

/// Whether `function` ran. It is one of `rivals`, for any of which `candidates` may stand.
fn choose(function: &Function, rivals: &[&Function], candidates: &[&Listed], text: &str) -> Option<bool> {
    let first = candidates.first()?;
    if candidates.len() >= rivals.len() && candidates.iter().all(|it| it.ran == first.ran) {
        return Some(first.ran);
    }
    let column = body_column(function, text);
    let mut at_its_column = candidates.iter().filter(|it| column.is_some() && it.body_column == column).peekable();
    if at_its_column.peek().is_some() {
        return Some(at_its_column.any(|it| it.ran));
    }
    if rivals.len() == 1 {
        return Some(true);
    }
    // With a callback among them, their order does not tell which is which.
    let position = rivals.iter().position(|rival| std::ptr::eq(*rival, function))?;
    (rivals.len() == candidates.len()).then(|| candidates[position].ran)
}

/// Counted as JavaScript counts, in UTF-16 code units.
fn body_column(function: &Function, text: &str) -> Option<u32> {
    let before = text.get(..function.body_start as usize)?;
    Some(before.rsplit('\n').next()?.encode_utf16().count() as u32)
}
