//! The module tree: which files make up each crate.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::ecosystems::Language;
use crate::ecosystems::rust::layout::{TargetKind, cargo_package};
use crate::ecosystems::rust::names::{self, Wanted};
use crate::scan::facts::Sym;
use crate::scan::index::{FileId, Index};
use crate::scan::outline::{Binding, Ref, Referent};
use crate::scan::syntax::Role;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::paths;

pub struct Crate {
    pub root: FileId,
    pub package: PackageId,
    /// `None` if no manifest and no `mod` leads to its root.
    pub kind: Option<TargetKind>,
    pub name: String,
}

#[derive(Default)]
pub struct Module {
    /// Places in [`Crates::all`]. A file may be part of several.
    pub crates: SmallVec<[u32; 2]>,
    pub parents: SmallVec<[FileId; 2]>,
    /// By import, the file that it declares or includes.
    pub files: Vec<Option<ImportNode>>,
    /// The sources and tests below a crate's root to which no `mod` leads. One that a macro writes may.
    pub strays: Vec<FileId>,
}

#[derive(Default)]
pub struct Crates {
    pub all: Vec<Crate>,
    /// By file.
    modules: Vec<Module>,
    by_package: FxHashMap<PackageId, Vec<u32>>,
}

impl Crates {
    pub fn find(index: &Index, tree: &Tree) -> Self {
        let mut crates = Self { modules: index.files.iter().map(|_| Module::default()).collect(), ..Self::default() };
        for (package, manifest) in index.layout.packages.with_ids() {
            for target in cargo_package(manifest).into_iter().flat_map(|it| &it.targets) {
                if let Some(root) = index.find(&target.path) {
                    crates.add(
                        index,
                        tree,
                        Crate { root, package, kind: Some(target.kind), name: target.name.clone() },
                    );
                }
            }
        }
        let is_left = |&id: &FileId| index.file(id).language == Language::Rust && crates.module(id).crates.is_empty();
        let mut left: Vec<_> = index.file_ids().filter(is_left).collect();
        // A file that may declare others comes before them.
        left.sort_by_key(|&id| {
            let path = &index.file(id).path;
            (path.matches('/').count(), !has_own_folder(path))
        });
        for root in left {
            if crates.module(root).crates.is_empty() {
                crates.add_stray(index, tree, root);
            }
        }
        crates
    }

    pub fn module(&self, file: FileId) -> &Module {
        &self.modules[file.index()]
    }

    pub fn of_file(&self, file: FileId) -> impl Iterator<Item = &Crate> {
        self.module(file).crates.iter().map(|&place| &self.all[place as usize])
    }

    pub fn of_package(&self, package: PackageId, kind: TargetKind) -> impl Iterator<Item = &Crate> {
        let places = self.by_package.get(&package).into_iter().flatten();
        places.map(|&place| &self.all[place as usize]).filter(move |it| it.kind == Some(kind))
    }

