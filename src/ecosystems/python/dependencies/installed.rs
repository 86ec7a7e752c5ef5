//! What the project's virtual environment says of its distributions. It only adds to what is known without one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::ecosystems::python::layout::project_name;
use crate::workspace::read::{entries, read_text};

/// By name, each distribution's `.dist-info` folder.
pub struct Installed(BTreeMap<String, PathBuf>);

impl Installed {
    pub fn find(project: &Path) -> Self {
        let mut by_name = BTreeMap::new();
        for environment in [project.join("venv"), project.join(".venv")] {
            let libraries = entries(&environment.join("lib")).chain([environment.join("Lib")]);
            for folder in libraries.flat_map(|library| entries(&library.join("site-packages"))) {
                let own = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
                if let Some((name, _version)) = own.strip_suffix(".dist-info").and_then(|it| it.rsplit_once('-')) {
                    by_name.insert(project_name(name), folder);
                }
            }
        }
        Self(by_name)
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    fn text(&self, name: &str, file: &str) -> String {
        self.0.get(name).and_then(|folder| read_text(&folder.join(file)).ok()).unwrap_or_default()
    }

    /// Its top-level modules, in lower case.
    pub fn modules(&self, name: &str) -> BTreeSet<String> {
        let record = self.text(name, "RECORD");
        let paths = record.lines().filter_map(|line| line.split(',').next());
        let code = paths.filter(|path| [".py", ".so", ".pyd"].iter().any(|end| path.ends_with(end)));
        code.filter_map(|path| path.split(['/', '.']).next())
            .filter(|top| !top.is_empty())
            .map(str::to_lowercase)
            .collect()
    }

    /// The distributions that it needs, other than for an extra.
    pub fn needs(&self, name: &str) -> Vec<String> {
        let metadata = self.text(name, "METADATA");
        let headers = metadata.lines().take_while(|line| !line.is_empty());
        let requirements = headers.filter_map(|line| line.strip_prefix("Requires-Dist:"));
        requirements.filter(|it| !it.contains("extra ==")).map(project_name).collect()
    }

    pub fn is_pytest_plugin(&self, name: &str) -> bool {
        self.text(name, "entry_points.txt").contains("[pytest11]")
    }
}
