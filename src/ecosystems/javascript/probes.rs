//! Calls that gapscan puts into its copy of a source, to learn what runs. They add no line.

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex_automata::meta::Regex;

use crate::execution::instrumentation::{Probe, ProbePlace};
use crate::scan::facts::Function;
use crate::scan::syntax::mutants::Site;
use crate::scan::syntax::patterns::regex;
use crate::workspace::paths;

/// What may stand before the first statement of a file or a body: a shebang, comments and directives.
static PROLOGUE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"^(?:#![^\n]*\n)?(?:\s+|//[^\n]*\n|/\*(?s:.*?)\*/|(?:"[^"\n]*"|'[^'\n]*')[ \t\r]*[;\n])*"#)
});

pub fn start_of_file(text: &str) -> Site {
    after_prologue(text, 0)
}

fn start_of_function(text: &str, function: &Function) -> Site {
    match text.as_bytes()[function.body_start as usize] {
        b'{' => after_prologue(text, function.body_start + 1),
        _ => Site::Expression(function.body_start..function.end),
    }
}

fn after_prologue(text: &str, start: u32) -> Site {
    let length = PROLOGUE.find(&text[start as usize..]).map_or(0, |found| found.end());
    Site::Before(start + length as u32)
}

/// Text to put in. They sort in the order in which they must stand: at one offset, inner ones close first, and then
/// outer ones open first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Insertion {
    offset: u32,
    opens: bool,
    other_end: Reverse<u32>,
    text: String,
}

pub fn with_probes(path: &str, text: &str, probes: &[(ProbePlace, Probe)]) -> String {
    let is_typed = paths::split_extension(path).1.to_ascii_lowercase().contains("ts");
    let globals = if is_typed { "(globalThis as any)" } else { "globalThis" };
    let mut insertions = Vec::new();
    for (place, probe) in probes {
        // The shim has one function for both kinds, and tells them apart by their sign.
        let number = match *probe {
            Probe::Numbered(number) => i64::from(number),
            Probe::Canary(number) => -1 - i64::from(number),
        };
        // It does nothing in a browser, or wherever else a function's text is evaluated.
        let call = format!("{globals}.process?.gapscan?.({number},globalThis)");
        let site = match place {
            ProbePlace::StartOfFile => start_of_file(text),
            ProbePlace::StartOf(function) => start_of_function(text, function),
            ProbePlace::At(site) => site.clone(),
        };
        let (range, opening, closing) = match site {
            Site::Before(at) => (at..u32::MAX, format!(";{call};"), None),
            Site::Statement(range) => (range, format!("{{{call};"), Some("}")),
            Site::Expression(range) => (range, format!("({call},"), Some(")")),
        };
        insertions.push(Insertion { offset: range.start, opens: true, other_end: Reverse(range.end), text: opening });
        if let Some(closing) = closing {
            let text = closing.into();
            insertions.push(Insertion { offset: range.end, opens: false, other_end: Reverse(range.start), text });
        }
    }
    insertions.sort();
    let mut copy = String::with_capacity(text.len() + 64 * insertions.len());
    let mut copied = 0;
    for insertion in insertions {
        copy.extend([&text[copied..insertion.offset as usize], &insertion.text]);
        copied = insertion.offset as usize;
    }
    copy + &text[copied..]
}
