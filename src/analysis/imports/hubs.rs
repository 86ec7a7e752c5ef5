//! Numbers the hubs, which follow the files: those of packages, suites, `[[depends]]` entries and patterns.

use rustc_hash::FxHashMap;

use crate::analysis::resolve::tree::{Node, Tree};
use crate::analysis::resolve::{Pattern, Resolved, Target};
use crate::ecosystems::Language;
use crate::scan::index::Index;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::layout::suites::SuiteId;

/// A package has a hub for each language's code, and one for all of its files.
const HUBS_PER_PACKAGE: Node = Language::ALL.len() as Node + 1;

pub struct Hubs {
    first_package: Node,
    first_suite: Node,
    first_declared: Node,
    pub patterns: FxHashMap<Pattern, Node>,
    /// The node after the last hub.
    pub end: Node,
}

impl Hubs {
    pub fn new(index: &Index, tree: &Tree, resolved: &[Box<[Resolved]>]) -> Self {
        let first_package = tree.nodes().end;
        let first_suite = first_package + index.layout.packages.all.len() as Node * HUBS_PER_PACKAGE;
        let first_declared = first_suite + index.layout.suites.len() as Node;
        let mut end = first_declared + index.config.depends.len() as Node;
        let mut patterns = FxHashMap::default();
        for import in resolved.iter().flatten() {
            if let Target::Pattern(pattern) = &import.target
                && !patterns.contains_key(&**pattern)
            {
                patterns.insert(Pattern::clone(pattern), end);
                end += 1;
            }
        }
        Self { first_package, first_suite, first_declared, patterns, end }
    }

    /// Stands for a package's code in one language, with that of the packages that it needs.
    pub fn of_code(&self, package: PackageId, language: Language) -> Node {
        self.first_package + package * HUBS_PER_PACKAGE + language as Node
    }

    /// Stands for all of a package's files, code or not.
    pub fn of_everything(&self, package: PackageId) -> Node {
        self.first_package + package * HUBS_PER_PACKAGE + Language::ALL.len() as Node
    }

    /// Stands for what a suite loads before each test.
    pub fn of_suite(&self, suite: SuiteId) -> Node {
        self.first_suite + suite
    }

    /// Stands for the files that the `[[depends]]` entry at this position is `on`.
    pub fn of_declared(&self, position: usize) -> Node {
        self.first_declared + position as Node
    }

    pub fn of_pattern(&self, pattern: &Pattern) -> Node {
        self.patterns[pattern]
    }
}
