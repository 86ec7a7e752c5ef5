//! The kinds of edges in the import graph.

use serde::Serialize;

/// Why one node depends on another. The variants go from the surest to the merely assumed, and the methods rely on
/// that order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Why {
    #[default]
    Import,
    /// Only a type checker follows the import.
    Type,
    /// A string names it.
    Named,
    /// It runs before any module of its folder, as a Python package's `__init__.py` does.
    ParentPackage,
    /// The runner loads it before the test: its config, set-up files, plugins.
    Setup,
    /// From a pattern's hub to a file that fits, or from a joint module's to one of its files.
    Fits,
    /// From a package's hub to its files, and to the packages that it needs.
    Holds,
    /// An import leads to no file, and so may mean any of the package.
    Unresolved,
    /// An import's name is computed, and so may mean any file of the package.
    Computed,
    /// A test starts a process or a browser, which may run any file of the package.
    Spawns,
    /// gapscan.toml says so.
    Declared,
}

impl Why {
    /// The file's own text asks for the other.
    pub fn is_written(self) -> bool {
        self <= Self::Named
    }

    /// The dependency is known, though perhaps only from a convention or a pattern.
    pub fn is_certain(self) -> bool {
        self <= Self::Fits
    }

    /// The dependency is only assumed, to be safe.
    pub fn is_assumed(self) -> bool {
        self > Self::Holds
    }
}
