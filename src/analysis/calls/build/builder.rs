//! Collects edges. Its public methods are all that a language needs to add the calls of its frameworks.

use super::events::{Events, PackageEvent};
use super::uses::NodesOfBinding;
use super::{EdgeList, Numbering};
use crate::analysis::calls::classes::{Classes, Scope};
use crate::analysis::calls::definitions::{DefinitionId, Definitions, outline_def};
use crate::analysis::calls::lookup::{Lookup, Meaning};
use crate::analysis::calls::members::Members;
use crate::analysis::calls::node::{CallNode, Edge};
use crate::analysis::edges::Run;
use crate::analysis::imports::ImportGraph;
use crate::analysis::resolve::Target;
use crate::analysis::resolve::tree::ImportNode;
use crate::scan::facts::Sym;
use crate::scan::index::{FileId, Index};
use crate::scan::outline::{DefId, DefKind, Ref, UseKind};
use crate::workspace::layout::packages::PackageId;

/// Each thread has its own. All that it borrows is shared.
pub struct Builder<'g> {
    pub index: &'g Index,
    pub imports: &'g ImportGraph,
    pub(super) definitions: &'g Definitions,
    pub(super) lookup: &'g Lookup<'g>,
    pub(super) classes: &'g Classes,
    pub(super) members: &'g Members,
    pub(super) events: &'g Events,
    /// By file, whether something is known to load it.
    pub(super) is_imported: &'g [bool],
    pub(super) edges: EdgeList,
    pub(super) uses: Run<CallNode>,
    /// By binding of the present file.
    pub(super) nodes_of_bindings: Vec<NodesOfBinding>,
}

impl<'g> Builder<'g> {
    pub(super) fn new(
        index: &'g Index,
        imports: &'g ImportGraph,
        lookup: &'g Lookup<'g>,
        numbering: &'g Numbering,
    ) -> Self {
        let Numbering { definitions, classes, members, events, is_imported, .. } = numbering;
        let (edges, uses, nodes_of_bindings) = Default::default();
        Self {
            index,
            imports,
            definitions,
            lookup,
            classes,
            members,
            events,
            is_imported,
            edges,
            uses,
            nodes_of_bindings,
        }
    }

    pub(super) fn scope(&self) -> Scope<'g> {
        Scope { index: self.index, definitions: self.definitions, lookup: self.lookup }
    }

    /// If `from` holds, so does `to`.
    pub fn add(&mut self, from: CallNode, to: CallNode) {
        self.edges.push((from, Edge::new(to, CallNode::ALWAYS)));
    }

    /// If both `from` and `condition` hold, so does `to`. A chain that is shown to the user goes through `from`.
    pub fn add_if(&mut self, from: CallNode, condition: CallNode, to: CallNode) {
        self.edges.push((from, Edge::new(to, condition)));
        if condition != CallNode::ALWAYS {
            self.edges.push((condition, Edge::mirror(to, from)));
        }
    }

    /// `from` takes a member of this name from some object.
    pub fn add_member_use(&mut self, from: CallNode, name: Sym) {
        if let Some(to) = self.members.name(name) {
            self.add(from, to);
        }
    }

    /// `from` loads a file, or all the files of a hub. A file that is not code sets nothing going.
    pub fn add_load(&mut self, from: CallNode, node: ImportNode) {
        if let Some(file) = node.as_code(self.index) {
            self.add(from, self.module(file).in_use());
        } else if !self.imports.is_file(node) {
            self.add(from, self.events.hub_loaded(node));
        }
    }

    /// `from` calls what an import stands for, or hands it on.
    pub fn add_call(&mut self, from: CallNode, target: &Target) {
        for meaning in self.lookup.target(target) {
            self.add_whole_use(from, meaning);
        }
    }

    pub fn module(&self, file: FileId) -> DefinitionId {
        self.definitions.module(file)
    }

    pub fn definition(&self, file: FileId, def: DefId) -> DefinitionId {
        self.definitions.id(file, def)
    }

    pub fn in_package(&self, package: PackageId, event: PackageEvent) -> CallNode {
        self.events.in_package(package, event)
    }

    /// The classes that an import may stand for.
    pub fn classes_of(&self, target: &Target) -> Vec<DefinitionId> {
        let mut classes = Vec::new();
        for meaning in self.lookup.target(target) {
            if let Meaning::Def(file, def) = meaning
                && self.is_class(file, def)
            {
                classes.push(self.definition(file, def));
            }
        }
        classes
    }

    /// The definitions that the code of `user` calls or hands on by their names.
    pub fn definitions_used_by(&self, file: FileId, user: DefId) -> Vec<DefinitionId> {
        let mut definitions = Vec::new();
        for used in self.index.file(file).facts.outline.uses_of(user).iter().filter(|it| it.kind == UseKind::Whole) {
            for meaning in self.lookup.reference(file, Ref(used.id)) {
                if let Meaning::Def(home, def) = meaning {
                    definitions.push(self.definition(home, def));
                }
            }
        }
        definitions
    }

    /// Whether it is a class that extends one from outside the project, however indirectly.
    pub fn has_unknown_base(&self, definition: DefinitionId) -> bool {
        self.classes.id(definition).is_some_and(|class| self.classes.get(class).has_unknown_base)
    }

    pub fn defines_class(&self, definition: DefinitionId) -> bool {
        self.classes.id(definition).is_some()
    }

    pub(super) fn is_class(&self, file: FileId, def: DefId) -> bool {
        outline_def(self.index, file, def).is_some_and(|def| def.kind == DefKind::Class)
    }

    /// What holds when a definition is called or handed on. Whoever gets an object may use any of its members, but
    /// the methods of a class must still be asked for by name.
    pub(super) fn used_whole(&self, file: FileId, def: DefId) -> CallNode {
        let definition = self.definition(file, def);
        match outline_def(self.index, file, def).map(|def| def.kind) {
            Some(DefKind::Function | DefKind::Class) => definition.in_use(),
            _ => definition.any_member(),
        }
    }
}
