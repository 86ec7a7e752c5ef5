//! A file as a list of declarations, by which two of its versions are compared. It is made when needed, and is no part
//! of the file's facts.

use std::ops::Range;

use compact_str::CompactString;
use smallvec::SmallVec;

use super::tokens::Spelling;
use super::{ParseFailure, guarded};
use crate::ecosystems::Language;
use crate::scan::facts::Sym;

pub type Names = SmallVec<[Sym; 2]>;

#[derive(Default)]
pub struct TopLevel {
    /// In order. Their ranges do not overlap.
    pub declarations: Vec<Declaration>,
    /// The statements whose imports are all among the declarations.
    pub import_statements: Vec<Range<u32>>,
    /// Every use of a variable, in any scope.
    pub mentions: Vec<Mention>,
    /// The text before the bodies of functions that matters only to their callers: the parameters, and all of a plain
    /// method's head. Each ends at its function's `body_start`.
    pub heads: Vec<Range<u32>>,
    pub spelling: Spelling,
    /// The file is a component: any of its names may be used by its markup, which all its exports stand for.
    pub has_markup: bool,
    /// Hashes of what other code is compiled against, such as the heads of functions, if `mentions` do not show which
    /// code that is. Once one is gone, any code that is built with the file may fail to compile.
    pub signatures: Vec<u64>,
}

/// One statement of the top level, or one name of an import or export.
#[derive(Default)]
pub struct Declaration {
    pub range: Range<u32>,
    /// The variables that it binds.
    pub names: Names,
    /// The names under which other files get it.
    pub exports: Names,
    /// It may stand for any export of the file, as `module.exports = …` does.
    pub exports_anything: bool,
    /// It only passes on a variable, as `export { a }` does.
    pub is_alias: bool,
    pub import: Option<Imported>,
    pub loading: Loading,
    /// For a condition, the places of the declarations that run or not by it.
    pub governs: Range<usize>,
    /// A hash of what gives it its meaning besides its own text, such as the `if` that it stands under.
    pub context: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Imported {
    /// As in the file's [`Import`](crate::scan::facts::Import).
    pub specifier: CompactString,
    pub what: ImportedPart,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ImportedPart {
    Module,
    Name(Sym),
    /// Every name is exported again.
    StarToExports,
    /// Every name becomes a variable, and is exported again.
    StarToScope,
    /// Every name becomes a variable, and none is exported again.
    SharedScope,
}

/// What running a declaration does when its file is loaded.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Loading {
    /// It only binds its names.
    #[default]
    Inert,
    /// It defines a class, which is inert unless one of its bases keeps track of its subclasses.
    AsItsBases,
    /// It is inert, and concerns those who use the definitions of its names in the outline.
    Outlined,
    /// It may change what other code does.
    Effect,
}

/// `name.path.to.member`
pub struct Mention {
    pub offset: u32,
    pub name: Sym,
    pub path: Names,
}

/// `None` if the file does not parse, or its language cannot tell.
pub fn read(path: &str, text: &str, language: Language) -> Option<TopLevel> {
    let read: Result<_, ParseFailure> = guarded(text, || language.ecosystem().top_level(path, text));
    read.ok().flatten()
}
