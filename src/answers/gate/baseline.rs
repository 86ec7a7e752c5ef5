//! The gaps that a team has accepted. They are known by file and name, so they may move within their files.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::answers::View;
use crate::scan::index::{FunctionId, Index};
use crate::workspace::walk;

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Baseline {
    version: u32,
    /// By file, the sorted qualified names. A name stands once for each function that has it.
    gaps: BTreeMap<String, Vec<String>>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let mut baseline: Self = serde_json::from_str(&walk::read_text(path)?)?;
            ensure!(baseline.version <= VERSION, "a newer gapscan wrote it; upgrade gapscan");
            baseline.gaps.values_mut().for_each(|names| names.sort_unstable());
            Ok(baseline)
        };
        let name = path.display();
        read().with_context(|| {
            format!("cannot read the baseline {name}; `gapscan check --write-baseline {name}` writes one")
        })
    }

    /// Accepts the gaps in view, and keeps what the file says of the rest. Returns their number.
    pub fn write(view: View, path: &Path) -> Result<usize> {
        let has_content = path.metadata().is_ok_and(|metadata| metadata.len() > 0);
        let old = has_content.then(|| Self::read(path)).transpose();
        let mut baseline = old
            .map_err(|error| {
                anyhow::anyhow!("{} is no baseline ({}); move it away first", path.display(), error.root_cause())
            })?
            .unwrap_or_default();
        baseline.version = VERSION;
        baseline.gaps.retain(|file, _| !view.shows(file));
        let gaps: Vec<_> = view.functions().filter(|&id| view.model.verdicts().get(id).gap).collect();
        for (file, function) in gaps.iter().map(|&id| view.model.index.function(id)) {
            baseline.gaps.entry(file.path.to_string()).or_default().push(function.qualified_name.to_string());
        }
        baseline.gaps.values_mut().for_each(|names| names.sort_unstable());
        let write = || writeln!(std::fs::File::create(path)?, "{}", serde_json::to_string_pretty(&baseline)?);
        write().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(gaps.len())
    }

    /// Those of `gaps` that are not accepted.
    pub fn others(&self, index: &Index, mut gaps: Vec<FunctionId>) -> Vec<FunctionId> {
        let mut seen = rustc_hash::FxHashMap::<_, usize>::default();
        gaps.retain(|&id| {
            let (file, function) = index.function(id);
            let (names, name) =
                (self.gaps.get(&*file.path).map_or(&[][..], Vec::as_slice), function.qualified_name.as_str());
            let earlier = *seen.entry((&file.path, name)).and_modify(|count| *count += 1).or_default();
            names.get(names.partition_point(|it| it.as_str() < name) + earlier).is_none_or(|it| it != name)
        });
        gaps
    }
}
