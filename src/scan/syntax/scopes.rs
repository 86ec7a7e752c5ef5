//! Lexical scoping for every parser: ties each identifier to the definition or import that it means.
//!
//! A name may be used before it is declared, so references wait until their scope closes.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::scan::facts::Sym;
use crate::scan::outline::{Binding, Def, DefId, DefKind, MODULE, Outline, Ref, Referent, Trigger, Use, UseKind};

#[derive(Clone, Copy)]
pub enum Purpose {
    Use(UseKind),
    Export(Sym),
    /// Only marks the definition as visible to other files.
    Publish,
}

struct Reference {
    name: Sym,
    owner: DefId,
    purpose: Purpose,
    depth: u32,
    /// The attributes that follow the name, in [`Scopes::paths`].
    path: Range<u32>,
}

/// Where an open scope's own entries start in the lists of [`Scopes`].
struct OpenScope {
    first_reference: usize,
    first_declaration: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Declaration {
    name: Sym,
    /// `None` is a plain variable: it hides outer names and leads nowhere.
    meaning: Option<Ref>,
}

#[derive(Clone, Copy)]
struct OwnedUse {
    /// The owner, the kind and the id in one number, which is quick to sort by.
    key: u64,
    kind: UseKind,
}

impl OwnedUse {
    fn new(owner: DefId, kind: UseKind, id: u32) -> Self {
        Self { key: (owner.index() as u64) << 36 | (kind as u64) << 32 | u64::from(id), kind }
    }

    fn owner(self) -> DefId {
        DefId::new((self.key >> 36) as usize)
    }

    fn used(self) -> Use {
        Use { kind: self.kind, id: self.key as u32 }
    }
}

#[derive(Default)]
pub struct Scopes {
    outline: Outline,
    open: Vec<OpenScope>,
    declared: Vec<Declaration>,
    waiting: Vec<Reference>,
    paths: Vec<Sym>,
    uses: Vec<OwnedUse>,
    binding_ids: FxHashMap<Binding, u32>,
    published: Vec<DefId>,
}

impl Scopes {
    pub fn new() -> Self {
        // This is room for a typical file, so that the lists are seldom moved.
        let mut scopes = Self {
            declared: Vec::with_capacity(64),
            waiting: Vec::with_capacity(256),
            paths: Vec::with_capacity(256),
            uses: Vec::with_capacity(512),
            ..Self::default()
        };
        scopes.define(Sym::default(), MODULE, DefKind::Module, Trigger::Reference);
        scopes.open();
        scopes
    }

    /// 1 at the top level of a file.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn define(&mut self, name: Sym, parent: DefId, kind: DefKind, trigger: Trigger) -> DefId {
        self.outline.defs.push(Def { name, parent, kind, trigger, uses_end: 0 });
        DefId::new(self.outline.defs.len() - 1)
    }

    pub fn declare(&mut self, name: &str, meaning: Option<Ref>) {
        self.declared.push(Declaration { name: Sym::of(name), meaning });
    }

    pub fn bind(&mut self, binding: Binding) -> u32 {
        *self.binding_ids.entry(binding).or_insert_with(|| {
            self.outline.bindings.push(binding);
            self.outline.bindings.len() as u32 - 1
        })
    }

    /// The binding for `path` within the module of an import.
    pub fn bind_import(&mut self, import: u32, path: &[Sym]) -> Ref {
        let module = self.bind(Binding::Module(import));
        self.bind_within(Ref::binding(module), path)
    }

    pub fn bind_within(&mut self, binding: Ref, path: &[Sym]) -> Ref {
        let Referent::Binding(mut innermost) = binding.referent() else { return binding };
        for &name in path {
            innermost = self.bind(Binding::Attribute(innermost, name));
        }
        Ref::binding(innermost)
    }

    pub fn export(&mut self, name: Sym, target: Ref) {
        self.outline.exports.push((name, target));
        if let Referent::Def(def) = target.referent() {
            self.publish(def);
        }
    }

    pub fn export_star(&mut self, import: u32) {
        self.outline.stars.push(import);
    }

    pub fn publish(&mut self, def: DefId) {
        self.published.push(def);
    }

    pub fn add_use(&mut self, owner: DefId, kind: UseKind, id: u32) {
        self.uses.push(OwnedUse::new(owner, kind, id));
    }

    pub fn add_affix(&mut self, owner: DefId, prefix: &str, suffix: &str) {
        self.add_use(owner, UseKind::Affix, self.outline.affixes.len() as u32);
        self.outline.affixes.push((prefix.into(), suffix.into()));
    }

    /// Notes that `owner` mentions `name`, followed by the attributes in `path`.
    pub fn refer(&mut self, owner: DefId, name: &str, path: &[Sym], purpose: Purpose) {
        let start = self.paths.len() as u32;
        self.paths.extend_from_slice(path);
        let depth = self.open.len() as u32;
        let path = start..self.paths.len() as u32;
        self.waiting.push(Reference { name: Sym::of(name), owner, purpose, depth, path });
    }

