//! The texts that files had when the store was last written. With them a change is followed declaration by declaration,
//! and without them more lapses. Most are in a commit, and the store keeps those of the code that was not committed.

use std::collections::BTreeMap;

use super::diff::present_text;
use super::measured::{Contents, Measured};
use crate::scan::index::Index;
use crate::scan::lines;
use crate::scan::syntax::Role;
use crate::workspace::git::Git;

/// The store keeps no more than this of uncommitted code.
const MAX_KEPT_BYTES: usize = 4 << 20;

/// Gives the texts that a store keeps, by their digests.
pub type KeptTexts<'k> = &'k dyn Fn() -> BTreeMap<u64, String>;

/// For each of `paths`, the text that the store noted, if it can be had.
pub fn texts(index: &Index, measured: &Measured, kept: KeptTexts, paths: &[&str]) -> Vec<Option<String>> {
    let is_hash = !measured.commit.is_empty() && measured.commit.bytes().all(|byte| byte.is_ascii_hexdigit());
    if paths.is_empty() || !is_hash {
        return vec![None; paths.len()];
    }
    let committed = Git::open(&index.root).and_then(|git| git.texts(&measured.commit, paths));
    let mut texts = committed.unwrap_or_else(|_| vec![None; paths.len()]);
    let kept = std::cell::LazyCell::new(kept);
    for (path, text) in paths.iter().zip(&mut texts) {
        let digest = measured.files.get(*path).map(|version| version.digest);
        if text.as_deref().map(lines::digest) != digest {
            *text = digest.and_then(|digest| kept.get(&digest)).cloned();
        }
    }
    texts
}

/// Notes where the present texts can be had later.
pub fn note(contents: &mut Contents, index: &Index) {
    let head_and_changes = Git::open(&index.root).and_then(|git| {
        let head = git.commit("HEAD")?;
        Ok((git.changed(&head)?, head))
    });
    let (uncommitted, head) = head_and_changes.unwrap_or_default();
    contents.measured.commit = head;
    contents.texts.clear();
    let mut room = MAX_KEPT_BYTES;
    for file in uncommitted.iter().filter_map(|path| index.find(path)).map(|id| index.file(id)) {
        let is_wanted = file.role != Role::Runnable && contents.measured.files.contains_key(&*file.path);
        let Some(text) = is_wanted.then(|| present_text(index, &file.path)).flatten() else { continue };
        if text.len() <= room && lines::digest(&text) == file.facts.digest {
            room -= text.len();
            contents.texts.insert(file.facts.digest, text);
        }
    }
}
