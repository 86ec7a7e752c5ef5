//! What an earlier scan found out about each file, and how much of it still holds.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{File, Index};
use crate::lang::Role;
use crate::lang::facts::Facts;
use crate::link::filter::WordFilter;
use crate::link::names::{NameId, Names};
use crate::link::word_hash;
use crate::walk::Stamp;

/// With more new names than this, nearly every test file may have one of them.
const MAX_NEW_NAMES: usize = 256;

#[derive(Default)]
pub struct Known {
    /// What the files' links refer to.
    pub names: Names,
    /// Sorted by path, in chunks.
    pub files: Vec<Vec<KnownFile>>,
}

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
        Self {
            names: index.names,
            files: index.files.into_par_iter().map(keep).chunks(super::cache::CHUNK_FILES).collect(),
        }
    }
}

/// Moves into `files` all that still holds for them.
pub fn recall(chunks: Vec<Vec<KnownFile>>, mut files: &mut [File]) {
    let mut pairs = Vec::new();
    for chunk in chunks {
        let end = chunk.last().map_or(0, |last| files.partition_point(|file| file.path <= last.path));
        let (own, rest) = files.split_at_mut(end);
        pairs.push((chunk, own));
        files = rest;
    }
    pairs.into_par_iter().for_each(|(chunk, files)| {
        let mut records = chunk.into_iter().peekable();
        for file in files {
            while records.next_if(|record| record.path < file.path).is_some() {}
            let holds = |it: &KnownFile| {
                it.path == file.path && it.stamp.is_some() && (it.stamp, it.role) == (file.stamp, file.role)
            };
            if let Some(Record { facts, links, words, .. }) = records.next_if(holds) {
                (file.facts, file.links, file.words, file.is_read) = (facts, links, words, true);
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
        files.par_iter_mut().filter(|file| file.is_read).for_each(|file| {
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
