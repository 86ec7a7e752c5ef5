//! Turns a file's items into definitions, each with all that its code uses.
//!
//! Every definition can be reached in two ways: by a path that leads to it, and as a member by its name alone. The
//! second serves methods, and every path that cannot be followed to its end.

use std::ops::Range;

use super::heads::{self, ImplHead};
use super::items::{Item, ItemKind, Tests};
use super::scope::Scope;
use super::source::Source;
use super::uses::Uses;
use crate::ecosystems::rust::names;
use crate::scan::facts::{Facts, ImportKind, Sym};
use crate::scan::lines::Lines;
use crate::scan::outline::{Def, DefId, DefKind, MODULE, Ref, TESTS, Trigger, Use, UseKind};

pub struct Outlined {
    /// Those of its fields that the uses tell.
    pub facts: Facts,
    pub starts_own_program: bool,
    /// By item, the definition that its code belongs to.
    pub owners: Vec<DefId>,
    /// By definition.
    pub branches: Vec<u32>,
}

/// Tokens of an item that lie in no other within it.
struct Piece {
    owner: DefId,
    item: usize,
    tokens: Range<usize>,
}

/// `in_examples` are the names that the file's doctests use.
pub fn read(source: &Source, items: &[Item], lines: &Lines, in_examples: &[Sym]) -> Outlined {
    let mut scope = Scope::new(source, items, lines);
    let owners = define(&mut scope);
    let first_alias = scope.outline.defs.len();
    for &(name, _) in &scope.renamed {
        scope.outline.defs.push(def(name, MODULE, DefKind::Value, Trigger::Member));
    }
    let mut pieces = pieces(items, &owners).into_iter().peekable();
    let (mut uses, mut branches) = (Uses::new(scope), Vec::new());
    let mut by_def: Vec<Use> = Vec::new();
    let mut of_module = Vec::new();
    for owner in DefId::all(uses.scope.outline.defs.len()) {
        while let Some(Piece { item, tokens, .. }) = pieces.next_if(|piece| piece.owner == owner) {
            let item = &items[item];
            if item.kind == ItemKind::Impl && tokens.start == item.tokens.start {
                add_impl_head(&mut uses, item);
            }
            uses.read(item, tokens);
        }
        if owner == TESTS {
            in_examples.iter().for_each(|&name| uses.add_name(name));
        } else if let Some(alias) = owner.index().checked_sub(first_alias) {
            uses.add(UseKind::Part, uses.scope.renamed[alias].1);
        }
        uses.found.sort_unstable_by_key(|used| (used.kind as u64) << 32 | u64::from(used.id));
        uses.found.dedup();
        if owner == MODULE { &mut of_module } else { &mut by_def }.append(&mut uses.found);
        uses.scope.outline.defs[owner.index()].uses_end = by_def.len() as u32;
        branches.push(std::mem::take(&mut uses.branches));
    }

    // A file is built with all that it includes, wherever that stands.
    let Uses { scope, mut named_files, starts_process, starts_own_program, .. } = uses;
    let Scope { mut outline, imports, opened_enums, .. } = scope;
    let loads = (0..).zip(&imports).filter(|(_, import)| import.kind == ImportKind::Plain);
    of_module.extend(loads.map(|(id, _)| Use { kind: UseKind::Load, id }));
    of_module.extend(opened_enums.iter().map(|opened| Use { kind: UseKind::Part, id: opened.0 }));
    outline.defs.iter_mut().for_each(|def| def.uses_end += of_module.len() as u32);
    outline.uses = [of_module, by_def].concat();
    outline.exports.sort_unstable();
    outline.exports.dedup();
    named_files.sort_unstable();
    named_files.dedup();
    named_files.shrink_to_fit();
    let facts = Facts { outline, imports, named_files, starts_process, ..Facts::default() };
    Outlined { facts, starts_own_program, owners, branches }
}

fn def(name: Sym, parent: DefId, kind: DefKind, trigger: Trigger) -> Def {
    Def { name, parent, kind, trigger, uses_end: 0 }
}

/// Declares every item. Returns the owner of each.
fn define(scope: &mut Scope) -> Vec<DefId> {
    scope.outline.defs.push(def(Sym::default(), MODULE, DefKind::Module, Trigger::Reference));
    scope.outline.defs.push(def(names::TESTS, MODULE, DefKind::Value, Trigger::Tests));
    let mut owners: Vec<DefId> = Vec::with_capacity(scope.items.len());
    for item in scope.items {
        if item.kind == ItemKind::Module {
            scope.add_module(item);
        }
        let Some((name, kind)) = heads::definition(scope.source, item) else {
            owners.push(if item.tests == Tests::Surely { TESTS } else { item.parent.map_or(MODULE, |it| owners[it]) });
            continue;
        };
        let id = DefId::new(scope.outline.defs.len());
        let holder = item.context.member_of.or(item.context.template_of);
        scope.outline.defs.push(def(name, holder.map_or(MODULE, |it| owners[it]), kind, trigger(item)));
        if holder.is_none() && !matches!(item.kind, ItemKind::Impl | ItemKind::Macro) {
            scope.declare(name, Ref::def(id));
        }
        owners.push(id);
    }
    for item in scope.items.iter().filter(|item| matches!(item.kind, ItemKind::Use | ItemKind::ExternCrate)) {
        scope.add_use(item);
    }
    owners
}

fn trigger(item: &Item) -> Trigger {
    let is_unseen = item.context.in_unknown_macro || (item.marks.may_be_used_unseen && item.kind != ItemKind::Type);
    match item.kind {
        // The linking ties it to its type.
        ItemKind::Impl => Trigger::Reference,
        _ if item.marks.always_runs || item.context.template_of.is_some() => Trigger::Parent,
        // It may be a test in a dialect of its own.
        ItemKind::Function if is_unseen && item.context.is_test_code => Trigger::Parent,
        _ if is_unseen => Trigger::LikelyMember,
        _ => Trigger::Member,
    }
}

/// The type of an `impl` is its only use as a whole, and its trait is its base.
fn add_impl_head(uses: &mut Uses, item: &Item) {
    let head = ImplHead::read(uses.scope.source, item);
    for (kind, first) in [(UseKind::Whole, head.of_type), (UseKind::Base, head.of_trait)] {
        if let Some(first) = first {
            let path = uses.path_at(item, first);
            uses.add(kind, path);
        }
    }
    if item.marks.may_be_used_unseen {
        uses.found.push(Use { kind: UseKind::LibraryBase, id: 0 });
    }
}

/// Sorted by their owners.
fn pieces(items: &[Item], owners: &[DefId]) -> Vec<Piece> {
    let mut unread: Vec<_> = items.iter().map(|item| item.tokens.clone()).collect();
    let mut pieces = Vec::with_capacity(2 * items.len());
    for item in items {
        if let Some(parent) = item.parent {
            pieces.push(Piece { owner: owners[parent], item: parent, tokens: unread[parent].start..item.tokens.start });
            unread[parent].start = item.tokens.end;
        }
    }
    pieces.extend(unread.into_iter().enumerate().map(|(item, tokens)| Piece { owner: owners[item], item, tokens }));
    pieces.retain_mut(|piece| {
        // Of an item that only brings in names, the attributes may still include a page.
        let item = &items[piece.item];
        if matches!(item.kind, ItemKind::Use | ItemKind::ExternCrate | ItemKind::Module) {
            piece.tokens.end = piece.tokens.end.min(item.name);
        }
        !piece.tokens.is_empty()
    });
    pieces.sort_by_key(|piece| piece.owner);
    pieces
}
