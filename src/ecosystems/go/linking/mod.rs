//! How Go's files load and call each other.

use std::sync::Arc;

use super::Go;
use crate::analysis::linking::{Linked, Linking, ProjectLinks, UnresolvedAdvice};
use crate::analysis::resolve::tree::Tree;
use crate::scan::index::{File, Index};

struct Links;

impl ProjectLinks for Links {}

impl Linking for Go {
    fn link(&self, index: &Index, _tree: &Arc<Tree>) -> Linked {
        let imports = index.files.iter().map(|_| Box::default()).collect();
        let suite_setup = vec![Vec::new(); index.layout.suites.len()];
        Linked { imports, suite_setup, diagnostics: Vec::new(), project: Box::new(Links) }
    }

    fn unresolved_advice(&self, specifier: &str) -> UnresolvedAdvice {
        UnresolvedAdvice { start: specifier.into(), cure: String::new() }
    }

    fn subject_name<'p>(&self, source_path: &'p str) -> &'p str {
        source_path
    }

    fn new_test_path(&self, _index: &Index, source: &File, _test_folder: Option<&str>) -> String {
        source.path.to_string()
    }
}
