//! The nodes for the names of members. The types of objects are not known, so a call is matched by its name.
//!
//! - A *name* says that `x.total` is taken from some object.
//! - A *slot* says that it is taken from an object of one family of classes, as by `self.total`.
//! - An *affix* says that a computed name with a known start or end is taken, as by `"visit_" + kind`.
//!
//! An affix leads to the names that fit it, a name to its slots, and a slot to the methods.

use std::ops::Range;

use compact_str::CompactString;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::affixes::{Name, SortedNames};
use super::classes::Classes;
use super::definitions::{DefinitionId, Definitions};
use super::node::{CallNode, NodeCounter};
use crate::scan::facts::Sym;
use crate::scan::index::{File, FileId, Index};
use crate::scan::outline::{Def, Trigger};

pub fn is_member(def: &Def) -> bool {
    matches!(def.trigger, Trigger::Member | Trigger::LikelyMember)
}

/// The nodes of the slots come first, then those of the names, and then those of the affixes.
pub struct Members {
    /// Sorted, and in the order of their nodes.
    slots: Vec<Slot>,
    /// By definition. It means nothing for those that are no members.
    slot_of_member: Vec<CallNode>,
    names: FxHashMap<Sym, CallNode>,
    first_name: CallNode,
    /// For each name in turn, and one more: where its slots start.
    first_slot_of_name: Vec<u32>,
    /// Each as its start and end. Sorted, and in the order of their nodes.
    affixes: Vec<(CompactString, CompactString)>,
    pub names_and_slots: Range<CallNode>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Slot {
    name: Sym,
    family: DefinitionId,
}

impl Members {
    pub fn new(index: &Index, definitions: &Definitions, classes: &Classes, counter: &mut NodeCounter) -> Self {
        let add_file = |mut members: Vec<(Slot, DefinitionId)>, (position, file): (usize, &File)| {
            let id_of = |def| definitions.id(FileId::new(position), def);
            for (id, def) in file.facts.outline.defs_with_ids().filter(|(_, def)| is_member(def)) {
                members.push((Slot { name: def.name, family: classes.family_of(id_of(def.parent)) }, id_of(id)));
            }
            members
        };
        let mut members = index.files.par_iter().enumerate().fold(Vec::new, add_file).collect::<Vec<_>>().concat();
        members.par_sort_unstable_by_key(|(slot, _)| u64::from(slot.name.0) << 32 | slot.family.index() as u64);

        let first_slot = counter.next;
        let (mut slots, mut slot_of_member) = (Vec::new(), vec![CallNode::ALWAYS; definitions.count()]);
        for in_slot in members.chunk_by(|a, b| a.0 == b.0) {
            slots.push(in_slot[0].0);
            let node = counter.take_one();
            for (_, member) in in_slot {
                slot_of_member[member.index()] = node;
            }
        }
        let first_name = counter.next;
        let of_each_name = || slots.chunk_by(|a, b| a.name == b.name);
        let mut names = FxHashMap::with_capacity_and_hasher(of_each_name().count(), Default::default());
        let mut first_slot_of_name = vec![0];
        let mut count = 0;
        for of_name in of_each_name() {
            names.insert(of_name[0].name, counter.take_one());
            count += of_name.len() as u32;
            first_slot_of_name.push(count);
        }
        let names_and_slots = first_slot..counter.next;

        let mut affixes: Vec<_> = index.files.par_iter().flat_map_iter(|it| it.facts.outline.affixes.clone()).collect();
        affixes.par_sort_unstable();
        affixes.dedup();
        counter.take_block(affixes.len());
        Self { slots, slot_of_member, names, first_name, first_slot_of_name, affixes, names_and_slots }
    }

    /// `None` if no member has that name.
    pub fn name(&self, name: Sym) -> Option<CallNode> {
        self.names.get(&name).copied()
    }

    /// `name` is what [`Self::name`] gave.
    pub fn slot(&self, family: DefinitionId, name: CallNode) -> Option<CallNode> {
        let positions = self.slots_of(name);
        let offset = self.slots[positions.clone()].binary_search_by_key(&family, |slot| slot.family).ok()?;
        Some(self.names_and_slots.start.plus(positions.start + offset))
    }

    pub fn slot_of(&self, member: DefinitionId) -> CallNode {
        self.slot_of_member[member.index()]
    }

    pub fn has_one_slot(&self, name: CallNode) -> bool {
        self.slots_of(name).len() == 1
    }

    fn slots_of(&self, name: CallNode) -> Range<usize> {
        let number = name.index() - self.first_name.index();
        self.first_slot_of_name[number] as usize..self.first_slot_of_name[number + 1] as usize
    }

    /// Every affix of every file has a node.
    pub fn affix(&self, affix: &(CompactString, CompactString)) -> CallNode {
        self.names_and_slots.end.plus(self.affixes.partition_point(|other| other < affix))
    }

    /// Tells `add` of the edges from each name to its slots, and from each affix to the names that fit.
    pub fn edges(&self, index: &Index, mut add: impl FnMut(CallNode, CallNode)) {
        for number in 0..self.names.len() {
            let name = self.first_name.plus(number);
            for position in self.slots_of(name) {
                add(name, self.names_and_slots.start.plus(position));
            }
        }
        if self.affixes.is_empty() {
            return;
        }
        let known = index.names.iter().filter_map(|(_, text)| Some(Name { text, node: self.name(Sym::of(text))? }));
        let names = SortedNames::new(known.collect());
        for (position, (start, end)) in self.affixes.iter().enumerate() {
            for name in names.fitting(start, end) {
                add(self.names_and_slots.end.plus(position), name);
            }
        }
    }
}
