//! The scripts and plugins that a manifest declares.

use super::{Modules, Resolver};
use crate::analysis::resolve::Target;
use crate::ecosystems::python::layout::entry_points_of;
use crate::scan::facts::{Import, ImportKind};
use crate::scan::index::Index;
use crate::workspace::layout::packages::PackageId;

pub struct EntryPoint<'i> {
    pub package: PackageId,
    pub group: &'i str,
    /// As `module.function`.
    reference: &'i str,
}

impl<'i> EntryPoint<'i> {
    pub fn all(index: &'i Index) -> impl Iterator<Item = Self> {
        index.layout.packages.ids().flat_map(|package| Self::of(index, package))
    }

    pub fn of(index: &'i Index, package: PackageId) -> impl Iterator<Item = Self> {
        let declared = entry_points_of(index.layout.packages.get(package)).iter();
        declared.filter_map(|it| it.split_once(' ')).map(move |(group, reference)| Self { package, group, reference })
    }

    pub fn is_script(&self) -> bool {
        matches!(self.group, "console_scripts" | "gui_scripts")
    }

    pub fn is_pytest_plugin(&self) -> bool {
        self.group == "pytest11"
    }

    /// Whether code that asks for `group`, where a `*` is a computed part, may get it.
    pub fn is_in(&self, group: &str) -> bool {
        let Some((start, end)) = literal_ends(group) else { return self.group == group };
        !self.is_script() && !self.is_pytest_plugin() && self.group.starts_with(start) && self.group.ends_with(end)
    }

    /// What the stars of a computed `group` stand for in its own group.
    pub(super) fn computed_part(&self, group: &str) -> Option<&str> {
        let (start, end) = literal_ends(group)?;
        self.group.strip_prefix(start)?.strip_suffix(end)
    }

    pub fn target(&self, index: &Index, modules: &Modules) -> Target {
        let folder = &index.layout.packages.get(self.package).dir;
        let import = Import { kind: ImportKind::Named, ..Import::plain(self.reference, 0) };
        Resolver::new(index, modules, folder, self.package).resolve(&import).target
    }
}

/// The text before the first `*` and after the last, if there is any.
fn literal_ends(group: &str) -> Option<(&str, &str)> {
    Some((group.split_once('*')?.0, group.rsplit_once('*')?.1))
}
