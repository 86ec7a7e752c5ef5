//! The files that `go` is to read in place of the project's.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

#[derive(Clone, Default)]
pub struct Overlay {
    /// By the full path of each original, that of its copy.
    pub copies: BTreeMap<PathBuf, PathBuf>,
}

/// A line of which the compiler complains.
pub struct Fault {
    pub original: PathBuf,
    pub line: u32,
}

impl Overlay {
    /// The Go files in `folder` stand for those at the same paths in the project.
    pub fn of_folder(root: &Path, folder: &Path) -> Self {
        let mut copies = BTreeMap::new();
        for entry in ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten() {
            let is_source = entry.path().extension().is_some_and(|it| it == "go") && entry.path().is_file();
            if let Some(path) = entry.path().strip_prefix(folder).ok().filter(|_| is_source) {
                copies.insert(root.join(path), entry.path().to_owned());
            }
        }
        Self { copies }
    }

    /// The text of each copy, by the path of its original.
    pub fn texts(&self) -> Result<BTreeMap<PathBuf, String>> {
        self.copies.iter().map(|(original, copy)| Ok((original.clone(), fs::read_to_string(copy)?))).collect()
    }

    /// Writes copies with these texts into `folder`.
    pub fn of_texts(texts: &BTreeMap<PathBuf, String>, folder: &Path) -> Result<Self> {
        let mut copies = BTreeMap::new();
        for (number, (original, text)) in texts.iter().enumerate() {
            let copy = folder.join(format!("{number}.go"));
            fs::write(&copy, text).with_context(|| format!("cannot write {}", copy.display()))?;
            copies.insert(original.clone(), copy);
        }
        Ok(Self { copies })
    }

    /// Writes the file that `-overlay` takes, and returns its path.
    pub fn write(&self, path: &Path) -> Result<PathBuf> {
        let text = json!({"Replace": serde_json::to_value(&self.copies)?}).to_string();
        fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path.to_owned())
    }

    /// The faults in the copies, from the output of a `go` that was started in `folder`. Depending on its version, it
    /// names the original or the copy.
    pub fn faults(&self, output: &str, folder: &Path) -> Vec<Fault> {
        let originals: BTreeMap<_, _> = self.copies.iter().flat_map(|(it, copy)| [(it, it), (copy, it)]).collect();
        let fault_of = |complaint: &str| {
            // An indented line only explains the one before.
            let (stem, position) = complaint.split_once(".go:").filter(|_| !complaint.starts_with('\t'))?;
            let original = originals.get(&without_dots(&folder.join(format!("{stem}.go"))))?;
            Some(Fault { original: original.to_path_buf(), line: position.split(':').next()?.parse().ok()? })
        };
        output.lines().filter_map(fault_of).collect()
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            other => plain.push(other),
        }
    }
    plain
}
