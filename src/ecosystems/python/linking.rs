//! How Python's files load and call each other.

use super::Python;
use crate::analysis::linking::{Linking, UnresolvedAdvice, name_of_module};
use crate::scan::index::{File, Index};
use crate::workspace::paths;

impl Linking for Python {
    fn unresolved_advice(&self, specifier: &str) -> UnresolvedAdvice {
        if let Some(advice) = UnresolvedAdvice::for_path(specifier) {
            return advice;
        }
        let start = specifier.split('.').next().unwrap_or(specifier);
        let cure =
            format!("If `{start}` is in this project, name its parent in gapscan.toml: python_roots = [\"FOLDER\"]");
        UnresolvedAdvice { start: start.into(), cure }
    }

    fn subject_name<'p>(&self, source_path: &'p str) -> &'p str {
        name_of_module(source_path, &["__init__", "index"])
    }

    fn new_test_path(&self, index: &Index, source: &File, test_folder: Option<&str>) -> String {
        let usual = paths::join(&index.layout.packages.get(source.package).dir, "tests");
        paths::join(test_folder.unwrap_or(&usual), &format!("test_{}.py", self.subject_name(&source.path)))
    }
}
