//! The calls that are in no file's text: those of code that a build script writes, and those by names that a macro
//! puts together. When tests are selected, they may lead to anything that is built with them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::calls::{Builder, CallNode, PackageEvent};
use crate::ecosystems::Language;
use crate::ecosystems::rust::Rust;
use crate::ecosystems::rust::names::{self, Wanted};
use crate::scan::facts::Import;
use crate::scan::index::{File, FileId, Index};
use crate::scan::outline::{DefKind, Use, UseKind};
use crate::workspace::conventions::Conventions;
use crate::workspace::layout::packages::PackageId;

const CALLED_UNSEEN: PackageEvent = PackageEvent::ComputedImport(Language::Rust);

#[derive(Default)]
pub struct UnseenCalls {
    /// The packages whose code such a call may lead to.
    called: FxHashSet<PackageId>,
    /// By package, those that need it. A pasted name means what it does where the macro is invoked.
    users: FxHashMap<PackageId, Vec<PackageId>>,
}

pub fn built_code(file: &File) -> Option<&Import> {
    file.facts.imports.iter().find(|import| Wanted::of(import) == Wanted::Code(names::BUILT))
}

fn pastes_names(file: &File) -> bool {
    file.facts.imports.iter().any(|import| Wanted::of(import) == Wanted::PastedNames)
}

impl UnseenCalls {
    pub fn find(index: &Index) -> Self {
        let (mut calls, packages) = (Self::default(), &index.layout.packages);
        for (user, _) in packages.with_ids() {
            for needed in Rust.needs(packages, user) {
                calls.users.entry(needed).or_default().push(user);
            }
        }
        let mut waiting = Vec::new();
        for file in index.files.iter().filter(|file| file.language == Language::Rust) {
            if pastes_names(file) {
                waiting.extend(calls.with_users(file.package));
            } else if built_code(file).is_some() {
                waiting.push(file.package);
            }
        }
        while let Some(package) = waiting.pop() {
            if calls.called.insert(package) {
                waiting.extend(Rust.needs(packages, package));
            }
        }
        calls
    }

    fn with_users(&self, package: PackageId) -> impl Iterator<Item = PackageId> {
        self.users.get(&package).into_iter().flatten().copied().chain([package])
    }

    pub fn add_calls(&self, graph: &mut Builder, id: FileId, is_crate_root: bool) {
        let (index, file, module) = (graph.index, graph.index.file(id), graph.module(id));
        if !self.called.contains(&file.package) {
            return;
        }
        let is_called = graph.in_package(file.package, CALLED_UNSEEN);
        graph.add_if(is_called, module.in_use(), module.any_member());
        add_methods_as_members(graph, id);
        if is_crate_root {
            for needed in Rust.needs(&index.layout.packages, file.package) {
                graph.add_if(is_called, module.in_use(), graph.in_package(needed, CALLED_UNSEEN));
            }
        }
        if built_code(file).is_some() {
            graph.add_if(module.in_use(), CallNode::CAUTIOUS, is_called);
        }
        let (outline, pasting) = (&file.facts.outline, Use { kind: UseKind::Member, id: names::PASTES_NAME.0 });
        for (def, _) in outline.defs_with_ids().filter(|&(def, _)| outline.uses_of(def).contains(&pasting)) {
            for package in self.with_users(file.package) {
                let pastes = graph.definition(id, def).in_use();
                graph.add_if(pastes, CallNode::CAUTIOUS, graph.in_package(package, CALLED_UNSEEN));
            }
        }
    }
}

/// If anything in a file may run, so may its methods.
pub fn add_methods_as_members(graph: &mut Builder, id: FileId) {
    for (def, content) in graph.index.file(id).facts.outline.defs_with_ids() {
        if content.kind == DefKind::Class {
            graph.add(graph.module(id).any_member(), graph.definition(id, def).any_member());
        }
    }
}
