//! Small bugs that tests should notice, and the rules for them that every language shares.

use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::meta::Regex;
use rustc_hash::FxHashSet;

use super::builder::is_name_byte;
use super::comments::marked_line;
use super::patterns::regex;
use crate::scan::lines::Lines;

pub const EMPTY_BODY: &str = "EmptyBody";
pub const EMPTY_STRING: &str = "EmptyString";
pub const NEXT_NUMBER: &str = "Number+1";

static MARK: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"gapscan: ?ignore|pragma: ?no mutate(?: start| end)?|Stryker (?:disable next-line|disable|restore)")
});

pub struct Mutant {
    /// The smallest whole expression or statement, in bytes of the decoded text.
    pub range: Range<u32>,
    pub line: u32,
    /// The lines on which the text really differs.
    pub changed_lines: Range<u32>,
    pub operator: String,
    pub after: String,
    pub watch: Watch,
    /// It cannot change behaviour. It is still listed, so that the others keep their numbers.
    pub is_equivalent: bool,
}

/// What must run for a mutant to be able to run.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Watch {
    /// Any of these lines. The line that defines a one-line function also runs on import, which does not count.
    Lines {
        lines: Range<u32>,
        in_function: bool,
    },
    Probe(Site),
}

/// Where a probe can be put, in bytes of the text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    /// Before a statement in a list of them.
    Before(u32),
    /// A statement that stands alone, as the branch of an `if`.
    Statement(Range<u32>),
    Expression(Range<u32>),
}

impl Mutant {
    pub fn before<'t>(&self, text: &'t str) -> &'t str {
        &text[self.range.start as usize..self.range.end as usize]
    }

    pub fn apply(&self, text: &str) -> String {
        [&text[..self.range.start as usize], &self.after, &text[self.range.end as usize..]].concat()
    }
}

/// Calls such as `log.debug(…)` and `console.error(…)`, by the last two names of what is called.
pub fn is_logging(receiver: &str, method: &str) -> bool {
    let receiver = receiver.trim_start_matches(['_', '#']).to_lowercase();
    let is_logger = matches!(&*receiver, "log" | "logging" | "console")
        || receiver.ends_with("logger")
        || receiver.ends_with("_log");
    let levels =
        ["trace", "debug", "info", "log", "warn", "warning", "error", "exception", "critical", "fatal", "verbose"];
    is_logger && levels.contains(&method)
}

pub struct Collector<'t> {
    pub text: &'t str,
    pub lines: Lines,
    pub watch: Watch,
    pub mutants: Vec<Mutant>,
    /// By line: a comment exempts it.
    marked: Vec<bool>,
    /// How many exempt statements and logging calls were passed over.
    pub skipped: usize,
    seen: FxHashSet<(u32, u32, String)>,
}

impl<'t> Collector<'t> {
    pub fn new(text: &'t str, comments: impl Iterator<Item = Range<u32>>, watch: Watch) -> Self {
        let lines = Lines::new(text);
        let (mut marked, mut disabled_from) = (vec![false; lines.count() as usize + 2], None);
        for comment in comments {
            let words = &text[comment.start as usize..comment.end as usize];
            let Some(mark) = MARK.find(words) else { continue };
            let line = marked_line(text, &lines, &comment) as usize;
            match words[mark.range()].rsplit(' ').next() {
                Some("start" | "disable") => disabled_from = disabled_from.or(Some(line)),
                Some("end" | "restore") => marked[disabled_from.take().unwrap_or(line).min(line)..line].fill(true),
                _ => marked[line] = true,
            }
        }
        if let Some(line) = disabled_from {
            marked[line..].fill(true);
        }
        Self { text, lines, watch, mutants: Vec::new(), marked, skipped: 0, seen: FxHashSet::default() }
    }

