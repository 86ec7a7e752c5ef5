//! What an imported name means: follows aliases, re-exports, barrels and star imports to a definition.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::imports::ImportGraph;
use crate::analysis::resolve::tree::Node;
use crate::analysis::resolve::{FolderId, Target};
use crate::ecosystems::Language;
use crate::scan::facts::Sym;
use crate::scan::index::{FileId, Index};
use crate::scan::outline::{Binding, DefId, Outline, Ref, Referent, WHOLE_MODULE};

/// A name that takes more steps than this to find stands for all of the module where the search stopped.
const MAX_STEPS: u32 = 400;
/// A file with more star imports gets an index of the names behind them.
const FEW_STARS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Def(FileId, DefId),
    /// Some member of a definition.
    Within(FileId, DefId),
    Module(FileId),
    /// Any part of a module.
    AnyOf(FileId),
    Namespace(FolderId),
    /// Any of the files of a hub of the import graph.
    Hub(Node),
    /// A module outside the project.
    Library,
    /// A name taken from an object of which we know nothing more.
    Member(Sym),
    /// A submodule that is loaded on the way.
    Loads(FileId),
    Unknown,
}

pub type Meanings = SmallVec<[Meaning; 3]>;

pub struct Lookup<'g> {
    index: &'g Index,
    imports: &'g ImportGraph,
    barrels: FxHashMap<FileId, OnceLock<Barrel>>,
}

/// Every name behind a file's star imports with the file that exports it, sorted.
type Barrel = Vec<(Sym, FileId)>;

/// One search.
#[derive(Default)]
struct Search {
    steps: u32,
    /// Guards against re-exports that form a circle.
    open: SmallVec<[(FileId, Sym); 8]>,
}

impl<'g> Lookup<'g> {
    pub fn new(index: &'g Index, imports: &'g ImportGraph) -> Self {
        let wide = (0..).zip(&index.files).filter(|(_, file)| file.facts.outline.stars.len() > FEW_STARS);
        Self { index, imports, barrels: wide.map(|(id, _)| (id, OnceLock::new())).collect() }
    }

