//! What an import can resolve to. Each language does the resolving itself, and answers in these terms.

mod catalog;
mod patterns;
mod remembered;
pub mod tree;

use smallvec::{SmallVec, smallvec};

use crate::ecosystems::Language;
use crate::scan::facts::Sym;
use crate::workspace::layout::packages::PackageId;
pub use patterns::Pattern;
use tree::ImportNode;

pub type Nodes = SmallVec<[ImportNode; 2]>;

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
    /// One name within a file, as a string like `shop.cart.Cart` gives it.
    Member(ImportNode, Sym),
    /// A module that holds other modules, and has no file of its own.
    Namespace(Namespace),
    /// A module that is made of several files, which are loaded together and share their names.
    Joint(Namespace),
    Pattern(Box<Pattern>),
    /// All of these, such as the plugins of one group. Their files are in [`Resolved::also`].
    Several(Box<[Target]>),
}

/// Something that holds modules by their names, such as a folder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Namespace {
    pub language: Language,
    /// Only its language knows what this stands for.
    pub number: u32,
}

impl Target {
    pub fn file(node: ImportNode) -> Self {
        Self::Files(smallvec![node])
    }

    pub fn files(&self) -> &[ImportNode] {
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
