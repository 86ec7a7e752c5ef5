//! The names of one file, and its imports.
//!
//! A file has one scope: the items and `use`s of its inner modules and functions count for all of it. A name may then
//! have too many meanings, but never too few.

use compact_str::CompactString;
use rustc_hash::FxHashMap;

use super::items::Item;
use super::kinds::Kind;
use super::source::Source;
use crate::ecosystems::rust::names::Wanted;
use crate::scan::facts::{Import, Sym};
use crate::scan::lines::Lines;
use crate::scan::outline::{Binding, Outline, Ref};

/// A `use` with braces deeper than this is not followed, and its names count for every namesake.
const MAX_BRACES: usize = 32;

pub struct Scope<'s> {
    pub source: &'s Source<'s>,
    pub items: &'s [Item],
    lines: &'s Lines,
    pub imports: Vec<Import>,
    pub outline: Outline,
    /// Each declared name, with its meaning if it has only one.
    pub declared: FxHashMap<Sym, Option<Ref>>,
    /// The names that `use … as` gives, with what they stand for.
    pub renamed: Vec<(Sym, Ref)>,
    /// The enums whose variants a glob brings in.
    pub opened_enums: Vec<Ref>,
    /// Each is packed into a number, which is quicker to hash and compare.
    bindings: FxHashMap<u64, u32>,
    roots: FxHashMap<CompactString, u32>,
    /// The binding of the file's own module.
    pub own: u32,
}

impl<'s> Scope<'s> {
    pub fn new(source: &'s Source, items: &'s [Item], lines: &'s Lines) -> Self {
        let mut scope = Self {
            source,
            items,
            lines,
            imports: Vec::new(),
            outline: Outline::default(),
            declared: FxHashMap::with_capacity_and_hasher(items.len() + 16, Default::default()),
            renamed: Vec::new(),
            opened_enums: Vec::new(),
            bindings: FxHashMap::with_capacity_and_hasher(source.tokens.len().min(4096) / 8, Default::default()),
            roots: FxHashMap::default(),
            own: 0,
        };
        scope.own = scope.root("self");
        scope
    }

    pub fn import(&mut self, wanted: Wanted, token: usize) -> u32 {
        let line = self.source.tokens.get(token).map_or(1, |token| self.lines.line_of(token.start));
        self.imports.push(wanted.import(line));
        self.imports.len() as u32 - 1
    }

    pub fn bind(&mut self, binding: Binding) -> u32 {
        let (first, second) = match binding {
            Binding::Attribute(owner, name) => (owner, name.0),
            Binding::Module(import) => (u32::MAX, import),
            Binding::Starred(name) => (u32::MAX - 1, name.0),
        };
        *self.bindings.entry(u64::from(first) << 32 | u64::from(second)).or_insert_with(|| {
            self.outline.bindings.push(binding);
            self.outline.bindings.len() as u32 - 1
        })
    }

    fn root(&mut self, path: &str) -> u32 {
        if let Some(&binding) = self.roots.get(path) {
            return binding;
        }
        let import = self.import(Wanted::Root(path), 0);
        let binding = self.bind(Binding::Module(import));
        self.roots.insert(path.into(), binding);
        binding
    }

    pub fn declare(&mut self, name: Sym, meaning: Ref) {
        self.outline.exports.push((name, meaning));
        self.declared.entry(name).and_modify(|only| *only = None).or_insert(Some(meaning));
    }

    /// The inner modules around an item, innermost first.
    fn modules_around(&self, item: &Item) -> impl Iterator<Item = &'s Item> + use<'s> {
        let items = self.items;
        let around = move |item: &Item| item.context.module.map(|place| &items[place]);
        std::iter::successors(around(item), move |module| around(module))
    }

