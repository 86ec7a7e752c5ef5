//! Copies of a source that report what runs. What no probe can tell is in a note on their last line.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{RUNTIME, places};
use crate::execution::events::Mark;
use crate::execution::insertions::Insertions;
use crate::execution::instrumentation::{Probe, ProbePlace};
use crate::scan::facts::Function;
use crate::scan::index::FileId;
use crate::scan::lines::Lines;
use crate::scan::syntax::guarded;
use crate::scan::syntax::mutants::Site;

/// Set in the number that a probe reports if that is the mark of a function, and not of a line.
pub const IS_CALL: u64 = 1 << 62;
/// The site of code that the compiler runs. It counts as run by all tests if its file is built.
pub const WHOLE_FILE: Site = Site::Before(0);
const NOTE_START: &str = "\n// gapscan's note: ";

#[derive(Default, Serialize, Deserialize)]
pub struct Note {
    /// What to report if the file is built, as if probes had.
    pub when_built: Vec<u64>,
    /// The marks of the functions that have a probe, and of those that cannot have one.
    pub watched: Vec<u64>,
    pub unwatched: Vec<u64>,
    /// Those of `watched` that stand in a macro, which may make anything of them.
    pub in_macros: Vec<u64>,
    /// The numbers of a baseline's probes.
    pub probes: Vec<u64>,
    pub canary: Option<u32>,
}

impl Note {
    pub fn of(copy: &str) -> Self {
        copy.rsplit_once(NOTE_START).and_then(|(_, note)| serde_json::from_str(note).ok()).unwrap_or_default()
    }

    fn append_to(&self, copy: String) -> String {
        format!("{copy}{NOTE_START}{}\n", serde_json::to_string(self).unwrap_or_default())
    }
}

fn call(number: u64) -> String {
    format!("{RUNTIME}::hit({number}); ")
}

/// A call of which the compiler also says whether it was built.
fn traced_call(number: u64) -> String {
    format!("{RUNTIME}::traced_hit!({number}); ")
}

/// A statement that `#[cfg]` takes away must take its probe along.
fn watch(insertions: &mut Insertions, statement: &places::Statement, call: &str) {
    let extent = &statement.extent;
    if statement.is_bare {
        insertions.wrap(extent.outer_start..extent.range.end, format!("{{ {call}"), " }".into());
    } else {
        insertions.insert(extent.outer_start, format!("{}{call}", extent.conditions));
    }
}

/// The copy for measuring. If the text does not parse, none of its functions is watched.
pub fn watched_copy(text: &str, file: FileId, functions: &[Function]) -> String {
    let places = guarded(text, || places::find(text)).unwrap_or_default();
    let mark = |position| u64::from(Mark::new(file, position));
    let (mut insertions, mut note) = (Insertions::default(), Note { when_built: vec![mark(0)], ..Note::default() });
    let bodies: FxHashMap<_, _> = places.bodies.iter().map(|body| (body.end, body)).collect();
    for (place, function) in (0..).zip(functions) {
        match bodies.get(&function.end) {
            Some(body) => {
                insertions.insert(body.entry, traced_call(mark(place) | IS_CALL));
                note.in_macros.extend(body.is_in_macro.then_some(mark(place)));
                note.watched.push(mark(place));
            }
            None => note.unwatched.push(mark(place)),
        }
    }
    let (lines, mut last_line) = (Lines::new(text), 0);
    for statement in places.statements.iter().filter(|statement| !statement.is_constant) {
        let line = lines.line_of(statement.extent.range.start);
        if std::mem::replace(&mut last_line, line) != line {
            watch(&mut insertions, statement, &call(mark(line)));
        }
    }
    note.append_to(insertions.apply(text))
}

/// A watched copy without its probes in macros, of which one may take no statement. `None` if it has none.
pub fn without_those_in_macros(copy: &str) -> Option<String> {
    let calls = Note::of(copy).in_macros.into_iter().map(|mark| traced_call(mark | IS_CALL));
    let calls = aho_corasick::AhoCorasick::new(calls).ok()?;
    calls.is_match(copy).then(|| calls.replace_all(copy, &vec![""; calls.patterns_len()]))
}

/// The copy for a baseline, or a mutant's own. A [`Site::Statement`] stands for the entry of a function.
pub fn with_probes(text: &str, probes: &[(ProbePlace, Probe)]) -> String {
    let has_sites = probes.iter().any(|(place, _)| matches!(place, ProbePlace::At(_)));
    let places = has_sites.then(|| guarded(text, || places::find(text)).ok()).flatten().unwrap_or_default();
    let by_start: FxHashMap<_, _> = places.statements.iter().map(|it| (it.extent.outer_start, it)).collect();
    let (mut insertions, mut note) = (Insertions::default(), Note::default());
    for (place, probe) in probes {
        let number = match *probe {
            Probe::Numbered(number) => u64::from(number),
            Probe::Canary(number) => {
                note.canary = Some(number);
                continue;
            }
        };
        note.probes.push(number);
        match place {
            ProbePlace::At(Site::Statement(body)) => insertions.insert(body.start, traced_call(number)),
            ProbePlace::At(Site::Before(start)) if by_start.contains_key(start) => {
                watch(&mut insertions, by_start[start], &traced_call(number));
            }
            _ => note.when_built.push(number),
        }
    }
    note.append_to(insertions.apply(text))
}
