//! The entries of folders, kept from one walk to the next. A folder's stamp changes whenever an entry is added, removed
//! or renamed, so one with the same stamp need not be listed again.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Stamp;
use super::folder::Entries;

#[derive(Clone, Default)]
pub struct KeptFolders {
    by_path: FxHashMap<Box<str>, Kept>,
    /// How many of them are not as the walk before had them.
    renewed: usize,
}

/// One folder's stamp and entries. They stay encoded, which takes a third of the room.
#[derive(Clone)]
pub struct Kept {
    bytes: Arc<[u8]>,
    is_new: bool,
}

impl Kept {
    pub fn new(stamp: Stamp, entries: &Entries) -> Option<Self> {
        Some(Self { bytes: postcard::to_stdvec(&(stamp, entries)).ok()?.into(), is_new: true })
    }
}

impl KeptFolders {
    pub(super) fn recall(&self, path: &str, stamp: Stamp) -> Option<(Entries, Kept)> {
        let bytes = &self.by_path.get(path)?.bytes;
        let (kept_stamp, entries): (Stamp, _) = postcard::from_bytes(bytes).ok()?;
        (kept_stamp == stamp).then(|| (entries, Kept { bytes: Arc::clone(bytes), is_new: false }))
    }

    pub(super) fn add(&mut self, path: &str, kept: Kept) {
        self.renewed += usize::from(kept.is_new);
        self.by_path.insert(path.into(), kept);
    }

    /// How many were as the walk before had them.
    pub fn recalled(&self) -> usize {
        self.by_path.len() - self.renewed
    }

    /// How many had to be listed, or matched against `.gitignore`.
    pub fn renewed(&self) -> usize {
        self.renewed
    }
}

impl Serialize for KeptFolders {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.by_path.iter().map(|(path, kept)| (path, &*kept.bytes)))
    }
}

impl<'de> Deserialize<'de> for KeptFolders {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let folders = Vec::<(&str, &[u8])>::deserialize(deserializer)?.into_iter();
        let by_path = folders.map(|(path, bytes)| (path.into(), Kept { bytes: bytes.into(), is_new: false })).collect();
        Ok(Self { by_path, renewed: 0 })
    }
}
