//! Which paths are test files by their name alone, under gapscan's own rules.

use std::sync::LazyLock;

use super::paths;
use crate::ecosystems::Language;

static TEST_FOLDERS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let of_languages = Language::USUAL.iter().flat_map(|language| language.ecosystem().test_folders());
    ["test", "tests"].iter().chain(of_languages).copied().collect()
});

pub fn in_test_folder(path: &str) -> bool {
    paths::passes_through(path, &TEST_FOLDERS)
}

/// Whether a folder holds only tests and their helpers, going by its name and those above it.
pub fn is_test_folder(folder: &str) -> bool {
    folder.split('/').any(|name| TEST_FOLDERS.contains(&name))
}

pub fn is_test_path(path: &str) -> bool {
    if in_test_folder(path) {
        return true;
    }
    let Some((stem, extension)) = paths::file_name(path).rsplit_once('.') else { return false };
    Language::USUAL.iter().any(|language| language.ecosystem().is_test_name(stem, extension))
}
