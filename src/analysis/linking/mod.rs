//! What the analysis asks of a language.
//!
//! [`Linking`] has the questions that need no project. Its [`link`](Linking::link) resolves the imports of one
//! project, and returns with them a [`ProjectLinks`] for the questions that depend on what it found.

mod advice;
mod project;
mod rules;

use std::ops;
use std::sync::Arc;

use super::resolve::Resolved;
use super::resolve::tree::{ImportNode, Tree};
use crate::ecosystems::Language;
use crate::scan::index::{File, Index};
use crate::workspace::error::Diagnostic;
use crate::workspace::paths;
pub use advice::{UnresolvedAdvice, name_of_module};
pub use project::{ForeignLibrary, Mention, ProjectLinks};
pub use rules::{MissingName, ModuleRules};

/// The part of an [`Ecosystem`](crate::ecosystems::Ecosystem) that knows how files load and call each other.
pub trait Linking {
    /// Resolves the imports of this language's files, as its runtime would, with nothing installed or built.
    fn link(&self, index: &Index, tree: &Arc<Tree>) -> Linked;

    /// How its modules offer names to each other.
    fn module_rules(&self) -> ModuleRules;

    /// Whether the file at `path` stands for its folder, and imports names in order to pass them on. This is only
    /// asked under [`ModuleRules::imports_are_exports`].
    fn is_facade(&self, _path: &str) -> bool {
        false
    }

    /// Whether other packages may extend this config by its path, without declaring that they need its package.
    fn is_extended_by_path(&self, _config_path: &str) -> bool {
        false
    }

    /// Whether an import whose computed name ends with `end` may mean the file at `path`.
    fn fits_computed_name(&self, path: &str, end: &str) -> bool {
        path.ends_with(end) || paths::split_extension(path).0.ends_with(end)
    }

    /// Whether a test gets the code that it tests as globals, so that no import leads there.
    fn uses_globals(&self, _test: &File) -> bool {
        false
    }

    /// What its [`Spelling::types`](crate::scan::syntax::tokens::Spelling::types) are called.
    fn word_for_types(&self) -> &'static str {
        "types"
    }

    /// Whether a file behaves otherwise when only types change, as a test does whose runner checks them.
    fn depends_on_types(&self, _index: &Index, _file: &File, _text: &dyn Fn() -> String) -> bool {
        false
    }

    /// Whether the text of a test may list the members of a class or an object.
    fn may_list_members(&self, text: &str) -> bool;

    /// What to tell the user about an import that leads to no file.
    fn unresolved_advice(&self, specifier: &str) -> UnresolvedAdvice;

    /// The name that a test of this source would be named after: `cart` for `shop/cart.py`. `None` if all its tests
    /// belong at [`Self::new_test_path`], as those elsewhere cannot call its private functions.
    fn subject_name<'p>(&self, _source_path: &'p str) -> Option<&'p str> {
        None
    }

    /// The reverse of [`Self::subject_name`]: `cart` for `test_cart.py` or `cart.test.ts`.
    fn subject_of_test<'p>(&self, test_path: &'p str) -> &'p str {
        let name = paths::file_name(test_path).split('.').next().unwrap_or_default();
        name.trim_start_matches("test_").trim_end_matches("_test")
    }

    /// Where a first test of `source` belongs. `test_folder` is the folder of the nearest tests, if the project keeps
    /// them apart from its sources.
    fn new_test_path(&self, index: &Index, source: &File, test_folder: Option<&str>) -> String;
}

/// What one language found in a project. The lists cover the whole project, and are empty at the positions of the
/// other languages' files and suites.
pub struct Linked {
    /// By file, then by import.
    pub imports: Vec<Box<[Resolved]>>,
    /// By suite, the files that its runner loads before every test: its config, set-up files, mocks.
    pub suite_setup: Vec<Vec<ImportNode>>,
    /// The configs that could not be read.
    pub diagnostics: Vec<Diagnostic>,
    pub project: Box<dyn ProjectLinks>,
}

impl Linked {
    /// For a language in which the project is not read, and so has no files or suites.
    pub fn nothing() -> Self {
        struct NoLinks;
        impl ProjectLinks for NoLinks {}
        Self { imports: Vec::new(), suite_setup: Vec::new(), diagnostics: Vec::new(), project: Box::new(NoLinks) }
    }
}

/// One value for each language, in the order of [`Language::ALL`].
pub struct ByLanguage<T>(Vec<T>);

impl<T> FromIterator<T> for ByLanguage<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl<T> ops::Index<Language> for ByLanguage<T> {
    type Output = T;

    fn index(&self, language: Language) -> &T {
        &self.0[language as usize]
    }
}

impl<T> ops::IndexMut<Language> for ByLanguage<T> {
    fn index_mut(&mut self, language: Language) -> &mut T {
        &mut self.0[language as usize]
    }
}

impl<T> IntoIterator for ByLanguage<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_finds_its_own_value() {
        let values: ByLanguage<_> = Language::ALL.into_iter().collect();
        for language in Language::ALL {
            assert_eq!(values[language], language);
        }
    }
}