    /// How many of the `super`s that a path starts with lead out of the file, and the rest of the path.
    fn climb<'p, 'w>(&self, item: &Item, path: &'p [&'w str]) -> (usize, &'p [&'w str]) {
        let (start, rest) = path.split_at(path.iter().take_while(|word| matches!(**word, "super" | "self")).count());
        let supers = start.iter().filter(|word| **word == "super").count();
        (supers - self.modules_around(item).take(supers).count(), rest)
    }

    /// What a path in an item stands for.
    pub fn path(&mut self, item: &Item, path: &[&str]) -> Ref {
        let (mut binding, rest) = match (path, self.climb(item, path)) {
            (["crate", rest @ ..], _) => (self.root("crate"), rest),
            (["std" | "core" | "alloc", ..], _) if !self.declared.contains_key(&Sym::of(path[0])) => {
                (self.root("std"), &path[..0])
            }
            (_, (0, rest)) => (self.own, rest),
            (_, (supers, rest)) => (self.root(&vec!["super"; supers].join("::")), rest),
        };
        for name in rest {
            binding = self.bind(Binding::Attribute(binding, Sym::of(name)));
        }
        Ref::binding(binding)
    }

    pub fn add_module(&mut self, item: &Item) {
        let (source, name) = (self.source, self.source.word(item.name));
        if item.body.is_some() {
            return self.declare(Sym::of(name), Ref::binding(self.own));
        }
        let mut within = String::new();
        for module in self.modules_around(item) {
            let folder = module.marks.paths[0].map_or(source.word(module.name), |path| source.content(path as usize));
            within = format!("{folder}/{within}");
        }
        let within = within.as_str();
        let paths = item.marks.paths.into_iter().flatten().map(|path| source.content(path as usize));
        let by_name = (!item.marks.has_certain_path).then_some(Wanted::Module { within, name });
        for wanted in paths.map(|path| Wanted::ModuleAt { within, path }).chain(by_name) {
            let import = self.import(wanted, item.name);
            let module = self.bind(Binding::Module(import));
            self.declare(Sym::of(name), Ref::binding(module));
        }
    }

    /// It serves `extern crate` too.
    pub fn add_use(&mut self, item: &Item) {
        self.add_use_tree(item, item.name..item.tokens.end, &mut Vec::new(), 0);
    }

    /// `path` is what stands before the braces around `tokens`.
    fn add_use_tree(&mut self, item: &Item, tokens: std::ops::Range<usize>, path: &mut Vec<&'s str>, depth: usize) {
        let (source, shared) = (self.source, path.len());
        for at in source.outermost(tokens) {
            match source.kind(at) {
                _ if source.kind_before(at) == Kind::As => {}
                Kind::Comma => path.truncate(shared),
                Kind::Star => self.add_glob(item, path, at),
                Kind::OpenBrace if depth < MAX_BRACES => self.add_use_tree(item, source.inside(at), path, depth + 1),
                Kind::Name | Kind::Crate | Kind::Super | Kind::SelfValue => {
                    if source.kind(at) != Kind::SelfValue || path.is_empty() {
                        path.push(source.word(at));
                    }
                    if source.kind(at + 1) != Kind::Separator {
                        self.add_used_name(item, path, (source.kind(at + 1) == Kind::As).then(|| source.word(at + 2)));
                    }
                }
                _ => {}
            }
        }
        path.truncate(shared);
    }

    fn add_used_name(&mut self, item: &Item, path: &[&str], alias: Option<&str>) {
        let Some(name) = alias.or(path.last().copied()).filter(|name| *name != "_").map(Sym::of) else { return };
        let meaning = self.path(item, path);
        self.declare(name, meaning);
        if alias.is_some() {
            self.renamed.push((name, meaning));
        }
    }

    fn add_glob(&mut self, item: &Item, path: &[&str], token: usize) {
        if path.last().is_some_and(|name| name.starts_with(char::is_uppercase)) {
            let opened = self.path(item, path);
            return self.opened_enums.push(opened);
        }
        let (supers, rest) = self.climb(item, path);
        let path = [&vec!["super"; supers], rest].concat();
        if path.first().is_some_and(|first| !matches!(*first, "std" | "core" | "alloc")) {
            let import = self.import(Wanted::Glob(&path.join("::")), token);
            self.outline.stars.push(import);
        }
    }
}
