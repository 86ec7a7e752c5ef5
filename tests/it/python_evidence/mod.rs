//! Which lines and cases ran under Python's real runners.
//!
//! Python is watched in one way before 3.12 and in another from then on, so the tests also use the oldest and the
//! newest interpreter that pyenv has, if it is installed.

mod cases;
mod lines;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::project::Project;

/// The oldest minor versions that gapscan supports, and that the installed pytest and Django do.
const OLDEST_FOR_UNITTEST: u32 = 8;
const OLDEST_FOR_PYTEST: u32 = 10;
const FIRST_WITH_MONITORING: u32 = 12;

/// pyenv's interpreters with their minor versions, the oldest first.
static INTERPRETERS: LazyLock<Vec<(u32, PathBuf)>> = LazyLock::new(|| {
    let Ok(root) = Command::new("pyenv").arg("root").output() else { return Vec::new() };
    let versions = Path::new(String::from_utf8_lossy(&root.stdout).trim()).join("versions");
    let mut found = Vec::new();
    for entry in std::fs::read_dir(versions).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let minor = name.strip_prefix("3.").and_then(|rest| rest.split('.').next()?.parse().ok());
        found.extend(minor.map(|minor| (minor, entry.path().join("bin/python"))));
    }
    found.sort();
    found
});

/// The same project once for each interpreter, committed. The others borrow the packages of the usual one.
fn projects(files: &[(&str, &str)], oldest: u32) -> Vec<Project> {
    let usual = Project::new(files).with_python();
    let packages = usual.python(&["-c", "import sysconfig; print(sysconfig.get_path('purelib'), end='')"]);
    let packages = dunce::canonicalize(packages).unwrap();
    let older = INTERPRETERS.iter().find(|(minor, _)| (oldest..OLDEST_FOR_PYTEST).contains(minor));
    let newer = INTERPRETERS.last().filter(|(minor, _)| *minor >= FIRST_WITH_MONITORING);
    let mut projects = vec![usual];
    for (minor, python) in older.into_iter().chain(newer) {
        let (project, arguments) = (Project::new(files), ["-m", "venv", "--without-pip", ".venv"]);
        assert!(Command::new(python).args(arguments).current_dir(&project.root).status().unwrap().success());
        project.write(&format!(".venv/lib/python3.{minor}/site-packages/borrowed.pth"), packages.to_str().unwrap());
        projects.push(project);
    }
    for project in &projects {
        project.write(".gitignore", ".venv\n.coverage\n*.json\n");
        project.commit();
    }
    projects
}

impl Project {
    /// What the project's interpreter prints, to either stream.
    #[track_caller]
    fn python(&self, arguments: &[&str]) -> String {
        let mut python = Command::new(self.root.join(".venv/bin/python"));
        python.args(arguments).current_dir(&self.root).env("PYTHONDONTWRITEBYTECODE", "1");
        let output = python.env("PYTEST_ADDOPTS", "-p no:cacheprovider").output().unwrap();
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{arguments:?}: {printed}");
        printed
    }

    /// How many lines of a file count, and which of them were missed.
    #[track_caller]
    fn lines_of(&self, file: &str) -> Value {
        let coverage = self.json(&["coverage", file]);
        assert_eq!(coverage["unmeasured"], json!([]));
        json!([coverage["files"][0]["total"], coverage["files"][0]["missed"]])
    }
}

/// A source in which each function returns its own name as a string.
fn library(names: &str) -> String {
    names.split(' ').map(|name| format!("def {name}():\n    return '{name}'\n\n\n")).collect()
}
