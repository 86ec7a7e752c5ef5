//! What the workspace asks of a language.

use std::path::Path;

use super::layout::packages::{PackageId, Packages};
use super::layout::suites::Suite;
use super::layout::survey::Survey;
use super::layout::unseen::ToolFiles;
use super::tool_report::ReportKind;
use crate::ecosystems::Runner;

/// How a file holds a language's code.
#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    Plain,
    /// The code stands within markup, as in a component. Such a file is no source, but imports lead through it.
    Embedded,
}

/// What an installed file may be.
#[derive(Clone, Copy, PartialEq)]
pub enum Installed {
    /// Perhaps one of the project's own files, as tests often run against an installed copy.
    MaybeOwnCopy,
    Dependency,
}

/// The part of an [`Ecosystem`](crate::ecosystems::Ecosystem) that knows files by their names, and reads manifests.
pub trait Conventions {
    /// The language's name as people write it.
    fn title(&self) -> &'static str;

    /// The same, with the dialects that count as this language.
    fn title_with_dialects(&self) -> &'static str {
        self.title()
    }

    /// `None` if the file is not this language's.
    fn file_kind(&self, path: &str) -> Option<FileKind>;

    /// The name of a file which shows that the code in and below its folder is a copy of a dependency.
    fn vendor_marker(&self) -> Option<&'static str> {
        None
    }

    /// Whether a folder holds its compiler's output. `has_file` tells whether the project has a file that is not code.
    fn is_build_folder(&self, _folder: &str, _has_file: &dyn Fn(&str) -> bool) -> bool {
        false
    }

    // Which folders are walked. Each usual language is asked about every folder.

    /// The names of folders that its tools keep for themselves, such as installed packages and caches.
    fn tool_folders(&self) -> &'static [&'static str] {
        &[]
    }

    /// The names of entries which show that the folder around them is an installed environment, whatever it is called.
    fn environment_markers(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether a folder holds sources, although its name is the usual one for a build's output. All languages are asked.
    fn is_source_folder(&self, _folder: &Path) -> bool {
        false
    }

    /// Whether the project in a folder has a build step, whose output is then left out.
    fn has_build_step(&self, _project: &Path) -> bool {
        false
    }

    /// Whether a folder declares a workspace of several packages. It is asked of the folders above the root.
    fn is_workspace_root(&self, _folder: &Path) -> bool {
        false
    }

    // What a file is for, by its name. Every language is asked about every file.

    /// The names of folders that hold only tests and their helpers, besides `test` and `tests`.
    fn test_folders(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether a file is a test or a test's helper, wherever it lies. The extension comes without its dot.
    fn is_test_name(&self, stem: &str, extension: &str) -> bool;

    /// Whether any test of this language may depend on the file: a manifest, a lock file, or a tool's config.
    fn is_settings_file(&self, path: &str) -> bool;

    /// The settings of its linters, formatters and tools for publishing, which no runner or compiler reads.
    fn tool_files(&self) -> &'static [ToolFiles];

    /// The name of the test file whose results a snapshot file of this name holds.
    fn snapshot_owner(&self, _name: &str) -> Option<String> {
        None
    }

    /// Whether a source only declares types, and has no code that could run.
    fn is_declaration_file(&self, _path: &str) -> bool {
        false
    }

    // How other tools' reports speak of its files.

    /// The formats that only its own tools write.
    fn report_kinds(&self) -> &'static [ReportKind] {
        &[]
    }

    /// What a path in a report is, if it leads into the place where packages are installed.
    fn installed_as(&self, _path: &str) -> Option<Installed> {
        None
    }

    /// The paths of the test files that a name such as JUnit's `classname` may stand for, likeliest first.
    fn paths_of_test_name(&self, _name: &str) -> Vec<String> {
        Vec::new()
    }

    /// Whether no two cases of a file have one name, so that a repeated name in a report is a rerun.
    fn has_unique_case_names(&self) -> bool {
        false
    }

    // Packages and suites.

    /// Whether [`Self::read_layout`] wants to see the files of this name.
    fn is_layout_file(&self, name: &str) -> bool;

    /// Adds a manifest to each folder of the survey that declares a package, and returns the runners' suites. Of the
    /// suites in one folder, the first that collects a file is taken to run it.
    fn read_layout(&self, survey: &mut Survey) -> Vec<Suite>;

    /// Whether [`Self::read_layout`] looks at which files of code there are. Only further languages are asked.
    fn finds_targets_among_code(&self) -> bool {
        true
    }

    /// The project's packages that this language's manifest of `package` depends on.
    fn needs(&self, packages: &Packages, package: PackageId) -> Vec<PackageId>;

    /// Whether one of its packages may use the code of another that lies within it, without declaring so.
    fn has_parts_with_manifests(&self) -> bool {
        true
    }

    /// Adds to one of its suites what depends on the packages and their needs.
    fn complete_suite(&self, _suite: &mut Suite, _packages: &Packages) {}

    // Which files its runners collect.

    /// Whether one of its runners collects `path`, given from the runner's folder, when no pattern is configured.
    fn collects_by_default(&self, runner: Runner, path: &str) -> bool;

    /// As [`Self::collects_by_default`], when the runner or its patterns are not known.
    fn is_usual_test(&self, path: &str) -> bool;

    /// Whether a collected file in which no case is found may yet have some. If not, it only serves the other tests.
    fn runs_files_without_cases(&self) -> bool {
        true
    }

    /// Whether one of its runners passes over folders that start with a dot, unless a pattern names them. `None`
    /// stands for the runner that is assumed when nothing names one.
    fn skips_dot_folders(&self, _runner: Option<Runner>) -> bool {
        true
    }
}
