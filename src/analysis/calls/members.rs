//! The nodes for the names of members. The types of objects are not known, so a call is matched by its name.
//!
//! - A *name* says that `x.total` is taken from some object.
//! - A *slot* says that it is taken from an object of one family of classes, as by `self.total`.
//! - An *affix* says that a computed name with a known start or end is taken, as by `"visit_" + kind`.
//!
//! An affix leads to the names that fit it, a name to its slots, and a slot to the methods.

use std::collections::hash_map::Entry;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::classes::Classes;
use super::definitions::{DefinitionId, Definitions};
use super::node::{CallNode, NodeCounter};
use crate::scan::facts::Sym;
use crate::scan::index::Index;
use crate::scan::outline::{Def, Trigger};

pub fn is_member(def: &Def) -> bool {
    matches!(def.trigger, Trigger::Member | Trigger::LikelyMember)
}

#[derive(Default)]
pub struct Members<'i> {
    names: FxHashMap<Sym, CallNode>,
    /// By family and name.
    slots: FxHashMap<(DefinitionId, Sym), CallNode>,
    affixes: FxHashMap<Affix<'i>, CallNode>,
    /// From each name to its slots, and from each affix to the names that fit.
    pub edges: Vec<(CallNode, CallNode)>,
    pub names_and_slots: Range<CallNode>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Affix<'i> {
    start: &'i str,
    end: &'i str,
}

impl<'i> Members<'i> {
    pub fn new(index: &'i Index, definitions: &Definitions, classes: &Classes, counter: &mut NodeCounter) -> Self {
        let mut members = Self::default();
        let first = counter.next;
        for (id, file) in index.files_with_ids() {
            for def in file.facts.outline.defs.iter().filter(|def| is_member(def)) {
                members.add_slot(classes.family_of(definitions.id(id, def.parent)), def.name, counter);
            }
        }
        members.names_and_slots = first..counter.next;
        members.add_affixes(index, counter);
        members
    }

    fn add_slot(&mut self, family: DefinitionId, name: Sym, counter: &mut NodeCounter) {
        if let Entry::Vacant(entry) = self.slots.entry((family, name)) {
            let name = *self.names.entry(name).or_insert_with(|| counter.take_one());
            let slot = *entry.insert(counter.take_one());
            self.edges.push((name, slot));
        }
    }

    fn add_affixes(&mut self, index: &'i Index, counter: &mut NodeCounter) {
        let mut in_order = Vec::new();
        for (start, end) in index.files.iter().flat_map(|file| &file.facts.outline.affixes) {
            let affix = Affix { start, end };
            if let Entry::Vacant(entry) = self.affixes.entry(affix) {
                in_order.push((affix, *entry.insert(counter.take_one())));
            }
        }
        if in_order.is_empty() {
            return;
        }
        let known = index.names.iter().filter_map(|(_, text)| Some(Name { text, node: self.name(Sym::of(text))? }));
        let names = SortedNames::new(known.collect());
        let edges = in_order.par_iter().flat_map_iter(|&(affix, from)| names.fitting(affix).map(move |to| (from, to)));
        self.edges.par_extend(edges);
    }

    /// `None` if no member has that name.
    pub fn name(&self, name: Sym) -> Option<CallNode> {
        self.names.get(&name).copied()
    }

    pub fn slot(&self, family: DefinitionId, name: Sym) -> Option<CallNode> {
        self.slots.get(&(family, name)).copied()
    }

    pub fn affix(&self, start: &str, end: &str) -> CallNode {
        self.affixes[&Affix { start, end }]
    }
}

#[derive(Clone, Copy)]
struct Name<'i> {
    text: &'i str,
    node: CallNode,
}

/// The names of members in two orders, so that those with a given start, or a given end, lie together.
struct SortedNames<'i> {
    by_start: Vec<Name<'i>>,
    by_end: Vec<Name<'i>>,
}

fn backwards(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().rev()
}

impl<'i> SortedNames<'i> {
    fn new(mut by_start: Vec<Name<'i>>) -> Self {
        let mut by_end = by_start.clone();
        rayon::join(
            || by_start.sort_unstable_by_key(|name| name.text),
            || by_end.sort_unstable_by(|a, b| backwards(a.text).cmp(backwards(b.text))),
        );
        Self { by_start, by_end }
    }

    fn fitting(&self, Affix { start, end }: Affix) -> impl Iterator<Item = CallNode> {
        let from_start = &self.by_start[self.by_start.partition_point(|name| name.text < start)..];
        let with_start = &from_start[..from_start.partition_point(|name| name.text.starts_with(start))];
        let from_end = &self.by_end[self.by_end.partition_point(|name| backwards(name.text).lt(backwards(end)))..];
        let with_end = &from_end[..from_end.partition_point(|name| name.text.ends_with(end))];
        let fewer = if with_start.len() < with_end.len() { with_start } else { with_end };
        fewer.iter().filter(move |name| name.text.starts_with(start) && name.text.ends_with(end)).map(|name| name.node)
    }
}