    pub fn open(&mut self) {
        self.open.push(OpenScope { first_reference: self.waiting.len(), first_declaration: self.declared.len() });
    }

    /// Closes a function's scope: what it declares hides the names outside.
    pub fn close(&mut self) {
        self.close_with(true);
    }

    /// Closes a class body whose names neither hide outer ones nor are seen from its methods, as in Python.
    pub fn close_class(&mut self) {
        self.close_with(false);
    }

    fn close_with(&mut self, hides: bool) {
        let depth = self.open.len() as u32;
        let Some(OpenScope { first_reference, first_declaration }) = self.open.pop() else { return };
        if first_declaration == self.declared.len() {
            return;
        }
        let mut declared = std::mem::take(&mut self.declared);
        let mut waiting = std::mem::take(&mut self.waiting);
        let names = &mut declared[first_declaration..];
        names.sort_unstable();
        // Most references pass through several small scopes, and this spares them the search in each.
        let bit_of = |name: Sym| 1u64 << (name.0 % 64);
        let declared_bits = names.iter().fold(0, |bits, entry| bits | bit_of(entry.name));
        let mut kept = first_reference;
        for index in first_reference..waiting.len() {
            let reference = &waiting[index];
            let may_be_declared = declared_bits & bit_of(reference.name) != 0;
            let first =
                if may_be_declared { names.partition_point(|entry| entry.name < reference.name) } else { names.len() };
            let found = names.get(first).is_some_and(|entry| entry.name == reference.name);
            if found && (hides || reference.depth == depth) {
                // Plain variables sort first, and one of them says as much as all.
                let after = first
                    + names[first..].partition_point(|entry| entry.name == reference.name && entry.meaning.is_none());
                let meanings = names[after..].iter().take_while(|entry| entry.name == reference.name);
                for meaning in meanings.filter_map(|entry| entry.meaning) {
                    self.settle(reference, meaning);
                }
                if after > first && hides {
                    self.settle_unknown(reference);
                }
            }
            if !(found && hides) {
                waiting.swap(kept, index);
                kept += 1;
            }
        }
        waiting.truncate(kept);
        declared.truncate(first_declaration);
        self.declared = declared;
        self.waiting = waiting;
    }

    fn settle(&mut self, reference: &Reference, meaning: Ref) {
        let mut target = meaning;
        let mut purpose = reference.purpose;
        match meaning.referent() {
            Referent::Binding(mut binding) => {
                for at in reference.path.clone() {
                    binding = self.bind(Binding::Attribute(binding, self.paths[at as usize]));
                }
                target = Ref::binding(binding);
            }
            Referent::Def(_) if reference.path.is_empty() => {}
            Referent::Def(_) => {
                self.settle_unknown(reference);
                if let Purpose::Use(_) = purpose {
                    purpose = Purpose::Use(UseKind::Part);
                }
            }
        }
        match (purpose, target.referent()) {
            (Purpose::Use(kind), _) => self.add_use(reference.owner, kind, target.0),
            (Purpose::Export(name), _) => self.export(name, target),
            (Purpose::Publish, Referent::Def(def)) => self.publish(def),
            (Purpose::Publish, Referent::Binding(_)) => {}
        }
    }

    /// Of an object that we know nothing about, only the names of its members tell anything.
    fn settle_unknown(&mut self, reference: &Reference) {
        for at in reference.path.clone() {
            self.add_use(reference.owner, UseKind::Member, self.paths[at as usize].0);
        }
        if let Purpose::Use(UseKind::Base) = reference.purpose {
            self.add_use(reference.owner, UseKind::LibraryBase, 0);
        }
    }

    /// Makes every top-level name importable, as Python does.
    pub fn export_top_level(&mut self) {
        self.outline
            .exports
            .extend(self.declared.iter().filter_map(|declared| Some((declared.name, declared.meaning?))));
    }

    /// The outline, and the definitions that are visible to other files.
    pub fn finish(mut self, stars_supply_names: bool) -> (Outline, Vec<DefId>) {
        self.close();
        let starred = stars_supply_names && !self.outline.stars.is_empty();
        for reference in std::mem::take(&mut self.waiting) {
            if starred {
                let binding = self.bind(Binding::Starred(reference.name));
                self.settle(&reference, Ref::binding(binding));
            } else {
                self.settle_unknown(&reference);
            }
        }
        let Self { mut outline, mut uses, published, .. } = self;
        uses.sort_unstable_by_key(|entry| entry.key);
        uses.dedup_by_key(|entry| entry.key);
        let mut end = 0;
        for (id, def) in DefId::enumerate(&mut outline.defs) {
            end += uses[end..].iter().take_while(|entry| entry.owner() == id).count();
            def.uses_end = end as u32;
        }
        outline.uses = uses.iter().map(|entry| entry.used()).collect();
        outline.exports.sort_unstable();
        outline.exports.dedup();
        outline.defs.shrink_to_fit();
        (outline, published)
    }
}
