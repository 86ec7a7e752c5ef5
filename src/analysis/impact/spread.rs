//! Follows changed declarations to all that uses them.
//!
//! A name is *marked* if what it stands for may be another now. A declaration that reads a marked name is marked too,
//! and a function that reads one may behave otherwise. Marked exports make the files that import them be examined in
//! turn, until nothing new is marked. Scopes are not told apart, which can only mark too much.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::compare::Difference;
use super::examine::{Examination, Finding};
use super::module::Modules;
use crate::analysis::Analysis;
use crate::analysis::calls::lookup::Lookup;
use crate::analysis::imports::Why;
use crate::analysis::select::Parts;
use crate::scan::facts::Sym;
use crate::scan::index::FileId;
use crate::scan::outline::{DefKind, MODULE};
use crate::scan::syntax::Role;
use crate::workspace::paths;

/// What is marked of all that one file offers to others.
#[derive(Clone, Default, PartialEq)]
pub struct Marks {
    pub exports: BTreeSet<Sym>,
    pub all_exports: bool,
    /// It offers a module that has marks.
    pub holds_marked_module: bool,
}

impl Marks {
    pub fn has(&self, name: Sym) -> bool {
        self.all_exports || self.exports.contains(&name)
    }

    pub fn has_exports(&self) -> bool {
        self.all_exports || !self.exports.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        !self.has_exports() && !self.holds_marked_module
    }
}

/// What is known of one file so far.
pub struct Known {
    pub finding: Finding,
    /// The place among the changed files of the one that led here first.
    cause: usize,
}

/// `parts` has one item for each of `differences`, and gets what follows from it.
pub fn follow(
    analysis: &Analysis,
    differences: &[(FileId, Difference)],
    modules: &mut Modules,
    parts: &mut [&mut Parts],
) {
    let starts = differences.iter().enumerate().filter(|(_, (_, difference))| difference.is_beyond_functions());
    let mut waiting: BTreeMap<FileId, usize> = starts.map(|(cause, (file, _))| (*file, cause)).collect();
    if waiting.is_empty() {
        return;
    }
    let lookup = Lookup::new(&analysis.index, analysis.imports());
    let own: BTreeMap<_, _> = differences.iter().map(|(file, difference)| (*file, difference)).collect();
    let removed_exports: FxHashSet<_> =
        own.values().flat_map(|difference| &difference.removed_exports).copied().collect();
    let mut known = BTreeMap::<FileId, Known>::new();
    while !waiting.is_empty() {
        let files: Vec<_> = waiting.keys().copied().collect();
        modules.load(&files);
        let examination = Examination {
            analysis,
            calls: analysis.calls(),
            lookup: &lookup,
            known: &known,
            removed_exports: &removed_exports,
        };
        let examine = |&file: &FileId| examination.examine(file, modules.get(file), own.get(&file).copied());
        let findings: Vec<_> = files.par_iter().map(examine).collect();
        for ((file, cause), finding) in std::mem::take(&mut waiting).into_iter().zip(findings) {
            let earlier = known.remove(&file);
            let cause = earlier.as_ref().map_or(cause, |earlier| earlier.cause);
            // If loading it has an effect, every test that loads it is selected, whatever its importers use.
            if finding.effect_line.is_none() && earlier.map_or(Marks::default(), |it| it.finding.marks) != finding.marks
            {
                for user in users(analysis, &lookup, file) {
                    waiting.entry(user).or_insert(cause);
                }
            }
            known.insert(file, Known { finding, cause });
        }
    }
    for (file, Known { finding, cause }) in known {
        add_finding(analysis, file, finding, differences[cause].0, parts[cause]);
    }
}

/// The files that may take names from `file`, or from it as a submodule of a package around it.
fn users(analysis: &Analysis, lookup: &Lookup, file: FileId) -> Vec<FileId> {
    let (index, graph) = (&*analysis.index, analysis.imports());
    let mut users = Vec::new();
    for edge in graph.needed_by(file.into()) {
        match edge.why {
            Why::Import | Why::Named => users.extend(edge.node.as_code(index)),
            Why::Fits => users.extend(graph.needed_by(edge.node).iter().filter_map(|edge| edge.node.as_code(index))),
            _ => {}
        }
    }
    if lookup.rules(file).has_submodules {
        let (path, ecosystem) = (&index.file(file).path, index.file(file).language.ecosystem());
        let is_package_around =
            |other: &str| ecosystem.is_facade(other) && paths::within(paths::parent(other), path).is_some();
        let mut packages: Vec<_> =
            graph.needs(file.into()).iter().filter_map(|edge| edge.node.as_code(index)).collect();
        packages.retain(|&package| is_package_around(&index.file(package).path));
        users.extend(packages);
    }
    users
}

fn add_finding(analysis: &Analysis, id: FileId, finding: Finding, changed: FileId, parts: &mut Parts) {
    let (index, file) = (&*analysis.index, analysis.index.file(id));
    if file.is_runnable() && finding.uses_a_mark && !file.facts.outline.has_tests_apart() {
        parts.tests.push(id);
    }
    if let Some(line) = finding.effect_line {
        parts.modules.push(id);
        let place = if line == 0 { file.path.to_string() } else { format!("{}:{line}", file.path) };
        let (what, whom) = match (id == changed, file.language.ecosystem().is_compiled()) {
            (true, true) => ("has a change that other code may depend on".into(), "are built with it"),
            (true, false) => ("has changed what it does on import".into(), "load it"),
            (false, _) => (format!("uses a change to {} on import", index.file(changed).path), "load it"),
        };
        if id == changed || file.role != Role::Runnable {
            parts.reasons.push(format!("{place} {what}, so all tests that {whom} are selected."));
        }
        return;
    }
    parts.may_fail_to_load.extend(finding.evaluates_a_mark.then_some(id));
    parts.functions.extend(finding.functions.into_iter().map(|place| index.functions_of(id).start().plus(place)));
    // A framework or a runner may use these though no code names them.
    if finding.marks.has_exports() {
        parts.definitions.push((id, MODULE));
    }
    for (def, content) in file.facts.outline.defs_with_ids() {
        let is_unlisted_function = content.kind == DefKind::Function && file.role != Role::Source;
        let is_marked = def != MODULE && content.parent == MODULE && finding.names.contains(&content.name);
        if is_marked && (is_unlisted_function || finding.definitions.contains(&content.name)) {
            parts.definitions.push((id, def));
        }
    }
}
