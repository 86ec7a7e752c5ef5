//! Which tests of a baseline run which code.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{BaselineId, TestId};
use crate::execution::mutate::probes::Probes;
use crate::scan::index::FileId;
use crate::scan::syntax::mutants::Watch;

/// The tests of one baseline that run some piece of code.
#[derive(Clone)]
pub struct Cover {
    pub baseline: BaselineId,
    pub tests: BTreeSet<TestId>,
    /// The test files that run it, within their cases or not.
    pub files: BTreeSet<FileId>,
    /// It ran on import, in a long-lived fixture or in an unknown test, so that any test may depend on it.
    pub is_shared: bool,
    /// It is only assumed to have run, and no calls lead to it. Tests that pass then say nothing of it.
    pub seems_unused: bool,
}

/// A piece of code of which the shims tell when it runs.
#[derive(PartialEq, Eq, Hash)]
pub enum Watched {
    Line { file: FileId, line: u32, in_function: bool },
    Probe(u32),
}

/// One report that a piece of code ran.
pub struct Hit {
    pub tests: Vec<TestId>,
    pub file: Option<FileId>,
    pub is_shared: bool,
}

#[derive(Default)]
pub struct Covers {
    by_place: FxHashMap<Watched, Cover>,
    /// The mutated files that were loaded at all, each with the tests that ran any of it.
    by_source: FxHashMap<FileId, BTreeSet<TestId>>,
}

impl Covers {
    pub(super) fn add(&mut self, baseline: BaselineId, watched: Watched, source: Option<FileId>, hit: Hit) {
        if let Some(source) = source {
            self.by_source.entry(source).or_default().extend(&hit.tests);
        }
        let empty = || Cover {
            baseline,
            tests: BTreeSet::new(),
            files: BTreeSet::new(),
            is_shared: false,
            seems_unused: false,
        };
        let cover = self.by_place.entry(watched).or_insert_with(empty);
        cover.tests.extend(hit.tests);
        cover.files.extend(hit.file);
        cover.is_shared |= hit.is_shared;
    }

    /// The tests that ran any code of a mutated file. `None` if it was never loaded.
    pub fn of_source(&self, source: FileId) -> Option<&BTreeSet<TestId>> {
        self.by_source.get(&source)
    }

    /// `None` if no test runs the mutant's code.
    pub fn of_mutant(&self, file: FileId, watch: &Watch, probes: &Probes) -> Option<Cover> {
        let mut watched = Vec::new();
        match watch {
            Watch::Probe(site) => watched.push(Watched::Probe(probes.number_of(file, site)?)),
            Watch::Lines { lines, in_function } => {
                for line in lines.clone() {
                    watched.push(Watched::Line { file, line, in_function: true });
                    if !in_function {
                        watched.push(Watched::Line { file, line, in_function: false });
                    }
                }
            }
        }
        let mut covers = watched.iter().filter_map(|watched| self.by_place.get(watched));
        let mut all = covers.next()?.clone();
        for cover in covers {
            all.tests.extend(&cover.tests);
            all.files.extend(&cover.files);
            all.is_shared |= cover.is_shared;
        }
        Some(all)
    }
}
