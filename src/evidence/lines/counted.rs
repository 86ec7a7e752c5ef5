//! The lines of a source that count, and the unit and position of each.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::top_level_key;
use crate::ecosystems::Language;
use crate::evidence::measured::{self, Key};
use crate::scan::facts::{Facts, Function};
use crate::scan::index::{FileId, Index};
use crate::scan::lines::{self, Lines};
use crate::scan::syntax::statements;
use crate::workspace::read;

/// A line on which a statement starts. It belongs to the function whose body holds the first such statement.
pub struct CountedLine {
    pub line: u32,
    /// The further lines of its statements.
    pub more_lines: Vec<Range<u32>>,
    /// The function's place among those of the file, or `None` at the top level.
    pub function: Option<usize>,
    /// In a function, the distance from its name. At the top level, where comments and functions come and go, a hash of
    /// the line's text.
    pub position: u32,
}

pub struct SourceLines {
    /// In order.
    pub lines: Vec<CountedLine>,
    pub digest: u64,
    pub function_keys: Vec<Key>,
    pub top_level_key: Key,
}

impl SourceLines {
    /// `None` if the file cannot be parsed, or has changed since the scan.
    pub fn read(index: &Index, file: FileId) -> Option<Self> {
        let file = index.file(file);
        let text = read::read_text(&index.root.join(&*file.path)).ok()?;
        if lines::digest(&text) != file.facts.digest {
            return None;
        }
        Self::of(&file.path, &text, file.language, &file.facts)
    }

    pub fn of(path: &str, text: &str, language: Language, facts: &Facts) -> Option<Self> {
        if facts.problem.is_some() {
            return None;
        }
        let (mut bodies, mut texts) = (Bodies::of(&facts.functions), TopLevelTexts::of(text));
        let mut lines: Vec<CountedLine> = Vec::new();
        for statement in statements::find(path, text, language).ok()? {
            let function = bodies.innermost_at(statement.offset);
            if let Some(last) = lines.last_mut().filter(|last| last.line >= statement.line) {
                last.more_lines.extend(statement.more_lines);
                continue;
            }
            let position = match function {
                Some(place) => statement.line.saturating_sub(facts.functions[place].line),
                None => texts.position_of(statement.line),
            };
            lines.push(CountedLine { line: statement.line, more_lines: statement.more_lines, function, position });
        }
        Some(Self {
            lines,
            digest: facts.digest,
            function_keys: measured::keys(path, &facts.functions),
            top_level_key: top_level_key(path, facts.outer_digest),
        })
    }

    pub fn key_of(&self, line: &CountedLine) -> Key {
        line.function.map_or(self.top_level_key, |place| self.function_keys[place])
    }

    /// Every unit of the file, even one without lines, with the sorted positions of the lines that fit.
    pub fn units(&self, fits: impl Fn(&CountedLine) -> bool) -> BTreeMap<Key, Vec<u32>> {
        let keys = self.function_keys.iter().chain([&self.top_level_key]);
        let mut units: BTreeMap<_, _> = keys.map(|&key| (key, Vec::new())).collect();
        for line in self.lines.iter().filter(|line| fits(line)) {
            units.entry(self.key_of(line)).or_default().push(line.position);
        }
        for positions in units.values_mut() {
            positions.sort_unstable();
            positions.dedup();
        }
        units
    }
}

/// Finds the functions around offsets, which must be asked for in order.
struct Bodies<'f> {
    functions: &'f [Function],
    /// The places of those whose bodies are still to come, the next one last.
    ahead: Vec<usize>,
    /// The places of those that have begun, the innermost last.
    open: Vec<usize>,
}

impl<'f> Bodies<'f> {
    fn of(functions: &'f [Function]) -> Self {
        let mut ahead: Vec<_> = (0..functions.len()).collect();
        ahead.sort_by_key(|&place| (std::cmp::Reverse(functions[place].body_start), functions[place].end));
        Self { functions, ahead, open: Vec::new() }
    }

    fn innermost_at(&mut self, offset: u32) -> Option<usize> {
        while let Some(place) = self.ahead.pop_if(|place| self.functions[*place].body_start <= offset) {
            self.open.push(place);
        }
        while self.open.pop_if(|place| self.functions[*place].end <= offset).is_some() {}
        self.open.last().copied()
    }
}

/// Gives lines their positions by their text. Those with the same text are told apart by their order.
struct TopLevelTexts<'t> {
    text: &'t str,
    lines: Lines,
    times_seen: FxHashMap<&'t str, u64>,
}

impl<'t> TopLevelTexts<'t> {
    fn of(text: &'t str) -> Self {
        Self { text, lines: Lines::new(text), times_seen: FxHashMap::default() }
    }

    fn position_of(&mut self, line: u32) -> u32 {
        let start_of = |line| self.lines.start_of(line).map_or(self.text.len(), |start| start as usize);
        let text = self.text[start_of(line)..start_of(line + 1)].trim();
        let times_seen = self.times_seen.entry(text).or_default();
        *times_seen += 1;
        xxh3_64_with_seed(text.as_bytes(), *times_seen) as u32
    }
}
