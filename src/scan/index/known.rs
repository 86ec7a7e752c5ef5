//! What an earlier scan found out about each file, and how much of it still holds.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cache::CHUNK_FILES;
use super::{File, Index, Stage};
use crate::scan::facts::Facts;
use crate::scan::link::filter::WordFilter;
use crate::scan::link::names::{NameId, Names};
use crate::scan::link::word_hash;
use crate::scan::syntax::Role;
use crate::workspace::walk::Stamp;

/// With more new names than this, nearly every test file may have one of them.
const MAX_NEW_NAMES: usize = 256;

#[derive(Default)]
pub struct Known {
    /// What the files' links refer to.
    pub names: Names,
    /// Sorted by path. Each comes with the path of its last file.
    pub chunks: Vec<(Box<str>, Chunk)>,
}

/// Gives what is known of some files. From a cache they are decoded only now, so that they are never in memory twice.
pub type Chunk = Box<dyn FnOnce() -> Vec<KnownFile> + Send>;

pub type KnownFile = Record<Box<str>, Facts, Box<[NameId]>, WordFilter>;

/// It is generic so that the same shape is written from references and read into values.
#[derive(Serialize, Deserialize)]
pub struct Record<P, F, L, W> {
    path: P,
    stamp: Option<Stamp>,
    role: Role,
    facts: F,
    links: L,
    words: W,
}

impl File {
    pub fn record(&self) -> impl Serialize {
        let Self { path, stamp, role, facts, links, words, .. } = self;
        Record { path, stamp: *stamp, role: *role, facts, links, words }
    }
}

impl From<Index> for Known {
    fn from(index: Index) -> Self {
        let keep =
            |File { path, stamp, role, facts, links, words, .. }| Record { path, stamp, role, facts, links, words };
        let chunk = |files: Vec<File>| {
            let last = files.last().map(|file| file.path.clone()).unwrap_or_default();
            (last, Box::new(move || files.into_iter().map(keep).collect()) as Chunk)
        };
        Self { names: index.names, chunks: index.files.into_par_iter().chunks(CHUNK_FILES).map(chunk).collect() }
    }
}

/// Moves into `files` all that still holds for them.
pub fn recall(chunks: Vec<(Box<str>, Chunk)>, mut files: &mut [File]) {
    let mut pairs = Vec::new();
    for (last, chunk) in chunks {
        let end = files.partition_point(|file| file.path <= last);
        let (own, rest) = files.split_at_mut(end);
        pairs.push((chunk, own));
        files = rest;
    }
    pairs.into_par_iter().for_each(|(chunk, files)| {
        let mut records = chunk().into_iter().peekable();
        for file in files {
            while records.next_if(|record| record.path < file.path).is_some() {}
            let holds = |it: &KnownFile| {
                it.path == file.path && it.stamp.is_some() && (it.stamp, it.role) == (file.stamp, file.role)
            };
            if let Some(Record { facts, links, words, .. }) = records.next_if(holds) {
                (file.facts, file.links, file.words, file.stage) = (facts, links, words, Stage::Done);
            }
        }
    });
}

/// Brings recalled links from the `old` names to the `new`. Returns the names that `old` lacked.
pub fn renumber(files: &mut [File], old: &Names, new: &Names) -> Vec<NameId> {
    let renumbered: Vec<_> = (0..old.len() as NameId).into_par_iter().map(|id| new.find(old.text(id))).collect();
    let mut is_new = vec![true; new.len()];
    renumbered.iter().flatten().for_each(|&id| is_new[id as usize] = false);
    if renumbered.iter().zip(0..).any(|(&now, before)| now != Some(before)) {
        files.par_iter_mut().filter(|file| !file.links.is_empty()).for_each(|file| {
            let mut links = std::mem::take(&mut file.links).into_vec();
            links.retain_mut(|link| renumbered.get(*link as usize).copied().flatten().map(|now| *link = now).is_some());
            links.sort_unstable();
            file.links = links.into();
        });
    }
    (0..).zip(is_new).filter_map(|(id, is_new)| is_new.then_some(id)).collect()
}

/// Says of a recalled test file whether it must be searched for the new names.
pub fn may_have_any(names: &Names, new: &[NameId]) -> impl Fn(&File) -> bool + Sync + use<> {
    let hashes: Vec<_> = new.iter().map(|&name| word_hash(names.text(name).as_bytes())).collect();
    move |file| hashes.len() > MAX_NEW_NAMES || hashes.iter().any(|&hash| file.words.may_have(hash))
}
