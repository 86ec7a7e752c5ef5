//! The nodes for the names of members: one for each name, one for each name within a family of classes, and one for
//! each computed name with a known start or end.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::classes::Classes;
use super::{Defs, Global, Node};
use crate::scan::facts::Sym;
use crate::scan::index::Index;
use crate::scan::outline::{Def, Trigger};

pub fn is_member(def: &Def) -> bool {
    matches!(def.trigger, Trigger::Member | Trigger::LikelyMember)
}

pub struct Members<'i> {
    names: FxHashMap<Sym, Node>,
    slots: FxHashMap<(Global, Sym), Node>,
    affixes: FxHashMap<(&'i str, &'i str), Node>,
    /// From each name to its slots, and from each affix to the names that fit.
    pub edges: Vec<(Node, Node)>,
    /// Where the names and slots end, and where the affixes do.
    pub names_end: Node,
    pub end: Node,
}

/// The definition that stands for all with which `owner` shares its members.
pub fn family(classes: &Classes, owner: Global) -> Global {
    classes.id(owner).map_or(owner, |class| classes.get(classes.get(class).family).def)
}

impl<'i> Members<'i> {
    pub fn new(index: &'i Index, defs: &Defs, classes: &Classes, first: Node) -> Self {
        let (mut names, mut slots, mut edges) = (FxHashMap::default(), FxHashMap::default(), Vec::new());
        let mut end = first;
        let mut next = || {
            end += 1;
            end - 1
        };
        for (id, file) in (0..).zip(&index.files) {
            for def in file.facts.outline.defs.iter().filter(|def| is_member(def)) {
                slots.entry((family(classes, defs.global(id, def.parent)), def.name)).or_insert_with(|| {
                    let edge = (*names.entry(def.name).or_insert_with(&mut next), next());
                    edges.push(edge);
                    edge.1
                });
            }
        }
        let mut members = Self { names, slots, affixes: FxHashMap::default(), edges, names_end: end, end };
        members.add_affixes(index);
        members
    }

    fn add_affixes(&mut self, index: &'i Index) {
        let mut listed = Vec::new();
        for (start, end) in index.files.iter().flat_map(|file| &file.facts.outline.affixes) {
            self.affixes.entry((start, end)).or_insert_with(|| {
                listed.push((start.as_str(), end.as_str(), self.end));
                self.end += 1;
                self.end - 1
            });
        }
        if listed.is_empty() {
            return;
        }
        let mut by_start: Vec<_> =
            index.names.iter().filter_map(|(_, name)| Some((name, self.name(Sym::of(name))?))).collect();
        let mut by_end = by_start.clone();
        let backwards = |name: &'i str| name.bytes().rev();
        rayon::join(|| by_start.sort_unstable(), || by_end.sort_unstable_by(|a, b| backwards(a.0).cmp(backwards(b.0))));
        let fitting = |&(start, end, affix): &(&'i str, &'i str, Node)| {
            let from_start = &by_start[by_start.partition_point(|it| it.0 < start)..];
            let from_end = &by_end[by_end.partition_point(|it| backwards(it.0).lt(backwards(end)))..];
            let with_start = &from_start[..from_start.partition_point(|it| it.0.starts_with(start))];
            let with_end = &from_end[..from_end.partition_point(|it| it.0.ends_with(end))];
            let fewer = if with_start.len() < with_end.len() { with_start } else { with_end };
            fewer.iter().filter(move |it| it.0.starts_with(start) && it.0.ends_with(end)).map(move |it| (affix, it.1))
        };
        self.edges.par_extend(listed.par_iter().flat_map_iter(fitting));
    }

    pub fn name(&self, name: Sym) -> Option<Node> {
        self.names.get(&name).copied()
    }

    pub fn slot(&self, family: Global, name: Sym) -> Option<Node> {
        self.slots.get(&(family, name)).copied()
    }

    pub fn affix(&self, start: &str, end: &str) -> Node {
        self.affixes[&(start, end)]
    }
}
