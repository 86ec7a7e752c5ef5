//! Python's files, by their names.

use super::Python;
use crate::workspace::conventions::{Conventions, FileKind};
use crate::workspace::paths;

impl Conventions for Python {
    fn title(&self) -> &'static str {
        "Python"
    }

    fn file_kind(&self, path: &str) -> Option<FileKind> {
        paths::has_extension(path, &["py"]).then_some(FileKind::Plain)
    }
}
