//! The calls that no path spells out: those of `impl`s, of `main`, and of the examples in included pages.

use super::{Links, unseen};
use crate::analysis::calls::{Builder, CallNode, PackageEvent};
use crate::analysis::resolve::Target;
use crate::ecosystems::Language;
use crate::ecosystems::rust::layout::TargetKind;
use crate::ecosystems::rust::names;
use crate::scan::facts::Sym;
use crate::scan::index::FileId;
use crate::scan::outline::{DefId, DefKind, TESTS, Trigger, Use, UseKind};
use crate::scan::syntax::Role;

/// Some code starts a process, perhaps on behalf of a test in another crate.
const PROCESS: CallNode = CallNode::of_language(Language::Rust, 0);

pub fn add(links: &Links, graph: &mut Builder, id: FileId) {
    let file = graph.index.file(id);
    let outline = &file.facts.outline;
    if !outline.has_tests_apart() {
        return;
    }
    add_mains(links, graph, id);
    links.unseen_calls.add_calls(graph, id, links.crates.of_file(id).any(|it| it.root == id));
    if file.is_runnable() {
        add_tests(links, graph, id);
    }
    for package in links.other_programs(graph.index, id).map(|program| program.package) {
        graph.add(graph.module(id).in_use(), graph.in_package(package, PackageEvent::ProcessStarted));
    }
    let starts_process = Use { kind: UseKind::Member, id: names::STARTS_PROCESS.0 };
    for (def, content) in outline.defs_with_ids() {
        if content.kind == DefKind::Class && content.trigger == Trigger::Reference {
            add_impl(graph, id, def);
        }
        if outline.uses_of(def).contains(&starts_process) {
            graph.add(graph.definition(id, def).in_use(), PROCESS);
        }
    }
}

fn add_mains(links: &Links, graph: &mut Builder, id: FileId) {
    for own in links.crates.of_file(id).filter(|it| it.root == id) {
        let caller = match own.kind {
            Some(TargetKind::Program) => graph.in_package(own.package, PackageEvent::ProcessStarted),
            Some(TargetKind::BuildScript) => graph.module(id).in_use(),
            _ if graph.index.file(id).role == Role::Runnable => graph.definition(id, TESTS).in_use(),
            _ => continue,
        };
        graph.add_call(caller, &Target::Member(id.into(), Sym::of("main")));
    }
}

fn add_tests(links: &Links, graph: &mut Builder, id: FileId) {
    let (file, tests) = (graph.index.file(id), graph.definition(id, TESTS).in_use());
    if file.role.is_test() {
        graph.add_if(tests, PROCESS, graph.in_package(file.package, PackageEvent::ProcessStarted));
    }
    // A run has found tests here that the scan does not see, or the macro of another file defines some.
    if !file.facts.has_inline_tests {
        graph.add_if(tests, CallNode::CAUTIOUS, graph.module(id).any_member());
        unseen::add_methods_as_members(graph, id);
    }
    for &name in links.names_in_pages.get(&id).into_iter().flatten() {
        graph.add_member_use(tests, name);
    }
}

/// An `impl` is in use once its type is. If that is no struct, enum or trait of the project, it may be at any time.
fn add_impl(graph: &mut Builder, file: FileId, def: DefId) {
    let (own, is_built) = (graph.definition(file, def).in_use(), graph.module(file).in_use());
    let types = graph.definitions_used_by(file, def);
    if types.is_empty() || !types.iter().all(|&it| graph.defines_class(it)) {
        return graph.add(is_built, own);
    }
    for of_type in types {
        graph.add_if(of_type.in_use(), is_built, own);
    }
    // Its attribute may enter it in a registry.
    if graph.index.file(file).facts.outline.uses_of(def).iter().any(|used| used.kind == UseKind::LibraryBase) {
        graph.add_if(is_built, CallNode::CAUTIOUS, own);
    }
}
