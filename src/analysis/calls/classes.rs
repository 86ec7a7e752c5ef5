//! Inheritance: which classes share their `self`, and which are in the hands of a library.

use rayon::prelude::*;

use super::definitions::{DefinitionId, Definitions};
use super::lookup::{Lookup, Meaning};
use crate::analysis::edges::Edges;
use crate::scan::index::{File, FileId, Index};
use crate::scan::outline::{DefId, DefKind, Ref, Trigger, UseKind, WHOLE_MODULE};
use crate::workspace::ids::id_type;

id_type! {
    /// Counts the classes of all files.
    pub struct ClassId;
}

#[derive(Default)]
pub struct Class {
    pub definition: DefinitionId,
    pub bases: Vec<ClassId>,
    /// The first of the classes that it is related to by inheritance, up or down. It stands for them all.
    pub family: ClassId,
    /// It extends something unknown, which may call any of its methods.
    pub has_unknown_base: bool,
    /// A metaclass or a hook sees it being defined, and may hand it to anyone.
    pub is_registered: bool,
}

pub struct Classes {
    all: Vec<Class>,
    /// By definition. `NO_CLASS` stands at those of other kinds.
    ids: Vec<ClassId>,
}

const NO_CLASS: ClassId = ClassId::new(u32::MAX as usize);

/// All that it takes to tell what a reference means.
#[derive(Clone, Copy)]
pub struct Scope<'g> {
    pub index: &'g Index,
    pub definitions: &'g Definitions,
    pub lookup: &'g Lookup<'g>,
}

/// What a reference that should be to a class may mean.
pub struct Candidates {
    pub classes: Vec<ClassId>,
    /// It may also mean something that is no class of the project.
    may_be_other: bool,
}

impl Classes {
    pub fn new<'g>(scope: Scope<'g>) -> Self {
        let Scope { index, definitions, .. } = scope;
        let in_file = |(id, file): (usize, &'g File)| {
            let classes = file.facts.outline.defs_with_ids().filter(|(_, def)| def.kind == DefKind::Class);
            classes.map(move |(def, _)| (FileId::new(id), def))
        };
        let found: Vec<(FileId, DefId)> = index.files.par_iter().enumerate().flat_map_iter(in_file).collect();
        let mut classes = Self { all: Vec::new(), ids: vec![NO_CLASS; definitions.count()] };
        for (id, &(file, def)) in ClassId::enumerate(&found) {
            classes.ids[definitions.id(file, def).index()] = id;
        }
        classes.all = found.par_iter().map(|&(file, def)| classes.read(scope, file, def)).collect();
        classes.mark_subclassing_hooks(scope, &found);
        let subclasses = classes.subclasses();
        classes.inherit_flags(&subclasses);
        classes.find_families(&subclasses);
        classes
    }

    /// What a class's own header says.
    fn read(&self, scope: Scope, file: FileId, def: DefId) -> Class {
        let mut class = Class { definition: scope.definitions.id(file, def), ..Class::default() };
        for used in scope.index.file(file).facts.outline.uses_of(def) {
            match used.kind {
                UseKind::LibraryBase => class.has_unknown_base = true,
                UseKind::Metaclass => {
                    class.is_registered |= !self.meant_by(scope, file, Ref(used.id)).classes.is_empty()
                }
                UseKind::Base => {
                    let bases = self.meant_by(scope, file, Ref(used.id));
                    class.has_unknown_base |= bases.may_be_other;
                    class.bases.extend(bases.classes);
                }
                _ => {}
            }
        }
        class
    }

    pub fn meant_by(&self, scope: Scope, file: FileId, reference: Ref) -> Candidates {
        let mut meanings = Vec::new();
        for meaning in scope.lookup.reference(file, reference) {
            match meaning {
                // A module can be a class, if that is what it exports as a whole.
                Meaning::Module(module) => {
                    for export in scope.index.file(module).facts.outline.exported(WHOLE_MODULE) {
                        meanings.extend(scope.lookup.reference(module, export));
                    }
                }
                Meaning::Loads(_) => {}
                other => meanings.push(other),
            }
        }
        let as_class = |meaning: &Meaning| match *meaning {
            Meaning::Def(file, def) => self.id(scope.definitions.id(file, def)),
            _ => None,
        };
        let classes: Vec<_> = meanings.iter().filter_map(as_class).collect();
        Candidates { may_be_other: classes.is_empty() || classes.len() < meanings.len(), classes }
    }

    /// A class with a method that runs whenever a subclass is defined may keep a list of them.
    fn mark_subclassing_hooks(&mut self, scope: Scope, classes: &[(FileId, DefId)]) {
        for in_file in classes.chunk_by(|a, b| a.0 == b.0) {
            let id = in_file[0].0;
            for hook in scope.index.file(id).facts.outline.defs.iter().filter(|def| def.trigger == Trigger::Subclassing)
            {
                if let Some(class) = self.id(scope.definitions.id(id, hook.parent)) {
                    self.all[class.index()].is_registered = true;
                }
            }
        }
    }

    fn subclasses(&self) -> Edges<ClassId, ClassId> {
        let mut edges = Vec::new();
        for id in self.all_ids() {
            edges.extend(self.get(id).bases.iter().map(|&base| (base, id)));
        }
        Edges::new(self.count(), &[edges])
    }

    fn inherit_flags(&mut self, subclasses: &Edges<ClassId, ClassId>) {
        let mut waiting: Vec<_> = self.all_ids().collect();
        while let Some(base) = waiting.pop() {
            let Class { has_unknown_base, is_registered, .. } = *self.get(base);
            for &id in subclasses.of(base) {
                let class = &mut self.all[id.index()];
                if (has_unknown_base && !class.has_unknown_base) || (is_registered && !class.is_registered) {
                    class.has_unknown_base |= has_unknown_base;
                    class.is_registered |= is_registered;
                    waiting.push(id);
                }
            }
        }
    }

    fn find_families(&mut self, subclasses: &Edges<ClassId, ClassId>) {
        let mut has_family = vec![false; self.count()];
        let mut waiting = Vec::new();
        for first in self.all_ids() {
            waiting.push(first);
            while let Some(id) = waiting.pop() {
                if !has_family[id.index()] {
                    has_family[id.index()] = true;
                    self.all[id.index()].family = first;
                    waiting.extend(self.get(id).bases.iter().chain(subclasses.of(id)));
                }
            }
        }
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    fn all_ids(&self) -> impl Iterator<Item = ClassId> + use<> {
        ClassId::all(self.count())
    }

    /// `None` if the definition is no class.
    pub fn id(&self, definition: DefinitionId) -> Option<ClassId> {
        Some(self.ids[definition.index()]).filter(|&id| id != NO_CLASS)
    }

    pub fn get(&self, id: ClassId) -> &Class {
        &self.all[id.index()]
    }

    /// The definition that stands for all with which `owner` shares its members. What is no class stands alone.
    pub fn family_of(&self, owner: DefinitionId) -> DefinitionId {
        self.id(owner).map_or(owner, |class| self.get(self.get(class).family).definition)
    }
}
