//! Numbers the hubs, which follow the files: those of packages, suites, joint modules, `[[depends]]` entries and patterns.

use rustc_hash::FxHashMap;

use crate::analysis::linking::{ByLanguage, ProjectLinks};
use crate::analysis::resolve::tree::{ImportNode, Tree};
use crate::analysis::resolve::{Namespace, Pattern, Resolved, Target};
use crate::ecosystems::Language;
use crate::scan::index::Index;
use crate::workspace::layout::packages::PackageId;
use crate::workspace::layout::suites::SuiteId;

/// A package has a hub for each language's code, and one for all of its files.
const HUBS_PER_PACKAGE: usize = Language::ALL.len() + 1;

pub struct Hubs {
    first_package: ImportNode,
    first_suite: ImportNode,
    first_joint: ByLanguage<ImportNode>,
    first_declared: ImportNode,
    pub patterns: FxHashMap<Pattern, ImportNode>,
    /// The node after the last hub.
    pub end: ImportNode,
}

impl Hubs {
    pub fn new(
        index: &Index,
        tree: &Tree,
        resolved: &[Box<[Resolved]>],
        links: &ByLanguage<Box<dyn ProjectLinks>>,
    ) -> Self {
        let first_package = tree.nodes().end();
        let first_suite = first_package.plus(index.layout.packages.all.len() * HUBS_PER_PACKAGE);
        let mut first_declared = first_suite.plus(index.layout.suites.len());
        let mut first_joint = Vec::new();
        for language in Language::ALL {
            first_joint.push(first_declared);
            first_declared = first_declared.plus(links[language].joint_modules().len());
        }
        let first_joint = first_joint.into_iter().collect();
        let mut end = first_declared.plus(index.config.depends.len());
        let mut patterns = FxHashMap::default();
        for import in resolved.iter().flatten() {
            if let Target::Pattern(pattern) = &import.target
                && !patterns.contains_key(&**pattern)
            {
                patterns.insert(Pattern::clone(pattern), end);
                end = end.plus(1);
            }
        }
        Self { first_package, first_suite, first_joint, first_declared, patterns, end }
    }

    /// Stands for a package's code in one language, with that of the packages that it needs.
    pub fn of_code(&self, package: PackageId, language: Language) -> ImportNode {
        self.first_package.plus(package.index() * HUBS_PER_PACKAGE + language as usize)
    }

    /// Stands for all of a package's files, code or not.
    pub fn of_everything(&self, package: PackageId) -> ImportNode {
        self.first_package.plus(package.index() * HUBS_PER_PACKAGE + Language::ALL.len())
    }

    /// Stands for what a suite loads before each test.
    pub fn of_suite(&self, suite: SuiteId) -> ImportNode {
        self.first_suite.plus(suite.index())
    }

    pub fn of_joint(&self, module: Namespace) -> ImportNode {
        self.first_joint[module.language].plus(module.number as usize)
    }

    pub fn is_joint(&self, node: ImportNode) -> bool {
        (self.first_joint[Language::ALL[0]]..self.first_declared).contains(&node)
    }

    /// Stands for the files that the `[[depends]]` entry at this position is `on`.
    pub fn of_declared(&self, position: usize) -> ImportNode {
        self.first_declared.plus(position)
    }

    pub fn is_declared(&self, node: ImportNode) -> bool {
        node >= self.first_declared && node.index() + self.patterns.len() < self.end.index()
    }

    pub fn of_pattern(&self, pattern: &Pattern) -> ImportNode {
        self.patterns[pattern]
    }
}
