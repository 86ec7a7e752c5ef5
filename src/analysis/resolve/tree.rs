//! Every path of the project in memory, so that resolving an import costs no system call.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::scan::index::{FileId, Index};
use crate::workspace::ids::{Ids, id_type};
use crate::workspace::paths;
use crate::workspace::walk::{Links, PathList};

id_type! {
    /// A node of the import graph. The index's files come first and keep their numbers, then come the project's other
    /// files, and last the hubs.
    pub struct ImportNode;
}

impl ImportNode {
    /// `None` for a hub, and for a file that is not read as code.
    pub fn as_code(self, index: &Index) -> Option<FileId> {
        (self.index() < index.files.len()).then_some(FileId::new(self.index()))
    }

    /// `None` unless it is a file that a runner collects.
    pub fn as_test(self, index: &Index) -> Option<FileId> {
        self.as_code(index).filter(|&file| index.file(file).is_runnable())
    }
}

impl From<FileId> for ImportNode {
    fn from(file: FileId) -> Self {
        Self::new(file.index())
    }
}

pub struct Tree {
    /// The index's files, then its other files, then the absent ones.
    parts: [Part; 3],
    by_path: HashTable<ImportNode>,
    folders: FxHashSet<Box<str>>,
    links: Links,
}

/// Sorted paths, whose nodes count up from `first`.
struct Part {
    first: ImportNode,
    paths: Arc<PathList>,
}

impl Part {
    fn end(&self) -> ImportNode {
        self.first.plus(self.paths.len() as usize)
    }
}

impl Tree {
    /// `absent` are sorted paths that the walk did not list, such as deleted files: imports still resolve to them.
    pub fn new(index: &Index, absent: &[&str]) -> Self {
        let code =
            Part { first: ImportNode::new(0), paths: PathList::of(index.files.iter().map(|file| &*file.path)).into() };
        let others = Part { first: code.end(), paths: Arc::clone(&index.others) };
        let absent = Part { first: others.end(), paths: PathList::of(absent.iter().copied()).into() };
        let links = index.symbolic_links.clone();
        let tree =
            Self { parts: [code, others, absent], by_path: HashTable::new(), folders: FxHashSet::default(), links };
        let (by_path, folders) = rayon::join(|| tree.hash_paths(), || tree.list_folders());
        Self { by_path, folders, ..tree }
    }

    fn hash_paths(&self) -> HashTable<ImportNode> {
        let mut by_path = HashTable::with_capacity(self.nodes().len());
        let hash = |&node: &ImportNode| FxBuildHasher.hash_one(self.path(node));
        for node in self.nodes() {
            by_path.insert_unique(hash(&node), node, hash);
        }
        by_path
    }

    fn list_folders(&self) -> FxHashSet<Box<str>> {
        let mut folders = FxHashSet::default();
        let mut previous = None;
        for node in self.nodes() {
            let own = paths::parent(self.path(node));
            if previous == Some(own) {
                continue;
            }
            previous = Some(own);
            for folder in paths::ancestors(own) {
                if folders.contains(folder) {
                    break;
                }
                folders.insert(folder.into());
            }
        }
        folders
    }

    pub fn nodes(&self) -> Ids<ImportNode> {
        ImportNode::all(self.parts[2].end().index())
    }

    /// Whether a node is one of the index's files.
    pub fn is_code(&self, node: ImportNode) -> bool {
        node < self.parts[1].first
    }

    pub fn path(&self, node: ImportNode) -> &str {
        let part = &self.parts[usize::from(node >= self.parts[1].first) + usize::from(node >= self.parts[2].first)];
        part.paths.get(node.0 - part.first.0)
    }

    /// A path through a symbolic link gives the link's target.
    pub fn find(&self, path: &str) -> Option<ImportNode> {
        self.find_listed(path).or_else(|| self.find_listed(&self.links.follow(path)?))
    }

    fn find_listed(&self, path: &str) -> Option<ImportNode> {
        self.by_path.find(FxBuildHasher.hash_one(path), |&node| self.path(node) == path).copied()
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.folders.contains(path) || self.links.follow(path).is_some_and(|real| self.folders.contains(&*real))
    }

    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.folders.iter().map(|folder| &**folder)
    }

    pub fn starting_with(&self, prefix: &str) -> impl Iterator<Item = ImportNode> {
        self.parts.iter().flat_map(move |Part { first, paths }| {
            paths
                .from(prefix)
                .take_while(move |&at| prefix.is_empty() || paths.get(at).starts_with(prefix))
                .map(move |at| first.plus(at as usize))
        })
    }
}
