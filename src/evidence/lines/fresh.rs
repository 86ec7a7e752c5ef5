//! The evidence of lines that still holds. [`crate::evidence::lapse`] decides what does.

use roaring::{MultiOps, RoaringBitmap};

use super::{CountedLine, Lines, SourceLines, Unit, top_level_key};
use crate::evidence::lapse::is_current;
use crate::evidence::measured::Key;
use crate::evidence::model::Model;
use crate::evidence::verdicts::Evidence;
use crate::scan::index::{FileId, FunctionId};

pub use crate::evidence::lapse::Owner;

#[derive(Default)]
pub struct FreshLines {
    stored: Lines,
    /// The ids of the lines that unedited tests ran.
    ran: RoaringBitmap,
    /// The ids of those that a test ran before it was edited.
    doubted: RoaringBitmap,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LineState {
    Ran,
    Missed,
    /// It was not measured, or that has lapsed.
    Unknown,
    /// It is excluded, or the report that was ingested leaves it out.
    NotCounted,
}

/// Line numbers, in order.
#[derive(Default)]
pub struct FileLines {
    pub ran: Vec<u32>,
    pub missed: Vec<u32>,
    /// They count, but were not measured, or that has lapsed. It is empty if none of the file's lines was measured.
    pub unknown: Vec<u32>,
}

/// A unit whose lines that ran still count as such.
pub struct FreshUnit<'l> {
    lines: &'l FreshLines,
    unit: &'l Unit,
    /// Its function was never called, whatever a report says of its lines.
    never_ran: bool,
    misses_hold: bool,
}

impl FreshLines {
    pub fn of(model: &Model) -> Self {
        let _stage = tracing::info_span!("lines").entered();
        let stored = model.details().lines().unwrap_or_default();
        let (mut unedited, mut edited) = (Vec::new(), Vec::new());
        for (path, test) in &stored.tests {
            if is_current(&model.index, path, test.digest).is_some() {
                unedited.push(&test.lines);
            } else if model.index.find(path).is_some() {
                edited.push(&test.lines);
            }
        }
        Self { ran: unedited.union(), doubted: edited.union(), stored }
    }

    fn stored_unit(&self, model: &Model, owner: Owner) -> Option<&Unit> {
        if self.stored.units.is_empty() {
            return None;
        }
        self.stored.units.get(&key_of(model, owner))
    }

    /// Whether lines were ever stored for this text of the file's top level, or of one of its functions.
    pub fn knows(&self, model: &Model, file: FileId) -> bool {
        let mut owners = model.index.functions_of(file).map(Owner::Function).chain([Owner::File(file)]);
        owners.any(|owner| self.stored_unit(model, owner).is_some())
    }

    pub fn unit(&self, model: &Model, owner: Owner) -> Option<FreshUnit<'_>> {
        let unit = self.stored_unit(model, owner)?;
        let has_lines_that_ran = unit.has_run(&self.ran);
        let (mut still_runs, mut never_ran) = (has_lines_that_ran, false);
        if let Owner::Function(function) = owner {
            let evidence = model.fresh().evidence(function);
            if evidence.is_none() && (has_lines_that_ran || unit.positions.is_empty()) {
                return None;
            }
            never_ran = evidence == Some(Evidence::NeverRan);
            still_runs = evidence.is_some() && !never_ran;
        }
        let is_settled = unit.is_settled && !unit.was_text_taken;
        let misses_hold = is_settled && model.lapse().missed_lines_hold(model, owner, still_runs);
        Some(FreshUnit { lines: self, unit, never_ran, misses_hold })
    }

    /// The lines of a function that did not run, if that is known of all of them.
    pub fn missed(&self, model: &Model, id: FunctionId) -> Option<Vec<u32>> {
        let function = model.index.function(id).1;
        let fresh = self.unit(model, Owner::Function(id)).filter(|_| function.excluded.is_none())?;
        let mut missed = Vec::new();
        for &position in &fresh.unit.positions {
            match fresh.state_at(position) {
                LineState::Missed => missed.push(function.line + position),
                LineState::Unknown => return None,
                LineState::Ran | LineState::NotCounted => {}
            }
        }
        Some(missed)
    }

    /// The state of each line of `source`, which is the text of `file`.
    pub fn states(&self, model: &Model, file: FileId, source: &SourceLines) -> Vec<LineState> {
        let (facts, functions) = (&model.index.file(file).facts, model.index.functions_of(file));
        let of_functions: Vec<_> = functions.map(|function| self.unit(model, Owner::Function(function))).collect();
        let top_level = self.unit(model, Owner::File(file));
        let state = |line: &CountedLine| {
            let excluded = line.function.map_or(facts.excluded, |place| facts.functions[place].excluded);
            let unit = line.function.map_or(&top_level, |place| &of_functions[place]);
            match unit {
                _ if excluded.is_some() => LineState::NotCounted,
                None => LineState::Unknown,
                Some(fresh) => match fresh.state_at(line.position) {
                    // The heads of functions are lines of the top level, and may be new although its key is not.
                    LineState::NotCounted if line.function.is_none() && fresh.unit.file_digest != facts.digest => {
                        LineState::Unknown
                    }
                    state => state,
                },
            }
        };
        source.lines.iter().map(state).collect()
    }

    pub fn of_file(&self, model: &Model, file: FileId) -> FileLines {
        let mut lines = FileLines::default();
        let source = self.knows(model, file).then(|| SourceLines::read(&model.index, file)).flatten();
        let Some(source) = source else { return lines };
        for (counted, state) in source.lines.iter().zip(self.states(model, file, &source)) {
            match state {
                LineState::Ran => lines.ran.push(counted.line),
                LineState::Missed => lines.missed.push(counted.line),
                LineState::Unknown => lines.unknown.push(counted.line),
                LineState::NotCounted => {}
            }
        }
        lines
    }
}

impl FreshUnit<'_> {
    fn state_at(&self, position: u32) -> LineState {
        let Some(id) = self.unit.id_of(position) else { return LineState::NotCounted };
        if self.never_ran {
            LineState::Missed
        } else if self.lines.ran.contains(id) || self.unit.ran_untraced.contains(position) {
            LineState::Ran
        } else if self.misses_hold && !self.lines.doubted.contains(id) {
            LineState::Missed
        } else {
            LineState::Unknown
        }
    }
}

impl Unit {
    /// `ran` are the ids of the lines that tests ran.
    pub(super) fn has_run(&self, ran: &RoaringBitmap) -> bool {
        !self.ran_untraced.is_empty() || ran.range(self.ids()).next().is_some()
    }
}

pub(super) fn key_of(model: &Model, owner: Owner) -> Key {
    match owner {
        Owner::Function(function) => model.keys()[function.index()],
        Owner::File(file) => top_level_key(&model.index.file(file).path, model.index.file(file).facts.outer_digest),
    }
}
