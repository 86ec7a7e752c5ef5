//! The edges from a definition to all that its code refers to, imports or takes by name.

use smallvec::SmallVec;

use super::events::ClassEvent;
use super::{Builder, PackageEvent};
use crate::analysis::calls::CallNode;
use crate::analysis::calls::classes::ClassId;
use crate::analysis::calls::lookup::Meaning;
use crate::analysis::resolve::{Resolved, Target};
use crate::scan::facts::{Import, ImportKind, Sym};
use crate::scan::index::{File, FileId};
use crate::scan::outline::{DefId, DefKind, MODULE, Ref, Referent, Use, UseKind};

impl Builder<'_> {
    /// Each definition of the file gets its uses, in turn.
    pub(super) fn add_uses(&mut self, id: FileId) {
        let file = self.index.file(id);
        let outline = &file.facts.outline;
        // A file that was not parsed still has one definition.
        if outline.defs.is_empty() {
            self.uses.end_node();
        }
        // Where every name is also sought behind the stars, it pays to look each up only once.
        let remembers = self.lookup.rules(id).star_imports_override && !outline.stars.is_empty();
        let mut nodes_of_bindings = vec![None; if remembers { outline.bindings.len() } else { 0 }];
        for user in DefId::all(outline.defs.len()) {
            for &used in outline.uses_of(user) {
                if remembers
                    && used.kind == UseKind::Part
                    && let Referent::Binding(binding) = Ref(used.id).referent()
                {
                    self.add_remembered_part(id, Ref(used.id), &mut nodes_of_bindings[binding as usize]);
                } else {
                    self.add_use(id, file, user, used);
                }
            }
            self.uses.end_node();
        }
    }

    /// The code of `user` makes a use of something.
    #[inline]
    fn add_use(&mut self, id: FileId, file: &File, user: DefId, used: Use) {
        let node = match used.kind {
            UseKind::Whole | UseKind::Base | UseKind::Metaclass => {
                return self.add_reference(id, Ref(used.id), Self::whole_use);
            }
            UseKind::Part => return self.add_reference(id, Ref(used.id), Self::partial_use),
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

    fn add_remembered_part(&mut self, file: FileId, reference: Ref, nodes: &mut Option<SmallVec<[CallNode; 4]>>) {
        let find = || self.lookup.reference(file, reference).iter().filter_map(|&it| self.partial_use(it)).collect();
        for &node in nodes.get_or_insert_with(find).iter() {
            self.uses.add(node);
        }
    }

    fn add_reference(&mut self, file: FileId, reference: Ref, node_of: impl Fn(&Self, Meaning) -> Option<CallNode>) {
        for &meaning in &self.lookup.reference(file, reference) {
            if let Some(node) = node_of(self, meaning) {
                self.uses.add(node);
            }
        }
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
