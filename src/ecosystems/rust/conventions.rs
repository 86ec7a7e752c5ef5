//! What Rust's files are for, by their names.

use std::path::Path;

use super::{Rust, layout};
use crate::ecosystems::Runner;
use crate::workspace::conventions::{Conventions, FileKind, Installed};
use crate::workspace::layout::packages::{PackageId, Packages};
use crate::workspace::layout::suites::Suite;
use crate::workspace::layout::survey::Survey;
use crate::workspace::layout::unseen::ToolFiles;
use crate::workspace::{paths, read};

pub const MANIFEST: &str = "Cargo.toml";
pub const VENDOR_MARKER: &str = ".cargo-checksum.json";
pub const BUILD_FOLDER: &str = "target";

/// The usual names of modules that their parents declare under `#[cfg(test)]`.
const TEST_MODULES: &[&str] = &["tests", "testutil", "testutils", "test_util", "test_utils", "test_helpers"];

const TOOL_FILES: &[ToolFiles] = &[
    ToolFiles { tools: &["rustfmt"], names: &["rustfmt.toml", ".rustfmt.toml"] },
    ToolFiles { tools: &["clippy"], names: &["clippy.toml", ".clippy.toml"] },
    ToolFiles { tools: &[], names: &["deny.toml", "release.toml", "release-plz.toml"] },
];

impl Conventions for Rust {
    fn title(&self) -> &'static str {
        "Rust"
    }

    fn file_kind(&self, path: &str) -> Option<FileKind> {
        path.ends_with(".rs").then_some(FileKind::Plain)
    }

    fn vendor_marker(&self) -> Option<&'static str> {
        Some(VENDOR_MARKER)
    }

    fn is_build_folder(&self, folder: &str, has_file: &dyn Fn(&str) -> bool) -> bool {
        paths::file_name(folder) == BUILD_FOLDER && has_file(&paths::join(paths::parent(folder), MANIFEST))
    }

    fn is_source_folder(&self, folder: &Path) -> bool {
        [folder.join(MANIFEST), folder.join("mod.rs"), folder.with_extension("rs")].iter().any(|it| read::exists(it))
    }

    fn is_test_name(&self, stem: &str, extension: &str) -> bool {
        extension == "rs" && (TEST_MODULES.contains(&stem) || stem.ends_with("_tests"))
    }

    fn is_settings_file(&self, path: &str) -> bool {
        match paths::file_name(path) {
            MANIFEST | "Cargo.lock" | "rust-toolchain" | "rust-toolchain.toml" => true,
            "config" | "config.toml" => paths::file_name(paths::parent(path)) == ".cargo",
            _ => false,
        }
    }

    fn tool_files(&self) -> &'static [ToolFiles] {
        TOOL_FILES
    }

    fn installed_as(&self, path: &str) -> Option<Installed> {
        let places = ["/registry/src/", "/git/checkouts/", "/rustc/", "/rustlib/src/"];
        (path.ends_with(".rs") && places.iter().any(|place| path.contains(place))).then_some(Installed::Dependency)
    }

    fn is_layout_file(&self, name: &str) -> bool {
        name == MANIFEST
    }

    fn read_layout(&self, survey: &mut Survey) -> Vec<Suite> {
        layout::read(survey)
    }

    fn needs(&self, packages: &Packages, package: PackageId) -> Vec<PackageId> {
        let dependencies = layout::cargo_package(packages.get(package)).into_iter().flat_map(|it| &it.dependencies);
        dependencies.filter_map(|dependency| packages.at(dependency.folder.as_deref()?)).collect()
    }

    /// Any file may hold tests, and one under `tests` need not. So only its text tells.
    fn collects_by_default(&self, _runner: Runner, _path: &str) -> bool {
        false
    }

    fn is_usual_test(&self, _path: &str) -> bool {
        false
    }
}
