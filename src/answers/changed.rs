//! What tests are selected for: the files and lines that a user names, or what git says has changed.

use std::path::Path;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Project;
use crate::analysis::select::{Changed, Extent, Parts};
use crate::evidence::diff::{self, Change};
use crate::evidence::model::Model;
use crate::scan::index::{FunctionId, Index};
pub use crate::workspace::config::By;
use crate::workspace::paths;

/// The part of a request that says what changed.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Changes {
    /// Each FILE or FILE:LINE that changed; by default, the uncommitted changes
    #[serde(default)]
    pub files: Vec<String>,
    /// A git ref: take all that differs from its merge base with HEAD, committed or not
    pub since: Option<String>,
    /// `function` is narrower, and a little less safe; `case` also names cases, after run_tests. Default: gapscan.toml's
    #[serde(default)]
    #[schemars(with = "By")]
    pub by: Option<By>,
}

/// A path within the project, and perhaps a line of it.
pub struct Location {
    pub path: String,
    pub line: Option<u32>,
}

impl Location {
    /// Reads `FILE` or `FILE:LINE`.
    pub fn parse(project: &Project, text: &str) -> Result<Self> {
        if let Some((path, line)) = text.rsplit_once(':')
            && let Ok(line) = line.parse()
        {
            return Ok(Self { path: project.locate(Path::new(path))?, line: Some(line) });
        }
        Ok(Self { path: project.locate(Path::new(text))?, line: None })
    }

    fn function(&self, index: &Index) -> Option<FunctionId> {
        let file = index.find(&self.path).filter(|&file| index.file(file).facts.problem.is_none())?;
        index.function_at(file, self.line?)
    }
}

/// The changed files, each with how much of it changed.
#[derive(Default)]
pub struct ChangeSet {
    pub changed: Changed,
    /// Says that git found no difference, or that some changed code is not read.
    pub notice: Option<String>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.since.is_none()
    }

    pub fn by(&self, project: &Project) -> By {
        self.by.unwrap_or(project.model.index.config.by)
    }

    pub fn read(&self, project: &Project) -> Result<ChangeSet> {
        let index = &project.model.index;
        let locations: Vec<_> = self.files.iter().map(|file| Location::parse(project, file)).collect::<Result<_>>()?;
        let mut set = ChangeSet::default();
        if self.since.is_some() || locations.is_empty() {
            set = ChangeSet::from_git(project.model, self.since.as_deref(), self.by(project))?;
        }
        for location in &locations {
            set.add(index, location)?;
        }
        set.notice = set.notice.or_else(|| index.layout.languages.notice_of_change(set.changed.keys()));
        Ok(set)
    }
}

impl ChangeSet {
    /// All of some files and folders of the project.
    pub fn of_paths(index: &Index, paths: &[String]) -> Self {
        let mut set = Self::default();
        for path in paths {
            set.add_whole(index, path);
        }
        set
    }

    fn from_git(model: &Model, since: Option<&str>, by: By) -> Result<Self> {
        let change = Change::read(&model.index, since)?;
        let changed = match by {
            By::File => change.paths.iter().map(|path| (path.clone(), Extent::Whole)).collect(),
            By::Function | By::Case => diff::impact(model, &change.versions(&model.index)?).changed,
        };
        Ok(Self { changed, notice: change.notice() })
    }

    fn add(&mut self, index: &Index, location: &Location) -> Result<()> {
        let path = &location.path;
        if location.line.is_some() && !index.root.join(path).is_file() {
            bail!("{path} is no file of the project; give FILE:LINE of one that exists");
        }
        let Some(function) = location.function(index) else {
            self.add_whole(index, path);
            return Ok(());
        };
        if let Extent::Parts(parts) = self.changed.entry(path.clone()).or_insert(Extent::Parts(Parts::default())) {
            parts.functions.push(function);
        }
        Ok(())
    }

    /// A folder stands for the files in it.
    fn add_whole(&mut self, index: &Index, path: &str) {
        let mut files = Vec::new();
        if index.root.join(path).is_dir() {
            let listed = index.files.iter().map(|file| &*file.path).chain(index.others.iter());
            files.extend(listed.filter(|file| paths::within(path, file).is_some()));
        }
        if files.is_empty() {
            files.push(path);
        }
        self.changed.extend(files.into_iter().map(|file| (file.into(), Extent::Whole)));
    }
}