    fn outline(&self, file: FileId) -> &'g Outline {
        &self.index.file(file).facts.outline
    }

    pub fn code(&self, nodes: &'g [Node]) -> impl Iterator<Item = FileId> {
        nodes.iter().copied().filter(|&node| (node as usize) < self.index.files.len())
    }

    pub fn starred(&self, file: FileId) -> impl Iterator<Item = FileId> {
        let resolved = &self.imports.resolved[file as usize];
        self.outline(file).stars.iter().flat_map(|&import| self.code(resolved[import as usize].target.files()))
    }

    pub fn reference(&self, file: FileId, reference: Ref) -> Meanings {
        let mut found = Meanings::new();
        self.add_reference(file, reference, &mut Search::default(), &mut found);
        found
    }

    pub fn target(&self, target: &Target) -> Meanings {
        let mut found = Meanings::new();
        self.add_target(target, &mut Search::default(), &mut found);
        found
    }

    fn add_reference(&self, file: FileId, reference: Ref, search: &mut Search, found: &mut Meanings) {
        let mut binding = match reference.referent() {
            Referent::Def(def) => return found.push(Meaning::Def(file, def)),
            Referent::Binding(binding) => binding,
        };
        let (mut path, mut meanings) = (SmallVec::<[Sym; 6]>::new(), Meanings::new());
        loop {
            match self.outline(file).bindings[binding as usize] {
                Binding::Attribute(of, name) => {
                    path.push(name);
                    binding = of;
                }
                Binding::Module(import) => {
                    break self.add_target(
                        &self.imports.resolved[file as usize][import as usize].target,
                        search,
                        &mut meanings,
                    );
                }
                Binding::Starred(name) => {
                    self.add_starred(file, name, search, &mut meanings);
                    break meanings.extend(meanings.is_empty().then_some(Meaning::Unknown));
                }
            }
        }
        for name in path.into_iter().rev() {
            for meaning in std::mem::take(&mut meanings) {
                match meaning {
                    Meaning::Loads(_) => found.push(meaning),
                    _ => self.add_attribute(meaning, name, search, &mut meanings),
                }
            }
            // Each name on the way was used; only the last one needs to be carried on.
            meanings.dedup();
            found.extend(meanings.iter().copied().filter(|meaning| matches!(meaning, Meaning::Member(_))));
            meanings.iter_mut().filter(|it| matches!(it, Meaning::Member(_))).for_each(|it| *it = Meaning::Unknown);
            let mut has_unknown = false;
            meanings.retain(|it| *it != Meaning::Unknown || !std::mem::replace(&mut has_unknown, true));
        }
        found.extend(meanings);
    }

    fn add_target(&self, target: &Target, search: &mut Search, found: &mut Meanings) {
        match target {
            Target::External => found.push(Meaning::Library),
            Target::Unresolved(_) | Target::Anything => found.push(Meaning::Unknown),
            Target::Files(files) => found.extend(files.iter().map(|&file| self.module(file))),
            Target::Member(file, name) => self.add_attribute(self.module(*file), *name, search, found),
            Target::Namespace(folder) => found.push(Meaning::Namespace(*folder)),
            Target::Pattern(pattern) => found.push(Meaning::Hub(self.imports.pattern_hub(pattern))),
            Target::Several(targets) => {
                for target in targets {
                    self.add_target(target, &mut Search::default(), found);
                }
            }
        }
    }

    fn module(&self, node: Node) -> Meaning {
        if (node as usize) < self.index.files.len() { Meaning::Module(node) } else { Meaning::Library }
    }

    fn add_attribute(&self, of: Meaning, name: Sym, search: &mut Search, found: &mut Meanings) {
        match of {
            Meaning::Def(file, def) | Meaning::Within(file, def) => {
                found.extend([Meaning::Within(file, def), Meaning::Member(name)]);
            }
            Meaning::Module(file) => self.add_module_attribute(file, name, search, found),
            Meaning::Namespace(folder) => self.add_submodule(folder, name, search, found),
            Meaning::Library => found.push(Meaning::Unknown),
            Meaning::AnyOf(_) | Meaning::Hub(_) | Meaning::Loads(_) => found.extend([of, Meaning::Member(name)]),
            Meaning::Member(_) | Meaning::Unknown => found.push(Meaning::Member(name)),
        }
    }

    fn add_submodule(&self, folder: FolderId, name: Sym, search: &mut Search, found: &mut Meanings) {
        if let Some(target) = self.imports.modules.submodule(folder, name) {
            let is_code = |node: &Node| self.module(*node) != Meaning::Library;
            found.extend(target.files().iter().copied().filter(is_code).map(Meaning::Loads));
            self.add_target(&target, search, found);
        }
    }

    fn add_module_attribute(&self, file: FileId, name: Sym, search: &mut Search, found: &mut Meanings) {
        let before = found.len();
        self.add_export(file, name, search, found);
        if self.index.file(file).language == Language::Python {
            let package = self.imports.modules.package_of(file);
            package.into_iter().for_each(|folder| self.add_submodule(folder, name, search, found));
            if found.len() == before {
                self.add_export(file, Sym::of("__getattr__"), search, found);
                found.push(Meaning::Member(name));
            }
        } else if found.len() == before {
            // CommonJS: the name is a member of `module.exports`, which is also what a default import gets.
            let mut whole = Meanings::new();
            self.add_export(file, WHOLE_MODULE, search, &mut whole);
            match (name == Sym::of("default"), whole.is_empty()) {
                (true, true) => found.push(Meaning::Module(file)),
                (true, false) => found.extend(whole),
                (false, true) => found.push(Meaning::Member(name)),
                (false, false) => {
                    search.open.push((file, WHOLE_MODULE));
                    whole.into_iter().for_each(|it| self.add_attribute(it, name, search, found));
                    search.open.pop();
                }
            }
        }
    }

    fn add_export(&self, file: FileId, name: Sym, search: &mut Search, found: &mut Meanings) {
        search.steps += 1;
        if search.steps > MAX_STEPS {
            return found.push(Meaning::AnyOf(file));
        }
        if search.open.contains(&(file, name)) {
            return;
        }
        search.open.push((file, name));
        let before = found.len();
        self.outline(file).exported(name).for_each(|reference| self.add_reference(file, reference, search, found));
        // In Python a later star import replaces a definition, as where a compiled twin is tried.
        let is_python = self.index.file(file).language == Language::Python;
        if is_python || (found.len() == before && name != Sym::of("default") && name != WHOLE_MODULE) {
            self.add_starred(file, name, search, found);
        }
        search.open.pop();
    }

    fn add_starred(&self, file: FileId, name: Sym, search: &mut Search, found: &mut Meanings) {
        if self.outline(file).stars.is_empty() {
            return;
        }
        match self.barrels.get(&file) {
            None => self.starred(file).for_each(|source| self.add_export(source, name, search, found)),
            Some(barrel) => {
                let barrel = barrel.get_or_init(|| self.flatten(file));
                let first = barrel.partition_point(|entry| entry.0 < name);
                let sources = barrel[first..].iter().take_while(|entry| entry.0 == name);
                sources.for_each(|&(_, source)| self.add_export(source, name, search, found));
            }
        }
        // A package's `__all__` may list submodules.
        if self.index.file(file).language == Language::Python {
            let packages =
                self.starred(file).take(MAX_STEPS as usize).filter_map(|it| self.imports.modules.package_of(it));
            packages.for_each(|folder| self.add_submodule(folder, name, search, found));
        }
    }

    fn flatten(&self, file: FileId) -> Barrel {
        let (mut seen, mut waiting, mut names) = (FxHashSet::from_iter([file]), vec![file], Vec::new());
        while let Some(file) = waiting.pop() {
            for source in self.starred(file).filter(|&source| seen.insert(source)) {
                names.extend(self.outline(source).exports.iter().map(|export| (export.0, source)));
                waiting.push(source);
            }
        }
        names.sort_unstable();
        names.dedup();
        names
    }
}
