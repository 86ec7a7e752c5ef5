//! The test files that are run for some mutants.

use std::cmp::Reverse;

use roaring::RoaringBitmap;

use super::Request;
use super::plan::{Plan, Planned};
use crate::analysis::select::{Changed, Extent, Parts};
use crate::evidence::model::Model;
use crate::evidence::selection::ids_of_any_text;
use crate::execution::plan::outside_test_script;
use crate::scan::index::FileId;
use crate::workspace::paths;

/// A wave costs a baseline and new servers. That pays only if it may spare many files, and so only for few mutants.
const MAX_MUTANTS_FOR_WAVES: usize = 40;
const MIN_FILES_FOR_WAVES: usize = 12;
const FILES_OF_FIRST_WAVE: usize = 3;

pub struct Candidates<'m> {
    pub model: &'m Model,
    uses_store: bool,
    allows_waves: bool,
    /// The stored cases that ran a mutated function, in this or an earlier text.
    running_cases: RoaringBitmap,
}

/// How likely a test file is to catch some mutants. The fields are compared in this order, and more is likelier.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Promise {
    /// It was edited since it last ran, and so presumably for the change.
    is_edited: bool,
    is_named_after_a_source: bool,
    /// The share of its cases that ran a mutated function, in tenths.
    share_of_cases: u64,
    /// The length of the start that its path has in common with a mutated file's.
    nearness: usize,
    cases: u64,
}

impl<'m> Candidates<'m> {
    /// Call it before the store is written, as the model cannot read the store's details after that.
    pub fn new(model: &'m Model, plan: &Plan, request: &Request) -> Self {
        let uses_store = !request.plain && !request.list && !model.measured().tests.is_empty();
        let mut running_cases = RoaringBitmap::new();
        if uses_store {
            model.lapse();
            let functions: Vec<_> = plan.mutants.iter().filter_map(|planned| planned.function).collect();
            running_cases = model.details().cases_that_ran(&ids_of_any_text(model, &functions)).unwrap_or_default();
        }
        // The user's own command may run all tests whatever it is given.
        let has_own_command = request.command.is_some() || model.index.config.test_command.is_some();
        let allows_waves = !request.plain && !has_own_command && request.max_mutants.is_none();
        Self { model, uses_store, allows_waves, running_cases }
    }

    /// The tests that may notice these mutants, and into which one can be loaded. Sorted.
    ///
    /// They are those that an edit in the same places would select: by function with a store, and otherwise by file.
    pub fn tests_for(&self, mutants: &[&Planned]) -> Vec<FileId> {
        let index = &*self.model.index;
        let mut changed = Changed::new();
        for planned in mutants {
            let path = index.file(planned.file).path.to_string();
            let extent = changed.entry(path).or_insert(Extent::Parts(Parts::default()));
            match (extent, planned.function.filter(|_| self.uses_store && !planned.is_in_signature)) {
                (Extent::Parts(parts), Some(function)) => parts.functions.push(function),
                (Extent::Whole, Some(_)) => {}
                (extent, None) => *extent = Extent::Whole,
            }
        }
        let outside = outside_test_script(index);
        let mut tests = self.model.select(&changed).tests;
        tests.retain(|&test| {
            !index.runner_of(index.file(test)).starts_browser() && outside.binary_search(&test).is_err()
        });
        tests
    }

    /// Whether the store has a test that ran any function of a file. It is not run for mutants of other functions.
    pub fn is_known_to_run(&self, file: FileId) -> bool {
        let ids = ids_of_any_text(self.model, &Vec::from_iter(self.model.index.functions_of(file)));
        self.uses_store && self.model.measured().tests.values().any(|traced| !traced.functions.is_disjoint(&ids))
    }

    /// The few test files to try first, since the others are not needed if these catch every mutant. Sorted. `None`
    /// if that is not worth a try.
    pub fn first_wave(&self, mutants: &[&Planned], tests: &[FileId]) -> Option<Vec<FileId>> {
        if !self.allows_waves || mutants.len() > MAX_MUTANTS_FOR_WAVES || tests.len() < MIN_FILES_FOR_WAVES {
            return None;
        }
        let sources: Vec<_> = mutants.iter().map(|planned| &*self.model.index.file(planned.file).path).collect();
        let mut ranked = tests.to_vec();
        ranked.sort_by_cached_key(|&test| Reverse(self.promise(test, &sources)));
        ranked.truncate(FILES_OF_FIRST_WAVE);
        ranked.sort_unstable();
        Some(ranked)
    }

    fn promise(&self, test: FileId, sources: &[&str]) -> Promise {
        let file = self.model.index.file(test);
        let traced = self.model.measured().tests.get(&*file.path);
        let cases = traced.map_or(0, |traced| traced.cases.intersection_len(&self.running_cases));
        let stem = |path: &str| paths::split_extension(paths::file_name(path)).0.to_lowercase();
        let in_common = |source: &&str| source.bytes().zip(file.path.bytes()).take_while(|(a, b)| a == b).count();
        Promise {
            is_edited: traced.is_some_and(|traced| traced.digest != file.facts.digest),
            is_named_after_a_source: sources.iter().any(|source| stem(&file.path).contains(&stem(source))),
            share_of_cases: 10 * cases / traced.map_or(1, |traced| traced.cases.len().max(1)),
            nearness: sources.iter().map(in_common).max().unwrap_or(0),
            cases,
        }
    }
}
