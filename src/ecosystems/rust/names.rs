//! The terms in which a file's facts speak to the linking.
//!
//! Functions, methods and macros may share a name without meaning each other, so each kind has symbols of its own.

use compact_str::{CompactString, format_compact};

use crate::scan::facts::{Import, ImportKind, Sym};

pub fn of_method(name: Sym) -> Sym {
    Sym(!name.0)
}

pub fn of_macro(name: Sym) -> Sym {
    Sym(name.0.rotate_left(16))
}

/// The name of the definition that holds a file's tests.
pub const TESTS: Sym = Sym(1);
/// The member that code uses to start a process.
pub const STARTS_PROCESS: Sym = Sym(2);

/// The member that code uses to put a name together, as `paste!` does.
pub const PASTES_NAME: Sym = Sym(3);

/// What one of a file's imports asks for.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted<'s> {
    /// `mod name;`. `within` are the folders of the modules around it in its file.
    Module { within: &'s str, name: &'s str },
    /// `#[path = "…"] mod name;`
    ModuleAt { within: &'s str, path: &'s str },
    /// `include!`
    Code(&'s str),
    /// `include_str!` or `include_bytes!`
    Data(&'s str),
    /// `#[doc = include_str!(…)]`
    Page(&'s str),
    /// `use path::*`
    Glob(&'s str),
    /// The start of a path: `self`, `crate`, `std`, or `super` some times.
    Root(&'s str),
    /// Some code of the file uses [`PASTES_NAME`].
    PastedNames,
}

/// An included path that starts so is followed from the package's folder.
pub const PACKAGE_FOLDER: &str = "$CARGO_MANIFEST_DIR";
/// The path of included code that a build script writes.
pub const BUILT: &str = "$OUT_DIR";

impl<'s> Wanted<'s> {
    pub fn import(self, line: u32) -> Import {
        let specifier: CompactString = match self {
            Self::Module { within, name } => format_compact!("mod {within}{name}"),
            Self::ModuleAt { within, path } => format_compact!("mod {within}={path}"),
            Self::Code(path) => format_compact!("include {path}"),
            Self::Data(path) => format_compact!("data {path}"),
            Self::Page(path) => format_compact!("doc {path}"),
            Self::Glob(path) => format_compact!("use {path}"),
            Self::Root(path) => path.into(),
            Self::PastedNames => "paste names".into(),
        };
        let kind = if matches!(self, Self::Root(_) | Self::PastedNames) { ImportKind::Type } else { ImportKind::Plain };
        Import { specifier, kind, line, names: Box::default() }
    }

    pub fn of(import: &'s Import) -> Self {
        match import.specifier.split_once(' ') {
            Some(("mod", rest)) => match rest.split_once('=') {
                Some((within, path)) => Self::ModuleAt { within, path },
                None => {
                    let (within, name) = rest.split_at(rest.rfind('/').map_or(0, |slash| slash + 1));
                    Self::Module { within, name }
                }
            },
            Some(("include", path)) => Self::Code(path),
            Some(("data", path)) => Self::Data(path),
            Some(("doc", path)) => Self::Page(path),
            Some(("paste", _)) => Self::PastedNames,
            Some((_, path)) => Self::Glob(path),
            None => Self::Root(&import.specifier),
        }
    }
}
