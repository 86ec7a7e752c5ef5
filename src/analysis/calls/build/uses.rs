//! The edges from a definition to all that its code refers to, imports or takes by name.

use std::ops::Range;

use super::events::ClassEvent;
use super::{Builder, PackageEvent};
use crate::analysis::calls::CallNode;
use crate::analysis::calls::classes::ClassId;
use crate::analysis::calls::lookup::Meaning;
use crate::analysis::resolve::{Resolved, Target};
use crate::scan::facts::{Import, ImportKind, Sym};
use crate::scan::index::{File, FileId};
use crate::scan::outline::{DefId, DefKind, MODULE, Ref, Referent, Use, UseKind};

/// Where the nodes that a binding leads to stand among the uses: those of its partial use, and those of its whole use.
pub(super) type NodesOfBinding = [Option<Range<u32>>; 2];

impl Builder<'_> {
    /// Each definition of the file gets its uses, in turn.
    pub(super) fn add_uses(&mut self, id: FileId) {
        let file = self.index.file(id);
        let outline = &file.facts.outline;
        // A file that was not parsed still has one definition.
        if outline.defs.is_empty() {
            self.uses.end_node();
        }
        self.nodes_of_bindings.clear();
        self.nodes_of_bindings.resize(outline.bindings.len(), NodesOfBinding::default());
        for user in DefId::all(outline.defs.len()) {
            for &used in outline.uses_of(user) {
                self.add_use(id, file, user, used);
            }
            self.uses.end_node();
        }
    }

    /// The code of `user` makes a use of something.
    #[inline]
    fn add_use(&mut self, id: FileId, file: &File, user: DefId, used: Use) {
        let node = match used.kind {
            UseKind::Whole | UseKind::Base | UseKind::Metaclass => {
                return self.add_reference(id, Ref(used.id), true);
            }
            UseKind::Part => return self.add_reference(id, Ref(used.id), false),
            UseKind::Subclasses => {
                for class in self.classes.meant_by(self.scope(), id, Ref(used.id)).classes {
                    self.uses.add(self.events.in_class(class, ClassEvent::SubclassesListed));
                }
                return;
            }
            UseKind::Load => {
                let (from, position) = (self.definition(id, user).in_use(), used.id as usize);
                return self.add_import(
                    from,
                    file,
                    &file.facts.imports[position],
                    &self.imports.resolved(id)[position],
                );
            }
            UseKind::Request => Some(CallNode::REQUEST),
            UseKind::Member => self.members.name(Sym(used.id)),
            UseKind::OwnMember => self.own_member(id, user, Sym(used.id)),
            UseKind::AnyOwnMember => {
                self.family_around(id, user).map(|family| self.events.in_class(family, ClassEvent::ComputedOwnMember))
            }
            UseKind::Affix => Some(self.members.affix(&file.facts.outline.affixes[used.id as usize])),
            // `LibraryBase` is a fact about a class, and `add_computed_member_uses` handles `AnyMember`.
            UseKind::LibraryBase | UseKind::AnyMember => None,
        };
        if let Some(node) = node {
            self.uses.add(node);
        }
    }

    /// A file's definitions use the same names again and again, so each binding is looked up once.
    #[inline]
    fn add_reference(&mut self, file: FileId, reference: Ref, is_whole: bool) {
        let binding = match reference.referent() {
            Referent::Def(def) if is_whole => return self.uses.add(self.used_whole(file, def)),
            Referent::Def(def) => return self.uses.add(self.definition(file, def).in_use()),
            Referent::Binding(binding) => binding as usize,
        };
        if let Some(earlier) = &self.nodes_of_bindings[binding][usize::from(is_whole)] {
            return self.uses.repeat(earlier);
        }
        let start = self.uses.count();
        for &meaning in &self.lookup.reference(file, reference) {
            if let Some(node) = if is_whole { self.whole_use(meaning) } else { self.partial_use(meaning) } {
                self.uses.add(node);
            }
        }
        self.nodes_of_bindings[binding][usize::from(is_whole)] = Some(start..self.uses.count());
    }

    pub(super) fn add_whole_use(&mut self, from: CallNode, meaning: Meaning) {
        if let Some(to) = self.whole_use(meaning) {
            self.add(from, to);
        }
    }

    /// What holds when something is called or handed on, so that every member of an object or a module may run.
    fn whole_use(&self, meaning: Meaning) -> Option<CallNode> {
        match meaning {
            Meaning::Def(file, def) => Some(self.used_whole(file, def)),
            Meaning::Module(file) => Some(self.module(file).any_member()),
            _ => self.partial_use(meaning),
        }
    }

    /// What holds when only named members are taken from something. Each of those is a use of its own.
    fn partial_use(&self, meaning: Meaning) -> Option<CallNode> {
        match meaning {
            Meaning::Def(file, def) | Meaning::Within(file, def) => Some(self.definition(file, def).in_use()),
            Meaning::Module(file) | Meaning::Loads(file) => Some(self.module(file).in_use()),
            Meaning::AnyOf(file) => Some(self.module(file).any_member()),
            Meaning::Hub(hub) => Some(self.events.hub_loaded(hub)),
            Meaning::Member(name) => self.members.name(name),
            Meaning::Namespace(_) | Meaning::Joint(_) | Meaning::Library | Meaning::Unknown => None,
        }
    }

    /// `self.name` means the member of the user's own family of classes. If that has none, it may mean any.
    fn own_member(&self, file: FileId, user: DefId, name: Sym) -> Option<CallNode> {
        let of_any_object = self.members.name(name)?;
        let family = self.family_around(file, user).map(|family| self.classes.get(family).definition);
        Some(family.and_then(|family| self.members.slot(family, of_any_object)).unwrap_or(of_any_object))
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
            Target::Joint(module) => self.add_load(from, self.imports.joint_hub(*module)),
            Target::Pattern(pattern) => self.add_load(from, self.imports.pattern_hub(pattern)),
            _ => {}
        }
        if import.kind == ImportKind::Named {
            self.imports.links(importer.language).add_named_import_calls(self, from, import, resolved);
        }
    }
}
