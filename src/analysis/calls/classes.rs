//! Inheritance: which classes share their `self`, and which are in the hands of a library.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::lookup::{Lookup, Meaning};
use super::{Defs, Global, definition};
use crate::analysis::edges::Edges;
use crate::scan::index::{FileId, Index};
use crate::scan::outline::{DefId, DefKind, Ref, Trigger, UseKind, WHOLE_MODULE};

pub type ClassId = u32;

#[derive(Default)]
pub struct Class {
    pub def: Global,
    pub bases: Vec<ClassId>,
    /// The first of the classes that it is related to by inheritance, up or down.
    pub family: ClassId,
    /// It extends something unknown, which may call any of its methods.
    pub is_driven: bool,
    /// A metaclass or a hook sees it being defined, and may hand it to anyone.
    pub is_registered: bool,
}

pub struct Classes {
    pub all: Vec<Class>,
    ids: FxHashMap<Global, ClassId>,
}

impl Classes {
    pub fn new(index: &Index, defs: &Defs, lookup: &Lookup) -> Self {
        let in_file = |(file, content): (usize, &crate::scan::index::File)| {
            let classes = (0..).zip(&content.facts.outline.defs).filter(|(_, def)| def.kind == DefKind::Class);
            classes.map(|(def, _)| (file as FileId, def)).collect::<Vec<_>>()
        };
        let places: Vec<(FileId, DefId)> = index.files.par_iter().enumerate().flat_map_iter(in_file).collect();
        let ids = places.iter().zip(0..).map(|(&(file, def), id)| (defs.global(file, def), id)).collect();
        let mut classes = Self { all: Vec::new(), ids };
        classes.all = places.par_iter().map(|&(file, def)| classes.read(index, defs, lookup, file, def)).collect();
        for (file, content) in (0..).zip(&index.files) {
            for hook in content.facts.outline.defs.iter().filter(|def| def.trigger == Trigger::Subclassing) {
                if let Some(class) = classes.id(defs.global(file, hook.parent)) {
                    classes.all[class as usize].is_registered = true;
                }
            }
        }
        classes.inherit();
        classes
    }

    fn read(&self, index: &Index, defs: &Defs, lookup: &Lookup, file: FileId, def: DefId) -> Class {
        let mut class = Class { def: defs.global(file, def), ..Class::default() };
        for used in index.file(file).facts.outline.uses_of(def) {
            match used.kind {
                UseKind::LibraryBase => class.is_driven = true,
                UseKind::Metaclass => {
                    class.is_registered |= !self.meant(index, defs, lookup, file, Ref(used.id)).0.is_empty()
                }
                UseKind::Base => {
                    let (bases, is_unknown) = self.meant(index, defs, lookup, file, Ref(used.id));
                    class.is_driven |= is_unknown;
                    class.bases.extend(bases);
                }
                _ => {}
            }
        }
        class
    }

    /// The classes that a reference may mean, and whether it may mean something else.
    pub fn meant(
        &self,
        index: &Index,
        defs: &Defs,
        lookup: &Lookup,
        file: FileId,
        reference: Ref,
    ) -> (Vec<ClassId>, bool) {
        let direct = |meaning| match meaning {
            Meaning::Module(file) => index
                .file(file)
                .facts
                .outline
                .exported(WHOLE_MODULE)
                .flat_map(|it| lookup.reference(file, it))
                .collect(),
            Meaning::Loads(_) => Vec::new(),
            other => vec![other],
        };
        let class = |meaning: &Meaning| match *meaning {
            Meaning::Def(file, def) if definition(index, file, def).is_some() => self.id(defs.global(file, def)),
            _ => None,
        };
        let meanings: Vec<_> = lookup.reference(file, reference).into_iter().flat_map(direct).collect();
        let classes: Vec<_> = meanings.iter().filter_map(class).collect();
        let is_unknown = classes.is_empty() || classes.len() < meanings.len();
        (classes, is_unknown)
    }

    fn inherit(&mut self) {
        let pairs: Vec<_> =
            (0..).zip(&self.all).flat_map(|(id, it)| it.bases.iter().map(move |&base| (base, id))).collect();
        let subclasses = Edges::new(self.all.len(), pairs.iter().copied());
        let mut waiting: Vec<ClassId> = (0..self.all.len() as ClassId).collect();
        while let Some(base) = waiting.pop() {
            let Class { is_driven, is_registered, .. } = self.all[base as usize];
            for &id in subclasses.of(base) {
                let class = &mut self.all[id as usize];
                if (is_driven && !class.is_driven) || (is_registered && !class.is_registered) {
                    (class.is_driven, class.is_registered) =
                        (class.is_driven | is_driven, class.is_registered | is_registered);
                    waiting.push(id);
                }
            }
        }
        let mut seen = vec![false; self.all.len()];
        for first in 0..self.all.len() as ClassId {
            waiting.push(first);
            while let Some(id) = waiting.pop() {
                if !std::mem::replace(&mut seen[id as usize], true) {
                    self.all[id as usize].family = first;
                    waiting.extend(self.all[id as usize].bases.iter().chain(subclasses.of(id)));
                }
            }
        }
    }

    pub fn id(&self, def: Global) -> Option<ClassId> {
        self.ids.get(&def).copied()
    }

    pub fn get(&self, id: ClassId) -> &Class {
        &self.all[id as usize]
    }
}
