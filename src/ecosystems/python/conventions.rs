//! Python's files and folders, by their names.

use std::path::Path;

use rayon::prelude::*;

use super::{Python, layout};
use crate::ecosystems::{Language, Runner};
use crate::workspace::conventions::{Conventions, FileKind, Installed};
use crate::workspace::layout::kinds;
use crate::workspace::layout::packages::{PackageId, Packages};
use crate::workspace::layout::suites::Suite;
use crate::workspace::layout::survey::Survey;
use crate::workspace::layout::unseen::ToolFiles;
use crate::workspace::read::{self, read_text};
use crate::workspace::{paths, test_names};

const TOOL_FOLDERS: &[&str] =
    &[".venv", ".tox", ".nox", ".eggs", ".pixi", ".conda", ".hypothesis", ".ipynb_checkpoints"];

/// Files that say what is installed, besides the manifests and lists of requirements.
const LOCK_FILES: &[&str] = &["uv.lock", "poetry.lock", "pdm.lock", "Pipfile", "Pipfile.lock", ".python-version"];

const TOOL_FILES: &[ToolFiles] = &[
    ToolFiles { tools: &["ruff"], names: &["ruff.toml", ".ruff.toml"] },
    ToolFiles { tools: &["flake8", "pycodestyle"], names: &[".flake8", ".pycodestyle"] },
    ToolFiles { tools: &["pylint"], names: &["pylintrc", ".pylintrc"] },
    ToolFiles { tools: &["isort", "yapf"], names: &[".isort.cfg", ".style.yapf"] },
    ToolFiles { tools: &["mypy"], names: &["mypy.ini", ".mypy.ini"] },
    ToolFiles { tools: &["pyright"], names: &["pyrightconfig.json"] },
    ToolFiles { tools: &["bandit"], names: &[".bandit"] },
    ToolFiles { tools: &["mkdocs"], names: &["mkdocs.yml", "mkdocs.yaml"] },
    ToolFiles { tools: &["bumpversion"], names: &[".bumpversion.cfg", ".bumpversion.toml"] },
];

impl Conventions for Python {
    fn title(&self) -> &'static str {
        "Python"
    }

    fn installed_as(&self, path: &str) -> Option<Installed> {
        path.contains("site-packages/").then_some(Installed::MaybeOwnCopy)
    }

    /// A dotted name starts with its module, and may go on with classes.
    fn paths_of_test_name(&self, name: &str) -> Vec<String> {
        let modules = std::iter::successors(Some(name), |name| Some(name.rsplit_once('.')?.0));
        modules.take(8).map(|module| module.replace('.', "/") + ".py").collect()
    }

    fn has_unique_case_names(&self) -> bool {
        true
    }

    fn file_kind(&self, path: &str) -> Option<FileKind> {
        paths::has_extension(path, &["py"]).then_some(FileKind::Plain)
    }

    fn tool_folders(&self) -> &'static [&'static str] {
        TOOL_FOLDERS
    }

    fn environment_markers(&self) -> &'static [&'static str] {
        &["pyvenv.cfg", "conda-meta"]
    }

    /// An importable package holds sources, and so does any folder directly in one.
    fn is_source_folder(&self, folder: &Path) -> bool {
        folder.ancestors().take(2).any(|package| read::exists(&package.join("__init__.py")))
    }

    fn is_workspace_root(&self, folder: &Path) -> bool {
        read_text(&folder.join("pyproject.toml")).is_ok_and(|text| text.contains("[tool.uv.workspace]"))
    }

    fn is_test_name(&self, stem: &str, extension: &str) -> bool {
        extension.eq_ignore_ascii_case("py") && (matches!(stem, "tests" | "conftest") || is_pytest_name(stem))
    }

    fn is_settings_file(&self, path: &str) -> bool {
        let name = paths::file_name(path);
        layout::FILES.contains(&name) || LOCK_FILES.contains(&name) || is_requirements(path)
    }

    /// syrupy keeps the snapshots of `test_a.py` in `test_a.ambr`.
    fn snapshot_owner(&self, name: &str) -> Option<String> {
        let (stem, extension) = paths::split_extension(name);
        (extension == ".ambr").then(|| format!("{stem}.py"))
    }

    fn tool_files(&self) -> &'static [ToolFiles] {
        TOOL_FILES
    }

    fn is_layout_file(&self, name: &str) -> bool {
        layout::FILES.contains(&name)
    }

    fn read_layout(&self, survey: &mut Survey) -> Vec<Suite> {
        survey.folders.par_iter_mut().filter_map(layout::read).collect()
    }

    fn needs(&self, packages: &Packages, package: PackageId) -> Vec<PackageId> {
        let Some(manifest) = packages.get(package).manifest(Language::Python) else { return Vec::new() };
        manifest.dependencies.iter().filter_map(|name| packages.named(Language::Python, name)).collect()
    }

    fn collects_by_default(&self, runner: Runner, path: &str) -> bool {
        let stem = paths::split_extension(paths::file_name(path)).0;
        match runner {
            Runner::Unittest => stem.starts_with("test") && test_names::is_test_path(path),
            Runner::Django => stem.starts_with("test"),
            _ => is_pytest_name(stem),
        }
    }

    fn is_usual_test(&self, path: &str) -> bool {
        self.collects_by_default(Runner::Pytest, path) || self.collects_by_default(Runner::Unittest, path)
    }
}

fn is_pytest_name(stem: &str) -> bool {
    stem.starts_with("test_") || stem.ends_with("_test")
}

/// Whether pip reads it, as `requirements-dev.txt`, `test_constraints.txt` or the root's `requirements/base.txt`.
fn is_requirements(path: &str) -> bool {
    let (stem, extension) = paths::split_extension(paths::file_name(path));
    if extension != ".txt" || kinds::in_data_folder(path) {
        return false;
    }
    path.starts_with("requirements/")
        || stem.split(['-', '_', '.']).any(|word| matches!(word, "requirements" | "constraints"))
}
