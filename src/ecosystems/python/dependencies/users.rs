//! The code and the tests that changed distributions concern.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::installed::Installed;
use super::{Context, names, tools};
use crate::analysis::dependencies::{self, Cause, Concern, files_in};
use crate::analysis::imports::Why;
use crate::analysis::resolve::Target;
use crate::analysis::trail::Trail;
use crate::ecosystems::python::layout::project_name;
use crate::ecosystems::python::resolve::is_python_module;
use crate::ecosystems::python::syntax::{Indirect, is_django_settings};
use crate::ecosystems::{Language, Runner};
use crate::scan::facts::{ImportKind, Sym};
use crate::scan::index::{File, FileId};

#[derive(Default)]
pub struct Changes {
    /// The folder whose tests run in the environment.
    pub home: String,
    pub changed: BTreeMap<String, Cause>,
    /// Those that are installed for their own sake, and not only for another.
    pub direct: BTreeSet<String>,
    /// All that are known to be in the environment.
    pub present: BTreeSet<String>,
    /// Whatever depends on a changed distribution is among the changed ones.
    pub has_trees: bool,
}

/// The files that refer to one distribution.
#[derive(Default)]
struct References {
    importers: Vec<FileId>,
    /// They have its name, or that of one of its modules, in a string.
    namers: Vec<FileId>,
    /// Some import is of this distribution, and not of a namesake in the project or the standard library.
    is_imported: bool,
}

pub fn add(context: Context, mut changes: Changes, concern: &mut Concern) {
    if changes.changed.is_empty() {
        return;
    }
    let index = &*context.analysis.index;
    let installed = Installed::find(&index.root.join(&changes.home));
    if !changes.has_trees {
        add_dependents(context, &installed, &mut changes);
    }
    let mut all_references = references(context, &installed, &changes);
    // Where several distributions select the same tests, the reason goes to one that changed itself.
    let mut changed: Vec<_> = changes.changed.iter().collect();
    changed.sort_by_key(|(name, cause)| cause.package != **name);
    for (name, cause) in changed {
        let (home, clause) = (&changes.home, cause.clause_for(name));
        let References { importers, mut namers, is_imported } = all_references.remove(name).unwrap_or_default();
        let is_direct = changes.direct.contains(name);
        let is_settings = |file: &FileId| is_django_settings(&index.file(*file).facts);
        namers.retain(|file| is_direct || is_settings(file));

        if let Some(&settings) = namers.iter().find(|file| is_settings(file)).filter(|_| !tools::is_unseen(name)) {
            concern.add_folder(&format!("{clause}, which {} names", index.file(settings).path), home);
        } else if tools::is_loaded_unseen(name) {
            concern.add_folder(&format!("{clause}, which is loaded without an import"), home);
        } else if let Some(word) = tools::fixture_of(name) {
            concern.add_users(&clause, "may take a fixture from", &users_of_fixture(context, home, word));
        } else if tools::is_of_pytest(name) || installed.is_pytest_plugin(name) {
            // pytest also runs the tests that were written for other runners, unless a project has no use for it.
            let has_own = concern.add_tests(&format!("{clause}, a part of the test runner"), home, |test: &File| {
                index.runner_of(test) == Runner::Pytest
            });
            if !has_own {
                concern.add_tests(&format!("{clause}, a part of a test runner"), home, |_| true);
            }
        } else if is_direct && !is_imported && !tools::is_unseen(name) && !is_own(context, name) {
            concern.add_folder(&format!("{clause}, which no code imports and anything may load"), home);
        }
        concern.add_users(&clause, "imports", &importers);
        concern.add_users(&clause, "names", &namers);
    }
}

fn is_own(context: Context, name: &str) -> bool {
    context.analysis.index.layout.packages.named(Language::Python, name).is_some()
}

