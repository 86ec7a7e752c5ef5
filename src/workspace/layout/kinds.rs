//! What a file that is not imported is for, as far as its name tells.

use crate::ecosystems::Language;
use crate::workspace::languages::Languages;
use crate::workspace::{paths, test_names};

const PROSE_NAMES: &[&str] = &["readme", "license", "licence", "copying", "contributing", "changelog", "codeowners"];
/// Data has these names too, so they are prose only in capitals or in the project's root.
const PROSE_WORDS: &[&str] = &["NOTICE", "AUTHORS", "CONTRIBUTORS", "CHANGES", "HISTORY", "NEWS", "THANKS"];
const DATA_FOLDERS: &[&str] = &["fixtures", "__fixtures__", "testdata", "test_data", "test-data"];

/// Whether a file lies in a folder of tests' data.
pub fn in_data_folder(path: &str) -> bool {
    paths::passes_through(path, DATA_FOLDERS)
}

/// Text for people. Among tests or fixtures it is taken for a test's data.
pub fn is_prose(path: &str) -> bool {
    let (stem, extension) = paths::split_extension(paths::file_name(path));
    let is_prose = match extension {
        ".md" | ".markdown" | ".rst" | ".adoc" => true,
        ".txt" | "" => {
            let in_docs = extension == ".txt" && paths::passes_through(path, &["doc", "docs"]);
            let is_word = |word: &&str| stem == *word || (!path.contains('/') && stem.eq_ignore_ascii_case(word));
            (in_docs && Languages::usual().settings_of(path).is_none())
                || PROSE_NAMES.iter().any(|name| stem.eq_ignore_ascii_case(name))
                || PROSE_WORDS.iter().any(is_word)
        }
        _ => false,
    };
    is_prose && !test_names::in_test_folder(path) && !in_data_folder(path)
}

/// The test whose results a snapshot holds: `a/__snapshots__/b.test.js.snap` is of `a/b.test.js`.
pub fn snapshot_owner(path: &str) -> Option<String> {
    let snapshot = paths::file_name(path);
    let test = Language::ALL.iter().find_map(|language| language.ecosystem().snapshot_owner(snapshot))?;
    let folder = paths::parent(path);
    Some(paths::join(if paths::file_name(folder) == "__snapshots__" { paths::parent(folder) } else { folder }, &test))
}
