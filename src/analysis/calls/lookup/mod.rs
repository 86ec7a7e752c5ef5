//! What an imported name means: follows aliases, re-exports and star imports to a definition.
//!
//! For `shop.cart.total`, the import gives the module `shop`. Then each name is taken in turn from all that the names
//! before it may mean. There can be several meanings at each step, and all are kept.

mod exports;

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::imports::ImportGraph;
use crate::analysis::linking::{ByLanguage, ModuleRules};
use crate::analysis::resolve::tree::ImportNode;
use crate::analysis::resolve::{Namespace, Target};
use crate::ecosystems::Language;
use crate::scan::facts::Sym;
use crate::scan::index::{FileId, Index};
use crate::scan::outline::{Binding, DefId, Outline, Ref, Referent};
use exports::StarredNames;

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
    Namespace(Namespace),
    /// A module of several files.
    Joint(Namespace),
    /// Any of the files of a hub of the import graph.
    Hub(ImportNode),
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
    rules: ByLanguage<ModuleRules>,
    /// For the files with many star imports. Each is filled when it is first needed.
    starred_names: FxHashMap<FileId, OnceLock<StarredNames>>,
}

/// The state of the search for one reference.
#[derive(Default)]
struct Search {
    steps: u32,
    /// The exports that are being looked up now. It guards against re-exports that form a circle.
    open: SmallVec<[(FileId, Sym); 8]>,
}

impl<'g> Lookup<'g> {
    pub fn new(index: &'g Index, imports: &'g ImportGraph) -> Self {
        let rules = Language::ALL.into_iter().map(|language| language.ecosystem().module_rules()).collect();
        let with_many_stars = index.files_with_ids().filter(|(_, file)| file.facts.outline.stars.len() > FEW_STARS);
        let starred_names = with_many_stars.map(|(id, _)| (id, OnceLock::new())).collect();
        Self { index, imports, rules, starred_names }
    }

    /// The rules of a file's language.
    pub fn rules(&self, file: FileId) -> &ModuleRules {
        &self.rules[self.index.file(file).language]
    }

    fn outline(&self, file: FileId) -> &'g Outline {
        &self.index.file(file).facts.outline
    }

    /// All that a reference in a file may mean.
    #[inline]
    pub fn reference(&self, file: FileId, reference: Ref) -> Meanings {
        let mut found = Meanings::new();
        self.add_reference(file, reference, &mut Search::default(), &mut found);
        found
    }

    /// All that an import may mean.
    pub fn target(&self, target: &Target) -> Meanings {
        let mut found = Meanings::new();
        self.add_target(target, &mut Search::default(), &mut found);
        found
    }

    /// All that `owner.name` may mean.
    pub fn attribute(&self, owner: Meaning, name: Sym) -> Meanings {
        let mut found = Meanings::new();
        self.add_attribute(owner, name, &mut Search::default(), &mut found);
        found
    }

    /// Whether `owner` is known to have such a name.
    pub fn offers(&self, owner: Meaning, name: Sym) -> bool {
        self.attribute(owner, name).iter().any(|meaning| !matches!(meaning, Meaning::Member(_)))
    }

    fn add_reference(&self, file: FileId, reference: Ref, search: &mut Search, found: &mut Meanings) {
        match reference.referent() {
            Referent::Def(def) => found.push(Meaning::Def(file, def)),
            Referent::Binding(binding) => self.add_binding(file, binding, search, found),
        }
    }

    fn add_binding(&self, file: FileId, mut binding: u32, search: &mut Search, found: &mut Meanings) {
        // A binding points from its last name back to the import, so the names are gathered in reverse.
        let mut names = SmallVec::<[Sym; 6]>::new();
        let mut meanings = Meanings::new();
        loop {
            match self.outline(file).bindings[binding as usize] {
                Binding::Attribute(owner, name) => {
                    names.push(name);
                    binding = owner;
                }
                Binding::Module(import) => {
                    self.add_target(&self.imports.resolved(file)[import as usize].target, search, &mut meanings);
                    break;
                }
                Binding::Starred(name) => {
                    self.add_starred(file, name, search, &mut meanings);
                    if meanings.is_empty() {
                        meanings.push(Meaning::Unknown);
                    }
                    break;
                }
            }
        }
        for &name in names.iter().rev() {
            for &owner in &std::mem::take(&mut meanings) {
                match owner {
                    Meaning::Loads(_) => found.push(owner),
                    _ => self.add_attribute(owner, name, search, &mut meanings),
                }
            }
            settle_members(&mut meanings, found);
        }
        for &meaning in &meanings {
            found.push(meaning);
        }
    }

    fn add_target(&self, target: &Target, search: &mut Search, found: &mut Meanings) {
        match target {
            Target::External => found.push(Meaning::Library),
            Target::Unresolved(_) | Target::Anything => found.push(Meaning::Unknown),
            Target::Files(files) => files.iter().for_each(|&file| found.push(self.module(file))),
            Target::Member(file, name) => self.add_attribute(self.module(*file), *name, search, found),
            Target::Namespace(namespace) => found.push(Meaning::Namespace(*namespace)),
            Target::Joint(module) => found.push(Meaning::Joint(*module)),
            Target::Pattern(pattern) => found.push(Meaning::Hub(self.imports.pattern_hub(pattern))),
            Target::Several(targets) => {
                for target in targets {
                    self.add_target(target, &mut Search::default(), found);
                }
            }
        }
    }

    /// A file that is not read as code is as opaque as a library.
    fn module(&self, node: ImportNode) -> Meaning {
        node.as_code(self.index).map_or(Meaning::Library, Meaning::Module)
    }

    /// Adds what `owner.name` may mean.
    fn add_attribute(&self, owner: Meaning, name: Sym, search: &mut Search, found: &mut Meanings) {
        match owner {
            Meaning::Def(file, def) | Meaning::Within(file, def) => {
                found.push(Meaning::Within(file, def));
                found.push(Meaning::Member(name));
            }
            Meaning::Module(file) => self.add_module_attribute(file, name, search, found),
            Meaning::Namespace(namespace) => {
                let before = found.len();
                self.add_submodule(namespace, name, search, found);
                // A library may install modules in the same namespace.
                if found.len() == before {
                    found.push(Meaning::Unknown);
                }
            }
            Meaning::Joint(module) => {
                let mut add = |file, def| found.push(Meaning::Def(file, def));
                self.imports.links(module.language).joint_definitions(module, name, &mut add);
            }
            Meaning::Library => found.push(Meaning::Unknown),
            Meaning::AnyOf(_) | Meaning::Hub(_) | Meaning::Loads(_) => found.extend([owner, Meaning::Member(name)]),
            Meaning::Member(_) | Meaning::Unknown => found.push(Meaning::Member(name)),
        }
    }
}

/// Moves the names of members to `found`: they count as used whatever name follows. What such a member holds is
/// unknown, and one `Unknown` is enough to carry on with.
fn settle_members(meanings: &mut Meanings, found: &mut Meanings) {
    meanings.dedup();
    let mut has_unknown = false;
    let mut kept = 0;
    for at in 0..meanings.len() {
        let mut meaning = meanings[at];
        if let Meaning::Member(_) = meaning {
            found.push(meaning);
            meaning = Meaning::Unknown;
        }
        let is_unknown = matches!(meaning, Meaning::Unknown);
        if !(is_unknown && has_unknown) {
            meanings[kept] = meaning;
            kept += 1;
        }
        has_unknown |= is_unknown;
    }
    meanings.truncate(kept);
}
