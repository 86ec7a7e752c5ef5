//! An import's text to a file, as the real runtimes would find it, with nothing installed or built.

mod patterns;
pub mod tree;

use std::sync::Arc;

use rayon::prelude::*;
use smallvec::{SmallVec, smallvec};

use crate::ecosystems::Language;
use crate::ecosystems::javascript::resolve;
pub use crate::ecosystems::javascript::resolve::workspace::split_package;
pub use crate::ecosystems::python::resolve::{EntryPoint, FolderId, Modules};
use crate::scan::facts::{Import, Sym};
use crate::scan::index::{File, Index};
use crate::workspace::error::Diagnostic;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::layout::suites::Suite;
pub use patterns::Pattern;
use tree::{Node, Tree};

pub type Nodes = SmallVec<[Node; 2]>;

/// What an import stands for.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// Nothing in this project.
    External,
    /// It may be in this project, perhaps in the given package, but no file fits.
    Unresolved(Option<PackageId>),
    /// Its name is computed, and could be any.
    Anything,
    /// More than one if it depends on the conditions, or on the search path.
    Files(Nodes),
    /// Python's `a.b.Name` in a string.
    Member(Node, Sym),
    /// A Python folder without `__init__.py`.
    Namespace(FolderId),
    Pattern(Box<Pattern>),
    /// The entry points of a group. Their files are in [`Resolved::also`].
    Several(Box<[Target]>),
}

impl Target {
    pub fn file(node: Node) -> Self {
        Self::Files(smallvec![node])
    }

    pub fn files(&self) -> &[Node] {
        match self {
            Self::Files(files) => files,
            Self::Member(file, _) => std::slice::from_ref(file),
            _ => &[],
        }
    }
}

pub struct Resolved {
    pub target: Target,
    /// What else it loads: the submodules that it names, a mock.
    pub also: Nodes,
}

impl From<Target> for Resolved {
    fn from(target: Target) -> Self {
        Self { target, also: Nodes::new() }
    }
}

pub struct Resolver<'i> {
    index: &'i Index,
    js: resolve::Resolver<'i>,
    pub modules: Modules,
}

impl<'i> Resolver<'i> {
    pub fn new(index: &'i Index, tree: &Arc<Tree>, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let (js, modules) =
            rayon::join(|| resolve::Resolver::new(index, tree, diagnostics), || Modules::new(index, tree));
        Self { index, js, modules }
    }

    /// By file, then by import.
    pub fn resolve_all(&self) -> Vec<Box<[Resolved]>> {
        let resolve = |memo: &mut resolve::Memo<'i>, file: &'i File| match file.language {
            _ if file.facts.imports.is_empty() => Box::default(),
            Language::Python => {
                let search = self.modules.search_from(self.index, &file.path, file.package);
                file.facts.imports.iter().map(|import| search.resolve_in(file, import)).collect()
            }
            _ => file.facts.imports.iter().map(|import| self.js.resolve(file, import, memo)).collect(),
        };
        self.index.files.par_iter().with_min_len(64).map_init(resolve::Memo::default, resolve).collect()
    }

    /// The project's files that a suite loads before its tests.
    pub fn setup(&self, suite: &Suite) -> Vec<Node> {
        let name = suite.config.as_deref().unwrap_or_default();
        let resolve = |module: &String| match suite.runner.is_python() {
            false => self.js.setup(suite, module),
            true => {
                let search = self.modules.search_from(self.index, name, self.index.layout.packages.holding(name));
                search.resolve(&Import::plain(module, 0)).target.files().into()
            }
        };
        suite.setup.iter().flat_map(resolve).collect()
    }
}