/// Without a lock file's trees, adds what is otherwise known to depend on a changed distribution.
fn add_dependents(context: Context, installed: &Installed, changes: &mut Changes) {
    let mut dependents = FxHashMap::<String, Vec<&String>>::default();
    for name in installed.names().filter(|name| !is_own(context, name)) {
        for needed in installed.needs(name) {
            dependents.entry(needed).or_default().push(name);
        }
    }
    // Another list may hold the dependent, so whatever is imported counts as present.
    let mut present = changes.present.clone();
    for (_, file) in files_in(&context.analysis.index, &changes.home, Language::Python) {
        let imports = file.facts.imports.iter().filter(|import| import.kind == ImportKind::Plain);
        present.extend(imports.filter_map(|import| import.specifier.split('.').next()).map(project_name));
    }
    let mut waiting: Vec<_> = changes.changed.keys().cloned().collect();
    while let Some(name) = waiting.pop() {
        let known = present.iter().filter(|dependent| tools::depends_on(dependent, &name));
        for dependent in dependents.get(&name).into_iter().flatten().copied().chain(known) {
            if !changes.changed.contains_key(dependent) {
                changes.changed.insert(dependent.clone(), changes.changed[&name].clone());
                waiting.push(dependent.clone());
            }
        }
    }
}

fn references(context: Context, installed: &Installed, changes: &Changes) -> FxHashMap<String, References> {
    let (index, graph) = (&*context.analysis.index, context.analysis.imports());
    let mut by_module = FxHashMap::<String, Vec<&String>>::default();
    for name in changes.changed.keys() {
        let mut modules = installed.modules(name);
        modules.extend(names::modules_of(name, |other| changes.present.contains(other) || is_python_module(other)));
        for module in modules {
            by_module.entry(module).or_default().push(name);
        }
    }
    // `from google.cloud import storage` names the last part of its module as a member.
    let mut by_parent = FxHashMap::<(&str, Sym), &[&String]>::default();
    for (module, names) in &by_module {
        by_parent.extend(module.rsplit_once('.').map(|(parent, last)| ((parent, Sym::of(last)), names.as_slice())));
    }

    // The environment also runs the code outside its folder that the code inside loads.
    let own = files_in(index, &changes.home, Language::Python).map(|(id, _)| id);
    let loaded = Trail::forward(graph, own, Why::is_certain);
    let mut by_name = FxHashMap::<String, References>::default();
    for (id, _) in files_in(index, "", Language::Python).filter(|&(id, _)| loaded.has(id.into())) {
        for (import, resolved) in graph.imports_of(index, id) {
            let module = match Indirect::of(import) {
                Some(Indirect::App(app)) => app.to_lowercase(),
                _ => import.specifier.to_lowercase().into(),
            };
            let outer = std::iter::successors(Some(module.as_str()), |it| Some(it.rsplit_once('.')?.0));
            let members = import.names.iter().filter_map(|&member| by_parent.get(&(module.as_str(), member)));
            for &name in outer.filter_map(|it| by_module.get(it)).flatten().chain(members.copied().flatten()) {
                let references = by_name.entry(name.clone()).or_default();
                let is_outward = resolved.target == Target::External;
                references.is_imported |= is_outward && import.kind != ImportKind::Named;
                match import.kind {
                    ImportKind::Type => {}
                    ImportKind::Named => references.namers.push(id),
                    _ => references.importers.push(id),
                }
            }
        }
    }
    // A string may be a module, a command, a distribution, or an address such as `redis://host`.
    let name_in = |text: &str| {
        let word = text.split([':', '+']).next()?.to_lowercase();
        let name = by_module.get(&word).map_or_else(|| word.replace('_', "-"), |names| names[0].clone());
        changes.changed.contains_key(&name).then_some(name)
    };
    for naming in dependencies::namings(index, &changes.home, Language::Python, context.read, name_in) {
        by_name.entry(naming.name).or_default().namers.push(naming.file);
    }
    by_name
}

/// The tests and their helpers that have a word which is, or starts with, that of a fixture.
fn users_of_fixture(context: Context, home: &str, fixture: &str) -> Vec<FileId> {
    let asks_for_it = |file: &File| {
        let text = (context.read)(&file.path).unwrap_or_default();
        let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.any(|word| word.strip_prefix(fixture).is_some_and(|rest| rest.is_empty() || rest.starts_with('_')))
    };
    let files = files_in(&context.analysis.index, home, Language::Python);
    files.filter(|(_, file)| file.role.is_test() && asks_for_it(file)).map(|(id, _)| id).collect()
}
