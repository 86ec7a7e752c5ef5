//! What a user asks tests to be selected for: named files and lines, or what git says has changed.

use std::path::Path;

use anyhow::{Result, bail};

use crate::analysis::select::{Changed, Extent};
use crate::evidence::diff::Change;
use crate::scan::index::Index;
use crate::workspace::paths;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum By {
    /// Every test that imports a changed file, however indirectly
    #[default]
    File,
    /// Only the tests that may run a changed function; docs/accuracy.md has the measured safety
    Function,
}

/// A path within the project, and perhaps a line of it.
pub struct Spot {
    pub path: String,
    pub line: Option<u32>,
}

impl Spot {
    /// Reads `FILE` or `FILE:LINE`.
    pub fn parse(text: &str, locate: impl Fn(&Path) -> Result<String>) -> Result<Self> {
        let split = text.rsplit_once(':').and_then(|(path, line)| Some((path, Some(line.parse().ok()?))));
        let (path, line) = split.unwrap_or((text, None));
        Ok(Self { path: locate(Path::new(path))?, line })
    }
}

#[derive(Default)]
pub struct Request {
    pub spots: Vec<Spot>,
    pub since: Option<String>,
    pub by: By,
    /// With neither `spots` nor `since`, ask git for the uncommitted change.
    pub or_uncommitted: bool,
}

pub struct Asked {
    pub changed: Changed,
    /// Says that git found no difference, and from what.
    pub notice: Option<String>,
}

impl Request {
    pub fn of_file(path: &str) -> Self {
        Self { spots: vec![Spot { path: path.into(), line: None }], ..Self::default() }
    }

    pub fn read(&self, index: &Index) -> Result<Asked> {
        let mut asked = Asked { changed: Changed::new(), notice: None };
        if self.since.is_some() || (self.or_uncommitted && self.spots.is_empty()) {
            let change = Change::read(index, self.since.as_deref())?;
            asked.notice = change.notice();
            asked.changed.extend(change.paths.iter().map(|path| (path.clone(), Extent::Whole)));
            for edit in if self.by == By::Function { change.edits(index)? } else { Vec::new() } {
                if let Some(functions) = edit.only_in {
                    asked.changed.insert(index.file(edit.file).path.to_string(), Extent::Bodies(functions));
                }
            }
        }
        for Spot { path, line } in &self.spots {
            let listed = || index.files.iter().map(|file| &*file.path).chain(index.others.iter());
            let inside: Vec<_> = match index.root.join(path).is_dir() {
                true => listed().filter(|file| paths::within(path, file).is_some()).collect(),
                false => Vec::new(),
            };
            let file = index.find(path).filter(|&file| index.file(file).facts.problem.is_none());
            if line.is_some() && !index.root.join(path).is_file() {
                bail!("{path} is no file of the project; give FILE:LINE of one that exists");
            }
            match (file.zip(*line).and_then(|(file, line)| index.function_at(file, line)), inside.is_empty()) {
                (Some(function), _) => {
                    if let Extent::Bodies(functions) =
                        asked.changed.entry(path.clone()).or_insert(Extent::Bodies(Vec::new()))
                    {
                        functions.push(function);
                    }
                }
                (None, true) => _ = asked.changed.insert(path.clone(), Extent::Whole),
                (None, false) => asked.changed.extend(inside.into_iter().map(|path| (path.into(), Extent::Whole))),
            }
        }
        Ok(asked)
    }
}
