//! What the analysis asks of a language.

use crate::scan::index::{File, Index};
use crate::workspace::paths;

/// The part of an [`Ecosystem`](crate::ecosystems::Ecosystem) that knows how files load and call each other.
pub trait Linking {
    /// Whether an import whose computed name ends with `end` may mean the file at `path`.
    fn fits_computed_name(&self, path: &str, end: &str) -> bool {
        path.ends_with(end) || paths::split_extension(path).0.ends_with(end)
    }

    /// Whether a test gets the code that it tests as globals, so that no import leads there.
    fn uses_globals(&self, _test: &File) -> bool {
        false
    }

    /// What to tell the user about an import that leads to no file.
    fn unresolved_advice(&self, specifier: &str) -> UnresolvedAdvice;

    /// The name that a test of this source would be named after: `cart` for `shop/cart.py`.
    fn subject_name<'p>(&self, source_path: &'p str) -> &'p str;

    /// The reverse of [`Self::subject_name`]: `cart` for `test_cart.py` or `cart.test.ts`.
    fn subject_of_test<'p>(&self, test_path: &'p str) -> &'p str {
        let name = paths::file_name(test_path).split('.').next().unwrap_or_default();
        name.trim_start_matches("test_").trim_end_matches("_test")
    }

    /// Where a first test of `source` belongs. `test_folder` is the folder of the nearest tests, if the project keeps
    /// them apart from its sources.
    fn new_test_path(&self, index: &Index, source: &File, test_folder: Option<&str>) -> String;
}

/// Imports with equal advice are reported together.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct UnresolvedAdvice {
    /// The start of the specifier that one cure would mend, such as the name of a package.
    pub start: String,
    /// What the user can do, as a sentence without its full stop.
    pub cure: String,
}

impl UnresolvedAdvice {
    /// The advice for a specifier that is a path, which no setting can mend.
    pub fn for_path(specifier: &str) -> Option<Self> {
        let cure = "If a build makes those files, nothing is wrong; else mend the imports, or exclude their files";
        specifier.starts_with(['.', '/']).then(|| Self { start: ".".into(), cure: cure.into() })
    }
}

/// A file's name without its extension and its leading underscores. A file whose stem is one of `entry_stems` stands
/// for its folder, and takes the folder's name.
pub fn name_of_module<'p>(path: &'p str, entry_stems: &[&str]) -> &'p str {
    let stem = paths::split_extension(paths::file_name(path)).0;
    let folder = paths::parent(path);
    let name = if entry_stems.contains(&stem) && !folder.is_empty() { paths::file_name(folder) } else { stem };
    name.trim_start_matches('_')
}
