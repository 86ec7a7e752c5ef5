//! Which files the layout depends on merely by their being listed. What it reads is noted by `workspace::probes`.

use super::Layout;
use super::globs::{Compiler, literal_start};
use crate::workspace::paths;

impl Layout {
    /// Whether it must be read again once these files have come or gone. `stays_in_use` says of a folder whether it
    /// holds some file both before and after.
    pub fn depends_on_any(&self, files: &[&str], stays_in_use: impl Fn(&str) -> bool) -> bool {
        let is_manifest = |path: &&str| {
            self.languages.read.iter().any(|language| language.ecosystem().is_layout_file(paths::file_name(path)))
        };
        if files.iter().any(is_manifest) {
            return true;
        }
        // A glob for a runner's projects finds configs, and folders that are not empty.
        let patterns = Compiler::default();
        for glob in self.suites.iter().flat_map(|suite| &suite.project_globs) {
            for path in files.iter().filter(|path| path.starts_with(literal_start(glob))) {
                let found = patterns.glob(glob).and_then(|pattern| pattern.find(&format!("/{path}")));
                if found.is_some_and(|found| !stays_in_use(path[..found.end() - 1].trim_end_matches('/'))) {
                    return true;
                }
            }
        }
        false
    }
}
