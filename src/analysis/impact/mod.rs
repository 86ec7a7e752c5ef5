//! What a change can make behave otherwise, found by comparing the two versions of each file.
//!
//! The result is in the terms that selection knows: functions, which may behave otherwise when they are called, and
//! modules, which may when they are loaded. An edited body is such a function. An edited constant makes one of every
//! function that reads it, in any file, and an edited statement with an effect makes its file such a module.
//!
//! 1. [`compare`] finds the functions and declarations that differ.
//! 2. [`spread`] follows the names of those declarations to their uses, through imports and exports.
//! 3. [`loads`] and [`types`] add what new imports and edited types concern.

mod compare;
mod examine;
mod loads;
mod marking;
mod module;
mod spread;
pub mod types;
mod unseen;

use rayon::prelude::*;

use super::Analysis;
use super::select::{Changed, Extent, Parts};
use crate::ecosystems::Language;
use crate::scan::facts::Facts;
use crate::scan::index::FileId;
use crate::scan::lines;
use crate::scan::syntax::{self, Role};
use compare::Difference;
pub use compare::SameFunction;
use module::{Module, Modules};

/// A file that differs. A version is `None` if the file does not exist in it.
pub struct FileChange {
    pub path: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

/// Gives the present text of any file of the project.
pub type ReadText<'r> = &'r (dyn Fn(&str) -> Option<String> + Sync);

#[derive(Default)]
pub struct Impact {
    pub changed: Changed,
    /// The sources that were compared.
    pub sources: Vec<ComparedSource>,
}

pub struct ComparedSource {
    pub file: FileId,
    pub old_facts: Facts,
    /// The functions whose text is new, though only in its comments, layout or types, or in the functions within it.
    pub same_code: Vec<SameFunction>,
}

/// A file of code, both versions of which could be read.
struct Compared<'c> {
    change: &'c FileChange,
    file: FileId,
    old_facts: Facts,
    new: Module,
    difference: Difference,
}

pub fn impact(analysis: &Analysis, changes: &[FileChange], read: ReadText) -> Impact {
    let _stage = tracing::info_span!("impact").entered();
    let mut impact = Impact::default();
    for change in changes {
        let parts = match analysis.index.find(&change.path) {
            Some(file) => types::of_uncollected_test(analysis, file),
            None => of_other_file(analysis, change, changes, read),
        };
        impact.changed.insert(change.path.clone(), parts.map_or(Extent::Whole, Extent::Parts));
    }
    unseen::narrow(analysis, read, &mut impact.changed);
    let mut compared: Vec<_> = changes.par_iter().filter_map(|change| compare_code(analysis, change)).collect();
    compared.retain(|it| !impact.changed[&it.change.path].parts().is_some_and(|parts| parts.is_unseen));
    compared.retain(|it| can_be_followed(analysis, it, &impact.changed));
    add_code(analysis, compared, read, &mut impact);
    impact
}

fn add_code(analysis: &Analysis, compared: Vec<Compared>, read: ReadText, impact: &mut Impact) {
    let mut modules = Modules::new(&analysis.index, read);
    let mut all_parts = Vec::new();
    let mut differences = Vec::new();
    for Compared { change, file, old_facts, new, mut difference } in compared {
        modules.insert(file, new);
        let mut parts = own_parts(analysis, file, &difference);
        parts.tests.extend(tests_that_list_members(analysis, file, &difference.new_members, read));
        if difference.may_fail_to_load {
            loads::add_new_effects(analysis, file, &old_facts, &mut modules, &mut parts);
        }
        if difference.has_other_types {
            let types = analysis.index.file(file).language.ecosystem().word_for_types();
            types::add_readers(analysis, &[file], &format!("{} changes {types}", change.path), read, &mut parts);
        }
        if analysis.index.file(file).role == Role::Source {
            impact.sources.push(ComparedSource {
                file,
                old_facts,
                same_code: std::mem::take(&mut difference.same_code),
            });
        }
        all_parts.push((change.path.clone(), parts));
        differences.push((file, difference));
    }
    let mut parts: Vec<_> = all_parts.iter_mut().map(|(_, parts)| parts).collect();
    spread::follow(analysis, &differences, &mut modules, &mut parts);
    impact.changed.extend(all_parts.into_iter().map(|(path, parts)| (path, Extent::Parts(parts))));
}

