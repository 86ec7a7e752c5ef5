//! Stores which lines each test file ran.

use rayon::prelude::*;
use roaring::{RoaringBitmap, RoaringTreemap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Recording;
use super::calls::{Kind, Update};
use crate::evidence::lines::{Lines, SourceLines, TestLines, top_level_key};
use crate::evidence::measured::{Contents, Key};
use crate::execution::events::Mark;
use crate::scan::index::FileId;

impl Recording<'_> {
    pub(super) fn add_lines(&self, Contents { measured, lines, .. }: &mut Contents, updates: &[Update]) {
        let _stage = tracing::info_span!("record lines").entered();
        let index = self.job.index;
        let ids_by_mark = self.add_units(lines);
        let keys: FxHashMap<u32, Key> = measured.functions.iter().map(|(&key, coverage)| (coverage.id, key)).collect();
        for Update { test, kind, measured_anew } in updates {
            let file = index.file(*test);
            let old = lines.tests.remove(&*file.path).filter(|old| old.digest == file.facts.digest);
            let mut new = match old.filter(|_| *kind != Kind::Replaces) {
                Some(old) => old,
                None => {
                    let is_complete = *kind == Kind::Replaces && measured.tests[&*file.path].is_complete;
                    TestLines { digest: file.facts.digest, is_complete, lines: RoaringBitmap::new() }
                }
            };
            // What other cases ran too stays, as it is not known which of its lines were theirs.
            for unit in measured_anew.iter().filter_map(|function| lines.units.get(keys.get(&function)?)) {
                new.lines.remove_range(unit.ids());
            }
            if let Some(seen) = self.trace.ran.get(&Some(*test)) {
                let mut ids: Vec<_> = seen.lines.iter().filter_map(|mark| ids_by_mark.get(&mark).copied()).collect();
                ids.sort_unstable();
                new.lines |= ids.into_iter().collect::<RoaringBitmap>();
            }
            lines.tests.insert(file.path.to_string(), new);
        }
        // That these run no line is all there is to know of them.
        let never_run = self.circumstances.outside_the_run.iter().map(|&test| index.file(test));
        let never_run = never_run.filter(|file| !measured.tests.contains_key(&*file.path));
        for file in never_run.chain(self.circumstances.uncollected.iter().map(|&test| index.file(test))) {
            let none = TestLines { digest: file.facts.digest, is_complete: true, lines: RoaringBitmap::new() };
            lines.tests.insert(file.path.to_string(), none);
        }
    }

    /// Stores the units of the watched sources, with what ran for no test in particular. Returns the ids of the lines.
    fn add_units(&self, lines: &mut Lines) -> FxHashMap<u64, u32> {
        let index = self.job.index;
        let mut files = self.watched_sources();
        files.retain(|&file| {
            self.circumstances.replaces_all || self.trace.loaded.contains(&file) || !self.has_units(lines, file)
        });
        let sources: Vec<_> =
            files.par_iter().filter_map(|&file| Some((file, SourceLines::read(index, file)?))).collect();
        let text_taken: FxHashSet<_> = self.trace.text_taken.iter().map(|id| self.model.keys()[id.index()]).collect();
        let mut untraced: RoaringTreemap = self.trace.shared_lines.clone();
        untraced.extend(self.trace.ran.get(&None).iter().flat_map(|seen| &seen.lines));

        let mut ids_by_mark = FxHashMap::default();
        for (file, source) in sources {
            for (key, positions) in source.units(|_| true) {
                let unit = lines.define(key, &index.file(file).path, positions);
                // With the same state, an earlier job of this run has already started it afresh.
                if self.circumstances.replaces_all && unit.state != self.state {
                    (unit.ran_untraced, unit.was_text_taken, unit.state) = (RoaringBitmap::new(), false, self.state);
                }
                unit.was_watched = true;
                unit.was_text_taken |= text_taken.contains(&key);
                unit.file_digest = if key == source.top_level_key { source.digest } else { 0 };
            }
            for line in &source.lines {
                let Some(unit) = lines.units.get_mut(&source.key_of(line)) else { continue };
                // A shim may name a statement by any line of its text, unless another statement starts there.
                let starts_none = |it: &u32| source.lines.binary_search_by_key(it, |other| other.line).is_err();
                let further = line.more_lines.iter().cloned().flatten().filter(starts_none);
                for mark in further.chain([line.line]).map(|number| Mark::new(file, number).into()) {
                    ids_by_mark.extend(unit.id_of(line.position).map(|id| (mark, id)));
                    if untraced.contains(mark) {
                        unit.ran_untraced.insert(line.position);
                    }
                }
            }
        }
        ids_by_mark
    }

    /// Whether an earlier run watched all of this text of a file.
    fn has_units(&self, lines: &Lines, id: FileId) -> bool {
        let file = self.job.index.file(id);
        let top_level = lines.units.get(&top_level_key(&file.path, file.facts.outer_digest));
        let is_watched = |key: &Key| lines.units.get(key).is_some_and(|unit| unit.was_watched);
        top_level.is_some_and(|unit| unit.was_watched && unit.file_digest == file.facts.digest)
            && self.job.index.functions_of(id).all(|function| is_watched(&self.model.keys()[function.index()]))
    }
}