    /// The file in which a path from `file` ends, and the part of the path that lies within that.
    pub fn follow<'p>(&self, index: &Index, mut file: FileId, mut path: &'p str) -> (FileId, &'p str) {
        let mut rest = path;
        while let Some((name, after)) = rest.split_once("::") {
            let outline = &index.file(file).facts.outline;
            let declared = |export: Ref| {
                let Referent::Binding(binding) = export.referent() else { return None };
                let Binding::Module(import) = outline.bindings[binding as usize] else { return None };
                self.module(file).files.get(import as usize)?.as_ref()?.as_code(index)
            };
            if let Some(child) = outline.exported(Sym::of(name)).find_map(declared) {
                (file, path) = (child, after);
            }
            rest = after;
        }
        (file, path)
    }

    fn add(&mut self, index: &Index, tree: &Tree, new: Crate) {
        let place = self.all.len() as u32;
        // Nothing asks for a package's samples, and there may be many.
        if new.kind.is_some_and(|kind| kind != TargetKind::Sample) {
            self.by_package.entry(new.package).or_default().push(place);
        }
        self.add_modules(index, tree, place, new.root, true);
        self.all.push(new);
    }

    fn add_stray(&mut self, index: &Index, tree: &Tree, id: FileId) {
        let file = index.file(id);
        let holds_it = |it: &&Crate| {
            let root = &index.file(it.root).path;
            let shares_folder = it.kind == Some(TargetKind::Test) && !has_own_folder(root);
            !shares_folder && paths::within(paths::parent(root), &file.path).is_some()
        };
        let kinds = [TargetKind::Test, TargetKind::Library, TargetKind::Program].into_iter();
        let holder = kinds.flat_map(|kind| self.of_package(file.package, kind)).find(holds_it).map(|it| it.root);
        // Any other file among tests may be their data.
        match holder.filter(|_| file.role == Role::Source || file.is_runnable()) {
            Some(root) => {
                self.modules[root.index()].strays.push(id);
                self.add_modules(index, tree, self.module(root).crates[0], id, has_own_folder(&file.path));
            }
            None => self.add(index, tree, Crate { root: id, package: file.package, kind: None, name: String::new() }),
        }
    }

    /// The modules of a file that `owns_folder` lie beside it, and those of any other in a folder of its name.
    fn add_modules(&mut self, index: &Index, tree: &Tree, place: u32, first: FileId, owns_folder: bool) {
        let (mut waiting, mut seen) = (vec![(first, owns_folder)], FxHashSet::from_iter([first]));
        while let Some((id, owns_folder)) = waiting.pop() {
            let (file, module) = (index.file(id), &mut self.modules[id.index()]);
            if module.crates.last() == Some(&place) {
                continue;
            }
            module.crates.push(place);
            module.files.resize(file.facts.imports.len(), None);
            for (position, wanted) in file.facts.imports.iter().map(Wanted::of).enumerate() {
                let Some(node) = find_file(index, tree, id, owns_folder, wanted) else { continue };
                self.modules[id.index()].files[position] = Some(node);
                let is_code = !matches!(wanted, Wanted::Data(_) | Wanted::Page(_));
                let Some(child) =
                    node.as_code(index).filter(|&it| is_code && index.file(it).language == Language::Rust)
                else {
                    continue;
                };
                if self.module(child).parents.last() != Some(&id) {
                    self.modules[child.index()].parents.push(id);
                }
                if seen.insert(child) {
                    let is_named = matches!(wanted, Wanted::Module { .. });
                    waiting.push((child, !is_named || paths::file_name(tree.path(node)) == "mod.rs"));
                }
            }
        }
    }
}

fn has_own_folder(path: &str) -> bool {
    matches!(paths::file_name(path), "mod.rs" | "lib.rs" | "main.rs")
}

fn find_file(index: &Index, tree: &Tree, id: FileId, owns_folder: bool, wanted: Wanted) -> Option<ImportNode> {
    let file = index.file(id);
    let beside = paths::parent(&file.path);
    let below = if owns_folder { beside } else { paths::split_extension(&file.path).0 };
    let find = |folder, path: &str| tree.find(&paths::follow(folder, path)?);
    match wanted {
        Wanted::Module { within, name } => {
            find(below, &format!("{within}{name}.rs")).or_else(|| find(below, &format!("{within}{name}/mod.rs")))
        }
        Wanted::ModuleAt { within: "", path } => find(beside, path),
        Wanted::ModuleAt { within, path } => find(below, &format!("{within}{path}")),
        Wanted::Code(path) | Wanted::Data(path) | Wanted::Page(path) => {
            match path.strip_prefix(names::PACKAGE_FOLDER) {
                Some(rest) => find(&index.layout.packages.get(file.package).dir, rest.trim_start_matches('/')),
                None => find(beside, path),
            }
        }
        Wanted::Glob(_) | Wanted::Root(_) | Wanted::PastedNames => None,
    }
}
