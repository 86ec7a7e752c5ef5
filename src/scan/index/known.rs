//! What an earlier scan found out about each file, and how much of it still holds.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{File, Index, Stage};
use crate::scan::facts::Facts;
use crate::scan::link::filter::WordFilter;
use crate::scan::link::names::{NameId, Names};
use crate::scan::link::word_hash;
use crate::scan::syntax::Role;
use crate::workspace::walk::{KeptFolders, Stamp};

/// How many files are encoded or decoded together.
pub const CHUNK_FILES: usize = 512;

/// With more new names than this, nearly every test file may have one of them.
const MAX_NEW_NAMES: usize = 256;

#[derive(Default)]
pub struct Known {
    /// What the files' links refer to.
    pub names: Names,
    /// Sorted by path.
    pub chunks: Vec<Chunk>,
    pub folders: KeptFolders,
}

/// What is known of a run of files.
pub struct Chunk {
    pub last_path: Box<str>,
    /// From a cache the files are decoded only when this is called, so that they are never in memory twice.
    pub load: Box<dyn FnOnce() -> Vec<KnownFile> + Send>,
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
        let chunk = |files: Vec<File>| Chunk {
            last_path: files.last().map(|file| file.path.clone()).unwrap_or_default(),
            load: Box::new(move || files.into_iter().map(keep).collect()),
        };
        Self {
            names: index.names,
            folders: index.folders,
            chunks: index.files.into_par_iter().chunks(CHUNK_FILES).map(chunk).collect(),
        }
    }
}

impl Known {
    /// A copy of what an index knows, for when it is still in use.
    pub fn copy_of(index: &Arc<Index>) -> Self {
        let copy = |file: &File| Record {
            path: file.path.clone(),
            stamp: file.stamp,
            role: file.role,
            facts: file.facts.clone(),
            links: file.links.clone(),
            words: file.words.clone(),
        };
        let chunk = |start: usize| {
            let (index, end) = (Arc::clone(index), index.files.len().min(start + CHUNK_FILES));
            Chunk {
                last_path: index.files[end - 1].path.clone(),
                load: Box::new(move || index.files[start..end].iter().map(copy).collect()),
            }
        };
        Self {
            names: index.names.clone(),
            folders: index.folders.clone(),
            chunks: (0..index.files.len()).step_by(CHUNK_FILES).map(chunk).collect(),
        }
    }
}

impl KnownFile {
    fn holds_for(&self, file: &File) -> bool {
        self.path == file.path && self.stamp.is_some() && self.stamp == file.stamp && self.role == file.role
    }
}

/// Moves into `files` all that still holds for them.
pub fn recall(chunks: Vec<Chunk>, mut files: &mut [File]) {
    let _stage = tracing::info_span!("recall").entered();
    let mut pairs = Vec::new();
    for chunk in chunks {
        let end = files.partition_point(|file| file.path <= chunk.last_path);
        let (own, rest) = files.split_at_mut(end);
        pairs.push((chunk, own));
        files = rest;
    }
    pairs.into_par_iter().for_each(|(chunk, files)| recall_chunk(chunk, files));
}

fn recall_chunk(chunk: Chunk, files: &mut [File]) {
    let mut records = (chunk.load)().into_iter().peekable();
    for file in files {
        // These are the records of files that have been deleted or changed.
        while records.next_if(|record| record.path < file.path).is_some() {}
        if let Some(record) = records.next_if(|record| record.holds_for(file)) {
            file.facts = record.facts;
            file.links = record.links;
            file.words = record.words;
            file.stage = Stage::Done;
        }
    }
}

/// Brings recalled links from the `old` names to the `new`. Returns the names that `old` lacked.
pub fn renumber(files: &mut [File], old: &Names, new: &Names) -> Vec<NameId> {
    let renumbered: Vec<_> = (0..old.len()).into_par_iter().map(NameId::new).map(|id| new.find(old.text(id))).collect();
    if NameId::enumerate(&renumbered).any(|(before, &now)| now != Some(before)) {
        files.par_iter_mut().filter(|file| !file.links.is_empty()).for_each(|file| {
            let links = std::mem::take(&mut file.links).into_iter();
            file.links = links.filter_map(|link| *renumbered.get(link.index())?).collect();
            file.links.sort_unstable();
        });
    }
    let mut is_new = vec![true; new.len()];
    for &id in renumbered.iter().flatten() {
        is_new[id.index()] = false;
    }
    NameId::enumerate(is_new).filter_map(|(id, is_new)| is_new.then_some(id)).collect()
}

/// Says of a recalled test file whether it must be searched for the new names.
pub fn may_have_any(names: &Names, new: &[NameId]) -> impl Fn(&File) -> bool + Sync + use<> {
    let hashes: Vec<_> = new.iter().map(|&name| word_hash(names.text(name).as_bytes())).collect();
    move |file| hashes.len() > MAX_NEW_NAMES || hashes.iter().any(|&hash| file.words.may_have(hash))
}
