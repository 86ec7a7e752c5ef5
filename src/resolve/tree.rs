//! Every path of the project in memory, so that resolving an import costs no system call.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::index::Index;
use crate::paths;

/// A file. The index's files keep their ids, and the others follow.
pub type Node = u32;

pub struct Tree {
    text: String,
    ends: Vec<u32>,
    nodes: HashTable<Node>,
    folders: FxHashSet<Box<str>>,
    /// Each is sorted by path.
    parts: [Range<Node>; 3],
}

impl Tree {
    /// `absent` are sorted paths that the walk did not list, such as deleted files: imports still resolve to them.
    pub fn new(index: &Index, absent: &[&str]) -> Self {
        let (code, listed) = (index.files.len() as Node, (index.files.len() + index.others.len()) as Node);
        let all = listed + absent.len() as Node;
        let (mut text, mut ends, mut folders) = (String::new(), vec![0], FxHashSet::default());
        let mut previous = None;
        let paths = index.files.iter().map(|file| &*file.path).chain(index.others.iter().map(|path| &**path));
        for path in paths.chain(absent.iter().copied()) {
            text.push_str(path);
            ends.push(text.len() as u32);
            let folder = paths::parent(path);
            if previous.replace(folder) != Some(folder) {
                paths::ancestors(folder).all(|folder| !folders.contains(folder) && folders.insert(folder.into()));
            }
        }
        let mut tree =
            Self { text, ends, nodes: HashTable::new(), folders, parts: [0..code, code..listed, listed..all] };
        let mut nodes = HashTable::with_capacity(all as usize);
        let hash = |&node: &Node| FxBuildHasher.hash_one(tree.path(node));
        (0..all).for_each(|node| _ = nodes.insert_unique(hash(&node), node, hash));
        tree.nodes = nodes;
        tree
    }

    pub fn nodes(&self) -> Range<Node> {
        0..self.parts[2].end
    }

    pub fn path(&self, node: Node) -> &str {
        &self.text[self.ends[node as usize] as usize..self.ends[node as usize + 1] as usize]
    }

    pub fn find(&self, path: &str) -> Option<Node> {
        self.nodes.find(FxBuildHasher.hash_one(path), |&node| self.path(node) == path).copied()
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.folders.contains(path)
    }

    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.folders.iter().map(|folder| &**folder)
    }

    pub fn starting_with(&self, prefix: &str) -> impl Iterator<Item = Node> {
        self.parts.iter().flat_map(move |part| {
            let (mut low, mut high) = (part.start, part.end);
            while low < high {
                let middle = low.midpoint(high);
                (low, high) = if self.path(middle) < prefix { (middle + 1, high) } else { (low, middle) };
            }
            (low..part.end).take_while(move |&node| self.path(node).starts_with(prefix))
        })
    }

    /// The file that JavaScript means by a path: with an extension added or swapped, or a folder's index.
    pub fn module(&self, path: &str) -> Option<Node> {
        const ADDED: &[&str] =
            &[".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".json", ".d.ts", ".vue", ".svelte"];
        let with = |stem: &str, endings: &[&str]| {
            let mut candidate = String::with_capacity(stem.len() + 8);
            endings.iter().find_map(|ending| {
                candidate.clear();
                candidate.extend([stem, ending]);
                self.find(&candidate)
            })
        };
        let (stem, extension) = paths::split_extension(path);
        let sources: &[&str] = match extension {
            ".js" => &[".ts", ".tsx", ".jsx", ".d.ts"],
            ".jsx" => &[".tsx"],
            ".mjs" => &[".mts", ".d.mts"],
            ".cjs" => &[".cts", ".d.cts"],
            _ => &[],
        };
        (self.find(path).or_else(|| with(stem, sources)).or_else(|| with(path, ADDED)))
            .or_else(|| self.is_folder(path).then(|| with(&paths::join(path, "index"), ADDED)).flatten())
    }
}
