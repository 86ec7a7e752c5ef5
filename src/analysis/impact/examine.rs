//! One round of [`super::spread`]: what the marks that are known so far mean for the names that a file imports.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::compare::Difference;
use super::marking::Marking;
use super::module::Module;
use super::spread::{Known, Marks};
use crate::analysis::Analysis;
use crate::analysis::calls::CallGraph;
use crate::analysis::calls::lookup::{Lookup, Meaning, Meanings};
use crate::analysis::resolve::tree::ImportNode;
use crate::analysis::resolve::{Resolved, Target};
use crate::scan::facts::Sym;
use crate::scan::index::FileId;
use crate::workspace::paths;

#[derive(Default)]
pub struct Finding {
    pub marks: Marks,
    /// Its marked variables.
    pub names: FxHashSet<Sym>,
    /// Those of them whose users the call graph finds, such as classes that code can get from their bases' lists.
    pub definitions: FxHashSet<Sym>,
    /// The places of the functions that read one.
    pub functions: BTreeSet<usize>,
    pub uses_a_mark: bool,
    /// One of its declarations reads a marked name, which may raise an error when the file is loaded. In a compiled
    /// language, any use of one may.
    pub evaluates_a_mark: bool,
    /// Where something that has an effect on import is marked, or 0 if that has no line.
    pub effect_line: Option<u32>,
}

/// What one round of examinations works from.
pub struct Examination<'e> {
    pub analysis: &'e Analysis,
    pub calls: &'e CallGraph,
    pub lookup: &'e Lookup<'e>,
    pub known: &'e BTreeMap<FileId, Known>,
    /// The names that a changed file no longer exports.
    pub removed_exports: &'e FxHashSet<Sym>,
}

/// What a path of names leads to from a module.
pub enum Reached {
    MarkedName,
    /// Modules, some of which may have marks.
    Modules(Meanings),
    Other,
}

impl Examination<'_> {
    /// `difference` is the file's own, if it changed.
    pub fn examine(&self, file: FileId, module: Option<&Module>, difference: Option<&Difference>) -> Finding {
        let Some(module) = module else { return Finding { effect_line: Some(0), ..Finding::default() } };
        let mut finding = Marking::new(self, file, module).run(difference);
        finding.marks.all_exports |= module.top_level.has_markup && finding.uses_a_mark;
        finding.marks.holds_marked_module |= self.has_marked_submodule(file);
        finding
    }

    pub fn marks(&self, file: FileId) -> Option<&Marks> {
        self.known.get(&file).map(|known| &known.finding.marks).filter(|marks| !marks.is_empty())
    }

    fn has_marked_submodule(&self, package: FileId) -> bool {
        let (index, file) = (&self.analysis.index, self.analysis.index.file(package));
        let is_within = |other: FileId| paths::within(paths::parent(&file.path), &index.file(other).path).is_some();
        file.language.ecosystem().is_facade(&file.path)
            && self.known.keys().any(|&other| other != package && is_within(other) && self.marks(other).is_some())
    }

    /// What an import stands for. Of a joint module, only the files that have marks matter.
    pub fn modules_of(&self, target: &Target) -> Meanings {
        let (index, graph) = (&self.analysis.index, self.analysis.imports());
        let Target::Joint(module) = target else { return self.lookup.target(target) };
        let files = graph.needs(graph.joint_hub(*module)).iter().filter_map(|edge| edge.node.as_code(index));
        files.filter(|&file| self.marks(file).is_some()).map(Meaning::Module).collect()
    }

    pub fn follow(&self, mut modules: Meanings, path: &[Sym]) -> Reached {
        for &name in path {
            let mut next = Meanings::new();
            for &owner in &modules {
                if let Meaning::Module(file) = owner
                    && self.marks(file).is_some_and(|marks| marks.has(name))
                {
                    return Reached::MarkedName;
                }
                next.extend(self.lookup.attribute(owner, name));
            }
            modules = next;
            modules.retain(|meaning| matches!(meaning, Meaning::Module(_) | Meaning::AnyOf(_) | Meaning::Namespace(_)));
        }
        if modules.is_empty() { Reached::Other } else { Reached::Modules(modules) }
    }

    /// A namespace has no file that could tell, so it is taken to have marks.
    pub fn has_marks(&self, modules: &[Meaning]) -> bool {
        modules.iter().any(|module| match *module {
            Meaning::Module(file) | Meaning::AnyOf(file) => self.marks(file).is_some(),
            Meaning::Namespace(_) => true,
            _ => false,
        })
    }

    /// For an import that is no declaration, such as one within a function or by a string.
    pub fn loads_a_mark(&self, resolved: &Resolved) -> bool {
        let (index, graph) = (&self.analysis.index, self.analysis.imports());
        let has_marks = |node: &ImportNode| node.as_code(index).is_some_and(|file| self.marks(file).is_some());
        match &resolved.target {
            Target::Member(node, name) => {
                let modules = node.as_code(index).map(Meaning::Module).into_iter().collect();
                match self.follow(modules, &[*name]) {
                    Reached::MarkedName => true,
                    Reached::Modules(modules) => self.has_marks(&modules),
                    Reached::Other => false,
                }
            }
            Target::Joint(_) => !self.modules_of(&resolved.target).is_empty(),
            Target::Pattern(pattern) => {
                graph.needs(graph.pattern_hub(pattern)).iter().any(|edge| has_marks(&edge.node))
            }
            target => target.files().iter().chain(&resolved.also).any(has_marks),
        }
    }
}
