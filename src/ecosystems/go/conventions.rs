//! What Go's files are for, by their names.

use super::Go;
use crate::ecosystems::Runner;
use crate::workspace::conventions::{Conventions, FileKind};
use crate::workspace::layout::packages::{PackageId, Packages};
use crate::workspace::layout::suites::Suite;
use crate::workspace::layout::survey::Survey;

impl Conventions for Go {
    fn title(&self) -> &'static str {
        "Go"
    }

    fn file_kind(&self, path: &str) -> Option<FileKind> {
        path.ends_with(".go").then_some(FileKind::Plain)
    }

    fn is_test_name(&self, _stem: &str, _extension: &str) -> bool {
        false
    }

    fn is_settings_file(&self, _path: &str) -> bool {
        false
    }

    fn is_layout_file(&self, _name: &str) -> bool {
        false
    }

    fn read_layout(&self, _survey: &mut Survey) -> Vec<Suite> {
        Vec::new()
    }

    fn needs(&self, _packages: &Packages, _package: PackageId) -> Vec<PackageId> {
        Vec::new()
    }

    fn default_runner(&self) -> Runner {
        Runner::Go
    }

    fn collects_by_default(&self, _runner: Runner, _path: &str) -> bool {
        false
    }

    fn is_usual_test(&self, _path: &str) -> bool {
        false
    }

    fn skips_dot_folders(&self, _runner: Runner) -> bool {
        true
    }
}
