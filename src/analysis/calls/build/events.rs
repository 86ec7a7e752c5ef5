//! The nodes that stand for neither a definition nor a member's name, but for something that happens in a class, a
//! package, a file or a folder. Each spares the graph an edge from every cause to every effect.

use rustc_hash::FxHashMap;

use crate::analysis::calls::classes::{ClassId, Classes};
use crate::analysis::calls::node::{CallNode, NodeCounter};
use crate::analysis::imports::ImportGraph;
use crate::analysis::resolve::tree::ImportNode;
use crate::ecosystems::Language;
use crate::scan::index::{FileId, Index};
use crate::workspace::layout::packages::PackageId;
use crate::workspace::paths;

#[derive(Clone, Copy)]
pub enum ClassEvent {
    /// A subclass is being defined.
    Subclassed,
    /// Code asks for the list of its subclasses.
    SubclassesListed,
    /// A computed name is taken from `self`. Only the first class of a family uses this.
    ComputedOwnMember,
}

const EVENTS_PER_CLASS: usize = 3;

#[derive(Clone, Copy)]
pub enum PackageEvent {
    /// A module is imported by a name that could be any. Those that nothing else imports may then run.
    ComputedImport(Language),
    /// A test starts a process. The package's programs may then run.
    ProcessStarted,
    /// A test runs that could have a library load the package's plugins.
    PluginsOffered,
    /// The package's plugins are loaded.
    PluginsLoaded,
}

const LANGUAGES: usize = Language::ALL.len();
const EVENTS_PER_PACKAGE: usize = LANGUAGES + 3;

pub struct Events {
    first_of_classes: CallNode,
    first_of_packages: CallNode,
    first_of_files: CallNode,
    first_of_hubs: CallNode,
    first_hub: ImportNode,
    /// For the folders with tests in or below them.
    test_folders: FxHashMap<Box<str>, CallNode>,
}

impl Events {
    pub fn new(index: &Index, imports: &ImportGraph, classes: &Classes, counter: &mut NodeCounter) -> Self {
        let first_of_classes = counter.take_block(EVENTS_PER_CLASS * classes.count());
        let first_of_packages = counter.take_block(EVENTS_PER_PACKAGE * index.layout.packages.all.len());
        let first_of_files = counter.take_block(index.files.len());
        let first_of_hubs = counter.take_block(imports.hubs().len());
        let first_hub = imports.hubs().start();
        let mut test_folders = FxHashMap::default();
        for (_, test) in index.runnable() {
            for folder in paths::ancestors(paths::parent(&test.path)) {
                if test_folders.contains_key(folder) {
                    break;
                }
                test_folders.insert(folder.into(), counter.take_one());
            }
        }
        Self { first_of_classes, first_of_packages, first_of_files, first_of_hubs, first_hub, test_folders }
    }

    pub fn in_class(&self, class: ClassId, event: ClassEvent) -> CallNode {
        self.first_of_classes.plus(EVENTS_PER_CLASS * class.index() + event as usize)
    }

    pub fn in_package(&self, package: PackageId, event: PackageEvent) -> CallNode {
        let offset = match event {
            PackageEvent::ComputedImport(language) => language as usize,
            PackageEvent::ProcessStarted => LANGUAGES,
            PackageEvent::PluginsOffered => LANGUAGES + 1,
            PackageEvent::PluginsLoaded => LANGUAGES + 2,
        };
        self.first_of_packages.plus(EVENTS_PER_PACKAGE * package.index() + offset)
    }

    /// Code in this file takes a computed name from some object. Any method in the file may then be meant.
    pub fn computed_member_in(&self, file: FileId) -> CallNode {
        self.first_of_files.plus(file.index())
    }

    /// The files that a hub of the import graph stands for are loaded, and anything in them may run.
    pub fn hub_loaded(&self, hub: ImportNode) -> CallNode {
        self.first_of_hubs.plus(hub.index() - self.first_hub.index())
    }

    /// "A test in or below this folder runs", for each folder around a file that has any, nearest first.
    pub fn test_runs_around(&self, path: &str) -> impl Iterator<Item = CallNode> {
        paths::ancestors(paths::parent(path)).filter_map(|folder| self.test_folders.get(folder).copied())
    }
}
