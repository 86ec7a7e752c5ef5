//! The gaps that a team has accepted. They are known by file and name, so they may move within their files.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use crate::answers::Project;
use crate::scan::index::{FunctionId, Index};
use crate::workspace::error::Diagnostic;
use crate::workspace::read;

const VERSION: u32 = 1;

/// Asks for the present gaps to be accepted.
pub struct Request {
    pub path: Option<PathBuf>,
    /// The file to write.
    pub baseline: PathBuf,
}

#[derive(Serialize)]
pub struct Accepted {
    pub baseline: PathBuf,
    pub gaps: usize,
    pub diagnostics: Vec<Diagnostic>,
}

/// Accepts the gaps in the request's path, and keeps what the file says of the rest of the project.
pub fn answer(project: &Project, request: &Request) -> Result<Accepted> {
    let view = project.view(request.path.as_deref())?;
    let path = project.path_to_open(&request.baseline);
    let mut baseline = Baseline::read_to_update(&path)?;
    baseline.version = VERSION;
    baseline.gaps.retain(|file, _| !view.shows(file));
    let gaps: Vec<_> = view.functions().filter(|&id| view.model.verdicts().get(id).gap).collect();
    for (file, function) in gaps.iter().map(|&id| view.model.index.function(id)) {
        baseline.gaps.entry(file.path.to_string()).or_default().push(function.qualified_name.to_string());
    }
    baseline.sort();
    baseline.write(&path).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(Accepted { baseline: path, gaps: gaps.len(), diagnostics: view.diagnostics() })
}

#[derive(Default, Serialize, Deserialize)]
pub struct Baseline {
    version: u32,
    /// By file, the sorted qualified names. A name stands once for each function that has it.
    gaps: BTreeMap<String, Vec<String>>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let mut baseline: Self = serde_json::from_str(&read::read_text(path)?)?;
            ensure!(baseline.version <= VERSION, "a newer gapscan wrote it; upgrade gapscan");
            baseline.sort();
            Ok(baseline)
        };
        let name = path.display();
        read().with_context(|| {
            format!("cannot read the baseline {name}; `gapscan check --write-baseline {name}` writes one")
        })
    }

    /// A file that holds anything but a baseline is never overwritten.
    fn read_to_update(path: &Path) -> Result<Self> {
        if !path.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            return Ok(Self::default());
        }
        Self::read(path)
            .map_err(|error| anyhow!("{} is no baseline ({}); move it away first", path.display(), error.root_cause()))
    }

    fn sort(&mut self) {
        for names in self.gaps.values_mut() {
            names.sort_unstable();
        }
    }

    fn write(&self, path: &Path) -> std::io::Result<()> {
        writeln!(std::fs::File::create(path)?, "{}", serde_json::to_string_pretty(self)?)
    }

    /// Those of `gaps` that are not accepted. A name that stands twice accepts the first two gaps that have it.
    pub fn unaccepted(&self, index: &Index, gaps: Vec<FunctionId>) -> Vec<FunctionId> {
        let mut unaccepted = Vec::new();
        let mut namesakes = rustc_hash::FxHashMap::<_, usize>::default();
        for id in gaps {
            let (file, function) = index.function(id);
            let name = function.qualified_name.as_str();
            let accepted = self.gaps.get(&*file.path).map_or(&[][..], Vec::as_slice);
            let earlier = namesakes.entry((&file.path, name)).or_default();
            let position = accepted.partition_point(|it| it.as_str() < name) + *earlier;
            if accepted.get(position).is_none_or(|it| it != name) {
                unaccepted.push(id);
            }
            *earlier += 1;
        }
        unaccepted
    }
}
