//! What Go's files are for, by their names.

use std::path::Path;

use super::{Go, layout, reports};
use crate::ecosystems::Runner;
use crate::workspace::conventions::{Conventions, FileKind};
use crate::workspace::layout::packages::{PackageId, Packages};
use crate::workspace::layout::suites::Suite;
use crate::workspace::layout::survey::Survey;
use crate::workspace::layout::unseen::ToolFiles;
use crate::workspace::tool_report::ReportKind;
use crate::workspace::{paths, read};

const TOOL_FILES: &[ToolFiles] = &[
    ToolFiles { tools: &["golangci-lint"], names: &[".golangci.*"] },
    ToolFiles { tools: &["goreleaser"], names: &[".goreleaser.*"] },
    ToolFiles { tools: &["staticcheck"], names: &["staticcheck.conf"] },
];

/// Whether `./...` leaves out a file or folder.
pub fn is_passed_over(path: &str) -> bool {
    path.split('/').any(|name| matches!(name, "vendor" | "testdata") || name.starts_with(['_', '.']))
}

pub fn is_test_file(path: &str) -> bool {
    path.ends_with("_test.go")
}

impl Conventions for Go {
    fn title(&self) -> &'static str {
        "Go"
    }

    fn file_kind(&self, path: &str) -> Option<FileKind> {
        (path.ends_with(".go") && !is_passed_over(path)).then_some(FileKind::Plain)
    }

    /// A web application's build may hold a Go file that embeds it, and is no source for that.
    fn is_source_folder(&self, folder: &Path) -> bool {
        if !folder.ancestors().any(|outer| read::exists(&outer.join("go.mod"))) {
            return false;
        }
        let has = |folder: &Path, extensions: &[&str]| {
            read::entries(folder).any(|entry| paths::has_extension(&entry.to_string_lossy(), extensions))
        };
        let has_package = has(folder, &["go"]) || read::entries(folder).any(|it| it.is_dir() && has(&it, &["go"]));
        has_package && !has(folder, &["js", "mjs", "cjs", "html"])
    }

    fn is_test_name(&self, stem: &str, extension: &str) -> bool {
        extension == "go" && stem.ends_with("_test")
    }

    fn is_settings_file(&self, path: &str) -> bool {
        matches!(paths::file_name(path), "go.mod" | "go.sum" | "go.work" | "go.work.sum") && !is_passed_over(path)
    }

    fn tool_files(&self) -> &'static [ToolFiles] {
        TOOL_FILES
    }

    fn report_kinds(&self) -> &'static [ReportKind] {
        reports::KINDS
    }

    fn is_layout_file(&self, name: &str) -> bool {
        matches!(name, "go.mod" | "go.work")
    }

    fn read_layout(&self, survey: &mut Survey) -> Vec<Suite> {
        layout::read(survey)
    }

    fn finds_targets_among_code(&self) -> bool {
        false
    }

    fn needs(&self, packages: &Packages, package: PackageId) -> Vec<PackageId> {
        layout::needs(packages, package)
    }

    fn has_parts_with_manifests(&self) -> bool {
        false
    }

    fn collects_by_default(&self, _runner: Runner, path: &str) -> bool {
        is_test_file(path)
    }

    fn is_usual_test(&self, path: &str) -> bool {
        is_test_file(path)
    }

    fn runs_files_without_cases(&self) -> bool {
        false
    }
}
