//! How JavaScript's files load and call each other.

use super::JavaScript;
use super::resolve::file_names;
use super::resolve::workspace::split_package;
use crate::analysis::linking::{Linking, UnresolvedAdvice, name_of_module};
use crate::scan::index::{File, Index};
use crate::workspace::paths;

impl Linking for JavaScript {
    fn fits_computed_name(&self, path: &str, end: &str) -> bool {
        file_names::may_end_with(path, end)
    }

    /// A script without imports can only get its subjects from the page or the harness that loads it.
    fn uses_globals(&self, test: &File) -> bool {
        test.facts.imports.is_empty()
    }

    fn unresolved_advice(&self, specifier: &str) -> UnresolvedAdvice {
        if let Some(advice) = UnresolvedAdvice::for_path(specifier) {
            return advice;
        }
        let start = match specifier.find("://") {
            Some(scheme_end) => &specifier[..scheme_end + "://".len()],
            None if specifier.starts_with("@/") => "@",
            None => split_package(specifier).0,
        };
        let cure = format!("Say where they lead in gapscan.toml: aliases = {{ \"{start}\" = \"FOLDER\" }}");
        UnresolvedAdvice { start: start.into(), cure }
    }

    fn subject_name<'p>(&self, source_path: &'p str) -> &'p str {
        name_of_module(source_path, &["index"])
    }

    fn new_test_path(&self, _: &Index, source: &File, test_folder: Option<&str>) -> String {
        let extension = paths::split_extension(&source.path).1;
        let name = format!("{}.test{extension}", self.subject_name(&source.path));
        paths::join(test_folder.unwrap_or(paths::parent(&source.path)), &name)
    }
}
