//! How a language's modules offer names to each other, as plain data: these rules are read for every name in use.

use crate::scan::facts::Sym;

/// The default suits a language in which a module has the names that it exports, and no others.
#[derive(Clone, Copy, Default)]
pub struct ModuleRules {
    /// `a.b` may mean the module `b` within `a`. [`ProjectLinks::submodule`](super::ProjectLinks::submodule) finds it.
    pub has_submodules: bool,
    /// All modules have the same submodules, so a star import brings in none.
    pub submodules_are_global: bool,
    /// No code can get hold of a module as a whole, and so use exports that it does not name.
    pub exports_are_always_named: bool,
    /// A star import may replace a name that the module defines itself, so both are followed.
    pub star_imports_override: bool,
    /// The export that an import without a name gets. Star imports do not pass it on.
    pub default_export: Option<Sym>,
    pub missing_name: MissingName,
    /// Whatever a module imports can be imported from it in turn, even if it never meant to offer that.
    pub imports_are_exports: bool,
    /// The export that holds the code which runs only when the file is started as a program.
    pub main_export: Option<Sym>,
    /// A test helper that nothing imports is taken to be loaded by a runner, in some way that gapscan does not see.
    pub runners_load_helpers: bool,
}

/// What a name means when it is taken from a module that does not export it.
#[derive(Clone, Copy, Default)]
pub enum MissingName {
    /// It may be a member of any object.
    #[default]
    Unknown,
    /// The module's function of this name supplies it, if there is one.
    SuppliedBy(Sym),
    /// It is a member of the one value that the module exports as a whole, as in CommonJS.
    MemberOfWholeModule,
}
