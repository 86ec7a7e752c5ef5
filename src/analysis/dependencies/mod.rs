//! What all languages share in following a change of dependencies: the trees that lock files resolve, the keys in which
//! two manifests differ, and the code that a changed package concerns.

mod concern;
mod lock;
mod parsed;

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde_json::Value;

use super::impact::{FileChange, ReadText};
use crate::ecosystems::Language;
use crate::scan::index::{File, FileId, Index};
use crate::workspace::paths;
pub use concern::Concern;
pub use lock::{Cause, Lock, Locked, Needs};
pub use parsed::Parsed;

/// The keys of two tables whose values differ. What is not a table has no keys.
pub fn changed_keys<'v>(old: &'v Value, new: &'v Value) -> BTreeSet<&'v str> {
    let keys = entries(old).chain(entries(new)).map(|(key, _)| key);
    keys.filter(|key| old.get(key) != new.get(key)).collect()
}

/// The keys and values of a table. What is not a table has none.
pub fn entries(table: &Value) -> impl Iterator<Item = (&str, &Value)> {
    table.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

/// Whether a name fits one of some patterns, in which a `*` stands for any text. They are separated by white space.
pub fn fits_any(patterns: &str, name: &str) -> bool {
    patterns.split_whitespace().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => name == pattern,
    })
}

/// The text that any file had before the changes `all`.
pub fn old_text(path: &str, all: &[FileChange], read: ReadText) -> Option<String> {
    match all.iter().find(|change| change.path == path) {
        Some(change) => change.old.clone(),
        None => read(path),
    }
}

pub fn files_in<'i>(
    index: &'i Index,
    folder: &'i str,
    language: Language,
) -> impl Iterator<Item = (FileId, &'i File)> + 'i {
    // The files are sorted by path, so those of a folder lie together.
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let first = index.files.partition_point(|file| *file.path < *prefix);
    let files = (first..index.files.len()).map(FileId::new).map(|id| (id, index.file(id)));
    let files = files.take_while(move |(_, file)| paths::within(folder, &file.path).is_some());
    files.filter(move |(_, file)| file.language == language)
}

/// A file has a string that starts with the name of a package.
pub struct Naming {
    pub file: FileId,
    pub name: String,
}

/// Searches the code of a folder for strings that name a package. `name_in` is given each string that has the form
/// of a name or a path, and in a file that starts processes each such word of a string.
pub fn namings(
    index: &Index,
    folder: &str,
    language: Language,
    read: ReadText,
    name_in: impl Fn(&str) -> Option<String> + Sync,
) -> Vec<Naming> {
    let files: Vec<_> = files_in(index, folder, language).collect();
    let namings_in = |&(id, file): &(FileId, &File)| {
        let text = read(&file.path).unwrap_or_default();
        let mut names = BTreeSet::new();
        for quote in memchr::memchr3_iter(b'"', b'\'', b'`', text.as_bytes()) {
            let (mark, rest) = (text.as_bytes()[quote], &text[quote + 1..]);
            let Some(end) = memchr::memchr2(mark, b'\n', rest.as_bytes()) else { continue };
            let string = &rest[..end];
            if file.facts.starts_process {
                names.extend(string.split(' ').filter(|word| is_name(word)).filter_map(&name_in));
            } else if rest.as_bytes()[end] == mark && is_name(string) {
                names.extend(name_in(string));
            }
        }
        names.into_iter().map(move |name| Naming { file: id, name })
    };
    files.par_iter().flat_map_iter(namings_in).collect()
}

fn is_name(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"@/._-:+".contains(&byte))
}
