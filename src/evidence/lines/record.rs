//! The rules by which new evidence of lines joins what is stored.

use std::collections::BTreeMap;

use roaring::{MultiOps, RoaringBitmap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::fresh::key_of;
use super::{Lines, TestLines};
use crate::evidence::changes::Rewording;
use crate::evidence::lapse::{Lapse, Owner};
use crate::evidence::measured::{Key, Measured};
use crate::evidence::model::Model;
use crate::evidence::unsettled::Unsettled;
use crate::scan::index::{File, FunctionId};

impl Lines {
    /// Hands a unit on to its new text. Its lines keep their order, and so their ids.
    pub fn reword(&mut self, Rewording { old_key, new_key, positions }: &Rewording) {
        let Some(mut unit) = self.units.remove(old_key) else { return };
        if let Some(moves) = positions {
            let moved: Option<Vec<_>> = unit.positions.iter().map(|position| moves.get(position).copied()).collect();
            let Some(moved) = moved else {
                // An older version of gapscan counted other lines. Those who ran them must be measured again.
                for test in self.tests.values_mut().filter(|test| unit.has_run(&test.lines)) {
                    test.is_complete = false;
                }
                return;
            };
            unit.positions = moved;
            unit.ran_untraced = unit.ran_untraced.iter().filter_map(|position| moves.get(&position).copied()).collect();
        }
        self.units.insert(*new_key, unit);
    }

    /// Drops the units of texts that are gone, and doubts the misses that have lapsed.
    pub fn catch_up(&mut self, model: &Model, lapse: &Lapse, still_runs: impl Fn(FunctionId) -> bool) {
        self.tests.retain(|path, _| model.index.find(path).is_some());
        let ran = self.tests.values().map(|test| &test.lines).union();
        let mut current = FxHashSet::default();
        for (owner, key) in owners(model) {
            let Some(unit) = self.units.get_mut(&key) else { continue };
            let still_runs = match owner {
                Owner::Function(function) => still_runs(function),
                Owner::File(_) => unit.has_run(&ran),
            };
            unit.is_settled &= lapse.missed_lines_hold(model, owner, still_runs);
            current.insert(key);
        }
        self.units.retain(|key, _| current.contains(key));
    }

    /// Trusts the misses of each unit that no test may reach whose lines are still to be measured.
    pub fn settle(&mut self, measured: &Measured, model: &Model) {
        let has_its_lines = |test: &File| {
            let has_lapsed = measured.tests.get(&*test.path).is_some_and(|it| it.has_lapsed && !it.is_uncollected);
            let lines = self.tests.get(&*test.path);
            lines.is_some_and(|lines| lines.digest == test.facts.digest && lines.is_complete) && !has_lapsed
        };
        let unsettled = Unsettled::new(measured, model, has_its_lines);
        for (owner, key) in owners(model) {
            if let Some(unit) = self.units.get_mut(&key).filter(|unit| unit.was_watched && !unit.is_settled) {
                unit.is_settled = !unsettled.may_reach(model, owner);
            }
        }
    }

    /// Adds what a report says. If it is of a whole run, that replaces what was known of its units.
    pub fn overlay(&mut self, reported: Self, is_partial: bool) {
        let mut missed = RoaringBitmap::new();
        for (key, new) in reported.units {
            if is_partial {
                let unit = self.widen(key, &new.file, new.positions);
                unit.ran_untraced |= new.ran_untraced;
                unit.file_digest = new.file_digest;
                continue;
            }
            let unit = self.define(key, &new.file, new.positions);
            let positions = unit.positions.iter().filter(|&&position| !new.ran_untraced.contains(position));
            missed.extend(positions.filter_map(|&position| unit.id_of(position)));
            (unit.ran_untraced, unit.file_digest) = (new.ran_untraced, new.file_digest);
            (unit.is_settled, unit.was_text_taken, unit.state) = (new.is_settled, false, 0);
        }
        for test in self.tests.values_mut() {
            test.lines -= &missed;
        }
    }

    /// Adds another store's lines. `replaces` tells of a test whether its record there is the later one.
    pub fn merge(&mut self, other: Self, replaces: impl Fn(&str) -> bool) {
        let mut own_ids = FxHashMap::default();
        for (key, new) in other.units {
            let unit = self.widen(key, &new.file, new.positions.clone());
            unit.ran_untraced |= &new.ran_untraced;
            unit.was_watched |= new.was_watched;
            unit.was_text_taken |= new.was_text_taken;
            unit.is_settled |= new.is_settled && unit.positions == new.positions;
            unit.file_digest = new.file_digest;
            own_ids.extend(new.ids().zip(new.positions.iter().filter_map(|&position| unit.id_of(position))));
        }
        for (path, new) in other.tests {
            if replaces(&path) || !self.tests.contains_key(&path) {
                let mut ids: Vec<_> = new.lines.iter().filter_map(|id| own_ids.get(&id).copied()).collect();
                ids.sort_unstable();
                self.tests.insert(path, TestLines { lines: ids.into_iter().collect(), ..new });
            }
        }
    }

    /// Takes the ids of units that are gone out of the tests' sets.
    pub fn tidy(&mut self) {
        let by_first_id: BTreeMap<_, _> =
            self.units.values().filter(|unit| !unit.positions.is_empty()).map(|it| (it.first_id, it.ids())).collect();
        let mut live = RoaringBitmap::new();
        for ids in by_first_id.into_values() {
            live.insert_range(ids);
        }
        for test in self.tests.values_mut() {
            test.lines &= &live;
        }
    }
}

/// Every unit that the project has now.
fn owners(model: &Model) -> impl Iterator<Item = (Owner, Key)> {
    let top_levels = model.index.sources().map(|(file, _)| Owner::File(file));
    model.index.function_ids().map(Owner::Function).chain(top_levels).map(|owner| (owner, key_of(model, owner)))
}
