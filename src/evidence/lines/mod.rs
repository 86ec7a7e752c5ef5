//! Which lines ran.
//!
//! Lines are kept by *unit*: one text of a function, or the top level of a file. Within its unit a line has a
//! *position* that does not depend on where the unit stands, and in the store it has an id, by which tests' sets name it.

mod counted;
mod fresh;
mod record;

use std::collections::BTreeMap;
use std::ops::Range;

use roaring::RoaringBitmap;

use super::measured::{Key, State};
pub use counted::{CountedLine, SourceLines};
pub use fresh::{FreshLines, LineState, Owner};

/// What the store holds of lines.
#[derive(Clone, Default, PartialEq)]
pub struct Lines {
    /// By the function's key, or by [`top_level_key`].
    pub units: BTreeMap<Key, Unit>,
    /// By path.
    pub tests: BTreeMap<String, TestLines>,
    /// No id is given out twice.
    pub next_id: u32,
}

#[derive(Clone, Default, PartialEq)]
pub struct Unit {
    pub file: Box<str>,
    /// For a top level, the text of the whole file when it was measured.
    pub file_digest: u64,
    /// Those of the lines that count, sorted. Their ids follow each other from `first_id` on.
    pub positions: Vec<u32>,
    pub first_id: u32,
    /// The positions that ran under no known test: on import, or as a report says.
    pub ran_untraced: RoaringBitmap,
    /// `gapscan run` watched it.
    pub was_watched: bool,
    /// A test took its text, and may have run it where that cannot be seen.
    pub was_text_taken: bool,
    /// Every test that may reach it has run, so a line that is not known to have run was missed.
    pub is_settled: bool,
    /// The code in which a run of all tests last watched it.
    pub state: State,
}

/// The lines that one text of a test file ran.
#[derive(Clone, Default, PartialEq)]
pub struct TestLines {
    pub digest: u64,
    /// All of its cases ran to their end, or a run of all tests left it out.
    pub is_complete: bool,
    pub lines: RoaringBitmap,
}

/// Stands for one text of what is outside a file's functions.
pub fn top_level_key(path: &str, outer_digest: u64) -> Key {
    xxhash_rust::xxh3::xxh3_64_with_seed(path.as_bytes(), outer_digest)
}

impl Unit {
    pub fn id_of(&self, position: u32) -> Option<u32> {
        self.positions.binary_search(&position).ok().map(|rank| self.first_id + rank as u32)
    }

    pub fn ids(&self) -> Range<u32> {
        self.first_id..self.first_id + self.positions.len() as u32
    }
}

impl Lines {
    /// The unit with this key, which from now on has these sorted positions. What ran at them stays.
    pub fn define(&mut self, key: Key, file: &str, positions: Vec<u32>) -> &mut Unit {
        let is_new = !self.units.contains_key(&key);
        let unit = self.units.entry(key).or_insert_with(|| Unit { file: file.into(), ..Unit::default() });
        if !is_new && unit.positions == positions {
            return unit;
        }
        let old = unit.clone();
        unit.is_settled &= positions.iter().all(|&position| old.id_of(position).is_some());
        unit.ran_untraced &= positions.iter().collect::<RoaringBitmap>();
        (unit.first_id, unit.positions) = (self.next_id, positions);
        self.next_id = unit.ids().end;
        if !old.positions.is_empty() {
            for test in self.tests.values_mut() {
                let positions = test.lines.range(old.ids()).map(|id| old.positions[(id - old.first_id) as usize]);
                let new_ids: Vec<_> = positions.filter_map(|position| unit.id_of(position)).collect();
                test.lines.extend(new_ids);
            }
        }
        unit
    }

    /// As [`Self::define`], but the unit also keeps the positions that it has.
    pub fn widen(&mut self, key: Key, file: &str, mut positions: Vec<u32>) -> &mut Unit {
        positions.extend(self.units.get(&key).iter().flat_map(|unit| &unit.positions));
        positions.sort_unstable();
        positions.dedup();
        self.define(key, file, positions)
    }
}
