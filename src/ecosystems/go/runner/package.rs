//! A folder's test files, and the cases in them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use super::toolchain::{Answer, Toolchain};
use crate::ecosystems::go::bodies::function_names;
use crate::workspace::{paths, read};

pub struct Package {
    pub folder: PathBuf,
    /// The test files that this platform builds, as paths from the project's root.
    pub files: Vec<String>,
    pub cases: Vec<Case>,
}

/// A function that the test program may run. The package and its external tests may each have one of a name.
#[derive(Clone)]
pub struct Case {
    pub file: String,
    pub name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Listing {
    test_go_files: Vec<String>,
    x_test_go_files: Vec<String>,
    invalid_go_files: Vec<String>,
    ignored_go_files: Vec<String>,
    error: Option<serde_json::Value>,
}

impl Case {
    /// As in the lists `cases` and `cases_left_out`.
    pub fn id(&self) -> String {
        format!("{}::{}", self.file, self.name)
    }

    /// An example runs only if it says what it prints.
    pub fn must_run(&self) -> bool {
        !self.name.starts_with("Example")
    }
}

fn is_case_name(name: &str) -> bool {
    let rest = ["Test", "Fuzz", "Example"].iter().find_map(|start| name.strip_prefix(start));
    name != "TestMain" && rest.is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

/// The files by their folders, which come in the order of their first files.
pub fn by_folder(files: &[String]) -> Vec<(&str, Vec<&str>)> {
    let (mut folders, mut places) = (Vec::new(), BTreeMap::new());
    for file in files {
        let place = *places.entry(paths::parent(file)).or_insert(folders.len());
        if place == folders.len() {
            folders.push((paths::parent(file), Vec::new()));
        }
        folders[place].1.push(file.as_str());
    }
    folders
}

impl Package {
    /// The inner error is the complaint of `go`.
    pub fn list(go: &Toolchain, root: &Path, dir: &str) -> Result<Result<Self, String>> {
        let folder: PathBuf = root.join(dir).components().collect();
        let listing: Listing = match go.ask(&folder, None, &["list", "-e", "-json", "."])? {
            Ok(text) => serde_json::from_str(&text)?,
            Err(complaint) => return Ok(Err(complaint)),
        };
        let names = [listing.test_go_files, listing.x_test_go_files].concat();
        let is_for_other_platforms = !listing.ignored_go_files.is_empty() && listing.invalid_go_files.is_empty();
        if let Some(error) = listing.error.filter(|_| names.is_empty() && !is_for_other_platforms) {
            return Ok(Err(error["Err"].as_str().unwrap_or_default().into()));
        }
        let mut package = Self { folder, files: Vec::new(), cases: Vec::new() };
        for name in names.into_iter().chain(listing.invalid_go_files) {
            let (file, text) = (paths::join(dir, &name), read::read_text(&package.folder.join(&name))?);
            for name in function_names(&text).into_iter().filter(|name| is_case_name(name)) {
                package.cases.push(Case { file: file.clone(), name: name.into() });
            }
            package.files.push(file);
        }
        Ok(Ok(package))
    }

    pub fn builds(&self, file: &str) -> bool {
        self.files.iter().any(|built| built == file)
    }

    pub fn build(&self, go: &Toolchain, overlay: &Path, program: &Path) -> Result<Answer> {
        go.ask(&self.folder, Some(overlay), &["test", "-c", "-vet=off", "-o", &program.to_string_lossy(), "."])
    }
}
