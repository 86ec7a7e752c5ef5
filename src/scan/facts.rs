//! What one file says, as plain data that depends on that file alone and can therefore be cached.

use std::ops::Range;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::outline::{DefId, Outline};
use super::site::Site;
pub use super::symbol::Sym;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// In order of their names' positions. Test files list none.
    pub functions: Vec<Function>,
    pub cases: Vec<CompactString>,
    /// It has a test outside any class, which some runners would not find.
    pub has_test_functions: bool,
    pub requirements: Vec<CompactString>,
    pub imports: Vec<Import>,
    pub outline: Outline,
    pub site: Option<Box<Site>>,
    /// The last segments of strings that look like paths, sorted.
    pub named_files: Vec<Sym>,
    pub starts_process: bool,
    /// It holds a framework's settings, which name code for the framework to load, as Django's do.
    pub is_framework_settings: bool,
    /// It has tests that its name does not tell of, such as doctests.
    pub has_inline_tests: bool,
    /// The bytes of a source's own tests and their helpers, if its parser can tell. Only their words link names.
    pub test_code: Box<[Range<u32>]>,
    pub macros: Option<Box<Macros>>,
    /// Why all of a source is excluded, if it is.
    pub excluded: Option<Excluded>,
    /// A hash of the text, the same for any line ending.
    pub digest: u64,
    /// A hash of the code that is in no function.
    pub outer_digest: u64,
    /// Why the file was skipped, or read by line patterns instead of its parser.
    pub problem: Option<Box<str>>,
}

impl Facts {
    pub fn exclude(&mut self, why: Excluded) {
        self.excluded = Some(why);
        self.functions.iter_mut().for_each(|function| function.excluded = Some(why));
    }

    /// Whether one of its imports is written exactly so.
    pub fn imports_module(&self, specifier: &str) -> bool {
        self.imports.iter().any(|import| import.specifier == specifier)
    }
}

/// What it takes to tell whether the macro of another file gives a file tests.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Macros {
    /// Those of the file that have a test in their rules.
    pub with_tests: Vec<Sym>,
    /// Those that it invokes where a test could stand.
    pub invoked: Vec<Sym>,
    /// Each macro of the file with one that its rules invoke.
    pub nested: Vec<(Sym, Sym)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub qualified_name: CompactString,
    /// Where the plain name starts within the qualified one.
    pub name_at: u32,
    /// The line of its name.
    pub line: u32,
    /// The line of the first statement that runs when it is called.
    pub body_line: u32,
    pub end_line: u32,
    /// Byte offsets into the decoded text: where its body starts, and where it ends.
    pub body_start: u32,
    pub end: u32,
    pub branches: u32,
    pub exported: bool,
    /// It may keep its result, so that only its first caller runs what it calls.
    pub memoizes: bool,
    pub excluded: Option<Excluded>,
    /// A hash of its text, by which measured evidence follows it.
    #[serde(with = "postcard::fixint::le")]
    pub digest: u64,
    pub def: DefId,
}

impl Function {
    pub fn name(&self) -> &str {
        &self.qualified_name[self.name_at as usize..]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Excluded {
    Ignored,
    Generated,
    Stub,
    /// It belongs to a benchmark or a fuzzer, which no run of the tests starts.
    Harness,
}

impl Excluded {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ignored => "ignored",
            Self::Generated => "generated",
            Self::Stub => "stub",
            Self::Harness => "harness",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Import {
    /// As written. A relative Python import keeps its leading dots, and a computed part is `*`.
    pub specifier: CompactString,
    pub kind: ImportKind,
    pub line: u32,
    /// The names after Python's `from … import`, any of which may be a submodule.
    pub names: Box<[Sym]>,
}

impl Import {
    pub fn plain(specifier: &str, line: u32) -> Self {
        Self { specifier: specifier.into(), kind: ImportKind::Plain, line, names: Box::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ImportKind {
    /// Loads the module.
    Plain,
    /// Only a type checker follows it.
    Type,
    /// `jest.mock` or `vi.mock`: also loads the module's manual mock in `__mocks__`.
    Mock,
    /// A name with computed parts, each of which may stand for anything.
    Computed,
    /// A glob, as in `import.meta.glob`.
    Glob,
    /// A string that may name a module or file. It is no fault if it does not.
    Named,
}
