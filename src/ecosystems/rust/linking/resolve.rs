//! Where a file's imports lead: to its modules, to the files around it, and to the crates that it depends on.

use rustc_hash::FxHashMap;

use super::crates::Crates;
use crate::analysis::resolve::tree::ImportNode;
use crate::analysis::resolve::{Nodes, Target};
use crate::ecosystems::Language;
use crate::ecosystems::rust::layout::{TargetKind, cargo_package};
use crate::ecosystems::rust::names::Wanted;
use crate::scan::facts::{Facts, Import, Sym};
use crate::scan::index::{FileId, Index};
use crate::scan::outline::{Binding, Referent};
use crate::workspace::layout::packages::PackageId;

/// Re-exports are followed this far.
const MAX_DEPTH: usize = 6;

/// The crates that the code of a package can name, each with its root if it is the project's.
pub type Externs = FxHashMap<(PackageId, Sym), Option<FileId>>;

pub fn externs(index: &Index, crates: &Crates) -> Externs {
    let (packages, mut externs) = (&index.layout.packages, Externs::default());
    let library = |package| crates.of_package(package, TargetKind::Library).next();
    for (id, package) in packages.with_ids() {
        for dependency in cargo_package(package).into_iter().flat_map(|it| &it.dependencies) {
            let found = dependency.folder.as_deref().and_then(|folder| library(packages.at(folder)?));
            let name = dependency.alias.as_ref().or(found.map(|it| &it.name)).unwrap_or(&dependency.name);
            let root = externs.entry((id, Sym::of(name))).or_default();
            *root = root.or(found.map(|it| it.root));
        }
        if let Some(own) = library(id) {
            externs.insert((id, Sym::of(&own.name)), Some(own.root));
        }
    }
    externs
}

/// All of a file that the resolver reads besides its imports: each name that it imports, with the steps to it.
pub fn imported_names(facts: &Facts) -> Vec<(Sym, Binding)> {
    let mut steps = Vec::new();
    for &(name, export) in &facts.outline.exports {
        let Referent::Binding(last) = export.referent() else { continue };
        let binding = |at: u32| facts.outline.bindings[at as usize];
        let owner = |step: &Binding| if let Binding::Attribute(owner, _) = *step { Some(binding(owner)) } else { None };
        steps.extend(std::iter::successors(Some(binding(last)), owner).map(|step| (name, step)));
    }
    steps
}

#[derive(Clone, Copy)]
pub struct Resolver<'r> {
    pub index: &'r Index,
    pub crates: &'r Crates,
    pub externs: &'r Externs,
}

impl Resolver<'_> {
    pub fn target(self, file: FileId, position: usize) -> Target {
        let imports = &self.index.file(file).facts.imports;
        let wanted = Wanted::of(&imports[position]);
        let files = self.files(file, position, 0);
        // Of the variants of one `mod`, some may have no file.
        let is_variant = |other: &Import| {
            other.line == imports[position].line && matches!(Wanted::of(other), Wanted::ModuleAt { .. })
        };
        let has_variants = || imports[..position].last().is_some_and(is_variant);
        match wanted {
            // Naming a module is no dependency of its own, since a crate is built as a whole.
            Wanted::Root(_) if !files.is_empty() => Target::Several(files.into_iter().map(Target::file).collect()),
            _ if !files.is_empty() => Target::Files(files),
            Wanted::Module { .. } if !has_variants() => Target::Unresolved(None),
            // The file has no known parent. Taken from the file itself, a name that it lacks counts for every namesake.
            Wanted::Root(path) if path != "std" => Target::file(file.into()),
            _ => Target::External,
        }
    }

    fn files(self, file: FileId, position: usize, depth: usize) -> Nodes {
        match Wanted::of(&self.index.file(file).facts.imports[position]) {
            Wanted::Root("std") => Nodes::new(),
            Wanted::Root(path) => self.modules_at(file, path, depth),
            Wanted::Glob(path) => match self.modules_at(file, path, depth) {
                // In the edition of 2015, the path starts at the crate's root.
                none if none.is_empty() && depth == 0 => self.modules_at(file, &format!("crate::{path}"), 1),
                modules => modules,
            },
            _ => self.crates.module(file).files.get(position).copied().flatten().into_iter().collect(),
        }
    }

    fn modules_at(self, file: FileId, path: &str, depth: usize) -> Nodes {
        let mut modules = Nodes::from_slice(&[file.into()]);
        for word in path.split("::") {
            modules = self.step(&modules, |module, found| match word {
                "self" => found.push(module.into()),
                "crate" => found.extend(self.crates.of_file(module).map(|it| ImportNode::from(it.root))),
                "super" => self.add_parents(module, found),
                name => self.add_child(module, Sym::of(name), depth, found),
            });
        }
        modules
    }

    fn step(self, modules: &Nodes, add: impl Fn(FileId, &mut Nodes)) -> Nodes {
        let mut found = Nodes::new();
        for module in modules.iter().filter_map(|node| node.as_code(self.index)) {
            if self.index.file(module).language == Language::Rust {
                add(module, &mut found);
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    fn add_parents(self, module: FileId, found: &mut Nodes) {
        found.extend(self.crates.module(module).parents.iter().map(|&parent| ImportNode::from(parent)));
    }

    /// The modules that a name stands for in another: one that it declares or imports, or else a crate.
    fn add_child(self, module: FileId, name: Sym, depth: usize, found: &mut Nodes) {
        let (outline, before) = (&self.index.file(module).facts.outline, found.len());
        let package = self.crates.of_file(module).next().map(|it| it.package);
        let as_crate = package.and_then(|package| self.externs.get(&(package, name)));
        found.extend(as_crate.copied().flatten().map(ImportNode::from));
        if depth >= MAX_DEPTH {
            return;
        }
        for export in outline.exported(name) {
            if let Referent::Binding(binding) = export.referent() {
                found.extend(self.modules_of(module, binding, depth + 1));
            }
        }
        // The module may have come in with a glob. Those of the modules behind it are not searched in turn.
        if found.len() == before && as_crate.is_none() && depth == 0 {
            for &glob in &outline.stars {
                let sources = self.files(module, glob as usize, MAX_DEPTH / 2);
                found.extend(self.step(&sources, |source, found| self.add_child(source, name, 1, found)));
            }
        }
    }

    fn modules_of(self, file: FileId, mut binding: u32, depth: usize) -> Nodes {
        let mut names = Vec::new();
        let mut modules = loop {
            match self.index.file(file).facts.outline.bindings[binding as usize] {
                Binding::Module(import) => break self.files(file, import as usize, depth),
                Binding::Attribute(owner, name) => {
                    names.push(name);
                    binding = owner;
                }
                Binding::Starred(_) => break Nodes::new(),
            }
        };
        for &name in names.iter().rev() {
            modules = self.step(&modules, |module, found| self.add_child(module, name, depth, found));
        }
        modules
    }
}
