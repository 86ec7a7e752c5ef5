//! Every path of the project in memory, so that resolving an import costs no system call.

use std::any::Any;
use std::sync::Arc;

use rayon::prelude::*;

use super::catalog::{Catalog, Kind};
use super::remembered::Remembered;
use crate::scan::index::update::Update;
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

#[derive(Clone)]
pub struct Tree {
    /// The index's files, then its other files, then the absent ones.
    parts: [Part; 3],
    links: Arc<Links>,
    remembered: Arc<Remembered>,
}

/// Sorted paths, whose nodes count up from `first`.
#[derive(Clone)]
struct Part {
    first: ImportNode,
    catalog: Arc<Catalog>,
}

impl Part {
    fn end(&self) -> ImportNode {
        self.first.plus(self.catalog.paths.len() as usize)
    }
}

/// What still holds of the tree from before an edit.
#[derive(Clone, Default)]
pub struct Reusable {
    code: Option<Arc<Catalog>>,
    others: Option<Arc<Catalog>>,
    remembered: Arc<Remembered>,
}

impl Reusable {
    pub fn after(mut self, update: &Update) -> Self {
        if !update.added.is_empty() || !update.removed.is_empty() {
            self.code = None;
        }
        if update.others_changed {
            self.others = None;
        }
        if update.others_changed || !update.edited_others.is_empty() {
            self.remembered = Arc::default();
        }
        self
    }
}

fn catalog_of(paths: impl Into<Arc<PathList>>) -> Arc<Catalog> {
    Arc::new(Catalog::new(paths.into()))
}

impl Tree {
    pub fn new(index: &Index, Reusable { code, others, remembered }: Reusable) -> Self {
        let (code, others) = rayon::join(
            || code.unwrap_or_else(|| catalog_of(PathList::of(index.files.iter().map(|file| &*file.path)))),
            || others.unwrap_or_else(|| catalog_of(Arc::clone(&index.others))),
        );
        let code = Part { first: ImportNode::new(0), catalog: code };
        let others = Part { first: code.end(), catalog: others };
        let absent = Part { first: others.end(), catalog: catalog_of(PathList::default()) };
        Self { parts: [code, others, absent], links: Arc::new(index.symbolic_links.clone()), remembered }
    }

    /// `absent` are sorted paths that the walk did not list, such as deleted files: imports still resolve to them.
    pub fn with_absent(&self, absent: &[&str]) -> Self {
        let mut tree = self.clone();
        tree.parts[2].catalog = catalog_of(PathList::of(absent.iter().copied()));
        tree
    }

    pub fn reusable(&self) -> Reusable {
        let [code, others, _] = self.parts.clone().map(|part| Some(part.catalog));
        Reusable { code, others, remembered: Arc::clone(&self.remembered) }
    }

    /// Keeps what `make` works out from the names and texts of [`Index::others`] alone, until one of those changes.
    pub fn remember<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        self.remembered.get_or_make(make)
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
        part.catalog.paths.get(node.0 - part.first.0)
    }

    /// A path through a symbolic link gives the link's target.
    pub fn find(&self, path: &str) -> Option<ImportNode> {
        self.find_listed(path).or_else(|| self.find_listed(&self.links.follow(path)?))
    }

    fn find_listed(&self, path: &str) -> Option<ImportNode> {
        let hash = Catalog::hash(path);
        self.parts.iter().find_map(|part| Some(part.first.plus(part.catalog.find(path, hash)? as usize)))
    }

    pub fn is_folder(&self, path: &str) -> bool {
        let has_files = |folder: &str| {
            let start = if folder.is_empty() { String::new() } else { format!("{folder}/") };
            self.starting_with(&start).next().is_some()
        };
        has_files(path) || self.links.follow(path).is_some_and(|real| has_files(&real))
    }

    /// Sorted.
    pub fn folders_named(&self, name: &str) -> Vec<&str> {
        let all = self.parts.iter().flat_map(|part| part.catalog.folders());
        let mut named: Vec<_> = all.filter(|it| it.ends_with(name) && paths::file_name(it) == name).collect();
        named.sort_unstable();
        named.dedup();
        named
    }

    /// Whether any folder has this name, in any case.
    pub fn has_folder_named(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        self.parts.iter().any(|part| part.catalog.has_folder_named(&name))
    }

    pub fn starting_with<'t>(&'t self, start: &str) -> impl Iterator<Item = ImportNode> + use<'t> {
        self.between(start, "")
    }

    /// The files whose paths have this start and this end. It is quick even for the whole tree.
    pub fn between<'t>(&'t self, start: &str, end: &'t str) -> impl Iterator<Item = ImportNode> + use<'t> {
        let in_part = |part: &'t Part| part.catalog.between(start, end).map(move |at| part.first.plus(at as usize));
        self.parts.each_ref().map(in_part).into_iter().flatten()
    }

    /// By node, the value of the nearest folder around the file for which `own` gives one, or else `outermost`.
    pub fn nearest<T: Copy + Send + Sync>(&self, outermost: T, own: impl Fn(&str) -> Option<T> + Sync) -> Vec<T> {
        let of_part = |part: &Part| part.catalog.nearest(outermost, &own).collect::<Vec<_>>();
        self.parts.par_iter().map(of_part).collect::<Vec<_>>().concat()
    }

    /// The files that are not read as code, each with what its name tells.
    pub fn other_files(&self) -> impl Iterator<Item = (ImportNode, Kind)> {
        let parts = self.parts[1..].iter();
        parts.flat_map(|part| Ids::new(part.first..part.end()).zip(part.catalog.kinds().iter().copied()))
    }
}
