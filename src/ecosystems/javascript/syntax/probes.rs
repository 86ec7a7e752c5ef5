//! Calls that gapscan puts into its copy of a source, to learn what runs. They add no line.

use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::meta::Regex;

use crate::scan::facts::Function;
use crate::scan::syntax::patterns::regex;
use crate::workspace::paths;

/// What may stand before the first statement of a file or a body: a shebang, comments and directives.
static PROLOGUE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"^(?:#![^\n]*\n)?(?:\s+|//[^\n]*\n|/\*(?s:.*?)\*/|(?:"[^"\n]*"|'[^'\n]*')[ \t\r]*[;\n])*"#)
});

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    /// Before a statement in a list of them.
    Before(u32),
    /// A statement that stands alone, as the branch of an `if`.
    Statement(Range<u32>),
    Expression(Range<u32>),
}

impl Site {
    pub fn of_file(text: &str) -> Self {
        Self::after_prologue(text, 0)
    }

    pub fn of_function(text: &str, function: &Function) -> Self {
        match text.as_bytes()[function.body_start as usize] {
            b'{' => Self::after_prologue(text, function.body_start + 1),
            _ => Self::Expression(function.body_start..function.end),
        }
    }

    fn after_prologue(text: &str, start: u32) -> Self {
        Self::Before(start + PROLOGUE.find(&text[start as usize..]).map_or(0, |found| found.end() as u32))
    }
}

/// `text` with a probe at each site. A negative number is the canary of a mutant.
pub fn with_probes(path: &str, text: &str, sites: impl Iterator<Item = (Site, i64)>) -> String {
    let is_typed = paths::split_extension(path).1.to_ascii_lowercase().contains("ts");
    let globals = if is_typed { "(globalThis as any)" } else { "globalThis" };
    let mut insertions = Vec::new();
    for (site, probe) in sites {
        // It does nothing in a browser, or wherever else a function's text is evaluated.
        let call = format!("{globals}.process?.gapscan?.({probe},globalThis)");
        let (range, opening, closing) = match site {
            Site::Before(at) => (at..u32::MAX, format!(";{call};"), ""),
            Site::Statement(range) => (range, format!("{{{call};"), "}"),
            Site::Expression(range) => (range, format!("({call},"), ")"),
        };
        // At one offset, inner ones close first, and then outer ones open first.
        insertions.push((range.start, true, u32::MAX - range.end, opening));
        insertions.extend((!closing.is_empty()).then(|| (range.end, false, u32::MAX - range.start, closing.into())));
    }
    insertions.sort();
    let (mut copy, mut done) = (String::with_capacity(text.len() + 64 * insertions.len()), 0);
    for (at, _, _, inserted) in insertions {
        copy.extend([&text[done..at as usize], &inserted]);
        done = at as usize;
    }
    copy + &text[done..]
}
