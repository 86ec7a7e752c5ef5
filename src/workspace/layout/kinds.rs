//! What a file that is not imported is for, as far as its name tells.

use crate::ecosystems::Language;
use crate::ecosystems::javascript::layout::runner_config;
use crate::ecosystems::python::layout;
use crate::workspace::paths;
use crate::workspace::walk::{self, Rules};

#[rustfmt::skip]
const JAVASCRIPT_SETTINGS: &[&str] = &[
    "package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "pnpm-workspace.yaml",
    "bun.lock", "bun.lockb", "lerna.json", ".npmrc", ".nvmrc", ".node-version", ".swcrc", ".yarnrc.yml",
];
const PYTHON_SETTINGS: &[&str] = &["uv.lock", "poetry.lock", "pdm.lock", "Pipfile", "Pipfile.lock", ".python-version"];
const PROSE_NAMES: &[&str] = &["readme", "license", "licence", "copying", "contributing", "changelog", "codeowners"];
/// Data has these names too, so they are prose only in capitals or in the project's root.
const PROSE_WORDS: &[&str] = &["NOTICE", "AUTHORS", "CONTRIBUTORS", "CHANGES", "HISTORY", "NEWS", "THANKS"];
const DATA_FOLDERS: &[&str] = &["fixtures", "__fixtures__", "testdata", "test_data", "test-data"];

pub fn is_tsconfig(name: &str) -> bool {
    (name.starts_with("tsconfig") || name.starts_with("jsconfig")) && name.ends_with(".json")
}

/// Whether pip reads it, as `requirements-dev.txt`, `test_constraints.txt` or the root's `requirements/base.txt`.
fn is_requirements(path: &str) -> bool {
    let (stem, extension) = paths::split_extension(paths::file_name(path));
    if extension != ".txt" || paths::passes_through(path, DATA_FOLDERS) {
        return false;
    }
    path.starts_with("requirements/")
        || stem.split(['-', '_', '.']).any(|word| matches!(word, "requirements" | "constraints"))
}

/// The language whose every test may depend on this file: a manifest, a lock file, a compiler's or runner's config.
pub fn settings_of(path: &str) -> Option<Language> {
    let name = paths::file_name(path);
    let is_babel = name.starts_with(".babelrc") || name.starts_with("babel.config.");
    if layout::FILES.contains(&name) || PYTHON_SETTINGS.contains(&name) || is_requirements(path) {
        return Some(Language::Python);
    }
    let is_config = is_babel || is_tsconfig(name) || runner_config::runner_of(name).is_some();
    (is_config || JAVASCRIPT_SETTINGS.contains(&name)).then_some(Language::JavaScript)
}

/// Text for people. Among tests or fixtures it is taken for a test's data.
pub fn is_prose(path: &str) -> bool {
    let (stem, extension) = paths::split_extension(paths::file_name(path));
    let is_prose = match extension {
        ".md" | ".markdown" | ".rst" | ".adoc" => true,
        ".txt" | "" => {
            let in_docs = extension == ".txt" && paths::passes_through(path, &["doc", "docs"]);
            let is_word = |word: &&str| stem == *word || (!path.contains('/') && stem.eq_ignore_ascii_case(word));
            (in_docs && settings_of(path).is_none())
                || PROSE_NAMES.iter().any(|name| stem.eq_ignore_ascii_case(name))
                || PROSE_WORDS.iter().any(is_word)
        }
        _ => false,
    };
    is_prose && !walk::in_test_folder(path, Rules::Native) && !paths::passes_through(path, DATA_FOLDERS)
}

/// The test whose results a snapshot holds: `a/__snapshots__/b.test.js.snap` is of `a/b.test.js`.
pub fn snapshot_owner(path: &str) -> Option<String> {
    let folder = paths::parent(path);
    let name = match paths::split_extension(paths::file_name(path)) {
        (name, ".snap" | ".snapshot") => name.to_owned(),
        (stem, ".ambr") => format!("{stem}.py"),
        _ => return None,
    };
    Some(paths::join(if paths::file_name(folder) == "__snapshots__" { paths::parent(folder) } else { folder }, &name))
}
