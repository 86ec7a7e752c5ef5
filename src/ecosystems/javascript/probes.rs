//! Calls that gapscan puts into its copy of a source, to learn what runs. They add no line.

use std::ops::Range;
use std::sync::LazyLock;

use regex_automata::meta::Regex;

use crate::execution::insertions::Insertions;
use crate::execution::instrumentation::{Probe, ProbePlace};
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

/// `body` is a function's block with its braces, or an arrow function's expression.
pub fn start_of_body(text: &str, body: Range<u32>) -> Site {
    match text.as_bytes()[body.start as usize] {
        b'{' => after_prologue(text, body.start + 1),
        _ => Site::Expression(body),
    }
}

fn after_prologue(text: &str, start: u32) -> Site {
    let length = PROLOGUE.find(&text[start as usize..]).map_or(0, |found| found.end());
    Site::Before(start + length as u32)
}

/// Has the expression `call` evaluated whenever the code gets to `site`.
pub fn add_call(insertions: &mut Insertions, site: Site, call: &str) {
    match site {
        Site::Before(at) => insertions.insert(at, format!(";{call};")),
        Site::Statement(range) => insertions.wrap(range, format!("{{{call};"), "}".into()),
        Site::Expression(range) => insertions.wrap(range, format!("({call},"), ")".into()),
    }
}

pub fn with_probes(path: &str, text: &str, probes: &[(ProbePlace, Probe)]) -> String {
    let is_typed = paths::split_extension(path).1.to_ascii_lowercase().contains("ts");
    let globals = if is_typed { "(globalThis as any)" } else { "globalThis" };
    let mut insertions = Insertions::default();
    // A module that one case loads serves the later ones too, so the shim is told when that begins and ends.
    add_call(&mut insertions, start_of_file(text), &format!("{globals}.process?.gapscanLoading?.()"));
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
            ProbePlace::At(site) => site.clone(),
        };
        add_call(&mut insertions, site, &call);
    }
    format!("{}\n;{globals}.process?.gapscanLoaded?.();\n", insertions.apply(text))
}
