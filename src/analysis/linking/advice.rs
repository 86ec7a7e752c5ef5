//! What the languages share when they advise the user on imports and on the names of tests.

use crate::workspace::paths;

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
