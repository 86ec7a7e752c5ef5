//! Every path of the project in memory, so that resolving an import costs no system call.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::scan::index::Index;
use crate::workspace::paths;
use crate::workspace::walk::{Links, PathList};

/// A file. The index's files keep their ids, and the others follow.
pub type Node = u32;

pub struct Tree {
    /// The index's files, its other files and the absent ones. Each is sorted, and comes with its first node.
    parts: [(Node, Arc<PathList>); 3],
    nodes: HashTable<Node>,
    folders: FxHashSet<Box<str>>,
    links: Links,
}

impl Tree {
    /// `absent` are sorted paths that the walk did not list, such as deleted files: imports still resolve to them.
    pub fn new(index: &Index, absent: &[&str]) -> Self {
        let (code, absent) =
            (PathList::of(index.files.iter().map(|file| &*file.path)), PathList::of(absent.iter().copied()));
        let (first_other, first_absent) = (code.len(), code.len() + index.others.len());
        let parts = [(0, code.into()), (first_other, Arc::clone(&index.others)), (first_absent, absent.into())];
        let links = index.symbolic_links.clone();
        let tree = Self { parts, nodes: HashTable::new(), folders: FxHashSet::default(), links };
        let (nodes, folders) = rayon::join(|| tree.hash_nodes(), || tree.list_folders());
        Self { nodes, folders, ..tree }
    }

    fn hash_nodes(&self) -> HashTable<Node> {
        let mut nodes = HashTable::with_capacity(self.nodes().len());
        let hash = |&node: &Node| FxBuildHasher.hash_one(self.path(node));
        self.nodes().for_each(|node| _ = nodes.insert_unique(hash(&node), node, hash));
        nodes
    }

    fn list_folders(&self) -> FxHashSet<Box<str>> {
        let (mut folders, mut previous) = (FxHashSet::default(), None);
        for folder in self.nodes().map(|node| paths::parent(self.path(node))) {
            if previous.replace(folder) != Some(folder) {
                paths::ancestors(folder).all(|folder| !folders.contains(folder) && folders.insert(folder.into()));
            }
        }
        folders
    }

    pub fn nodes(&self) -> Range<Node> {
        0..self.parts[2].0 + self.parts[2].1.len()
    }

    pub fn path(&self, node: Node) -> &str {
        let (first, list) = &self.parts[usize::from(node >= self.parts[1].0) + usize::from(node >= self.parts[2].0)];
        list.get(node - first)
    }

    /// A path through a symbolic link gives the link's target.
    pub fn find(&self, path: &str) -> Option<Node> {
        self.find_listed(path).or_else(|| self.find_listed(&self.links.follow(path)?))
    }

    fn find_listed(&self, path: &str) -> Option<Node> {
        self.nodes.find(FxBuildHasher.hash_one(path), |&node| self.path(node) == path).copied()
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.folders.contains(path) || self.links.follow(path).is_some_and(|real| self.folders.contains(&*real))
    }

    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.folders.iter().map(|folder| &**folder)
    }

    pub fn starting_with(&self, prefix: &str) -> impl Iterator<Item = Node> {
        self.parts.iter().flat_map(move |(first, list)| {
            list.from(prefix).take_while(move |&at| list.get(at).starts_with(prefix)).map(move |at| first + at)
        })
    }
}
