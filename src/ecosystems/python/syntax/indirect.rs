//! Imports that no statement spells out, because a framework makes them.

use crate::scan::facts::{Import, ImportKind};

/// Modules that a Python framework finds for the caller. It is kept as a `Named` import whose specifier has a scheme,
/// and in which a `*` is a computed part.
#[derive(Clone, Copy)]
pub enum Indirect<'s> {
    /// What Django loads of an installed app.
    App(&'s str),
    /// The entry points of a group.
    EntryPoints(&'s str),
    /// The files whose paths end with a glob, in the caller's package or in any.
    InPackage(&'s str),
    Anywhere(&'s str),
}

impl<'s> Indirect<'s> {
    pub fn specifier(self) -> String {
        match self {
            Self::App(name) => format!("django-app:{name}"),
            Self::EntryPoints(group) => format!("entry-points:{group}"),
            Self::InPackage(glob) => format!("in-package:{glob}"),
            Self::Anywhere(glob) => format!("anywhere:{glob}"),
        }
    }

    pub fn of(import: &'s Import) -> Option<Self> {
        if import.kind != ImportKind::Named {
            return None;
        }
        match import.specifier.split_once(':')? {
            ("django-app", name) => Some(Self::App(name)),
            ("entry-points", group) => Some(Self::EntryPoints(group)),
            ("in-package", glob) => Some(Self::InPackage(glob)),
            ("anywhere", glob) => Some(Self::Anywhere(glob)),
            _ => None,
        }
    }
}