/// A file that is not code, such as a manifest or a template. Every language that knows it has its say.
fn of_other_file(analysis: &Analysis, change: &FileChange, all: &[FileChange], read: ReadText) -> Option<Parts> {
    let of_language = |language| analysis.imports().links(language).impact_of(analysis, change, all, read);
    Language::ALL.into_iter().find_map(of_language)
}

/// An edited test is always run, so tests are not compared.
fn compare_code<'c>(analysis: &Analysis, change: &'c FileChange) -> Option<Compared<'c>> {
    let id = analysis.index.find(&change.path)?;
    let (file, text) = (analysis.index.file(id), change.new.as_ref()?);
    if file.role == Role::Runnable || file.facts.problem.is_some() || file.facts.digest != lines::digest(text) {
        return None;
    }
    let old_text = change.old.as_deref().unwrap_or_default();
    let old_facts = syntax::extract(&file.path, old_text, file.language, file.role);
    let old = Module::read(&file.path, old_text, file.language, &old_facts).filter(|_| old_facts.problem.is_none())?;
    let new = Module::read(&file.path, text, file.language, &file.facts)?;
    let difference = compare::compare(&old, old_text, &old_facts, &new, text, &file.facts);
    Some(Compared { change, file: id, old_facts, new, difference })
}

/// Whether all that uses the file is known. If not, it counts as changed as a whole, and selection looks further.
fn can_be_followed(analysis: &Analysis, compared: &Compared, changed: &Changed) -> bool {
    let (graph, file, difference) = (analysis.imports(), analysis.index.file(compared.file), &compared.difference);
    let mut importers = graph.needed_by(compared.file.into()).iter().filter(|edge| edge.why.is_certain()).peekable();
    let is_imported = importers.peek().is_some();
    if compared.change.old.is_none() {
        // A new file may stand in for another one, or be found by a pattern.
        return is_imported
            && importers.all(|edge| graph.is_file(edge.node) && changed.contains_key(graph.tree.path(edge.node)));
    }
    if analysis.index.languages().settings_of(&file.path).is_some() {
        return !difference.is_in_code();
    }
    let is_command = || graph.links(file.language).commands(&analysis.index, graph).contains(&compared.file);
    is_imported || is_command() || (file.role == Role::Source && !difference.is_beyond_functions())
}

/// What follows from a difference without looking at other files.
fn own_parts(analysis: &Analysis, id: FileId, difference: &Difference) -> Parts {
    let (first, file) = (analysis.index.functions_of(id).start(), analysis.index.file(id));
    Parts {
        functions: difference.functions.iter().map(|&place| first.plus(place)).collect(),
        // The tests within a source may be in its comments, unless they are compared as its other code is.
        tests: (file.is_runnable() && !file.facts.outline.has_tests_apart()).then_some(id).into_iter().collect(),
        is_beyond_functions: difference.is_beyond_functions(),
        may_fail_to_load: difference.may_fail_to_load.then_some(id).into_iter().collect(),
        ..Parts::default()
    }
}

/// A test that lists the members of a class sees a new one without calling it.
fn tests_that_list_members(analysis: &Analysis, file: FileId, members: &[usize], read: ReadText) -> Vec<FileId> {
    if members.is_empty() {
        return Vec::new();
    }
    let index = &*analysis.index;
    let members: Vec<_> = members.iter().map(|&place| index.functions_of(file).start().plus(place)).collect();
    let mut tests = analysis.calls().tests_reaching_owners(index, &members);
    tests.retain(|&test| {
        let test = index.file(test);
        read(&test.path).is_none_or(|text| test.language.ecosystem().may_list_members(&text))
    });
    tests
}