    pub fn slice(&self, range: Range<u32>) -> &'t str {
        &self.text[range.start as usize..range.end as usize]
    }

    pub fn lines_of(&self, range: &Range<u32>) -> Range<u32> {
        self.lines.line_of(range.start)..self.lines.line_of(range.end.saturating_sub(1).max(range.start)) + 1
    }

    /// Whether a comment exempts any line of `range`.
    pub fn is_marked(&self, range: &Range<u32>) -> bool {
        self.lines_of(range).any(|line| self.marked[line as usize])
    }

    pub fn add(&mut self, range: Range<u32>, operator: impl Into<String>, after: impl Into<String>) {
        let (before, mut after) = (self.slice(range.clone()), after.into());
        let follows_word = self.text.as_bytes()[..range.start as usize].last().is_some_and(|&byte| is_name_byte(byte));
        if follows_word && after.bytes().next().is_some_and(is_name_byte) {
            after.insert(0, ' ');
        }
        // Two rules may arrive at one text, so a mutant is known by the least that it changes.
        let same_start = before.bytes().zip(after.bytes()).take_while(|(a, b)| a == b).count();
        let same_end = before
            .bytes()
            .skip(same_start)
            .rev()
            .zip(after.bytes().skip(same_start).rev())
            .take_while(|(a, b)| a == b)
            .count();
        let changed = range.start + same_start as u32..range.end - same_end as u32;
        let inserted = String::from_utf8_lossy(&after.as_bytes()[same_start..after.len() - same_end]).into_owned();
        let is_exempt = self.is_marked(&changed) || self.is_marked(&(range.start..range.start));
        if before != after && !is_exempt && self.seen.insert((changed.start, changed.end, inserted)) {
            let (line, changed_lines, watch) =
                (self.lines.line_of(range.start), self.lines_of(&changed), self.watch.clone());
            let operator = operator.into();
            self.mutants.push(Mutant { range, line, changed_lines, operator, after, watch, is_equivalent: false });
        }
    }

    /// `range` with `part` of it replaced.
    pub fn replace(&mut self, range: Range<u32>, part: Range<u32>, operator: impl Into<String>, new: &str) {
        // A mutant holds its whole expression, so an endless chain of operators would cost the square of its length.
        if range.len() <= MAX_EXPRESSION_BYTES {
            let after = [self.slice(range.start..part.start), new, self.slice(part.end..range.end)].concat();
            self.add(range, operator, after);
        }
    }

    /// Replaces the operator that lies between two operands, among brackets and comments.
    pub fn swap(&mut self, range: Range<u32>, between: Range<u32>, old: &str, new: &str, operator: impl Into<String>) {
        static FILLER: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:[\s)\\]|#[^\n]*\n|//[^\n]*\n|/\*(?s:.*?)\*/)*"));
        let gap = self.slice(between.clone());
        let at = FILLER.find(gap).map_or(0, |filler| filler.end());
        if gap[at..].starts_with(old) {
            // `a+-b` must not become `a--b`.
            let is_tight = self.text[between.start as usize + at + old.len()..].starts_with(['+', '-', '*', '/', '=']);
            let start = between.start + at as u32;
            self.replace(
                range,
                start..start + old.len() as u32,
                operator,
                &format!("{new}{}", if is_tight { " " } else { "" }),
            );
        }
    }

    /// Swaps an operator for its counterpart, if it has one. `position` counts the operators of a chained comparison.
    pub fn counterpart(&mut self, range: Range<u32>, between: Range<u32>, old: &str, position: Option<usize>) {
        let sides = COUNTERPARTS.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        if let Some(((_, from), (new, to))) = sides.into_iter().find(|((token, _), _)| *token == old) {
            let at = position.map(|position| format!("@{position}")).unwrap_or_default();
            self.swap(range, between, old, new, format!("{from}->{to}{at}"));
        }
    }

    pub fn number(&mut self, range: Range<u32>, value: f64, is_float: bool) {
        if value < 1e15 {
            let next = value + 1.0;
            self.add(range, NEXT_NUMBER, if is_float { format!("{next:?}") } else { next.to_string() });
        }
    }

    pub fn empty_string(&mut self, range: Range<u32>) {
        // Its own quotes are right even inside an f-string.
        let quote = self.slice(range.end - 1..range.end);
        self.add(range, EMPTY_STRING, quote.repeat(2));
    }
}

const MAX_EXPRESSION_BYTES: usize = 10_000;

/// An operator's token and name.
type Operator = (&'static str, &'static str);

const COUNTERPARTS: &[(Operator, Operator)] = &[
    (("<", "Lt"), ("<=", "LtE")),
    ((">", "Gt"), (">=", "GtE")),
    (("==", "Eq"), ("!=", "NotEq")),
    (("===", "Eq"), ("!==", "NotEq")),
    (("is", "Is"), ("is not", "IsNot")),
    (("in", "In"), ("not in", "NotIn")),
    (("+", "Add"), ("-", "Sub")),
    (("*", "Mult"), ("/", "Div")),
    (("and", "And"), ("or", "Or")),
    (("&&", "And"), ("||", "Or")),
    (("+=", "AddAssign"), ("-=", "SubAssign")),
    (("*=", "MultAssign"), ("/=", "DivAssign")),
    (("|=", "BitOrAssign"), ("&=", "BitAndAssign")),
    (("&&=", "AndAssign"), ("||=", "OrAssign")),
    (("&&=", "AndAssign"), ("??=", "NullishAssign")),
];
