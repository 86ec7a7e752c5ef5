//! The edges of one file: what loads it, what it loads, and what it offers to those who have it in hand.

use super::{Builder, PackageEvent};
use crate::analysis::calls::CallNode;
use crate::analysis::calls::lookup::Meaning;
use crate::analysis::imports::Why;
use crate::scan::index::{File, FileId};
use crate::scan::outline::{DefId, MODULE, Referent, Use, UseKind};
use crate::scan::syntax::Role;

impl Builder<'_> {
    pub(super) fn add_file(&mut self, id: FileId) {
        let file = self.index.file(id);
        let outline = &file.facts.outline;
        // Most test files of a huge repository are scripts without a fact, which lead nowhere.
        if outline.defs.is_empty() && file.role == Role::Helper && self.imports.needs(id.into()).is_empty() {
            return;
        }
        let module = self.module(id);
        self.add(module.any_member(), module.in_use());
        self.imports.links(file.language).add_file_calls(self, id);
        self.add_implicit_dependencies(id, file);
        if !self.is_imported[id.index()] && file.role != Role::Runnable {
            self.add_load_by_computed_name(id, file);
        }
        if file.is_runnable() {
            for test_runs in self.events.test_runs_around(&file.path) {
                self.add(module.in_use(), test_runs);
            }
        }
        if outline.defs.is_empty() {
            self.add_unparsed_imports(id, file);
            return;
        }
        if !self.lookup.rules(id).exports_are_always_named {
            self.add_exports(id, file);
            self.add_star_exports(id, file);
        }
        let takes_computed_members = self.add_computed_member_uses(id, file);
        for (def, content) in outline.defs_with_ids() {
            if def != MODULE {
                self.add_triggers(id, def, content, takes_computed_members);
            }
        }
    }

    /// The edges of the import graph that no import in the file's text stands for.
    fn add_implicit_dependencies(&mut self, id: FileId, file: &File) {
        let loaded = self.module(id).in_use();
        for edge in self.imports.needs(id.into()) {
            match edge.why {
                Why::ParentPackage | Why::Setup | Why::Declared => self.add_load(loaded, edge.node),
                Why::Spawns => self.add(loaded, self.in_package(file.package, PackageEvent::ProcessStarted)),
                _ => {}
            }
        }
    }

    /// A file that nothing imports may be what an import by a computed name in its package means.
    fn add_load_by_computed_name(&mut self, id: FileId, file: &File) {
        // A helper only serves the tests around it.
        let nearest_tests =
            if file.role == Role::Helper { self.events.test_runs_around(&file.path).next() } else { None };
        let computed_import = self.in_package(file.package, PackageEvent::ComputedImport(file.language));
        let module = self.module(id);
        match nearest_tests {
            Some(test_runs) => self.add_if(computed_import, test_runs, module.any_member()),
            None if self.imports.links(file.language).has_known_loader(self.index, self.imports, id) => {
                self.add_if(computed_import, CallNode::CAUTIOUS, module.in_use());
            }
            None => self.add(computed_import, module.any_member()),
        }
    }

    /// Of a file that was not parsed only the imports are known, so it may use all that they offer.
    fn add_unparsed_imports(&mut self, id: FileId, file: &File) {
        let loaded = self.module(id).in_use();
        for (import, resolved) in self.imports.imports_of(self.index, id) {
            self.add_import(loaded, file, import, resolved);
            self.add_call(loaded, &resolved.target);
        }
    }

    /// The members of a module are its exports. Its main block is the exception: that runs when a process starts.
    fn add_exports(&mut self, id: FileId, file: &File) {
        let module = self.module(id);
        let rules = self.lookup.rules(id);
        for &(name, export) in &file.facts.outline.exports {
            let mut from = module.any_member();
            if rules.main_export == Some(name) {
                from = self.in_package(file.package, PackageEvent::ProcessStarted);
                self.add(from, module.in_use());
            }
            let is_deliberate = !rules.imports_are_exports || matches!(export.referent(), Referent::Def(_));
            for &meaning in &self.lookup.reference(id, export) {
                if is_deliberate || self.imports_for_others(id, file, meaning) {
                    self.add_whole_use(from, meaning);
                }
            }
        }
    }

    /// Whether a module imports something in order to offer it: as the facade of its folder, as a module that is
    /// loaded by its name, or as a test that borrows a class of cases.
    fn imports_for_others(&self, id: FileId, file: &File, imported: Meaning) -> bool {
        let Meaning::Def(home, def) = imported else { return false };
        if file.role.is_test() {
            return self.is_class(home, def);
        }
        !self.is_imported[id.index()] || file.language.ecosystem().is_facade(&file.path)
    }

    fn add_star_exports(&mut self, id: FileId, file: &File) {
        for source in self.lookup.starred(id) {
            // A test that imports all of a source's names most likely runs only those that it uses.
            let is_subject = file.role == Role::Runnable && self.index.file(source).role == Role::Source;
            let condition = if is_subject { CallNode::CAUTIOUS } else { CallNode::ALWAYS };
            self.add_if(self.module(id).any_member(), condition, self.module(source).any_member());
        }
    }

    /// Adds an edge from each definition that takes a computed name from some object. Returns whether there is any.
    fn add_computed_member_uses(&mut self, id: FileId, file: &File) -> bool {
        // The names of the methods in test files are not kept, so there a known start or end narrows nothing.
        let may_be_any =
            |used: &Use| used.kind == UseKind::AnyMember || (used.kind == UseKind::Affix && file.role.is_test());
        let outline = &file.facts.outline;
        if !outline.uses.iter().any(may_be_any) {
            return false;
        }
        for def in DefId::all(outline.defs.len()) {
            if outline.uses_of(def).iter().any(may_be_any) {
                self.add(self.definition(id, def).in_use(), self.events.computed_member_in(id));
            }
        }
        true
    }
}
