//! The ways in which a package loads code that gapscan does not follow to their end.

use crate::analysis::imports::ImportGraph;
use crate::analysis::resolve::Target;
use crate::ecosystems::Language;
use crate::scan::index::{FileId, Index};
use crate::workspace::layout::packages::PackageId;
use crate::workspace::layout::suites::Suite;
use crate::workspace::paths;

/// The code of one language in one package.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope {
    pub package: PackageId,
    language: Language,
}

pub struct BlindSpot {
    /// A clause that starts with the file to blame.
    pub clause: String,
    /// The import graph has an assumed edge for it.
    pub is_in_graph: bool,
    /// The sentence with the line of gapscan.toml that would settle it, or nothing.
    pub cure: String,
}

impl Scope {
    /// `None` if the file is not code.
    pub fn of(index: &Index, path: &str) -> Option<Self> {
        Some(Self { language: index.languages().of(path)?, package: index.layout.packages.holding(path) })
    }

    pub fn files(self, index: &Index) -> impl Iterator<Item = FileId> {
        let folder = &index.layout.packages.get(self.package).dir;
        let first = index.files.partition_point(|file| *file.path < **folder);
        let count = index.files[first..].partition_point(|file| file.path.starts_with(folder));
        (first..first + count).map(FileId::new).filter(move |&id| {
            let file = index.file(id);
            file.package == self.package && file.language == self.language
        })
    }

    pub fn commands(self, index: &Index, graph: &ImportGraph) -> Vec<FileId> {
        graph.links(self.language).commands(index, graph)
    }

    /// One of the scope's blind spots, if it has any. One that the import graph lacks is preferred.
    pub fn blind_spot(self, index: &Index, graph: &ImportGraph) -> Option<BlindSpot> {
        let links = graph.links(self.language);
        let outside_graph = self
            .unfollowed_suite(index, graph)
            .or_else(|| links.package_blind_spot(index, self.package))
            .or_else(|| self.files(index).find_map(|id| links.file_blind_spot(index.file(id))));
        match outside_graph {
            Some(clause) => Some(BlindSpot { clause, is_in_graph: false, cure: String::new() }),
            None => self.computed_import(index, graph),
        }
    }

    fn unfollowed_suite(self, index: &Index, graph: &ImportGraph) -> Option<String> {
        for suite in index.layout.suites.iter().filter(|suite| self.has_suite(index, suite)) {
            if let Some(how) = suite.unmodelled.as_deref().or(graph.links(self.language).suite_blind_spot(suite)) {
                let config = suite.config.as_deref().unwrap_or(paths::shown(&suite.dir));
                return Some(format!("{config} {}", how.trim_end_matches('.')));
            }
        }
        None
    }

    /// Whether a suite is of this language, and lies around the package or in it.
    fn has_suite(self, index: &Index, suite: &Suite) -> bool {
        if suite.runner.language() != self.language {
            return false;
        }
        let packages = &index.layout.packages;
        let folder = &packages.get(self.package).dir;
        let is_around = paths::within(&suite.dir, folder).is_some();
        is_around
            || (suite.dir.starts_with(folder) && packages.holding_code(&suite.dir, Some(self.language)) == self.package)
    }

    fn computed_import(self, index: &Index, graph: &ImportGraph) -> Option<BlindSpot> {
        for id in self.files(index) {
            for (import, resolved) in graph.imports_of(index, id) {
                if resolved.target == Target::Anything {
                    let path = &index.file(id).path;
                    let clause = format!("{path}:{} imports a module by a computed name", import.line);
                    return Some(BlindSpot { clause, is_in_graph: true, cure: super::reasons::cure_of_loads(path) });
                }
            }
        }
        None
    }
}
