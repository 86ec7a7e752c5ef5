//! The edges from a definition to all that its code refers to, imports or takes by name.

use super::events::ClassEvent;
use super::{Builder, PackageEvent};
use crate::analysis::calls::CallNode;
use crate::analysis::calls::classes::ClassId;
use crate::analysis::calls::lookup::Meaning;
use crate::analysis::resolve::{Resolved, Target};
use crate::scan::facts::{Import, ImportKind, Sym};
use crate::scan::index::{File, FileId};
use crate::scan::outline::{DefId, DefKind, MODULE, Ref, Use, UseKind};

impl Builder<'_> {
    /// The code of `user` makes a use of something.
    pub(super) fn add_use(&mut self, id: FileId, user: DefId, used: Use) {
        let file = self.index.file(id);
        let from = self.definition(id, user).in_use();
        match used.kind {
            UseKind::Whole | UseKind::Base | UseKind::Metaclass => {
                for &meaning in &self.lookup.reference(id, Ref(used.id)) {
                    self.add_whole_use(from, meaning);
                }
            }
            UseKind::Part => {
                for &meaning in &self.lookup.reference(id, Ref(used.id)) {
                    self.add_partial_use(from, meaning);
                }
            }
            UseKind::Subclasses => {
                for class in self.classes.meant_by(id, Ref(used.id)).classes {
                    self.add(from, self.events.in_class(class, ClassEvent::SubclassesListed));
                }
            }
            UseKind::Load => {
                let position = used.id as usize;
                self.add_import(from, file, &file.facts.imports[position], &self.imports.resolved(id)[position]);
            }
            UseKind::Request => self.add(from, CallNode::REQUEST),
            UseKind::Member => self.add_member_use(from, Sym(used.id)),
            UseKind::OwnMember => self.add_own_member_use(id, user, Sym(used.id)),
            UseKind::AnyOwnMember => {
                if let Some(family) = self.family_around(id, user) {
                    self.add(from, self.events.in_class(family, ClassEvent::ComputedOwnMember));
                }
            }
            UseKind::Affix => {
                let (start, end) = &file.facts.outline.affixes[used.id as usize];
                self.add(from, self.members.affix(start, end));
            }
            // `LibraryBase` is a fact about a class, and `add_computed_member_uses` handles `AnyMember`.
            UseKind::LibraryBase | UseKind::AnyMember => {}
        }
    }

    /// `from` calls something or hands it on, so that every member of an object or a module may run.
    pub(super) fn add_whole_use(&mut self, from: CallNode, meaning: Meaning) {
        match meaning {
            Meaning::Def(file, def) => self.add(from, self.used_whole(file, def)),
            Meaning::Module(file) => self.add(from, self.module(file).any_member()),
            _ => self.add_partial_use(from, meaning),
        }
    }

    /// `from` only takes named members from something. Each of those is a use of its own.
    fn add_partial_use(&mut self, from: CallNode, meaning: Meaning) {
        match meaning {
            Meaning::Def(file, def) | Meaning::Within(file, def) => self.add(from, self.definition(file, def).in_use()),
            Meaning::Module(file) | Meaning::Loads(file) => self.add(from, self.module(file).in_use()),
            Meaning::AnyOf(file) => self.add(from, self.module(file).any_member()),
            Meaning::Hub(hub) => self.add(from, self.events.hub_loaded(hub)),
            Meaning::Member(name) => self.add_member_use(from, name),
            Meaning::Namespace(_) | Meaning::Library | Meaning::Unknown => {}
        }
    }

    /// `self.name` means the member of the user's own family of classes. If that has none, it may mean any.
    fn add_own_member_use(&mut self, file: FileId, user: DefId, name: Sym) {
        let Some(of_any_object) = self.members.name(name) else { return };
        let family = self.family_around(file, user).map(|family| self.classes.get(family).definition);
        let slot = family.and_then(|family| self.members.slot(family, name));
        self.add(self.definition(file, user).in_use(), slot.unwrap_or(of_any_object));
    }

    /// The family of the innermost class that a definition is or lies in.
    fn family_around(&self, file: FileId, mut def: DefId) -> Option<ClassId> {
        let defs = &self.index.file(file).facts.outline.defs;
        while defs[def.index()].kind != DefKind::Class {
            if def == MODULE {
                return None;
            }
            def = defs[def.index()].parent;
        }
        Some(self.classes.get(self.classes.id(self.definition(file, def))?).family)
    }

    /// `from` carries out an import, which runs the top level of what it loads.
    pub(super) fn add_import(&mut self, from: CallNode, importer: &File, import: &Import, resolved: &Resolved) {
        if import.kind == ImportKind::Type {
            return;
        }
        for &node in resolved.target.files().iter().chain(&resolved.also) {
            self.add_load(from, node);
        }
        match &resolved.target {
            Target::Anything => {
                self.add(from, self.in_package(importer.package, PackageEvent::ComputedImport(importer.language)));
            }
            Target::Pattern(pattern) => self.add_load(from, self.imports.pattern_hub(pattern)),
            _ => {}
        }
        if import.kind == ImportKind::Named {
            self.imports.links(importer.language).add_named_import_calls(self, from, import, resolved);
        }
    }
}
