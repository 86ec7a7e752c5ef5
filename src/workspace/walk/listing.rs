//! What a walk has found, as flat lists.

use std::path::Path;

use super::folder::{Folder, Kind};
use super::{KeptFolders, Links, PathList, Stamp};
use crate::ecosystems::Language;
use crate::workspace::error::Diagnostic;

pub struct Entry {
    pub path: Box<str>,
    pub language: Language,
    pub stamp: Option<Stamp>,
}

#[derive(Default)]
pub struct Listing {
    /// Sorted in the policy's order.
    pub code: Vec<Entry>,
    /// The files that are not read as code, sorted.
    pub others: PathList,
    pub links: Links,
    pub folders: KeptFolders,
    pub diagnostics: Vec<Diagnostic>,
}

impl Listing {
    pub(super) fn of(root: &Path, top: Folder) -> Self {
        let (code, (others, links)) = rayon::join(|| code_in(&top), || others_in(root, &top));
        let mut listing = Self { code, others, links, ..Self::default() };
        listing.take_notes(top);
        listing
    }

    fn take_notes(&mut self, folder: Folder) {
        self.diagnostics.extend(folder.diagnostics);
        if let Some(kept) = folder.kept {
            self.folders.add(&folder.path, kept);
        }
        for inner in folder.inner {
            self.take_notes(inner);
        }
    }
}

fn code_in(top: &Folder) -> Vec<Entry> {
    let mut code = Vec::with_capacity(top.size.code);
    top.for_each_child(&mut |folder, child| {
        if let Kind::Code(language, stamp) = child.kind {
            code.push(Entry { path: folder.path_of(child).into(), language, stamp });
        }
    });
    code
}

fn others_in(root: &Path, top: &Folder) -> (PathList, Links) {
    let mut others = PathList::with_capacity(top.size.others, top.size.other_bytes);
    let mut links = Links::default();
    top.for_each_child(&mut |folder, child| match child.kind {
        Kind::Other => others.push(&folder.path, child.name(&folder.entries.names)),
        Kind::Link => links.add(root, folder.path_of(child)),
        Kind::Code(..) | Kind::Folder | Kind::ToolFolder => {}
    });
    (others, links)
}
