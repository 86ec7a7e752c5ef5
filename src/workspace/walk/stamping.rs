//! Takes the stamps of folders and their files during a walk.

use std::path::Path;
use std::time::SystemTime;

use super::folder::{Entries, Kind};
use super::{KeptFolders, Stamp};
use crate::workspace::open_folder::OpenFolder;

pub struct Stamping<'s> {
    pub earlier: &'s KeptFolders,
    root: OpenFolder,
    /// Only the folders on this device get a stamp.
    device: Option<u64>,
    started: SystemTime,
}

pub struct Opened<'o> {
    folder: OpenFolder,
    stamping: &'o Stamping<'o>,
}

impl<'s> Stamping<'s> {
    pub fn new(root: &Path, earlier: &'s KeptFolders) -> Option<Self> {
        let root = OpenFolder::at(root).ok()?;
        Some(Self { earlier, device: root.dependable_device(), root, started: SystemTime::now() })
    }

    pub fn open(&self, path: &str) -> Option<Opened<'_>> {
        Some(Opened { folder: self.root.folder(path).ok()?, stamping: self })
    }
}

impl Opened<'_> {
    pub fn stamp(&self) -> Option<Stamp> {
        self.folder.stamp_on(self.stamping.device?, self.stamping.started)
    }

    /// Closes the folder too, so that a deep tree does not use up the handles.
    pub fn stamp_files(self, Entries { names, children, ignored, .. }: &mut Entries) {
        for child in children.iter_mut().chain(ignored) {
            if let Kind::Code(language, _) = child.kind {
                child.kind = Kind::Code(language, self.folder.stamp_of(child.name(names), self.stamping.started));
            }
        }
    }
}
