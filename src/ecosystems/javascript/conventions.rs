//! JavaScript's files, by their names.

use super::JavaScript;
use crate::workspace::conventions::{Conventions, FileKind};
use crate::workspace::paths;

impl Conventions for JavaScript {
    fn title(&self) -> &'static str {
        "JavaScript"
    }

    fn file_kind(&self, path: &str) -> Option<FileKind> {
        if paths::has_extension(path, &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"]) {
            return Some(FileKind::Plain);
        }
        paths::has_extension(path, &["vue", "svelte"]).then_some(FileKind::Embedded)
    }
}
